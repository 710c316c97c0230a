"""A user's own object or function as a policy."""

import contextlib
import functools
import inspect
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np

from turkeypigs_env.games.encoder import FLAT, get_encoder
from turkeypigs_env.games.setup import Setup
from turkeypigs_env.policies.base import (
    DIED,
    ILLEGAL,
    RAISED,
    TIMEOUT,
    Policy,
    PolicyError,
    hash_of,
)
from turkeypigs_env.policies.contents import hash_contents
from turkeypigs_env.support import checks
from turkeypigs_env.support.compiled import Array, Record
from turkeypigs_env.support.user_code import FAILURES, describe
from turkeypigs_env.workers.minded import LateError, LostError, RemoteError

_BATCH_HINT = (
    "A policy is given batches; wrap one that takes a single decision in "
    "turkeypigs_env.one_at_a_time"
)


class BadAnswerError(ValueError):
    """A bot answered with something that is no action."""


def takes(function: Any, arguments: int) -> bool:
    try:
        inspect.signature(function).bind(*range(arguments))
    except (TypeError, ValueError):
        return False
    return True


class one_at_a_time:
    """Make a policy of a bot that takes one decision, never a batch.

    Args:
        act: A function, a method, or an object or class with `act`. Given an observation of shape
            `(size,)` and a mask of shape `(actions,)`, it returns an action. An object keeps its
            `reset` and `probabilities`.

    Examples:
        >>> @one_at_a_time
        ... def dieter(observation, mask):
        ...     return 5 if mask[5] else mask.argmax()
        >>> evaluate("happy_turkey_day", dieter, "random", games=40).games
        40
    """

    def __init__(self, act: Any) -> None:
        self.__wrapped__ = act
        self.__name__ = getattr(act, "__name__", type(act).__name__)

    def __call__(self, *decisions: Any, **named: Any) -> Any:
        bot = self.__wrapped__
        if isinstance(bot, type):
            return one_at_a_time(bot(*decisions, **named))
        return _each(bot.act if self._has_act else bot, *decisions, **named)

    @functools.cached_property
    def _has_act(self) -> bool:
        return takes(getattr(self.__wrapped__, "act", None), 2)

    @functools.cached_property
    def _needs_self(self) -> bool:
        return not takes(self.__wrapped__, 2)

    def __get__(self, instance: Any, owner: type | None = None) -> "one_at_a_time":
        is_method = instance is not None and self._needs_self
        return one_at_a_time(self.__wrapped__.__get__(instance, owner)) if is_method else self

    def reset(self, seed: int | None = None) -> None:
        """Pass the seed on, if the bot has a `reset` that takes one."""
        bot = getattr(self.__wrapped__, "__self__", self.__wrapped__)
        if takes(getattr(bot, "reset", None), 1):
            bot.reset(seed)

    @property
    def probabilities(self) -> Callable[..., Any]:
        """The bot's own, if it has them, for one decision or a batch."""
        return functools.partial(_each, self.__wrapped__.probabilities)


def _each(decide: Callable[[Array, Array], Any], observation: Any, action_mask: Any) -> Any:
    if np.ndim(action_mask) == 1:
        return decide(observation, action_mask)
    return np.array([decide(*one) for one in zip(observation, action_mask, strict=True)])


def is_factory(spec: Any) -> bool:
    """Whether it is called with a spec's settings, and then gives the bot."""
    return isinstance(spec.__wrapped__ if isinstance(spec, one_at_a_time) else spec, type)


def mode_of(bot: Any) -> Any:
    """A bot's `observation_mode`, which may be on its `act`, or on the object that it is one of."""
    for holder in (bot, getattr(bot, "act", bot)):
        inner = inspect.unwrap(holder)
        for layer in (holder, inner, getattr(inner, "__self__", inner)):
            if hasattr(layer, "observation_mode"):
                return layer.observation_mode
    return FLAT


