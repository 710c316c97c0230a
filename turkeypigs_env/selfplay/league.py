"""Who sits at the learner's tables."""

from collections.abc import Mapping, Sequence

import numpy as np

from turkeypigs_env.games.setup import Setup
from turkeypigs_env.players.seating import CALLER
from turkeypigs_env.policies import Policy
from turkeypigs_env.policies.league import change_strangers
from turkeypigs_env.policies.trained import NetworkPolicy
from turkeypigs_env.selfplay.settings import Hyperparameters
from turkeypigs_env.support.compiled import Array

_TABLES_OF_ONE_KIND = 0.6  # Seat by seat they would be rare, and they play differently.


class League:
    def __init__(
        self,
        setup: Setup,
        fixed: Sequence[tuple[Policy, float]],
        settings: Hyperparameters,
        past_selves: list[Mapping[str, Array]],
    ) -> None:
        self.past_selves = past_selves
        self._past_self = NetworkPolicy(setup, "past self", past_selves[-1])
        self.members: list[Policy] = [self._past_self, *(policy for policy, _ in fixed)]
        weights = np.array([weight for _, weight in fixed])
        rest = 1 - settings.self_share - settings.past_share
        self._bounds = np.cumsum(
            [settings.self_share, settings.past_share, *(rest * weights / weights.sum())]
        )

    def draw_owners(self, shape: tuple[int, int], random: np.random.Generator) -> Array:
        """CALLER for the learner itself, else an index into `members`."""
        owners = CALLER + np.searchsorted(self._bounds[:-1], random.random(shape), side="right")
        return np.where(random.random((shape[0], 1)) < _TABLES_OF_ONE_KIND, owners[:, :1], owners)

    def rotate(self, random: np.random.Generator) -> None:
        """One past self plays at a time, which keeps its batches large."""
        self._past_self.weights = self.past_selves[random.integers(len(self.past_selves))]
        change_strangers(self.members, random)
