"""Forfeited games: their reasons, when a bot is retired, and what results say of them."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Any

from turkeypigs_env.policies.base import DIED, ILLEGAL, RAISED, TIMEOUT

RETIRED = "retired"
REASONS = ("", RAISED, ILLEGAL, TIMEOUT, DIED, RETIRED)  # Stored chunks hold their places here.
STALLS_TO_RETIRE = 3


@dataclass(frozen=True)
class Failure:
    """The games that one policy forfeited for one reason.

    Attributes:
        policy, games: Its name, and how many.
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


def stalls_after(stalls: int, reason: str) -> int:
    """In how many games running a bot has hung or died, after one more game."""
    if stalls == STALLS_TO_RETIRE:
        return stalls
    return stalls + 1 if reason in (TIMEOUT, DIED) else 0


def merged(failures: Sequence[Failure]) -> tuple[Failure, ...]:
    """One for each policy and reason, with the first one's details."""
    firsts: dict[tuple[str, str], Failure] = {}
    for failure in failures:
        key = failure.policy, failure.reason
        first = firsts.get(key, replace(failure, games=0))
        firsts[key] = replace(first, games=first.games + failure.games)
    return tuple(firsts.values())
