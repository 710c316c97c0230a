"""Bots with memory: an object for each seat of each game."""

import functools
import hashlib
import inspect
from collections.abc import Callable
from typing import Any, Protocol, TypeAlias, TypeVar, cast

import numpy as np

from turkeypigs_env.games.encoder import get_encoder
from turkeypigs_env.games.events import Event, GameResult, as_events
from turkeypigs_env.games.record import PLAYING, events_between
from turkeypigs_env.games.setup import Setup
from turkeypigs_env.policies.user import BadAnswerError, UsersCode, mode_of
from turkeypigs_env.support import checks
from turkeypigs_env.support.compiled import Array
from turkeypigs_env.support.user_code import FAILURES

_MARK = "_is_per_game"
_Factory = TypeVar("_Factory", bound=Callable[..., Any])
Place: TypeAlias = tuple[int, int]  # A game's index, and a seat.


def per_game(factory: _Factory) -> _Factory:
    """Mark a class or function that makes a new bot for each seat of each game.

    The result is a spec for the arena and for any environment's opponents. The bot needs only
    `act`. It may also have `start(seat, num_players, options, seed)`, `observe(events)` and
    `finish(result)`.

    Args:
        factory: It is called with a spec's settings, if any. Its bot's `act` is given an
            observation of shape `(size,)` and a mask of shape `(actions,)`, and returns an action.

    Examples:
        >>> @per_game
        ... class Copycat:
        ...     last = 0
        ...     def observe(self, events):
        ...         for event in events:
        ...             if event["type"] == "reveal":
        ...                 self.last = event["choices"][0]
        ...     def act(self, observation, mask):
        ...         return self.last if mask[self.last] else mask.argmax()
        >>> evaluate("happy_turkey_day", Copycat, "random", games=40).games
        40
    """
    if not callable(factory):
        raise ValueError(
            f"per_game takes a class, or a function that makes a bot, not {checks.shown(factory)}"
        )
    # A mark, unlike a wrapper, leaves a class that can be subclassed and pickled.
    is_markable = inspect.isclass(factory) or inspect.isfunction(factory)
    marked = factory if is_markable else functools.partial(factory)
    setattr(marked, _MARK, True)
    return cast(_Factory, marked)


def is_per_game(spec: Any) -> bool:
    return getattr(spec, _MARK, False) is True


class Host(Protocol):
    """Calls the bots, which may live in another process."""

    def start(self, place: Place, players: int, options: Any, seed: int) -> tuple[str, bool]:
        """Make a bot. Return its observation mode, and whether it wants events."""

    def act(self, place: Place, events: list[Event], observation: Array, mask: Array) -> int: ...

    def finish(self, place: Place, events: list[Event], result: GameResult) -> None: ...


class LocalHost:
    def __init__(self, factory: Callable[[], Any]) -> None:
        self._factory = factory
        self._bots: dict[Place, Any] = {}

    def start(self, place: Place, players: int, options: Any, seed: int) -> tuple[str, bool]:
        bot = self._bots[place] = self._factory()
        if not hasattr(bot, "act"):
            raise ValueError(f"per_game made {checks.shown(bot)}, which has no `act`")
        if hasattr(bot, "start"):
            bot.start(place[1], players, options, seed)
        return mode_of(bot), hasattr(bot, "observe")

    def act(self, place: Place, events: list[Event], observation: Array, mask: Array) -> int:
        bot = self._bots[place]
        if hasattr(bot, "observe"):
            bot.observe(events)
        answer = bot.act(observation, mask)
        return answer if type(answer) is int else _as_action(answer)

    def finish(self, place: Place, events: list[Event], result: GameResult) -> None:
        bot = self._bots.pop(place)
        if hasattr(bot, "observe"):
            bot.observe(events)
        if hasattr(bot, "finish"):
            bot.finish(result)


