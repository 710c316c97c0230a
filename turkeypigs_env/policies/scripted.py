"""The built-in players that need no training."""

from typing import Any

import numpy as np

from turkeypigs_env.games.setup import Setup
from turkeypigs_env.players import get_players
from turkeypigs_env.players.seating import seating_kernels
from turkeypigs_env.policies.base import Identity, Policy
from turkeypigs_env.policies.tables import Tables
from turkeypigs_env.support import checks
from turkeypigs_env.support.compiled import Array

MAX_BUDGET = 1_000_000


class RandomPolicy(Policy):
    SETTINGS: tuple[str, ...] = ()
    has_exact_odds = True

    def identity(self) -> Identity:
        return {"spec": "random"}

    def weigh(self, observations: Array, masks: Array, draws: Array) -> Array:
        return masks.astype(np.float64)

    def take_turns(self, tables: Tables, owner: int) -> int:
        return tables.run(seating_kernels(self.setup.game).play_random, owner, 0)


def find_style(setup: Setup, style: Any) -> Any:
    styles = get_players(setup.game).styles
    return styles[next(iter(styles)) if style is None else checks.one_of(style, "style", styles)]


class HeuristicPolicy(Policy):
    """At tables it reads the public fields of each state, which is faster and plays the same."""

    SETTINGS = ("style",)
    has_exact_odds = True

    def __init__(self, setup: Setup, name: str, style: str | None = None) -> None:
        super().__init__(setup, name)
        self.style = find_style(setup, style)

    def identity(self) -> Identity:
        return {"spec": f"heuristic{tuple(self.style)}"}

    def weigh(self, observations: Array, masks: Array, draws: Array) -> Array:
        weights = np.empty(masks.shape)
        games = self.determinize(observations, masks, draws)
        get_players(self.setup.game).weigh_each(games, self.style, weights)
        return weights

    def take_turns(self, tables: Tables, owner: int) -> int:
        return tables.run(get_players(self.setup.game).play_heuristic, owner, self.style)


class SearchPolicy(Policy):
    SETTINGS = ("budget", "style")

    def __init__(
        self, setup: Setup, name: str, budget: int | None = None, style: str | None = None
    ) -> None:
        super().__init__(setup, name)
        budget = get_players(setup.game).default_budget if budget is None else budget
        self.budget = checks.integer(budget, "budget", 1, MAX_BUDGET)
        self.style = find_style(setup, style)

    def identity(self) -> Identity:
        return {"spec": f"search{(self.budget, *self.style)}"}

    def weigh(self, observations: Array, masks: Array, draws: Array) -> Array:
        weights = np.empty(masks.shape)
        games = self.determinize(observations, masks, draws)
        search_each = get_players(self.setup.game).search_each
        for row in range(len(games)):  # One at a time, so that Ctrl-C is heard.
            search_each(games[row : row + 1], self.style, self.budget, weights[row : row + 1])
        return weights
