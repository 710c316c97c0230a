"""What a step of a `GameBatch` gives."""

from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np

from turkeypigs_env.envs import migrations
from turkeypigs_env.games.setup import Setup, as_bytes
from turkeypigs_env.support import checks
from turkeypigs_env.support.compiled import Array
from turkeypigs_env.support.pickles import Versioned


@dataclass(eq=False)
class BatchStep(Versioned):
    """What a `GameBatch` returns. With `autoreset`, a game that ended has already restarted.

    Attributes:
        observations: Games x size, for each game's seat to act.
        action_masks: `int8`, games x actions.
        seats: The seat to act in each game.
        rewards: `float32`, games x seats.
        terminated, truncated: For each game, whether this step ended it so. Without `autoreset`,
            they stay true.
        illegal_action: For each game, whether its action was replaced.
        finished: The indices of the terminated and truncated games, in order. `scores`, `won` and
            `final_observations` have a row for each of them.

    Examples:
        >>> step = GameBatch("happy_turkey_day", 8, num_players=3).reset()
        >>> step.observations.shape, step.rewards.shape, step.scores.shape
        ((8, 177), (8, 3), (0, 3))
    """

    observations: Array
    action_masks: Array
    seats: Array
    rewards: Array
    terminated: Array
    truncated: Array
    illegal_action: Array
    finished: Array
    _setup: Setup = field(repr=False)
    _ended: Array = field(repr=False)

    _migrate_format_0 = staticmethod(migrations.batch_step)

    @cached_property
    def scores(self) -> Array:
        """Finished games x seats."""
        return np.array(self._ended["points"][:, : self._setup.num_players])

    @cached_property
    def won(self) -> Array:
        """Finished games x seats."""
        return np.array(self._ended["won"][:, : self._setup.num_players], bool)

    @cached_property
    def final_observations(self) -> Array:
        """Finished games x seats x size."""
        return self._setup.encoder.observe_all(self._ended, self._setup.num_players)


def step_arrays(setup: Setup, count: int, out: Any) -> list[Array]:
    """The arrays that the step kernel fills, in its order. They are new, or those of `out`."""
    layout = setup.encoder.layout
    forms: dict[str, tuple[tuple[int, ...], Any]] = {
        "observations": ((count, layout.size), layout.dtype),
        "action_masks": ((count, setup.game.num_actions), np.int8),
        "seats": ((count,), np.int64),
        "rewards": ((count, setup.num_players), np.float32),
        **dict.fromkeys(["terminated", "truncated", "illegal_action"], ((count,), bool)),
    }
    if out is None:
        return [np.empty(*form) for form in forms.values()]
    if not isinstance(out, BatchStep):
        raise ValueError(f"out must be an earlier BatchStep, not {checks.shown(out)}")
    for name, (shape, dtype) in forms.items():  # Compiled code will write them unchecked.
        is_usable = type(array := getattr(out, name)) is np.ndarray and array.flags.carray
        if not (is_usable and array.shape == shape and array.dtype == dtype):
            raise ValueError(
                f"out.{name} must be a contiguous, writable {np.dtype(dtype)} array of shape "
                f"{shape}, as in this batch's own steps"
            )
    return [getattr(out, name) for name in forms]


def as_step(setup: Setup, arrays: list[Array], last: Array, out: BatchStep | None) -> BatchStep:
    """`last` has a record for every game. Those of the finished ones are copied."""
    seen, masks, seats, rewards, terminated, truncated, illegal = arrays
    finished = (terminated | truncated).nonzero()[0]
    ended = setup.from_bytes(as_bytes(last).take(finished, axis=0))
    flags = terminated, truncated, illegal
    step = BatchStep(seen, masks, seats, rewards, *flags, finished, setup, ended)
    if out is None:
        return step
    out.__dict__ = vars(step)  # This also drops the results that it had cached.
    return out
