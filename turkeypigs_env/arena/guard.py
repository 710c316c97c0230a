"""Clocks and forfeits. A guarded bot plays one game at a time, in a process of its own."""

import contextlib
import functools
import threading
import uuid
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from turkeypigs_env.games import seeds
from turkeypigs_env.games.events import Event, GameResult
from turkeypigs_env.games.record import PLAYING
from turkeypigs_env.games.setup import Setup
from turkeypigs_env.players import NoPlayersError
from turkeypigs_env.policies import Policy, PolicyError, policy_for
from turkeypigs_env.policies.per_game import Host, LocalHost, PerGamePolicy, Place
from turkeypigs_env.policies.tables import Tables
from turkeypigs_env.policies.user import UsersCode
from turkeypigs_env.support import checks
from turkeypigs_env.support.compiled import Array
from turkeypigs_env.workers.minded import FAULTS, MindedProcess
from turkeypigs_env.workers.packing import pack

RAISE, FORFEIT = "raise", "forfeit"
MAX_MOVE_TIME = 86_400
OFF_THE_CLOCK_SECONDS = 10
_WARM_UP_SECONDS = 2
_IDLE_SECONDS = 3  # A worker is not told that its last chunk was the last.


@dataclass(frozen=True)
class Guard:
    move_time: float | None = None
    on_failure: str = RAISE
    run_id: str = field(default_factory=lambda: uuid.uuid4().hex)

    @classmethod
    def checked(cls, move_time: Any, on_failure: Any) -> "Guard":
        if move_time is not None:
            move_time = checks.number(move_time, "move_time, in seconds,", 1e-4, MAX_MOVE_TIME)
        return cls(move_time, checks.one_of(on_failure, "on_failure", (RAISE, FORFEIT)))

    @property
    def forfeits(self) -> bool:
        return self.on_failure == FORFEIT

    @property
    def keywords(self) -> dict[str, Any]:
        """Those that are not at their defaults."""
        clock = {} if self.move_time is None else {"move_time": self.move_time}
        return clock | ({"on_failure": FORFEIT} if self.forfeits else {})

    @property
    def is_on(self) -> bool:
        return bool(self.keywords)

    @property
    def long_limit(self) -> float | None:
        """For calls that are off the clock, as even those must not hang for ever."""
        return None if self.move_time is None else max(self.move_time, OFF_THE_CLOCK_SECONDS)


def stand_in_for(setup: Setup) -> Policy:
    try:
        return policy_for(setup, "heuristic")
    except NoPlayersError:
        return policy_for(setup, "random")


class _InBatchesOfOne:
    """A bot that takes batches, as a `per_game` one."""

    def __init__(self, policy: UsersCode) -> None:
        self._policy, self.observation_mode = policy, policy.observation_mode

    def start(self, _seat: int, _players: int, _options: Any, seed: int) -> None:
        if hasattr(self._policy.player, "reset"):
            self._policy.player.reset(seed)

    def act(self, observation: Array, mask: Array) -> int:
        return int(self._policy.decide(observation[None], mask[None], mask[:0])[0])


class _ServingHost(LocalHost):
    def act_on_bytes(self, place: Place, events: list[Event], seen: bytes, mask: bytes) -> int:
        """Arrays take several times as long to pickle."""
        observation = np.frombuffer(bytearray(seen), np.float32)
        return self.act(place, events, observation, np.frombuffer(bytearray(mask), np.int8))


class _RemoteHost:
    def __init__(self, guard: Guard) -> None:
        self.process, self._guard, self.move_time = MindedProcess(), guard, guard.move_time
        self.survives_warm_up = True
        self.decisions, self.seconds = 0, 0.0

    def start(self, place: Place, players: int, options: Any, seed: int) -> Any:
        return self.process.call("start", (place, players, options, seed), self._guard.long_limit)

    def act(self, place: Place, events: list[Event], observation: Array, mask: Array) -> Any:
        arguments = (place, events, observation.tobytes(), mask.tobytes())
        action = self.process.call("act_on_bytes", arguments, self.move_time)
        self.decisions, self.seconds = self.decisions + 1, self.seconds + self.process.seconds
        return action

    def finish(self, place: Place, events: list[Event], result: GameResult) -> None:
        self.process.call("finish", (place, events, result), self._guard.long_limit)


class _Hosted(PerGamePolicy):
    def make_host(self) -> Host:
        host: Host = self.player
        return host


