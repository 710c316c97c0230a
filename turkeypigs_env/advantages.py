"""Generalised advantage estimation (GAE) along each seat's own decisions."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import ArrayLike

from turkeypigs_env.jit import Array
from turkeypigs_env.support import checks

UNKNOWN, GAME_OVER = -1, -2  # In place of the index of a seat's next decision.


def estimate_advantages(
    rewards: Array,
    values: Array,
    successors: Array,
    starts: Sequence[int],
    gamma: float,
    gae_lambda: float,
) -> Array:
    """Compute GAE for decisions in batches that begin at `starts`. A decision's successor, the
    same seat's next decision, lies in a later batch."""
    advantages = np.zeros_like(values)
    for first, last in reversed(list(zip(starts, [*starts[1:], len(values)], strict=True))):
        following = np.maximum(successors[first:last], 0)
        ahead = values[following] + gae_lambda * advantages[following]
        targets = rewards[first:last] + gamma * np.where(successors[first:last] >= 0, ahead, 0)
        is_known = successors[first:last] != UNKNOWN
        advantages[first:last] = np.where(is_known, targets - values[first:last], 0)
    return advantages


def seat_advantages(
    seats: ArrayLike,
    rewards: ArrayLike,
    values: ArrayLike,
    dones: ArrayLike,
    gamma: float = 1.0,
    gae_lambda: float = 0.8,
) -> tuple[Array, Array]:
    """Compute GAE for one network that plays all seats of a `GameBatch` with `autoreset`.

    Ordinary GAE follows the stream of moves, and so credits a seat with the next seat's value and
    reward. This follows each seat's own decisions. A decision earns all that its seat is paid until
    the seat's next one, or until the game ends.

    Args:
        seats: Steps x games: the seat that acted, from the `BatchStep` before the move.
        rewards: Steps x games x seats, from the `BatchStep` after the move.
        values: Steps x games: the critic's value for the seat that acted, before the move.
        dones: Steps x games: whether the move ended the game, as terminated or as truncated.
        gamma, gae_lambda: They apply once for each of a seat's own decisions.

    Returns:
        `advantages` and `valid`, each steps x games. Where a seat's next decision lies past the
        rollout, `valid` is false and the advantage is 0, so leave those out of the loss. The
        critic's targets are `advantages + values`.

    Examples:
        >>> seats, values, dones = [[0], [1], [0]], [[0], [0], [0]], [[False], [True], [False]]
        >>> rewards = [[[0, 0]], [[1, -1]], [[0, 0]]]  # The move of seat 1 lets seat 0 win.
        >>> advantages, valid = seat_advantages(seats, rewards, values, dones)
        >>> advantages[:, 0].tolist(), valid[:, 0].tolist()
        ([1.0, -1.0, 0.0], [True, True, False])
    """
    gamma = checks.number(gamma, "gamma", 0, 1)
    gae_lambda = checks.number(gae_lambda, "gae_lambda", 0, 1)
    acted, paid, valued, ended = _checked(seats, rewards, values, dones)
    steps, num_games, num_seats = paid.shape
    games, earned, successors = np.arange(num_games), np.zeros_like(valued), np.zeros_like(acted)
    # Going backwards, for each game and seat: its next decision, and its rewards until then.
    next_decision, due = np.full((num_games, num_seats), UNKNOWN), np.zeros((num_games, num_seats))
    for step in reversed(range(steps)):
        next_decision[ended[step]], due[ended[step]] = GAME_OVER, 0
        due += paid[step]
        own = games, acted[step]
        successors[step], earned[step] = next_decision[own], due[own]
        next_decision[own], due[own] = step * num_games + games, 0
    starts = range(0, acted.size, num_games)
    advantages = estimate_advantages(
        earned.ravel(), valued.ravel(), successors.ravel(), starts, gamma, gae_lambda
    )
    return advantages.reshape(acted.shape), successors != UNKNOWN


def _checked(*given: ArrayLike) -> tuple[Array, Array, Array, Array]:
    seats, rewards, values, dones = map(np.asarray, given)
    if rewards.ndim != 3 or not rewards.size:
        raise ValueError(f"rewards must be steps x games x seats, not of shape {rewards.shape}")
    for name, array in (("seats", seats), ("values", values), ("dones", dones)):
        if array.shape != rewards.shape[:2]:
            raise ValueError(
                f"{name} must be steps x games, which is {rewards.shape[:2]} for these rewards, "
                f"not {array.shape}"
            )
    if not np.isin(seats, range(rewards.shape[2])).all():
        raise ValueError(f"seats must be whole numbers from 0 to {rewards.shape[2] - 1}")
    floats = values.astype(np.promote_types(values.dtype, np.float32))
    return seats.astype(np.int64), rewards, floats, dones != 0
