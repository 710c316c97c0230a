from dice_race.state import DIE_ROLL, NUM_OUTCOMES, ROLL, ROUNDS, SURE_POINTS, TAKE
from turkeypigs_env.games.record import FINISHED, NO_CHANCE, PLAYING, await_chance, clockwise
from turkeypigs_env.jit import fill, jit


@jit
def set_up(g):
    fill(g.points, 0)
    g.phase = g.to_act = 0
    g.turns_left = max_decisions(g)


@jit
def apply_action(g, action):
    if action == ROLL:
        await_chance(g, DIE_ROLL, 0)
    else:
        score(g, SURE_POINTS)


@jit
def outcome_probabilities(g, probs):
    fill(probs, 1 / NUM_OUTCOMES)


@jit
def apply_outcome(g, outcome):
    g.chance_event = NO_CHANCE
    score(g, outcome + 1)


@jit
def score(g, points):
    g.points[g.to_act] += points
    g.to_act = clockwise(g, g.to_act, 1)
    g.turns_left -= 1
    if g.turns_left == 0:
        g.phase, g.ending, best = 1, FINISHED, 0
        for seat in range(g.num_players):
            best = max(best, g.points[seat])
        for seat in range(g.num_players):
            g.won[seat] = g.points[seat] == best


@jit
def mark_legal(g):
    g.legal[TAKE] = g.legal[ROLL] = g.ending == PLAYING


@jit
def is_deciding(g, seat):
    return g.ending == PLAYING and seat == g.to_act


@jit
def refresh(g):
    pass


@jit
def max_decisions(g):
    return ROUNDS * g.num_players
