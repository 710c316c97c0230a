"""The benchmark scores of the manual: python benchmarks/scores.py GAME [POLICY ...]

Without a policy, it scores the shipped players. For the baselines, name the .zip files of
training/baselines.py. Each run is kept in --out, so the script can be stopped and started again.
"""

import argparse
import re
import time
from pathlib import Path

import numpy as np

from turkeypigs_env import benchmark
from turkeypigs_env.cli.printing import counting
from turkeypigs_env.games import GAMES

STYLES = ("heuristic", "heuristic(cautious)", "heuristic(greedy)", "heuristic(maverick)")
SHIPPED = ("random", *STYLES, "pretrained", "search", "expert", "expert(memory=True)")

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("game", choices=GAMES)
parser.add_argument("policies", nargs="*", default=SHIPPED)
parser.add_argument("--workers", type=int, default=1)
parser.add_argument("--out", type=Path, default=Path("runs/scores"))
args = parser.parse_args()

for policy in args.policies:
    out, started = args.out / args.game / re.sub(r"\W+", "_", policy), time.process_time()
    with counting("games") as progress:
        keywords = {"workers": args.workers, "out": out, "resume": True, "progress": progress}
        result = benchmark(policy, args.game, **keywords)
    shares = result.records["share"][result.records["num_players"] == 4]
    print(
        f"{result.answer} At tables of four it wins {shares.mean():.3f} "
        f"+- {1.96 * np.std(shares) / len(shares) ** 0.5:.3f}. "
        f"This process took {time.process_time() - started:.0f} s.",
        flush=True,
    )
