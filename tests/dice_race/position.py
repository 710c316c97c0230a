from dice_race.state import NUM_OUTCOMES, PHASES, ROUNDS
from turkeypigs_env.support import checks

BY_SEAT = "points"
_FIELDS = ("phase", "player", "turns_left", "points")


def snapshot(g):
    values = (PHASES[g.phase], int(g.to_act), int(g.turns_left), g.points[: g.num_players].tolist())
    return dict(zip(_FIELDS, values, strict=True))


def restore(g, position):
    checks.mapping(position, "fields", _FIELDS, _FIELDS)
    players = int(g.num_players)
    g.to_act = checks.integer(position["player"], "player", 0, players - 1)
    g.turns_left = checks.integer(position["turns_left"], "turns_left", 1, ROUNDS * players)
    points = checks.per_seat(position["points"], "points", players)
    g.points[:players] = checks.integers(points, "points", 0, ROUNDS * NUM_OUTCOMES)
