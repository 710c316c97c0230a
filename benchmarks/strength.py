"""The strength figures of the docs: python benchmarks/strength.py GAME

Their seed is used in no tuning or training.
"""

import argparse

from turkeypigs_env import evaluate
from turkeypigs_env.games import GAMES

SEED = 424_242
AT_EVERY_COUNT = {"heuristic": "random", "search": "heuristic", "pretrained": "heuristic"}
AT_FOUR = [("pretrained", other, 4) for other in ("random", "heuristic(maverick)", "search")]

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("game", choices=GAMES)
parser.add_argument("--only", nargs="+", choices=AT_EVERY_COUNT, default=list(AT_EVERY_COUNT))
parser.add_argument("--workers", type=int, default=1)
args = parser.parse_args()

rows = [(*pair, n) for pair in AT_EVERY_COUNT.items() for n in GAMES[args.game].player_counts]
for policy, opponents, players in [row for row in rows + AT_FOUR if row[0] in args.only]:
    games = 2000 if "search" in (policy, opponents) else 10_000
    keywords = {"num_players": players, "workers": args.workers}
    result = evaluate(args.game, policy, opponents, games, SEED, **keywords)
    low, high = result.interval
    print(
        f"{policy} against {opponents}, {players} players: {result.win_share:.3f} "
        f"({low:.3f} to {high:.3f}), {1e6 * result.seconds_per_decision:,.1f} us a decision",
        flush=True,
    )
