"""Bots with memory: an object for each seat of each game."""

import copy
import functools
import hashlib
import inspect
import sys
from collections.abc import Callable, Iterable, Iterator, Mapping
from typing import Any, TypeVar, cast

import numpy as np

from turkeypigs_env.bots.batches import FalliblePolicy, as_action, mode_of
from turkeypigs_env.games.encoder import get_encoder
from turkeypigs_env.games.events import Event, GameResult, as_events
from turkeypigs_env.games.record import PLAYING, events_between
from turkeypigs_env.games.setup import Setup
from turkeypigs_env.jit import Array
from turkeypigs_env.policies.base import GameSeat, Policy
from turkeypigs_env.support import checks, user_code
from turkeypigs_env.support.user_code import FAILURES

_MARK = "_is_per_game"
_Factory = TypeVar("_Factory", bound=Callable[..., Any])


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
        ...
        ...     def observe(self, events):
        ...         for event in events:
        ...             if event["type"] == "reveal":
        ...                 self.last = event["choices"][0]
        ...
        ...     def act(self, observation, mask):
        ...         return self.last if mask[self.last] else mask.argmax()
        >>> evaluate("happy_turkey_day", Copycat, "random", games=40).games
        40
    """
    if not callable(factory):
        raise ValueError(
            f"per_game takes a class, or a function that makes a bot, not {checks.shown(factory)}"
        )
    # Unlike a wrapper, an attribute leaves a class that can still be subclassed and pickled.
    is_markable = inspect.isclass(factory) or inspect.isfunction(factory)
    marked = factory if is_markable else functools.partial(factory)
    setattr(marked, _MARK, True)
    return cast(_Factory, marked)


def is_per_game(spec: Any) -> bool:
    return getattr(spec, _MARK, False) is True


def openspiel_entrant(spec: Any) -> Any:
    """Return the class `Entrant` if the spec is an OpenSpiel bot or policy, and otherwise None."""
    if "pyspiel" not in sys.modules or hasattr(type(spec), "act"):
        return None
    from turkeypigs_env.bots.openspiel import Entrant

    return Entrant if isinstance(spec, Entrant.SPECS) else None


class Host:
    """Creates and calls the per-game bots, in the main process or in a remote bot's process."""

    def __init__(self, factory: Callable[[], Any]) -> None:
        self._factory = factory
        self._bots: dict[GameSeat, Any] = {}

    def call_each(self, method: str, calls: Iterable[Any]) -> tuple[list[Any], Any]:
        """Return (answers before any error, the error). Batching calls saves pipe round trips."""
        answers, call = [], getattr(self, method)
        try:
            for arguments in calls:
                answers.append(call(*arguments))
        except FAILURES as error:
            return answers, error
        return answers, None

    def start(self, place: GameSeat, players: int, options: Any, seed: int) -> tuple[str, bool]:
        """Return the new bot's observation mode, and whether it wants events."""
        bot = self._bots[place] = self._factory()
        if not hasattr(bot, "act"):
            raise ValueError(f"per_game made {checks.shown(bot)}, which has no `act`")
        if hasattr(bot, "start"):
            bot.start(place[1], players, options, seed)
        return str(mode_of(bot)), hasattr(bot, "observe")

    def act(self, place: GameSeat, events: list[Event], observation: Array, mask: Array) -> int:
        bot = self._bots[place]
        if hasattr(bot, "observe"):
            bot.observe(events)
        return as_action(bot.act(observation, mask))

    def finish(self, place: GameSeat, events: list[Event], result: GameResult) -> None:
        bot = self._bots.pop(place)
        if hasattr(bot, "observe"):
            bot.observe(events)
        if hasattr(bot, "finish"):
            bot.finish(result)


def _seed_for(streams: Array, seat: int, held: Array) -> int:
    """Derive a bot's seed by a one-way hash, as a game's streams would give away cards and dice."""
    secret = streams.tobytes() + held.tobytes() + bytes([seat])
    return int.from_bytes(hashlib.blake2b(secret, digest_size=4).digest())