def _as_action(answer: Any) -> int:
    action = np.asarray(answer)
    if action.size != 1 or action.dtype.kind not in "iu":
        raise BadAnswerError(f"an action must be one integer, not {checks.shown(answer)}")
    return int(action.item())


def _seed_for(games: Array, index: int, seat: int, held: Array) -> int:
    """Hashed one way, as any of a game's streams could be run back to its cards and dice."""
    secret = games["streams"][index].tobytes() + held.tobytes() + bytes([seat])
    return int.from_bytes(hashlib.blake2b(secret, digest_size=4).digest())


class PerGamePolicy(UsersCode):
    has_memory = True

    def __init__(self, setup: Setup, name: str, factory: Any) -> None:
        super().__init__(setup, name, factory)
        self.forget_games()

    def make_host(self) -> Host:
        return LocalHost(self.player)

    def forget_games(self) -> None:
        self._host = self.make_host()
        self._told: dict[int, dict[int, int]] = {}  # By game and seat: how many events it has had.
        self._untold: dict[Place, list[Event]] = {}  # Those that `watch` has put by.
        self._listens = False

    def begin_games(self, games: Array, indices: Array, held: Array) -> None:
        for index, seats in zip(indices.tolist(), held, strict=True):
            self._told.pop(index, None)
            for seat in seats.nonzero()[0].tolist():
                self._start(games, (index, seat), seats)

    def _start(self, games: Array, place: Place, held: Array) -> None:
        index, seat = place
        setup, players = self.setup, int(games["num_players"][index])  # `train` mixes counts.
        seed = _seed_for(games, index, seat, held)
        try:
            mode, listens = self._host.start(place, players, setup.copy_of_options(), seed)
            self.observation_mode = get_encoder(setup.game, mode, "observation_mode").mode
        except FAILURES as error:
            raise self.failure(error, games[index], seat) from error
        self._listens |= listens
        self._told.setdefault(index, {})[seat] = 0
        self._untold.pop(place, None)

    def _news(self, place: Place, ring: Array, count: int, players: int) -> list[Event]:
        if not self._listens:
            return []
        told, seat = self._told[place[0]], place[1]
        news = as_events(self.setup.game, events_between(ring, told[seat], count), players)
        told[seat] = count
        return self._untold.pop(place, []) + news if self._untold else news

    def _news_in(self, games: Array, place: Place) -> list[Event]:
        g = games[place[0]]
        return self._news(place, g["events"], int(g["event_count"]), int(g["num_players"]))

    def watch(self, games: Array) -> None:
        for index, seats in self._told.items():
            for seat in seats:
                self._untold[index, seat] = self._news_in(games, (index, seat))

    def decide_at(self, games: Array, chosen: Array, draws: Array) -> Array:
        seats = games["to_act"][chosen]
        places = list(zip(chosen.tolist(), seats.tolist(), strict=True))
        for index, seat in places:
            if seat not in self._told.get(index, ()):  # It joins a game that a failure put back.
                self._start(games, (index, seat), seats[:0])
        observations, masks = self._encoder.observe(games, chosen, seats)
        rings, counts, players = games["events"], games["event_count"], games["num_players"]
        actions, act = np.empty(len(chosen), np.int64), self._host.act
        for row, place in enumerate(places):
            index = place[0]
            news = self._news(place, rings[index], counts.item(index), players.item(index))
            try:
                actions[row] = act(place, news, observations[row], masks[row])
            except FAILURES as error:
                raise self.failure(error, games[index], place[1]) from error
        return self.checked_legal(games, chosen, actions)

    def end_games(self, games: Array) -> None:
        ended = (games["ending"] != PLAYING).nonzero()[0].tolist()
        for index in filter(self._told.__contains__, ended):
            for seat in self._told[index]:
                news = self._news_in(games, (index, seat))
                try:
                    self._host.finish((index, seat), news, GameResult.of(games[index]))
                except FAILURES as error:
                    raise self.failure(error, games[index], seat) from error
            del self._told[index]
