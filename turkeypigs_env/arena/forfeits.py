"""Time limits and forfeits. With either, games run one at a time, each bot in its own process."""

import contextlib
import time
from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from turkeypigs_env.bots.remote import RemoteBot
from turkeypigs_env.games import seeds
from turkeypigs_env.games.record import PLAYING
from turkeypigs_env.games.recording import Forfeit
from turkeypigs_env.games.setup import Setup
from turkeypigs_env.jit import Array
from turkeypigs_env.players import NoPlayersError
from turkeypigs_env.policies.base import DIED, ILLEGAL, RAISED, TIMEOUT, Policy, PolicyError
from turkeypigs_env.policies.tables import Tables
from turkeypigs_env.specs import policy_for

RETIRED = "retired"
REASONS = ("", RAISED, ILLEGAL, TIMEOUT, DIED, RETIRED)  # Saved chunks store indices into it.
TIMEOUTS_TO_RETIRE = 3
RAISE, FORFEIT = "raise", "forfeit"
_PRACTICE_SECONDS, _PRACTICE_DEAL = 2, seeds.derive("practice", 0, 1)
_lost_in_practice: set[str] = set()  # The keys of bots that hung or died in a practice game.


@dataclass(frozen=True)
class Failure:
    """The games that one policy forfeited for one reason.

    Attributes:
        policy, games: The policy's name, and how many games it forfeited.
        reason: `"raised"`, `"illegal"`, `"timeout"`, `"died"`, or `"retired"` for the games after
            three timeouts or deaths running.
        message, traceback, position: Those of the first such game. Only an exception has a
            traceback, and a retired bot has no position.
    """

    policy: str
    reason: str
    games: int
    message: str = field(compare=False)
    traceback: str = field(default="", repr=False, compare=False)
    position: dict[str, Any] | None = field(default=None, repr=False)


def consecutive_timeouts(timeouts: int, reason: str) -> int:
    """Update a bot's count of consecutive timeouts or deaths after a game. Retirement is final."""
    if timeouts == TIMEOUTS_TO_RETIRE:
        return timeouts
    return timeouts + 1 if reason in (TIMEOUT, DIED) else 0


def merged(failures: Sequence[Failure]) -> tuple[Failure, ...]:
    """Combine failures into one for each policy and reason, keeping the first one's details."""
    firsts: dict[tuple[str, str], Failure] = {}
    for failure in failures:
        key = failure.policy, failure.reason
        first = firsts.get(key, replace(failure, games=0))
        firsts[key] = replace(first, games=first.games + failure.games)
    return tuple(firsts.values())


@dataclass(frozen=True)
class Guard:
    move_time: float | None = None
    on_failure: str = RAISE

    @property
    def forfeits(self) -> bool:
        return self.on_failure == FORFEIT

    @property
    def keywords(self) -> dict[str, Any]:
        """The settings that differ from their defaults, as keyword arguments."""
        clock = {} if self.move_time is None else {"move_time": self.move_time}
        return clock | ({"on_failure": FORFEIT} if self.forfeits else {})

    @property
    def is_on(self) -> bool:
        return bool(self.keywords)


def remote_bots_among(policies: Sequence[Policy]) -> dict[int, RemoteBot]:
    return {owner: each for owner, each in enumerate(policies) if isinstance(each, RemoteBot)}


def stand_in_for(setup: Setup) -> Policy:
    try:
        return policy_for(setup, "heuristic")
    except NoPlayersError:
        return policy_for(setup, "random")


def practice_game(policy: Policy, seconds: float = _PRACTICE_SECONDS) -> None:
    """Play at least one move of a game that does not count, with no clock on the moves.

    This shows a fault early, and keeps compiling and late imports out of the measured time.
    """
    setup = policy.setup
    game = setup.deal(_PRACTICE_DEAL)
    table = Tables(setup.game, game, [policy, stand_in_for(setup) if seconds else policy])
    table.owners[0] = np.arange(len(table.owners[0])) != game[0].to_act
    if policy.can_fail:
        policy.reset(0)  # This also starts its process.
    deadline = time.monotonic() + seconds
    with policy.off_the_clock() if isinstance(policy, RemoteBot) else contextlib.nullcontext():
        table.begin(np.arange(1))
        while game[0].ending == PLAYING:
            table.take_turns(int(table.owners[0, game[0].to_act]))
            if time.monotonic() >= deadline:
                break
        table.end()