class PerGamePolicy(FalliblePolicy):
    """Each bot gets its seed in `start`, and none from `reset`."""

    has_memory = True

    def __init__(self, setup: Setup, name: str, factory: Any) -> None:
        super().__init__(setup, name, factory)
        self.forget_games()

    def forget_games(self) -> None:
        self._host = Host(self.player)
        self._told: dict[int, dict[int, int]] = {}  # The number of events sent, by game and seat.
        self._untold: dict[GameSeat, list[Event]] = {}  # Events that `watch` saved for later.
        self._listens = False

    def _call_each(
        self, games: Array, method: str, places: list[GameSeat], *columns: Iterable[Any]
    ) -> list[Any]:
        """Call a method of the host for each place, and return the answers."""
        if not places:
            return []
        answers, error = self._host.call_each(method, zip(places, *columns, strict=True))
        if error is not None:
            index, seat = places[len(answers)]
            raise self.failure(error, games[index], seat) from error
        return answers

    def begin_games(self, games: Array, indices: Array, held: Array) -> None:
        for index in indices.tolist():
            self._told.pop(index, None)
        rows, seats = held.nonzero()
        places = list(zip(indices[rows].tolist(), seats.tolist(), strict=True))
        self._start(games, places, held[rows])

    def _start(self, games: Array, places: list[GameSeat], held: Array) -> None:
        setup, streams = self.setup, games["streams"]
        for index, seat in places:
            self._told.setdefault(index, {})[seat] = 0
            self._untold.pop((index, seat), None)
        # `train` mixes games of different player counts.
        players = games["num_players"][[index for index, _ in places]].tolist()
        options = (copy.deepcopy(setup.options) for _ in places)
        seeds = (
            _seed_for(streams[i], seat, own) for (i, seat), own in zip(places, held, strict=True)
        )
        started = self._call_each(games, "start", places, players, options, seeds)
        for mode, listens in set(started):
            field = f"the observation_mode of {self.name}"
            self.observation_mode = get_encoder(setup.game, mode, field).mode
            self._listens |= listens

    def _news(self, games: Array, places: list[GameSeat]) -> Iterator[list[Event]]:
        """Yield, for each place, the events that its bot has not yet been sent."""
        game, told, untold = self.setup.game, self._told, self._untold
        rings, counts, players = games["events"], games["event_count"], games["num_players"]
        for place in places:
            index, seat = place
            first, told[index][seat] = told[index][seat], counts.item(index)
            rows = events_between(rings[index], first, told[index][seat]) if self._listens else []
            news = as_events(game, rows, players.item(index))
            yield untold.pop(place, []) + news if untold else news

    def watch(self, games: Array) -> None:
        places = [(index, seat) for index, seats in self._told.items() for seat in seats]
        self._untold = dict(zip(places, self._news(games, places), strict=True))

    def decide_at(self, games: Array, chosen: Array, draws: Array) -> Array:
        seats, legal = games["to_act"][chosen], games["legal"]
        places = list(zip(chosen.tolist(), seats.tolist(), strict=True))
        late = [(index, seat) for index, seat in places if seat not in self._told.get(index, ())]
        if late:
            self._start(games, late, np.zeros(len(late)))  # New bots join rolled-back games.
        seen = self._encoder.observe(games, chosen, seats)
        actions = self._call_each(games, "act", places, self._news(games, places), *seen)
        for (index, _), action in zip(places, actions, strict=True):
            if not (0 <= action < legal.shape[1] and legal.item(index, action)):
                raise self.illegal(games[index], action)
        return np.array(actions, np.int64)

    def end_games(self, games: Array) -> None:
        over = (games["ending"] != PLAYING).nonzero()[0].tolist()
        places = [(index, seat) for index in over for seat in self._told.get(index, ())]
        results = (GameResult.of(games[index]) for index, _ in places)
        self._call_each(games, "finish", places, self._news(games, places), results)
        for index, _ in places:
            self._told.pop(index, None)


def per_game_policy(
    setup: Setup, name: str | None, spec: Any, settings: Mapping[str, Any]
) -> Policy:
    made_by = getattr(spec, "func", spec)
    name = name or user_code.name_of(made_by)
    if not (inspect.isclass(spec) or inspect.isroutine(spec) or made_by is not spec):
        checks.mapping(settings, name, ())  # An instance of a marked class is copied for each seat.
        return PerGamePolicy(setup, name, functools.partial(copy.deepcopy, spec))
    if inspect.isclass(spec) and not hasattr(spec, "act"):
        raise ValueError(f"{name} has no method act(observation, action_mask)")
    try:
        inspect.signature(spec).bind(**settings)
    except TypeError as error:
        raise ValueError(f"per_game cannot make a bot by calling {name}: {error}") from None
    return PerGamePolicy(setup, name, functools.partial(spec, **settings) if settings else spec)
