"""What all environments share: their games, the checks of actions, pickling and base classes."""

import contextlib
import math
import os
import threading
import warnings
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import numpy as np
from gymnasium import spaces

from turkeypigs_env.envs.rendering import Renderer, check_render_mode
from turkeypigs_env.envs.spaces import FunctionBox
from turkeypigs_env.games import seeds
from turkeypigs_env.games.chance import EPISODES
from turkeypigs_env.games.events import Event, EventLog
from turkeypigs_env.games.kernels import ALL_LEGAL
from turkeypigs_env.games.positions import Position
from turkeypigs_env.games.setup import Setup, as_bytes
from turkeypigs_env.games.starts import Starts
from turkeypigs_env.jit import Array, Record
from turkeypigs_env.replays import Replay
from turkeypigs_env.support import checks, machine

PICKLE_FORMAT = 2  # Format 1 lacks only attributes that have a default in their class.
_FORMAT_KEY = "_pickle_format"
_RESET_OPTIONS = ("position", "reset_mask")
_NOTHING_TO_UNDO = contextlib.nullcontext()


def check_limit(limit: Any, field: str) -> int | None:
    """Check an episode length limit. None means no limit, as does -1 (Gymnasium, PettingZoo)."""
    is_unlimited = limit is None or (checks.is_integer(limit) and limit == -1)
    return None if is_unlimited else checks.integer(limit, field, 1)


class Referee:
    """Checks actions before any is played, so that a step that raises changes nothing."""

    def __init__(self, setup: Setup, on_illegal: str) -> None:
        self._setup = setup
        self.raises = checks.one_of(on_illegal, "on_illegal", ("raise", "random")) == "raise"
        self._warned = False

    def one_action(self, action: Any, field: str = "action") -> int:
        return checks.integer(action, field, 0, self._setup.game.wait)

    def many_actions(self, actions: Any, games: Array, indices: Array) -> Array:
        """Take one action for each game, and check and return those of the games at `indices`."""
        given = actions if isinstance(actions, np.ndarray) else _as_array(actions)
        if given.shape != (len(games),):
            raise ValueError(f"actions must have shape ({len(games)},), not {given.shape}")
        picked = given if len(indices) == len(games) else given[indices]
        if given.dtype.kind not in "iu":
            picked = np.array([self.one_action(given.item(i), f"actions[{i}]") for i in indices])
        checked = np.array(picked, np.int64)  # A copy, which is cheaper than checking its flags.
        row = self._setup.game.kernels.first_illegal(games, indices, checked, self.raises)
        if row != ALL_LEGAL:
            index = indices[row]
            action = self.one_action(given.item(index), f"actions[{index}]")
            why = self._setup.why_illegal(games[index], action)
            raise ValueError(f"game {index}: {why}" if len(games) > 1 else why)
        return checked

    def report_illegal(self, g: Record, agent: str, illegal_action: int) -> None:
        if self.raises:
            raise ValueError(f"{agent}: {self._setup.why_illegal(g, illegal_action)}")
        self.warn_once()

    def warn_once(self) -> None:
        if not self._warned:
            self._warned = True
            warnings.warn(
                "An illegal action was replaced by a random legal one. Use the action mask, or "
                'pass on_illegal="raise". This environment will not warn again.',
                stacklevel=3,
            )


def _as_array(actions: Any) -> Array:
    """Convert to an array. Mixed lists keep their objects, so no bool or float is silently cast."""
    if isinstance(actions, list | tuple) and set(map(type, actions)) != {int}:
        return np.fromiter(actions, object, len(actions))
    return np.asarray(actions)


class Versioned:
    """Records a format version in pickles, so that those of earlier releases can be migrated."""

    def __getstate__(self) -> dict[str, Any]:
        return {**vars(self), _FORMAT_KEY: PICKLE_FORMAT}

    def __setstate__(self, state: dict[str, Any]) -> None:
        state = dict(state)
        if checks.format_version(state.pop(_FORMAT_KEY, 0), "the pickle", PICKLE_FORMAT) == 0:
            self._migrate_format_0(state)
        vars(self).update(state)

    @staticmethod
    def _migrate_format_0(state: dict[str, Any]) -> None:
        raise NotImplementedError


