"""A user's object or function as a policy, and the error handling that all users' bots share."""

import contextlib
import functools
import inspect
from collections.abc import Callable
from typing import Any

import numpy as np

from turkeypigs_env.games.encoder import FLAT, get_encoder
from turkeypigs_env.games.setup import Setup
from turkeypigs_env.jit import Array, Record
from turkeypigs_env.policies.base import DIED, ILLEGAL, RAISED, TIMEOUT, Policy, PolicyError
from turkeypigs_env.support import checks, user_code
from turkeypigs_env.support.user_code import FAILURES

_BATCH_HINT = (
    "A policy is given batches; wrap one that takes a single decision in "
    "turkeypigs_env.one_at_a_time"
)
_MOST_TEXT = 10_000


class BadAnswerError(ValueError):
    """A bot returned something that is not an action."""


class BotError(Exception):
    """What a bot did, as text, since its own error may not exist or unpickle where it is read."""

    def __init__(self, what: str, reason: str = RAISED, traceback: str = "") -> None:
        super().__init__(what)
        self.reason, self.traceback = reason, traceback

    @classmethod
    def of(cls, error: BaseException) -> "BotError":
        if isinstance(error, BotError):
            return error
        described, traceback = user_code.describe(error), user_code.users_traceback(error)
        reason = ILLEGAL if isinstance(error, BadAnswerError) else RAISED
        return cls(f"raised {described[:_MOST_TEXT]}", reason, traceback[-_MOST_TEXT:])


def _refuse_a_pair(answer: Any) -> None:
    if isinstance(answer, tuple) and len(answer) == 2 and answer[1] is None:
        raise BadAnswerError(
            "the answer is a pair, like that of an SB3 model's predict; give the model itself, "
            "or return only [0] of the pair"
        )


def as_action(answer: Any) -> int:
    if type(answer) in (int, np.int64):
        return int(answer)
    _refuse_a_pair(answer)
    action = np.asarray(answer)
    if action.size != 1 or action.dtype.kind not in "iu":
        raise BadAnswerError(f"an action must be one integer, not {checks.shown(answer)}")
    return int(action.item())


def _as_actions(answer: Any, count: int) -> Array:
    _refuse_a_pair(answer)
    actions = np.atleast_1d(answer)
    if actions.shape != (count,):
        raise BadAnswerError(f"{count} decisions got an answer of shape {np.shape(answer)}")
    if actions.dtype.kind not in "iu":
        raise BadAnswerError(f"actions must be integers, not {checks.shown(answer)}")
    return actions.astype(np.int64)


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
            `reset`, `probabilities` and `action_values`.

    Examples:
        >>> @one_at_a_time
        ... def dieter(observation, mask):
        ...     return 5 if mask[5] else mask.argmax()
        >>> evaluate("happy_turkey_day", dieter, "random", games=40).games
        40
    """

    def __init__(self, act: Any) -> None:
        self.__wrapped__ = act
        self.__name__ = user_code.name_of(act)

    def __call__(self, *decisions: Any, **named: Any) -> Any:
        bot = self.__wrapped__
        if isinstance(bot, type):
            return one_at_a_time(bot(*decisions, **named))
        act = bot.act if self._has_act else bot
        return _each(lambda *one: as_action(act(*one)), *decisions, **named)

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
        """The bot's `probabilities` method, if it has one, for one decision or a batch."""
        return functools.partial(_each, self.__wrapped__.probabilities)

    @property
    def action_values(self) -> Callable[..., Any]:
        """The bot's `action_values` method, if it has one, for one decision or a batch."""
        return functools.partial(_each, self.__wrapped__.action_values)


def _each(decide: Callable[[Array, Array], Any], observation: Any, action_mask: Any) -> Any:
    if np.ndim(action_mask) == 1:
        return decide(observation, action_mask)
    return np.array([decide(*one) for one in zip(observation, action_mask, strict=True)])


def is_factory(spec: Any) -> bool:
    """Whether the spec is a class, which must be called with the settings to make the bot."""
    return isinstance(spec.__wrapped__ if isinstance(spec, one_at_a_time) else spec, type)


