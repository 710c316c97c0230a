"""Clocks and forfeits. A guarded bot plays in a process of its own."""

import contextlib
import functools
import threading
import uuid
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from turkeypigs_env.arena.hosted import Forfeit, HostedBot
from turkeypigs_env.games import seeds
from turkeypigs_env.games.record import PLAYING
from turkeypigs_env.games.setup import Setup
from turkeypigs_env.players import NoPlayersError
from turkeypigs_env.policies import Policy, PolicyError, policy_for
from turkeypigs_env.policies.per_game import Host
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


class _Process(MindedProcess):
    survives_warm_up = True


class _Processes(dict[str, _Process]):
    """A run's, by entry. They are kept from one chunk to the next."""

    def __init__(self) -> None:
        self.lock = threading.RLock()
        self.timer = threading.Timer(_IDLE_SECONDS, self.close)

    def close(self) -> None:
        with self.lock:
            self.timer.cancel()
            for process in self.values():
                process.close()


_processes: dict[str, _Processes] = {}  # By run.


@contextlib.contextmanager
def keeping_processes(guard: Guard) -> Iterator[None]:
    kept = _processes.setdefault(guard.run_id, _Processes())
    with kept.lock:
        kept.timer.cancel()
        try:
            yield
        finally:
            kept.timer = threading.Timer(_IDLE_SECONDS, kept.close)
            kept.timer.daemon = True
            kept.timer.start()


def end_processes(guard: Guard) -> None:
    _processes.pop(guard.run_id, _Processes()).close()


class GuardedPolicy(Policy):
    """A user's bot, packed for a process of its own. `seat` gives what plays."""

    can_fail = True

    def __init__(self, policy: UsersCode, guard: Guard, warms_up: bool = True) -> None:
        super().__init__(policy.setup, policy.name)
        self.guard, self.entry = guard, uuid.uuid4().hex  # The same in every match of a run.
        factory = policy.player if policy.has_memory else functools.partial(_InBatchesOfOne, policy)
        self._packed = pack(Host(factory), "leave out the clock and forfeits")
        self._warms_up = warms_up and guard.move_time is not None
        self._hashes = policy.fingerprint(), policy.contents_hash()

    def fingerprint(self) -> str:
        return self._hashes[0]

    def contents_hash(self) -> str:
        return self._hashes[1]

    def seat(self, forfeit: Forfeit) -> HostedBot:
        process = _processes[self.guard.run_id].setdefault(self.entry, _Process())
        while not process.is_running:
            try:
                process.load(self._packed)
            except FAULTS as error:
                reason = f"cannot load the policy {self.name} in a process of its own: {error}"
                raise ValueError(reason) from None
            if self._warms_up and process.survives_warm_up:
                self._warm_up(process)
                process.survives_warm_up = process.is_running
        return HostedBot(self, process, self.guard.move_time, self.guard.long_limit, forfeit)

    def _warm_up(self, process: MindedProcess) -> None:
        """Play a game that does not count, so that what it loads on first use is off the clock."""

        def give_up(_index: int, failure: PolicyError) -> None:
            raise failure

        bot = HostedBot(self, process, self.guard.long_limit, self.guard.long_limit, give_up)
        games, stand_in = self.setup.deal(seeds.one_stream(0)), stand_in_for(self.setup)
        tables = Tables(self.setup.game, games, [bot, stand_in])
        tables.owners[:] = 1
        tables.owners[0, 0] = 0
        with contextlib.suppress(PolicyError):
            tables.begin(np.arange(1))
            while games[0].ending == PLAYING and bot.seconds < _WARM_UP_SECONDS:
                stand_in.take_turns(tables, 1)
                bot.take_turns(tables, 0)
            tables.end()
