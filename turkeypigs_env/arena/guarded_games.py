"""Playing a chunk with guarded bots, and noting each forfeit.

Its games are played side by side, which is fast. But a lost process takes its bots of all those
games with it, and retirement goes by the order of the deals. So after a timeout or a death they
start again, one at a time, and each failure so far stands.
"""

from collections.abc import Sequence
from typing import Any

import numpy as np

from turkeypigs_env.arena.forfeits import REASONS, RETIRED, STALLS_TO_RETIRE, stalls_after
from turkeypigs_env.arena.guard import GuardedPolicy, keeping_processes, stand_in_for
from turkeypigs_env.arena.hosted import HostedBot
from turkeypigs_env.games.setup import as_bytes
from turkeypigs_env.players.seating import CALLER
from turkeypigs_env.policies import Policy, PolicyError
from turkeypigs_env.policies.tables import Tables


def guarded_among(policies: Sequence[Policy]) -> dict[int, GuardedPolicy]:
    return {i: policy for i, policy in enumerate(policies) if isinstance(policy, GuardedPolicy)}


class _StallError(Exception):
    pass


class GuardedGames:
    def __init__(self, tables: Tables[Policy], stalls: Sequence[int]) -> None:
        self._tables, self._bots = tables, guarded_among(tables.policies)
        self._guard = next(iter(self._bots.values())).guard
        self._stand_in = stand_in_for(tables.policies[0].setup)
        count = len(tables.policies)
        self._stalls = list(stalls or [0] * count)
        # By game and owner: a failure, and how many decisions the game had had.
        self._failures: dict[tuple[int, int], tuple[PolicyError, int]] = {}
        self._firsts: dict[tuple[int, str], PolicyError] = {}
        self.effort = np.zeros((count, 2))
        self.reasons = np.zeros((len(tables.games), count), np.int8)  # By game and owner.

    def play(self) -> list[dict[str, Any]]:
        """Return the first failure of each owner and reason."""
        count, dealt = len(self._tables.games), as_bytes(self._tables.games).copy()
        with keeping_processes(self._guard):
            try:
                self._play(range(count))
            except _StallError:
                as_bytes(self._tables.games)[:] = dealt
                for index in range(count):
                    if all(map(self._is_retired, self._bots)):
                        self._play(range(index, count))
                        break
                    self._play(range(index, index + 1))
        return [_as_data(owner, error) for (owner, _), error in self._firsts.items()]

    def _is_retired(self, owner: int) -> bool:
        return self._stalls[owner] == STALLS_TO_RETIRE

    def _play(self, part: range) -> None:
        whole, rows = self._tables, slice(part.start, part.stop)
        seated = sorted({*whole.owners[rows].flat} - {CALLER})
        tables = Tables(whole.game, whole.games[rows], [whole.policies[each] for each in seated])
        tables.owners, tables.log = np.searchsorted(seated, whole.owners[rows]), whole.log[rows]
        tables.policies.append(self._stand_in)
        for place, owner in enumerate(seated):
            if owner in self._bots:
                tables.policies[place] = self._seat(tables, part, place, owner)
        tables.begin(np.arange(len(part)))
        effort = tables.play_on()[:-1]
        for place, (owner, bot) in enumerate(zip(seated, tables.policies, strict=False)):
            if owner in self._bots:
                effort[place] = (bot.decisions, bot.seconds) if isinstance(bot, HostedBot) else 0
        self.effort[seated] += effort
        for index in part:
            self._judge(index)

    def _seat(self, tables: Tables[Policy], part: range, place: int, owner: int) -> Policy:
        def forfeit(row: int, failure: PolicyError) -> None:
            if not self._guard.forfeits:
                raise failure
            self._failures.setdefault((part[row], owner), (failure, tables.games[row].decisions))
            if len(part) > 1 and stalls_after(0, failure.reason):
                raise _StallError
            tables.owners[row][tables.owners[row] == place] = len(tables.policies) - 1

        earlier = self._failures.get((part.start, owner))
        if self._is_retired(owner) or (earlier is not None and earlier[1] == 0):
            return self._stand_in
        bot = self._bots[owner].seat(forfeit)
        bot.earlier_failure = earlier
        return bot

    def _judge(self, index: int) -> None:
        for owner in self._bots.keys() & self._tables.owners[index].tolist():
            failure, _ = self._failures.get((index, owner), (None, None))
            failure = _retirement(self._bots[owner]) if self._is_retired(owner) else failure
            reason = "" if failure is None else failure.reason
            self._stalls[owner] = stalls_after(self._stalls[owner], reason)
            if failure is not None:
                self.reasons[index, owner] = REASONS.index(reason)
                self._firsts.setdefault((owner, reason), failure)


def _retirement(bot: Policy) -> PolicyError:
    error = PolicyError(
        f"the policy {bot.name} had hung or died in {STALLS_TO_RETIRE} games running"
    )
    error.reason = RETIRED
    return error


def _as_data(owner: int, error: PolicyError) -> dict[str, Any]:
    details = {"message": str(error), "traceback": error.traceback, "position": error.position}
    return {"owner": owner, "reason": error.reason, **details}
