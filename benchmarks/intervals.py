"""How often the arena's 95 % interval holds the true win share: python benchmarks/intervals.py"""

from turkeypigs_env import evaluate
from turkeypigs_env.games import GAMES

SEEDS, GAMES_EACH, LONG_RUN = 200, 400, 400_000

for game in GAMES:
    truth = evaluate(game, "heuristic", "random", LONG_RUN, seed=SEEDS).win_share
    results = [evaluate(game, "heuristic", "random", GAMES_EACH, seed) for seed in range(SEEDS)]
    held = sum(result.interval[0] <= truth <= result.interval[1] for result in results)
    print(f"{game}: {held} of {SEEDS} intervals hold {truth:.4f}")
