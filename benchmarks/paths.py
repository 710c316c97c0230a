"""The paths that most users take, beside another checkout: python benchmarks/paths.py CHECKOUT

Each path is a short program that uses only public names. Both checkouts run it, each in a process
of its own on one core, and they take turns. `make benchmark` compares with the last release.
"""

import argparse
import multiprocessing
import os
import statistics
import subprocess
import sys
import tempfile
import time
import warnings
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from functools import cache, partial
from pathlib import Path

HERE = Path(__file__).resolve().parents[1]
IDS = {
    "happy_turkey_day": "turkeypigs/HappyTurkeyDay-v0",
    "three_little_pigs": "turkeypigs/ThreeLittlePigs-v0",
}
GAMES_AT_ONCE, ROUNDS, FIRST_USES = 1024, 9, 3
COMMANDS = {
    "first_evaluate": "evaluate {game} pretrained",
    "first_expert": "evaluate {game} expert --games 4",
    "first_review": "review {replay}",
}


@cache
def loop(path: str, game: str) -> Callable[[], int]:
    """Import late, so that each process gets the package of its own checkout."""
    import contestants
    import gymnasium

    import turkeypigs_env

    moves = {"seed": 0, "observation": "moves"}
    sb3_env = partial(turkeypigs_env.make_sb3_vec_env, game, GAMES_AT_ONCE, **moves)
    play = {
        "cart_pole": lambda: contestants.single(gymnasium.make("CartPole-v1")),
        "gymnasium": lambda: contestants.single(gymnasium.make(IDS[game])),
        "pretrained": lambda: contestants.single(gymnasium.make(IDS[game], opponents="pretrained")),
        "batch": lambda: contestants.moves_batch(game, GAMES_AT_ONCE),
        "sb3_vec_env": lambda: contestants.vec_env(sb3_env, masked=True),
        "learn": lambda: contestants.learning(sb3_env()),
    }[path]()
    contestants.warm_up(play)
    return play


def rate(path: str, game: str, seconds: float) -> float:
    import contestants

    return contestants.rate(loop(path, game), seconds)


def save_a_game(game: str, path: Path) -> None:
    import contestants
    import gymnasium

    env = gymnasium.make(IDS[game])
    contestants.single(env)()
    env.replay().save(path)


def process_in(checkout: Path) -> ProcessPoolExecutor:
    spawning = multiprocessing.get_context("spawn")
    return ProcessPoolExecutor(1, spawning, set_up, (checkout,))


def set_up(checkout: Path) -> None:
    sys.path.insert(0, str(checkout))
    warnings.filterwarnings("ignore", "So far the learner")  # It plays at random.
    if hasattr(os, "sched_setaffinity"):  # The cores of a shared machine differ in speed.
        os.sched_setaffinity(0, {min(os.sched_getaffinity(0))})


def show(label: str, rounds: list[list[float]], form: str, other: str) -> None:
    """Each round has our figure and the other's. Their ratio is steadier than either."""
    ours, theirs = map(statistics.median, zip(*rounds, strict=True))
    ratio = statistics.median(own / others for own, others in rounds)
    print(f"{label}: {form.format(ours)}, {ratio:.2f}x {other} ({form.format(theirs)})", flush=True)


def compare_rates(path: str, game: str, checkout: Path, seconds: float) -> None:
    with process_in(HERE) as ours, process_in(checkout) as theirs:
        rivals = {checkout.name: (theirs, path)}
        if path == "gymnasium":
            rivals["CartPole-v1"] = (ours, "cart_pole")
        for name, rival in rivals.items():
            turns = [(ours, path), rival]
            rounds = [
                [process.submit(rate, each, game, seconds).result() for process, each in turns]
                for _ in range(ROUNDS)
            ]
            show(f"{path}, {game}", rounds, "{:,.0f} steps a second", name)


def first_use(command: str, checkout: Path) -> float:
    with tempfile.TemporaryDirectory() as empty:
        variables, started = os.environ | {"NUMBA_CACHE_DIR": empty}, time.perf_counter()
        line = [sys.executable, "-m", "turkeypigs_env", *command.split()]
        subprocess.run(line, cwd=checkout, env=variables, capture_output=True, check=True)
        return time.perf_counter() - started


def compare_first_uses(path: str, game: str, checkout: Path, _seconds: float) -> None:
    with tempfile.TemporaryDirectory() as folder:
        with process_in(checkout) as theirs:
            theirs.submit(save_a_game, game, replay := Path(folder, "game.json")).result()
        command = COMMANDS[path].format(game=game, replay=replay)
        rounds = [[first_use(command, at) for at in (HERE, checkout)] for _ in range(FIRST_USES)]
    show(f"{path}, {game}", rounds, "{:.1f} s", checkout.name)


PATHS = {
    **dict.fromkeys(["gymnasium", "pretrained", "batch", "sb3_vec_env", "learn"], compare_rates),
    **dict.fromkeys(COMMANDS, compare_first_uses),
}

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("checkout", type=Path, help="the folder of the version to compare with")
    parser.add_argument("--seconds", type=float, default=0.5, help="for each turn")
    parser.add_argument("--only", nargs="+", choices=PATHS, default=list(PATHS))
    given = parser.parse_args()
    if not (given.checkout / "turkeypigs_env").is_dir():  # Both sides would then run this one.
        parser.error(f"{given.checkout} holds no turkeypigs_env")
    # Python's bytecode is kept, as in any installation.
    os.environ |= {"OMP_NUM_THREADS": "1", "PYTHONDONTWRITEBYTECODE": ""}
    for name in given.only:
        for each_game in IDS:
            PATHS[name](name, each_game, given.checkout.resolve(), given.seconds)