class _Hosts(dict[str, _RemoteHost]):
    """A run's bots, by entry. Their processes are kept from one chunk to the next."""

    def __init__(self) -> None:
        self.lock = threading.RLock()
        self.timer = threading.Timer(_IDLE_SECONDS, self.close)

    def close(self) -> None:
        with self.lock:
            self.timer.cancel()
            for host in self.values():
                host.process.close()


_hosts: dict[str, _Hosts] = {}  # By run.


@contextlib.contextmanager
def keeping_processes(guard: Guard) -> Iterator[None]:
    hosts = _hosts.setdefault(guard.run_id, _Hosts())
    with hosts.lock:
        hosts.timer.cancel()
        try:
            yield
        finally:
            hosts.timer = threading.Timer(_IDLE_SECONDS, hosts.close)
            hosts.timer.daemon = True
            hosts.timer.start()


def end_processes(guard: Guard) -> None:
    _hosts.pop(guard.run_id, _Hosts()).close()


class GuardedPolicy(Policy):
    """A user's bot. From a failure to the end of that game, a stand-in moves for it."""

    can_fail = has_memory = True

    def __init__(self, policy: UsersCode, guard: Guard, warms_up: bool = True) -> None:
        super().__init__(policy.setup, policy.name)
        self.guard, self.entry = guard, uuid.uuid4().hex  # The same in every match of a run.
        factory = policy.player if policy.has_memory else functools.partial(_InBatchesOfOne, policy)
        self._packed = pack(_ServingHost(factory), "leave out the clock and forfeits")
        self._warms_up = warms_up and guard.move_time is not None
        self._hashes = policy.fingerprint(), policy.contents_hash()
        self.forget_games()

    def fingerprint(self) -> str:
        return self._hashes[0]

    def contents_hash(self) -> str:
        return self._hashes[1]

    def forget_games(self) -> None:
        self._stand_in = stand_in_for(self.setup)
        self._bot: Policy | None = None  # While it is in the game.
        self.failure: PolicyError | None = None
        self.is_retired = False

    @property
    def _host(self) -> _RemoteHost:
        hosts = _hosts[self.guard.run_id]
        return hosts.setdefault(self.entry, _RemoteHost(self.guard))

    def take_effort(self) -> tuple[int, float]:
        """The bot's own decisions and seconds since this was last called."""
        host = self._host
        effort, host.decisions, host.seconds = (host.decisions, host.seconds), 0, 0.0
        return effort

    def begin_games(self, games: Array, indices: Array, held: Array) -> None:
        self._bot = self.failure = None
        if self.is_retired or not held.any():
            return
        if not self._host.process.is_running:
            self._get_ready(self._host)
        self._bot = _Hosted(self.setup, self.name, self._host)
        try:
            self._bot.begin_games(games, indices, held)
        except PolicyError as error:
            self._forfeit(error)

    def take_turns(self, tables: Tables[Any], owner: int) -> int:
        if self._bot is not None:
            try:
                return self._bot.take_turns(tables, owner)
            except PolicyError as error:
                self._forfeit(error)
        return self._stand_in.take_turns(tables, owner)

    def end_games(self, games: Array) -> None:
        if self._bot is not None:
            try:
                self._bot.end_games(games)
            except PolicyError as error:
                self._forfeit(error)

    def _forfeit(self, error: PolicyError) -> None:
        if not self.guard.forfeits:
            raise error
        self._bot, self.failure = None, error

    def _get_ready(self, host: _RemoteHost) -> None:
        try:
            host.process.load(self._packed)
        except FAULTS as error:
            reason = f"cannot load the policy {self.name} in a process of its own: {error}"
            raise ValueError(reason) from None
        if self._warms_up and host.survives_warm_up:
            self._warm_up(host)
            if not host.process.is_running:
                host.survives_warm_up = False
                self._get_ready(host)

    def _warm_up(self, host: _RemoteHost) -> None:
        """Play a game that does not count, so that what it loads on first use is off the clock."""
        bot, games = _Hosted(self.setup, self.name, host), self.setup.deal(seeds.one_stream(0))
        tables = Tables(self.setup.game, games, [bot, self._stand_in])
        tables.owners[:] = 1
        tables.owners[0, 0] = 0
        effort, host.move_time = self.take_effort(), self.guard.long_limit
        with contextlib.suppress(PolicyError):
            tables.begin(np.arange(1))
            while games[0].ending == PLAYING and host.seconds < _WARM_UP_SECONDS:
                self._stand_in.take_turns(tables, 1)
                bot.take_turns(tables, 0)
            tables.end()
        (host.decisions, host.seconds), host.move_time = effort, self.guard.move_time
