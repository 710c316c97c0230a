"""The figures on contests in docs/results.md: python benchmarks/contest.py"""

import argparse
import time
from pathlib import Path

import numpy as np

from turkeypigs_env import compare, evaluate, per_game
from turkeypigs_env.games import GAMES

SEEDS, MOST_GAMES = 200, 4000


@per_game
class Trivial:
    decisions = 0

    def observe(self, events):
        pass

    def act(self, _observation, mask):
        Trivial.decisions += 1
        return mask.argmax()


def hanging(_observations, _masks):
    while True:
        pass


class Shifted:
    """Plays as `random` does, but by chance of its own, so that its games differ."""

    def reset(self, seed):
        self.random = np.random.default_rng(seed)

    def act(self, _observations, masks):
        return (self.random.random(masks.shape) * masks).argmax(axis=1)


def cost(game: str) -> str:
    """For each decision of the bot, as the median of five runs."""

    def run(**guard) -> tuple[float, float]:
        """The bot's turns, and all the games' time from the end of the first chunk."""
        marks = []

        def progress(played: int, _total: int) -> None:
            marks.append((played, time.perf_counter()))

        result = evaluate(game, Trivial, games=4000, progress=progress, **guard)
        (first, started), (last, ended) = marks[1], marks[-1]
        return result.seconds_per_decision, (ended - started) * last / (last - first)

    Trivial.decisions = 0
    turns, whole = 1e6 * np.median([run() for _ in range(5)], axis=0)
    clocked = 1e6 * np.median([run(move_time=1)[1] for _ in range(5)])
    whole, clocked = (each * 5 / Trivial.decisions for each in (whole, clocked))
    return f"{turns:.0f} us for its turns, {whole:.0f} us in all, {clocked:.0f} us on the clock"


def hang(game: str) -> str:
    started = time.perf_counter()
    result = evaluate(game, hanging, games=400, move_time=0.2, on_failure="forfeit")
    return f"{result.forfeits} games forfeited in {time.perf_counter() - started:.0f} s"


def equals(game: str) -> str:
    results = (compare(game, Shifted(), "random", "random", MOST_GAMES, s) for s in range(SEEDS))
    return f"{sum(each.better is not None for each in results)} of {SEEDS} name a winner"


def clear_case(game: str) -> str:
    games = [compare(game, "heuristic", "random", seed=seed).games for seed in range(SEEDS)]
    return f"settled in {np.median(games):.0f} games, and at most {max(games)}"


def habits(game: str) -> str:
    if game != "happy_turkey_day":
        return "no example"
    file = Path(__file__).parents[1] / "examples/reading_habits.py"
    specs = [f"{file}:{name}" for name in ("Reader", "Forgetful")]
    results = [evaluate(game, spec, f"{file}:Habit", 4000) for spec in specs]
    return ", ".join(f"{each.win_share:.3f} {np.round(each.interval, 3)}" for each in results)


MEASURES = {each.__name__: each for each in (cost, hang, equals, clear_case, habits)}

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", nargs="+", choices=MEASURES, default=list(MEASURES))
    for name in parser.parse_args().only:
        for game in GAMES:
            print(f"{name}, {game}: {MEASURES[name](game)}", flush=True)
