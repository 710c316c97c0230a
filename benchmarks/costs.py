"""Start-up, memory and the environment's share of training: python benchmarks/costs.py"""

import argparse
import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from typing import Any

import psutil
import torch
from contestants import game_batch
from sb3_contrib import MaskablePPO
from stable_baselines3.common.vec_env import VecEnvWrapper

import turkeypigs_env
from turkeypigs_env.games import GAMES

FIRST_STEP = """
from turkeypigs_env import {game}_v0
env = {game}_v0.env()
env.reset()
env.step(env.last()[0]["action_mask"].argmax())
"""
MEMORY = """
import contestants, psutil
contestants.game_batch("{game}", 8, 2)()
before = psutil.Process().memory_info().rss
play = contestants.game_batch("{game}", {size}, 2)
for _ in range(400):
    play()
print((psutil.Process().memory_info().rss - before) / 1e6)
"""


def run(code: str, **variables: str) -> bytes:
    folder = os.path.dirname(os.path.abspath(__file__))
    return subprocess.check_output(
        [sys.executable, "-c", code], env=os.environ | variables, cwd=folder
    )


def start_up(game: str) -> str:
    seconds = []
    with tempfile.TemporaryDirectory() as cache:
        for _ in range(4):
            started = time.perf_counter()
            # With Python's bytecode kept, as it is in any installed package.
            run(FIRST_STEP.format(game=game), NUMBA_CACHE_DIR=cache, PYTHONDONTWRITEBYTECODE="")
            seconds.append(time.perf_counter() - started)
    return f"{seconds[0]:.1f} s compiling, {sorted(seconds[1:])[1]:.2f} s from the cache"


def memory(game: str) -> str:
    megabytes = {size: float(run(MEMORY.format(game=game, size=size))) for size in (4096, 40_960)}
    return "; ".join(f"{size:,} games: {used:.0f} MB" for size, used in megabytes.items())


def long_run(game: str) -> str:
    play, megabytes = game_batch(game, 4096, threads=2), []
    for _ in range(10):
        for _ in range(10_000_000 // 4096 + 1):
            play()
        megabytes.append(psutil.Process().memory_info().rss / 1e6)
    return f"{megabytes[0]:.0f} MB after 10 million steps, {megabytes[-1]:.0f} MB after 100 million"


class Stopwatch(VecEnvWrapper):
    seconds = 0.0

    def _timed(self, call: Callable[..., Any], *arguments: Any, **keywords: Any) -> Any:
        started = time.perf_counter()
        result = call(*arguments, **keywords)
        self.seconds += time.perf_counter() - started
        return result

    def reset(self) -> Any:
        return self.venv.reset()

    def step_wait(self) -> Any:
        return self._timed(self.venv.step_wait)

    def env_method(self, *arguments: Any, **keywords: Any) -> Any:
        return self._timed(self.venv.env_method, *arguments, **keywords)


def share_of_training(game: str) -> str:
    torch.set_num_threads(1)
    env = Stopwatch(turkeypigs_env.make_sb3_vec_env(game, 1024, opponents="heuristic"))
    network = {"net_arch": [128, 128], "activation_fn": torch.nn.ReLU}
    model = MaskablePPO(
        "MlpPolicy", env, n_steps=16, batch_size=1024, n_epochs=2, policy_kwargs=network, seed=0
    )
    model.learn(32_768)
    env.seconds, started = 0.0, time.perf_counter()
    model.learn(262_144)
    seconds = time.perf_counter() - started
    return f"{env.seconds / seconds:.0%} of the time, at {262_144 / seconds:,.0f} steps a second"


def arena(game: str) -> str:
    command = f"-m turkeypigs_env evaluate {game} heuristic --against random --games".split()
    for games in ("4", "100000"):  # The first fills the cache.
        started = time.perf_counter()
        subprocess.run([sys.executable, *command, games], check=True, capture_output=True)
    return f"100,000 games in {time.perf_counter() - started:.1f} s"


def thinking(game: str) -> str:
    games = {"heuristic": 10_000, "pretrained": 4000, "search": 64, "expert": 64}
    results = [turkeypigs_env.evaluate(game, spec, games=count) for spec, count in games.items()]
    return ", ".join(f"{r.policy} {1e6 * r.seconds_per_decision:,.1f} us" for r in results)


MEASURES = {
    each.__name__: each for each in (start_up, memory, long_run, share_of_training, arena, thinking)
}

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", nargs="+", choices=MEASURES, default=list(MEASURES))
    for name in parser.parse_args().only:
        for game in GAMES:
            print(f"{name}, {game}: {MEASURES[name](game)}", flush=True)
