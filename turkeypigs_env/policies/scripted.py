"""The built-in players that need no training."""

from typing import Any

import numpy as np

from turkeypigs_env.games.setup import Setup
from turkeypigs_env.jit import Array
from turkeypigs_env.players import get_players
from turkeypigs_env.players.kernels import CompiledPlayer, seating_kernels
from turkeypigs_env.policies.base import Identity, Policy
from turkeypigs_env.support import checks

MAX_BUDGET = 1_000_000
STRANGER, _STRANGENESS = "stranger", 0.5


class RandomPolicy(Policy):
    has_exact_probabilities = True

    def identity(self) -> Identity:
        return {"spec": "random"}

    def action_weights(self, observations: Array, masks: Array, draws: Array) -> Array:
        return masks.astype(np.float64)

    def compiled(self, is_single: bool) -> tuple[CompiledPlayer, Any]:
        return seating_kernels(self.setup.game).random, 0


def find_style(setup: Setup, style: Any) -> Any:
    styles = get_players(setup.game).styles
    return styles[next(iter(styles)) if style is None else checks.one_of(style, "style", styles)]


class HeuristicPolicy(Policy):
    """The rule-based player. For speed, `Tables` runs it on public state, with the same moves."""

    has_exact_probabilities = True

    def __init__(self, setup: Setup, name: str, style: str | None = None) -> None:
        super().__init__(setup, name)
        self.style = find_style(setup, style)

    def identity(self) -> Identity:
        return {"spec": f"heuristic{tuple(self.style)}"}

    def action_weights(self, observations: Array, masks: Array, draws: Array) -> Array:
        weights = np.empty(masks.shape)
        games = self.determinize(observations, masks, draws)
        get_players(self.setup.game).heuristic_weights(games, self.style, weights)
        return weights

    def compiled(self, is_single: bool) -> tuple[CompiledPlayer, Any]:
        return get_players(self.setup.game).heuristic, tuple(self.style)


class SearchPolicy(Policy):
    def __init__(
        self, setup: Setup, name: str, budget: int | None = None, style: str | None = None
    ) -> None:
        super().__init__(setup, name)
        budget = get_players(setup.game).default_budget if budget is None else budget
        self.budget = checks.integer(budget, "budget", 1, MAX_BUDGET)
        self.style = find_style(setup, style)

    def identity(self) -> Identity:
        return {"spec": f"search{(self.budget, *self.style)}"}

    def action_weights(self, observations: Array, masks: Array, draws: Array) -> Array:
        weights = np.empty(masks.shape)
        games = self.determinize(observations, masks, draws)
        search_weights = get_players(self.setup.game).search_weights
        for row in range(len(games)):  # One at a time, so that Ctrl-C works promptly.
            search_weights(games[row : row + 1], self.style, self.budget, weights[row : row + 1])
        return weights


class Stranger(HeuristicPolicy):
    """A league opponent: the default heuristic, whose parameters each `change` perturbs afresh."""

    def __init__(self, setup: Setup) -> None:
        super().__init__(setup, STRANGER)
        self._usual = self.style

    def identity(self) -> Identity:
        return {"spec": STRANGER}

    compiled = HeuristicPolicy.compiled

    def change(self, random: np.random.Generator) -> None:
        factors = random.lognormal(0, _STRANGENESS, len(self._usual))
        self.style = self._usual._make((factors * self._usual).tolist())
