"""Our speed beside the peers', in one run: python benchmarks/speed.py

Random legal play at four seats, with an observation and a mask for every decision. Only real
decisions count, and choosing the action is on the clock. `make benchmark` installs the peers.
"""

import argparse
import os
import random
import statistics
import time
from collections.abc import Callable
from functools import partial
from typing import Any

import gymnasium
import numba
import numpy as np
import pettingzoo
from stable_baselines3.common.vec_env import DummyVecEnv

import turkeypigs_env
from turkeypigs_env.games import GAMES

BATCHES = (1024, 4096)
ROUNDS = 5
Play = Callable[[], int]  # Plays a little, and returns the decisions it made.


@numba.njit
def random_legal(masks: np.ndarray, draws: np.ndarray) -> np.ndarray:
    """Compiled, as Pgx's sampling is."""
    actions, legal = np.empty(len(masks), np.int64), np.empty(masks.shape[1] + 1, np.int8)
    for row in range(len(masks)):
        count = np.uint64(0)
        for action in range(masks.shape[1]):
            legal[count] = action
            count += np.uint64(masks[row, action])
        actions[row] = legal[int(draws[row] * count)]
    return actions


def aec(make: Callable[[], Any]) -> Play:
    env = make()
    env.reset(seed=0)

    def play() -> int:
        env.reset()
        decisions = 0
        for _agent in env.agent_iter():
            seen, _, terminated, truncated, _ = env.last()
            if terminated or truncated:
                env.step(None)
            else:
                env.step(random.choice(seen["action_mask"].nonzero()[0].tolist()))
                decisions += 1
        return decisions

    return play


def open_spiel_pig() -> Play:
    from open_spiel.python import rl_environment

    env = rl_environment.Environment("pig", players=4)

    def play() -> int:
        step, decisions = env.reset(), 0
        while not step.last():
            seen = step.observations
            step = env.step([random.choice(seen["legal_actions"][seen["current_player"]])])
            decisions += 1
        return decisions

    return play


def game_batch(game: str, size: int, threads: int) -> Play:
    batch = turkeypigs_env.GameBatch(game, size, seed=0, threads=threads)
    draws = np.random.default_rng(0)
    step = batch.reset()

    def play() -> int:
        nonlocal step
        step = batch.step(random_legal(step.action_masks, draws.random(size)))
        return size

    return play


def pgx_tic_tac_toe(size: int) -> Play:
    import jax
    import pgx
    from pgx.experimental import act_randomly, auto_reset

    env = pgx.make("tic_tac_toe")

    @jax.jit
    def advance(state: Any, key: Any) -> tuple[Any, Any]:
        key, choosing, resetting = jax.random.split(key, 3)
        actions = act_randomly(choosing, state.legal_action_mask)
        step = jax.vmap(auto_reset(env.step, env.init))
        return step(state, actions, jax.random.split(resetting, size)), key

    key = jax.random.PRNGKey(0)
    state = jax.jit(jax.vmap(env.init))(jax.random.split(key, size))

    def play() -> int:
        nonlocal state, key
        for _ in range(20):  # Left to run ahead, as JAX likes to.
            state, key = advance(state, key)
        jax.block_until_ready(state)
        return 20 * size

    return play


def vec_env(make: Callable[[], Any], masked: bool) -> Play:
    env, draws = make(), np.random.default_rng(0)
    env.reset()

    def play() -> int:
        count = env.num_envs
        env.step(
            random_legal(env.action_masks(), draws.random(count))
            if masked
            else draws.integers(2, size=count)
        )
        return count

    return play


def rates(players: dict[Any, Play], seconds: float) -> dict[Any, float]:
    """Decisions a second: the median of rounds in which the contestants take turns."""
    measured = {name: [] for name in players}
    for play in players.values():
        for _ in range(100 if play() > 500 else 3):  # Past compiling and the openings.
            play()
    for _ in range(ROUNDS):
        for name, play in players.items():
            started, decisions = time.perf_counter(), 0
            while (elapsed := time.perf_counter() - started) < seconds / ROUNDS:
                decisions += play()
            measured[name].append(decisions / elapsed)
    return {name: statistics.median(each) for name, each in measured.items()}


def show(interface: str, measured: dict[str, float]) -> None:
    peers = [name for name in measured if name not in GAMES]
    for name, rate in measured.items():
        ratios = [f"{rate / measured[peer]:.1f}x {peer}" for peer in peers if name in GAMES]
        print(f"| {interface} | {name} | {rate:,.0f} | {', '.join(ratios)} |", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seconds", type=float, default=3, help="for each contestant")
    seconds = parser.parse_args().seconds
    os.environ.setdefault("JAX_PLATFORMS", "cpu")
    print("| interface | game | decisions a second | ratio |\n|---|---|---:|---|")

    players = {g: aec(partial(pettingzoo.make, "aec", f"turkeypigs/{g}-v0")) for g in GAMES}
    players["tictactoe-v3"] = aec(partial(pettingzoo.make, "aec", "classic/tictactoe-v3"))
    show("AEC loop", rates(players | {"OpenSpiel pig": open_spiel_pig()}, seconds))

    players = {(g, size): game_batch(g, size, threads=2) for g in GAMES for size in BATCHES}
    players |= {("Pgx tic_tac_toe", size): pgx_tic_tac_toe(size) for size in BATCHES}
    by_size = rates(players, seconds)
    show("batch, 2 threads", {name: max(by_size[name, s] for s in BATCHES) for name, _ in by_size})

    ours = partial(turkeypigs_env.make_sb3_vec_env, num_envs=1024, seed=0, opponents="random")
    players = {game: vec_env(partial(ours, game), masked=True) for game in GAMES}
    poles = partial(DummyVecEnv, [partial(gymnasium.make, "CartPole-v1")] * 1024)
    show("SB3 VecEnv", rates(players | {"CartPole-v1": vec_env(poles, masked=False)}, seconds))


if __name__ == "__main__":
    main()
