"""The players of a league, for `train` and `SelfPlay`."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any, TypeVar

import numpy as np

from turkeypigs_env.games.setup import Setup
from turkeypigs_env.players.seating import CALLER
from turkeypigs_env.policies.base import Identity, Policy
from turkeypigs_env.policies.loading import policy_for
from turkeypigs_env.policies.scripted import HeuristicPolicy
from turkeypigs_env.policies.trained import NetworkPolicy
from turkeypigs_env.support.compiled import Array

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
_TABLES_OF_ONE_KIND = 0.6  # Seat by seat they would be rare, and they play differently.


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


class League:
    """Who sits at the tables of `train`."""

    def __init__(
        self,
        setup: Setup,
        fixed: Sequence[tuple[Policy, float]],
        self_share: float,
        past_share: float,
        past_selves: list[Mapping[str, Array]],
    ) -> None:
        self.past_selves = past_selves
        self._past_self = NetworkPolicy(setup, "past self", past_selves[-1])
        self.members: list[Policy] = [self._past_self, *(policy for policy, _ in fixed)]
        weights = np.array([weight for _, weight in fixed])
        rest = 1 - self_share - past_share
        self._bounds = np.cumsum([self_share, past_share, *(rest * weights / weights.sum())])

    def draw_owners(self, shape: tuple[int, int], random: np.random.Generator) -> Array:
        """CALLER for the learner itself, else an index into `members`."""
        owners = CALLER + np.searchsorted(self._bounds[:-1], random.random(shape), side="right")
        return np.where(random.random((shape[0], 1)) < _TABLES_OF_ONE_KIND, owners[:, :1], owners)

    def rotate(self, random: np.random.Generator) -> None:
        """One past self plays at a time, which keeps its batches large."""
        self._past_self.weights = self.past_selves[random.integers(len(self.past_selves))]
        change_strangers(self.members, random)
