"""The strength figures of the docs: python benchmarks/strength.py GAME

Their seed is used in no tuning or training.
"""

import argparse

from turkeypigs_env import evaluate
from turkeypigs_env.games import GAMES

SEED = 424_242
FEWER_GAMES = {
    "happy_turkey_day": 300,
    "three_little_pigs": 1200,
}  # Enough to tell search from par.
AT_EVERY_COUNT = [("heuristic", "random"), ("pretrained", "heuristic")]
AT_FOUR = [("pretrained", other) for other in ("random", "heuristic(maverick)", "search")]
AT_FOUR.append(("search", "heuristic"))

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("game", choices=GAMES)
parser.add_argument("--workers", type=int, default=1)
args = parser.parse_args()

rows = [(*pair, n) for pair in AT_EVERY_COUNT for n in GAMES[args.game].player_counts]
rows += [(*pair, 4) for pair in AT_FOUR]
rows += [("search", "heuristic", n) for n in GAMES[args.game].player_counts if n != 4]
for policy, opponents, players in rows:
    games = 2000 if "search" in (policy, opponents) else 10_000
    if policy == "search" and players != 4:
        games = FEWER_GAMES[args.game]
    keywords = {"num_players": players, "workers": args.workers}
    result = evaluate(args.game, policy, opponents, games, SEED, **keywords)
    print(
        f"{policy} against {opponents}, {players} players: {result.win_share:.3f} "
        "({:.3f} to {:.3f}), ".format(*result.interval)
        + f"{1e6 * result.seconds_per_decision:,.1f} us a decision",
        flush=True,
    )