def position_in(options: Any) -> Any:
    if options is not None and not isinstance(options, Mapping):
        raise ValueError(f"options must be a mapping or None, not {checks.shown(options)}")
    for key in options or ():
        # Refuse only likely typos: Gymnasium's and PettingZoo's checkers pass keys of their own.
        if key not in _RESET_OPTIONS and (guess := checks.suggestion(key, _RESET_OPTIONS, 0.75)):
            raise ValueError(f"reset has no option {checks.shown(key)}{guess}")
    return options.get("position") if options else None


def _check_count(count: Any, field: str, setup: Setup) -> int:
    count = checks.integer(count, field, 1)
    # A game needs two records (live and finished), and arrays for two steps (this and the last).
    game, encoder = setup.game, setup.encoder
    observation_bytes = math.prod(encoder.shape) * np.dtype(encoder.dtype).itemsize
    each = 2 * (game.state.STATE.itemsize + observation_bytes + game.num_actions + 128)
    machine.check_fits(count, each, field)
    return int(count)


class LiveGames(Versioned):
    """The games in progress in an environment of any interface, whether one or thousands.

    An environment holds `lock` while it uses them, as kernels release the GIL and check no bounds.
    """

    starts: Starts | None = None  # None if every game is simply dealt.
    _event_log: EventLog | None = None
    _decisions_when_copied: Array | None = None

    def __init__(
        self,
        setup: Setup,
        count: int,
        on_illegal: str,
        render_mode: str | None,
        count_name: str = "num_envs",
    ) -> None:
        self.setup, self.game = setup, setup.game
        self.count = _check_count(count, count_name, setup)
        self.referee = Referee(setup, on_illegal)
        self.renderer = Renderer(setup.game, render_mode)
        self.all = np.arange(self.count)
        self.records = setup.blank(self.count)  # Never replaced: resets write into it.
        self.started = False
        self.next_streams: Array | None = None  # From a seed given ahead of the next reset.
        self.first_record = setup.blank(1)  # The episode's start, for the replay of a single game.
        self.lock = threading.RLock()
        self._owner_pid = os.getpid()  # If it differs, this is a copy in a forked process.

    def __getstate__(self) -> dict[str, Any]:
        return super().__getstate__() | {"lock": None, "_event_log": None}

    def __setstate__(self, state: dict[str, Any]) -> None:
        super().__setstate__(state)
        self.lock = threading.RLock()
        self.note_copy()

    def note_copy(self) -> None:
        self._owner_pid, self._decisions_when_copied = os.getpid(), self.records["decisions"].copy()

    @property
    def games(self) -> Array:
        self.check_started()
        return self.records

    def check_started(self) -> None:
        if not self.started:
            raise RuntimeError("call reset() before using the environment")

    def reset(
        self, streams: Array | None, positions: list[Any] | None, indices: Array | None = None
    ) -> Array | None:
        """Deal new games. Unseeded ones continue their streams. A bad position changes nothing.

        With start positions, this and `deal_again` return the seat that acts in each.
        """
        indices = self.all if indices is None else indices
        streams = self.next_streams if streams is None else streams
        if streams is None or np.ma.is_masked(streams):  # A masked entry is a game without a seed.
            own = self._own_streams()
            streams = own if streams is None else np.where(np.ma.getmask(streams), own, streams)
        if self.starts is None:
            dealt, seats = self.setup.deal(streams[indices], positions), None
        else:
            dealt = self.setup.blank(len(indices))
            dealt["streams"][:, EPISODES] = streams[indices]
            seats = self.starts.deal(dealt, np.arange(len(dealt)), positions)
        as_bytes(self.records)[indices] = as_bytes(dealt)
        if self.count == 1:
            self.first_record = dealt
        self.started, self.next_streams = True, None
        self._owner_pid, self._decisions_when_copied = os.getpid(), None
        return seats

    def deal_again(self, indices: Array) -> Array | None:
        if self.starts is not None:
            return self.starts.deal(self.records, indices)
        self.game.kernels.deal(self.records, indices)
        return None

    def _own_streams(self) -> Array:
        """Return the random streams for a reset without a seed.

        They are fresh at the first reset, in a forked process, and in a copy that was not yet
        played, so that copies deal different games. Otherwise each game continues its own.
        """
        copied_at = self._decisions_when_copied
        is_unplayed_copy = copied_at is not None and (copied_at == self.records["decisions"]).all()
        if not self.started or is_unplayed_copy or self._owner_pid != os.getpid():
            return seeds.batch_streams(None, self.count)
        return np.asarray(self.records["streams"][:, EPISODES])

    def undone_on_failure(self) -> contextlib.AbstractContextManager[None]:
        """Put the games back as they were if a user's bot or observation function raises."""
        return self._undoing() if self.runs_users_code else _NOTHING_TO_UNDO

    @property
    def runs_users_code(self) -> bool:
        return self.setup.encoder.function is not None

    @contextlib.contextmanager
    def _undoing(self, *arrays: Array) -> Iterator[None]:
        """On failure, restore the attributes, and the contents of the records and of `arrays`."""
        attributes = vars(self).copy()
        saved = [(array, array.copy()) for array in (as_bytes(self.records), *arrays)]
        try:
            yield
        except BaseException:
            vars(self).update(attributes)
            for array, before in saved:
                array[:] = before
            raise

    def observation_space(self) -> spaces.Box:
        encoder = self.setup.encoder
        if encoder.function is not None:
            return FunctionBox(encoder.function)
        return spaces.Box(encoder.layout.low, encoder.layout.high, dtype=encoder.layout.dtype)

    def action_space(self) -> spaces.Discrete[Any]:
        return spaces.Discrete(self.game.num_actions)

    def state_space(self) -> spaces.Box:
        return spaces.Box(self.setup.encoder.state_low, self.setup.encoder.state_high)

    def events(self, actions: Sequence[int]) -> list[Event]:
        self.check_started()
        if self._event_log is None or self._event_log.first_record is not self.first_record:
            self._event_log = EventLog(self.setup, self.first_record)
        return self._event_log.events(actions)

    def snapshot(self, index: int) -> Position:
        with self.lock:
            return self.setup.snapshot(self._one(index))

    def render(self, index: int = 0) -> Any:
        with self.lock:
            return self.renderer.render(self._one(index))

    def _one(self, index: int) -> Record:
        return self.games[checks.integer(index, "index", 0, self.count - 1)]


