"""How often the arena's 95 % intervals hold the true figure: python benchmarks/intervals.py"""

import numpy as np
from tqdm import trange

from turkeypigs_env import evaluate
from turkeypigs_env.arena.aggregates import bootstrap_errors
from turkeypigs_env.games import GAMES

SEEDS, GAMES_EACH, LONG_RUN = 200, 400, 400_000
STUDIES, STUDY_GAMES, SAME_LUCK = 1000, 2000, 0.3
# How the true win share of a training seed differs from the method's 0.3.
SPREADS = {
    "not at all": lambda random, runs: np.zeros(runs),
    "by 0.01": lambda random, runs: random.normal(0, 0.01, runs),
    "by 0.05": lambda random, runs: random.normal(0, 0.05, runs),
    "one in ten fails": lambda random, runs: 0.02 - 0.2 * (random.random(runs) < 0.1),
}


def one_evaluation(game: str) -> None:
    truth = evaluate(game, "heuristic", "random", LONG_RUN, seed=SEEDS).win_share
    results = [evaluate(game, "heuristic", "random", GAMES_EACH, seed) for seed in range(SEEDS)]
    held = sum(result.interval[0] <= truth <= result.interval[1] for result in results)
    print(f"{game}: {held} of {SEEDS} intervals hold {truth:.4f}")


def several_seeds(spread: str, runs: int) -> None:
    """Simulate the studies of `aggregate`. Runs play the same deals, so they share some luck."""
    random, held = np.random.default_rng(runs), 0
    for _ in trange(STUDIES, leave=False):
        shared, own = random.random(STUDY_GAMES), random.random((runs, STUDY_GAMES))
        luck = np.where(random.random(own.shape) < SAME_LUCK**0.5, shared, own)
        games = (luck < 0.3 + SPREADS[spread](random, runs)[:, None]).astype(float)
        low, high = games.mean() + bootstrap_errors(games)
        held += low <= 0.3 <= high
    print(f"{runs} seeds that differ {spread}: {held / STUDIES:.1%} hold the mean", flush=True)


if __name__ == "__main__":
    for spread in SPREADS:
        for runs in (3, 5, 10):
            several_seeds(spread, runs)
    for game in GAMES:
        one_evaluation(game)
