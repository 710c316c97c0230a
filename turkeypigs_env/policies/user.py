"""A user's own object or function as a policy."""

import inspect
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np

from turkeypigs_env.games.setup import Setup
from turkeypigs_env.policies.base import Policy, PolicyError, hash_of
from turkeypigs_env.support import checks
from turkeypigs_env.support.compiled import Array

_BATCH_HINT = (
    "A policy is given batches; wrap one that takes a single decision in "
    "turkeypigs_env.one_at_a_time"
)


class one_at_a_time:
    """Make a policy of a function that takes one decision, never a batch.

    Args:
        act: Given an observation of shape `(size,)` and a mask of shape `(actions,)`, it returns
            an action.

    Examples:
        >>> @one_at_a_time
        ... def dieter(observation, mask):
        ...     return 5 if mask[5] else mask.argmax()
        >>> evaluate("happy_turkey_day", dieter, "random", games=40).games
        40
    """

    def __init__(self, act: Callable[[Array, Array], Any]) -> None:
        self.__wrapped__ = act
        self.__name__ = getattr(act, "__name__", type(act).__name__)

    def __call__(self, observation: Any, action_mask: Any) -> Any:
        if np.ndim(action_mask) == 1:
            return self.__wrapped__(observation, action_mask)
        return np.array(
            [self.__wrapped__(*each) for each in zip(observation, action_mask, strict=True)]
        )


class UserPolicy(Policy):
    can_fail = True

    def __init__(self, setup: Setup, name: str, player: Any) -> None:
        super().__init__(setup, name)
        self.player = player

    def fingerprint(self) -> str:
        """Of the file that defines it. Data that it loads from elsewhere cannot be seen."""
        defined = inspect.unwrap(self.player)
        try:
            source = inspect.getfile(defined if inspect.isroutine(defined) else type(defined))
            return hash_of([Path(source).read_bytes()])
        except (TypeError, OSError):
            return ""

    def reset(self, seed: int | None = None) -> None:
        super().reset(seed)
        if hasattr(self.player, "reset"):
            try:
                self.player.reset(seed)
            except Exception as error:
                message = f"the policy {self.name} raised {error!r} in reset({seed})"
                raise PolicyError(message, self.name) from error

    def weigh(self, observations: Array, masks: Array, draws: Array) -> Array:
        if not hasattr(self.player, "probabilities"):
            return super().weigh(observations, masks, draws)
        return np.asarray(self.player.probabilities(observations, masks), np.float64)

    def decide(self, observations: Array, masks: Array, draws: Array) -> Array:
        answer = getattr(self.player, "act", self.player)(observations, masks)
        actions = np.atleast_1d(answer)
        if actions.shape != (len(masks),):
            raise ValueError(
                f"{len(masks)} decisions got an answer of shape {np.shape(answer)}. {_BATCH_HINT}"
            )
        if actions.dtype.kind not in "iu":
            raise ValueError(f"actions must be integers, not {checks.shown(answer)}")
        return actions.astype(np.int64)

    def decide_at(self, games: Array, chosen: Array, draws: Array) -> Array:
        try:
            actions = super().decide_at(games, chosen, draws)
        except Exception as error:
            culprit = self._first_to_raise(games, chosen, draws)
            raise self._failure(
                f"raised {type(error).__name__}: {error}", games[culprit]
            ) from error
        row = self.setup.game.kernels.first_illegal(games, chosen, actions, True)
        if row >= 0:
            g = games[chosen[row]]
            raise self._failure(f"erred: {self.setup.why_illegal(g, actions[row])}", g)
        return actions

    def _first_to_raise(self, games: Array, chosen: Array, draws: Array) -> int:
        for row in range(len(chosen)):
            try:
                super().decide_at(games, chosen[row : row + 1], draws[row : row + 1])
            except Exception:
                return int(chosen[row])
        return int(chosen[0])

    def _failure(self, what: str, g: Any) -> PolicyError:
        message = f"the policy {self.name}, in seat {g.to_act}, {what}"
        return PolicyError(message, self.name, self.setup.snapshot(g))
