"""The players of a league, for `train` and `SelfPlay`."""

from collections.abc import Callable
from typing import Any, TypeVar

import numpy as np

from turkeypigs_env.games.setup import Setup
from turkeypigs_env.policies.base import Identity, Policy
from turkeypigs_env.policies.loading import policy_for
from turkeypigs_env.policies.scripted import HeuristicPolicy

# The style "maverick" and `search` stay out, so that they can test what was learnt.
STRANGER = "stranger"  # The default style with all its numbers disturbed, anew from time to time.
DEFAULT_LEAGUE = (
    ("heuristic", 4.0),
    ("heuristic(cautious)", 1.0),
    ("heuristic(greedy)", 1.0),
    (STRANGER, 2.0),
    ("random", 2.0),
)
MAX_PAST_SELVES = 16
_STRANGENESS = 0.5

PastSelf = TypeVar("PastSelf")


class Stranger(HeuristicPolicy):
    def __init__(self, setup: Setup) -> None:
        super().__init__(setup, STRANGER)
        self._usual = self.style

    def identity(self) -> Identity:
        return {"spec": STRANGER}

    def change(self, random: np.random.Generator) -> None:
        factors = random.lognormal(0, _STRANGENESS, len(self._usual))
        self.style = self._usual._make((factors * self._usual).tolist())


def league_member(
    setup: Setup, spec: Any, load: Callable[[Setup, Any], Policy] = policy_for
) -> Policy:
    return Stranger(setup) if spec == STRANGER else load(setup, spec)


def change_strangers(members: list[Policy], random: np.random.Generator) -> None:
    for member in members:
        if isinstance(member, Stranger):
            member.change(random)


def remember(
    past: list[PastSelf],
    newest: PastSelf,
    random: np.random.Generator,
    most: int = MAX_PAST_SELVES,
) -> None:
    """A random one makes room, so that some old ones stay."""
    while len(past) >= most:
        del past[random.integers(len(past))]
    past.append(newest)