def _warm_up_process(bot: RemoteBot) -> None:
    """Before a new process is timed, play a practice game, unless the bot hung or died in one."""
    process = bot.player
    if process.move_time and not process.is_running and process.key not in _lost_in_practice:
        with contextlib.suppress(PolicyError):
            practice_game(bot)
        if not process.is_running:
            _lost_in_practice.add(process.key)


class GuardedGames:
    """Plays a chunk's games, and notes each forfeit."""

    def __init__(self, tables: Tables, guard: Guard, timeouts: Mapping[int, int]) -> None:
        count = len(tables.policies)
        self._tables, self._guard, self._timeouts = tables, guard, Counter(timeouts)
        self._bots = remote_bots_among(tables.policies)
        self._policies = [*tables.policies, stand_in_for(tables.policies[0].setup)]
        self.effort = np.zeros((count + 1, 2))  # By owner: decisions, and seconds.
        self.reasons = np.zeros((len(tables.games), count), np.int8)  # By game and owner.
        self.failures: dict[tuple[int, str], dict[str, Any]] = {}  # The first, by owner and reason.
        self.forfeits: dict[int, list[Forfeit]] = {}  # By game.

    def play(self, index: int, bots_seeds: Array) -> None:
        whole, row = self._tables, slice(index, index + 1)
        table = Tables(whole.game, whole.games[row], self._policies)
        table.owners, table.log = whole.owners[row].copy(), whole.log[row]
        g, seats = table.games[0], table.owners[0, : table.games[0].num_players]
        seated = sorted(set(seats.tolist()))

        def attempt(owner: int, step: Callable[..., Any], *arguments: Any) -> Any:
            try:
                return step(*arguments)
            except PolicyError as failure:
                if not self._guard.forfeits:
                    raise
                self._note(index, owner, failure)
                lost = np.flatnonzero(seats == owner).tolist()
                seats[lost] = len(self._policies) - 1
                self.forfeits.setdefault(index, []).extend(
                    Forfeit(seat, int(g.decisions)) for seat in lost
                )

        for owner in seated:
            attempt(owner, self._seat, table, owner, int(bots_seeds[owner]))
        while g.ending == PLAYING:
            owner, started = int(seats[g.to_act]), time.perf_counter()
            if moves := attempt(owner, table.take_turns, owner):
                self.effort[owner] += moves, time.perf_counter() - started
        for owner in seated:
            if not self.reasons[index, owner]:
                attempt(owner, self._policies[owner].end_games, table.games)
            self._timeouts[owner] = consecutive_timeouts(
                self._timeouts[owner], REASONS[self.reasons[index, owner]]
            )

    def _seat(self, table: Tables, owner: int, seed: int) -> None:
        policy = self._policies[owner]
        if self._timeouts[owner] == TIMEOUTS_TO_RETIRE:
            said = (
                f"the policy {policy.name} had hung or died in {TIMEOUTS_TO_RETIRE} games running"
            )
            retirement = PolicyError(said)
            retirement.reason = RETIRED
            raise retirement
        if owner in self._bots:
            _warm_up_process(self._bots[owner])
            policy.reset(seed)
        if policy.has_memory:
            policy.begin_games(table.games, np.arange(1), table.seats_of(owner, np.arange(1)))

    def _note(self, index: int, owner: int, error: PolicyError) -> None:
        self.reasons[index, owner] = REASONS.index(error.reason)
        details = {"message": str(error), "traceback": error.traceback, "position": error.position}
        self.failures.setdefault(
            (owner, error.reason), {"owner": owner, "reason": error.reason, **details}
        )
