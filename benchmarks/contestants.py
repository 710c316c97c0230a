"""The loops that the other benchmarks time. All but `learning` play random legal moves."""

import random
import statistics
import time
from collections.abc import Callable
from typing import Any

import numba
import numpy as np

import turkeypigs_env

ROUNDS = 5
_LONGEST_WARM_UP = 5  # Seconds.
_SNAPSHOT_STEPS = 65_536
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


def single(env: Any) -> Play:
    """An episode of a Gymnasium environment. One without masks has two actions."""
    env.reset(seed=0)

    def play() -> int:
        (_, info), steps, terminated, truncated = env.reset(), 0, False, False
        while not (terminated or truncated):
            legal = info["action_mask"].nonzero()[0].tolist() if info else (0, 1)
            _, _, terminated, truncated, info = env.step(random.choice(legal))
            steps += 1
        return steps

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


def compact_batch(game: str, size: int, threads: int) -> Play:
    batch = turkeypigs_env.GameBatch(game, size, seed=0, threads=threads, observation="compact")
    step = batch.reset()

    def play() -> int:
        batch.step(batch.random_actions(), out=step)
        return size

    return play


def moves_batch(game: str, size: int) -> Play:
    batch = turkeypigs_env.GameBatch(game, size, seed=0, observation="moves")
    batch.reset()
    return lambda: len(batch.step(batch.random_actions()).seats)


def pgx_batch(game: str, size: int) -> Play:
    import jax
    import pgx
    from pgx.experimental import act_randomly, auto_reset

    env = pgx.make(game)

    @jax.jit
    def advance(state: Any, key: Any) -> tuple[Any, Any]:
        key, choosing, resetting = jax.random.split(key, 3)
        actions = act_randomly(choosing, state.legal_action_mask)
        step = jax.vmap(auto_reset(env.step, env.init))
        return step(state, actions, jax.random.split(resetting, size)), key

    key, steps = jax.random.PRNGKey(0), 20 if game == "tic_tac_toe" else 1
    state = jax.jit(jax.vmap(env.init))(jax.random.split(key, size))

    def play() -> int:
        nonlocal state, key
        for _ in range(steps):  # Left to run ahead, as JAX likes to.
            state, key = advance(state, key)
        jax.block_until_ready(state)
        return steps * size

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


def learning(env: Any) -> Play:
    """A sixteenth of the README's `learn`, which is the time between two of its snapshots."""
    from sb3_contrib import MaskablePPO

    from turkeypigs_env.sb3 import MovePolicy, SelfPlay, ppo_settings

    model, league = (
        MaskablePPO(MovePolicy, env, seed=0, **ppo_settings(env)),
        SelfPlay(every=_SNAPSHOT_STEPS),
    )

    def play() -> int:
        model.learn(_SNAPSHOT_STEPS, callback=league, reset_num_timesteps=False)
        return _SNAPSHOT_STEPS

    return play


def warm_up(play: Play) -> None:
    """Get past compiling and the openings."""
    is_batch, started = play() > 500, time.perf_counter()
    for _ in range(200 if is_batch else 3):
        if play() and time.perf_counter() - started > _LONGEST_WARM_UP:
            break


def rate(play: Play, seconds: float) -> float:
    started, decisions = time.perf_counter(), 0
    while (elapsed := time.perf_counter() - started) < seconds:
        decisions += play()
    return decisions / elapsed


def rates(players: dict[Any, Play], seconds: float) -> dict[Any, float]:
    """Decisions a second: the median of rounds in which the contestants take turns."""
    for play in players.values():
        warm_up(play)
    rounds = [[rate(play, seconds / ROUNDS) for play in players.values()] for _ in range(ROUNDS)]
    return dict(zip(players, map(statistics.median, zip(*rounds, strict=True)), strict=True))
