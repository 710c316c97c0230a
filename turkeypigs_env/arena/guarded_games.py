"""Playing a chunk's games in the order of the deals, and noting each forfeit."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from turkeypigs_env.arena.forfeits import REASONS, RETIRED, STALLS_TO_RETIRE, stalls_after
from turkeypigs_env.arena.guard import GuardedPolicy, keeping_processes
from turkeypigs_env.players.seating import CALLER
from turkeypigs_env.policies import Policy, PolicyError
from turkeypigs_env.policies.tables import Tables
from turkeypigs_env.support.compiled import Array


def guarded_among(policies: Sequence[Policy]) -> dict[int, GuardedPolicy]:
    return {i: policy for i, policy in enumerate(policies) if isinstance(policy, GuardedPolicy)}


def play_guarded(
    tables: Tables[Policy], stalls_before: Sequence[int]
) -> tuple[Array, Array, list[dict[str, Any]]]:
    """Return the effort, the reasons for forfeits by game and policy, and the first of each."""
    bots, count = guarded_among(tables.policies), len(tables.policies)
    stalls = list(stalls_before or [0] * count)
    effort, reasons = np.zeros((count, 2)), np.zeros((len(tables.games), count), np.int8)
    firsts: dict[tuple[int, str], PolicyError] = {}
    with keeping_processes(next(iter(bots.values())).guard):
        left = []  # The games with no bot to guard, which can be played all at once.
        for index, owners in enumerate(tables.owners.tolist()):
            seated = sorted({*owners} - {CALLER})
            here = {owner: bots[owner] for owner in seated if owner in bots}
            for owner, bot in here.items():
                bot.is_retired = stalls[owner] == STALLS_TO_RETIRE
            if all(bot.is_retired for bot in here.values()):
                left.append(index)
            else:
                effort[seated] += _play_alone(tables, index, seated)
            for owner, bot in here.items():
                failure = _retirement(bot) if bot.is_retired else bot.failure
                stalls[owner] = stalls_after(stalls[owner], failure.reason if failure else "")
                if failure is not None:
                    reasons[index, owner] = REASONS.index(failure.reason)
                    firsts.setdefault((owner, failure.reason), failure)
        for bot in bots.values():
            bot.is_retired = True
        tables.begin(np.array(left, np.int64))
        effort += tables.play_on()
        for owner, bot in bots.items():
            effort[owner] = bot.take_effort()
    return effort, reasons, [_as_data(owner, error) for (owner, _), error in firsts.items()]


def _play_alone(tables: Tables[Policy], index: int, seated: list[int]) -> Array:
    """So that a process that is lost takes no other game's bots with it."""
    one = slice(index, index + 1)
    table = Tables(tables.game, tables.games[one], [tables.policies[owner] for owner in seated])
    table.owners, table.log = np.searchsorted(seated, tables.owners[one]), tables.log[one]
    table.begin(np.arange(1))
    return table.play_on()


def _retirement(bot: Policy) -> PolicyError:
    error = PolicyError(
        f"the policy {bot.name} had hung or died in {STALLS_TO_RETIRE} games running"
    )
    error.reason = RETIRED
    return error


def _as_data(owner: int, error: PolicyError) -> dict[str, Any]:
    details = {"message": str(error), "traceback": error.traceback, "position": error.position}
    return {"owner": owner, "reason": error.reason, **details}