class LiveEnv(Versioned):
    """The methods that all environments share."""

    _live: LiveGames

    @property
    def render_mode(self) -> str | None:
        """The render mode, which may be changed at any time."""
        return self._live.renderer.mode

    @render_mode.setter
    def render_mode(self, mode: str | None) -> None:
        self._live.renderer.mode = check_render_mode(mode)

    def state(self) -> Array:
        """For each game, seat 0's flat observation and then all that is hidden."""
        with self._live.lock:
            return self._live.setup.encoder.global_state(self._live.games)

    def close(self) -> None:
        """Close the window, if there is one."""
        self._live.renderer.close()


class OneGame(LiveEnv):
    """The methods that all single-game environments share."""

    _history: list[int]  # The actions of the episode so far.

    def state(self) -> Array:
        """Seat 0's flat observation, then all that is hidden, in the shape of `state_space`."""
        return np.asarray(super().state()[0])

    def snapshot(self) -> Position:
        """The game as it stands, hidden parts included."""
        return self._live.snapshot(0)

    def events(self) -> list[Event]:
        """The public events of the episode so far, as JSON data."""
        with self._live.lock:
            return self._live.events(self._history)

    def replay(self) -> Replay:
        """The episode so far."""
        self._live.check_started()
        first = self._live.first_record[0]
        replay = Replay.starting_at(self._live.setup.with_players(int(first.num_players)), first)
        replay.actions = list(self._history)
        return replay

    def render(self) -> Any:
        """Text, a picture of shape `(640, 960, 3)`, or None, as `render_mode` has it."""
        return self._live.render()