def mode_of(bot: Any) -> Any:
    """Find `observation_mode` on a bot, its `act`, what they wrap, or a bound method's object."""
    for holder in (bot, getattr(bot, "act", bot)):
        inner = inspect.unwrap(holder)
        for layer in (holder, inner, getattr(inner, "__self__", inner)):
            if hasattr(layer, "observation_mode"):
                return layer.observation_mode
    return FLAT


class FalliblePolicy(Policy):
    """A policy that runs a user's `player`, and turns its failures into `PolicyError`s."""

    can_fail = True

    def __init__(self, setup: Setup, name: str, player: Any) -> None:
        super().__init__(setup, name)
        self.player = player

    def illegal(self, g: Record, action: int) -> PolicyError:
        error = BotError(f"erred: {self.setup.why_illegal(g, action)}", ILLEGAL)
        return self.failure(error, g, g.to_act)

    def failure(self, error: BaseException, g: Record | None, where: int | str) -> PolicyError:
        """Make a `PolicyError`. `where` is a seat of `g` or, without a game, the failed call."""
        told = BotError.of(error)
        message = f"the policy {self.name}, in {where if g is None else f'seat {where}'}, {told}"
        failure = PolicyError(message, self.name, None if g is None else self.setup.snapshot(g))
        failure.reason, failure.traceback = told.reason, told.traceback
        return failure


class UserPolicy(FalliblePolicy):
    adapts = False  # Whether to wrap a one-decision bot in `one_at_a_time`, rather than raise.
    _seed: int | None = None

    def __init__(self, setup: Setup, name: str, player: Any) -> None:
        super().__init__(setup, name, player)
        field = f"the observation_mode of {name}"
        self.observation_mode = get_encoder(setup.game, mode_of(player), field).mode

    def reset(self, seed: int | None = None) -> None:
        super().reset(seed)
        self._seed = seed
        if hasattr(self.player, "reset"):
            try:
                self.player.reset(seed)
            except FAILURES as error:
                raise self.failure(error, None, f"reset({seed})") from error

    def action_weights(self, observations: Array, masks: Array, draws: Array) -> Array:
        if not hasattr(self.player, "probabilities"):
            return super().action_weights(observations, masks, draws)
        return np.asarray(self.player.probabilities(observations, masks), np.float64)

    def teaching_values(self, observations: Array, masks: Array) -> Array | None:
        if not hasattr(self.player, "action_values"):
            return None
        return np.asarray(self.player.action_values(observations, masks), np.float64)

    def _ask(self, observation: Array, mask: Array) -> Any:
        return getattr(self.player, "act", self.player)(observation, mask)

    def decide(self, observations: Array, masks: Array, draws: Array) -> Array:
        try:
            answer = self._ask(observations, masks)
            actions = _as_actions(answer, len(masks))
        except FAILURES as error:
            if hasattr(self.player, "observe") and hasattr(self.player, "act"):
                error.add_note("A bot with memory needs turkeypigs_env.per_game")
            elif self._takes_one_decision(observations[0], masks[0]):
                if self.adapts:
                    return self._adapt(observations, masks, draws)
                error.add_note(_BATCH_HINT)
            raise
        # A scalar is a valid answer to a batch of one, but may come from a one-decision bot.
        is_in_doubt, self.adapts = self.adapts and np.ndim(answer) == 0, False
        if is_in_doubt and self._takes_one_decision(observations[0], masks[0]):
            return self._adapt(observations, masks, draws)
        return actions

    def _takes_one_decision(self, observation: Array, mask: Array) -> bool:
        if not isinstance(self.player, one_at_a_time):
            with contextlib.suppress(*FAILURES):
                return checks.is_integer(self._ask(observation, mask))
        return False

    def _adapt(self, observations: Array, masks: Array, draws: Array) -> Array:
        self.player, self.adapts = one_at_a_time(self.player), False
        self.player.reset(self._seed)  # The failed calls must not affect its random stream.
        return self.decide(observations, masks, draws)

    def decide_at(self, games: Array, chosen: Array, draws: Array) -> Array:
        try:
            actions = super().decide_at(games, chosen, draws)
        except FAILURES as error:
            is_unclear = len(chosen) > 1 and BotError.of(error).reason not in (TIMEOUT, DIED)
            g = games[self._first_to_raise(games, chosen, draws) if is_unclear else chosen[0]]
            raise self.failure(error, g, g.to_act) from error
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
