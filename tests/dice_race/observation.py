from dice_race.state import MIN_SEATS, NUM_OUTCOMES, ROUNDS
from turkeypigs_env.games.layout import Layout, Part, as_count
from turkeypigs_env.games.record import MAX_SEATS, clockwise, steps_to
from turkeypigs_env.jit import jit

OBSERVATION = Layout(
    [
        Part("players", (), "how many", MAX_SEATS),
        Part("turns_left", (), "of all seats", ROUNDS * MAX_SEATS),
        Part("to_act", (), "clockwise from the observer", MAX_SEATS),
        Part("points", (MAX_SEATS,), "clockwise from the observer", ROUNDS * NUM_OUTCOMES),
    ]
)
SECRETS = Layout([])
_view, _blank = OBSERVATION.view, OBSERVATION.blank


@jit
def observe(g, me, row):
    o = _blank(row)
    o.players, o.turns_left, o.to_act = g.num_players, g.turns_left, steps_to(g, me, g.to_act)
    for place in range(g.num_players):
        o.points[place] = g.points[clockwise(g, me, place)]


@jit
def expose_secrets(g, row):
    pass


@jit
def determinize(g, row, me):
    o = _view(row)
    g.num_players, g.turns_left = as_count(o.players, 1), as_count(o.turns_left, 1)
    if g.turns_left == 0 or g.num_players < max(MIN_SEATS, me + 1, o.to_act + 1):
        return False
    g.to_act = clockwise(g, me, as_count(o.to_act, 1))
    for place in range(g.num_players):
        g.points[clockwise(g, me, place)] = as_count(o.points[place], 1)
    return True