class UsersCode(Policy):
    """A policy that runs a user's `player`, and says how that failed."""

    can_fail = True

    def __init__(self, setup: Setup, name: str, player: Any) -> None:
        super().__init__(setup, name)
        self.player = player

    def fingerprint(self) -> str:
        """Of the file that defines it."""
        defined = inspect.unwrap(self.player)
        is_code = inspect.isroutine(defined) or (self.has_memory and inspect.isclass(defined))
        try:
            source = inspect.getfile(defined if is_code else type(defined))
            return hash_of([Path(source).read_bytes()])
        except (TypeError, OSError):
            return ""

    def contents_hash(self) -> str:
        return hash_contents(self.player)

    def illegal(self, g: Record, action: int) -> PolicyError:
        return self._failure(ILLEGAL, f"erred: {self.setup.why_illegal(g, action)}", g, g.to_act)

    def failure(self, error: BaseException, g: Record, seat: int, hint: str = "") -> PolicyError:
        if isinstance(error, LostError):
            return self._failure(
                TIMEOUT if isinstance(error, LateError) else DIED, str(error), g, seat
            )
        told = error if isinstance(error, RemoteError) else RemoteError.of(error)
        reason = ILLEGAL if told.kind == BadAnswerError.__name__ else RAISED
        failure = self._failure(reason, f"raised {told}{hint}", g, seat)
        failure.traceback = told.traceback
        return failure

    def _failure(self, reason: str, what: str, g: Record, seat: int) -> PolicyError:
        message = f"the policy {self.name}, in seat {seat}, {what}"
        failure = PolicyError(message, self.name, self.setup.snapshot(g))
        failure.reason = reason
        return failure


class UserPolicy(UsersCode):
    def __init__(self, setup: Setup, name: str, player: Any) -> None:
        super().__init__(setup, name, player)
        field = f"the observation_mode of {name}"
        self.observation_mode = get_encoder(setup.game, mode_of(player), field).mode

    def reset(self, seed: int | None = None) -> None:
        super().reset(seed)
        if hasattr(self.player, "reset"):
            try:
                self.player.reset(seed)
            except FAILURES as error:
                message = f"the policy {self.name}, in reset({seed}), raised {describe(error)}"
                raise PolicyError(message, self.name) from error

    def weigh(self, observations: Array, masks: Array, draws: Array) -> Array:
        if not hasattr(self.player, "probabilities"):
            return super().weigh(observations, masks, draws)
        return np.asarray(self.player.probabilities(observations, masks), np.float64)

    def _ask(self, observation: Array, mask: Array) -> Any:
        return getattr(self.player, "act", self.player)(observation, mask)

    def decide(self, observations: Array, masks: Array, draws: Array) -> Array:
        answer = self._ask(observations, masks)
        if isinstance(answer, tuple) and len(answer) == 2 and answer[1] is None:
            raise BadAnswerError(
                "the answer is a pair, like that of an SB3 model's predict; give the model itself, "
                "or return only [0] of the pair"
            )
        actions = np.atleast_1d(answer)
        if actions.shape != (len(masks),):
            raise BadAnswerError(
                f"{len(masks)} decisions got an answer of shape {np.shape(answer)}. {_BATCH_HINT}"
            )
        if actions.dtype.kind not in "iu":
            raise BadAnswerError(f"actions must be integers, not {checks.shown(answer)}")
        return actions.astype(np.int64)

    def decide_at(self, games: Array, chosen: Array, draws: Array) -> Array:
        try:
            actions = super().decide_at(games, chosen, draws)
        except FAILURES as error:
            culprit, hint = self._first_to_raise(games, chosen, draws), ""
            if hasattr(self.player, "observe") and hasattr(self.player, "act"):
                hint = ". A bot with memory needs turkeypigs_env.per_game"
            elif _BATCH_HINT not in str(error) and self._wants_one_decision(games, culprit):
                hint = f". {_BATCH_HINT}"
            raise self.failure(error, games[culprit], games[culprit].to_act, hint) from error
        row = self.setup.game.kernels.first_illegal(games, chosen, actions, True)
        if row >= 0:
            raise self.illegal(games[chosen[row]], actions[row])
        return actions

    def _first_to_raise(self, games: Array, chosen: Array, draws: Array) -> int:
        for row in range(len(chosen)):
            try:
                super().decide_at(games, chosen[row : row + 1], draws[row : row + 1])
            except FAILURES:
                return int(chosen[row])
        return int(chosen[0])

    def _wants_one_decision(self, games: Array, index: int) -> bool:
        seen = self._encoder.observe_one(games[index : index + 1], int(games[index].to_act))
        with contextlib.suppress(*FAILURES):
            answer = self._ask(seen["observation"], seen["action_mask"])
            return checks.is_integer(answer) and not isinstance(self.player, one_at_a_time)
        return False
