"""A game's built-in players, and their compiled entry points."""

from typing import Any, Protocol

import numpy as np

from turkeypigs_env.games.chance import pick_weighted
from turkeypigs_env.games.game import Game
from turkeypigs_env.games.record import NOTHING
from turkeypigs_env.players.expert import ExpertKernels, ExpertModule
from turkeypigs_env.players.features import Features
from turkeypigs_env.players.luck import LuckModule, compile_luck
from turkeypigs_env.players.seating import compile_player
from turkeypigs_env.support.compiled import Array, Record, fill, jit, kernel, workspace


class HeuristicModule(Protocol):
    STYLES: dict[str, Any]  # Named tuples of floats; the first is the default.

    def weigh(self, g: Record, style: Any, weights: Array) -> None:
        """Compiled. Fill in a weight for each action of the seat to act."""


class SearchModule(Protocol):
    DEFAULT_BUDGET: int

    def search(self, g: Record, style: Any, budget: int, weights: Array) -> None:
        """Compiled. Like `weigh`."""


class Players:
    def __init__(
        self,
        game: Game,
        heuristic: HeuristicModule,
        search: SearchModule,
        features: Features,
        expert: ExpertModule,
        luck: LuckModule,
    ) -> None:
        self.expert, self.add_luck = ExpertKernels(game, expert), compile_luck(game, luck)
        self.styles, self.default_budget = heuristic.STYLES, search.DEFAULT_BUDGET
        self.game, self.features = game, features
        own, wait = game.owner, game.wait
        weigh, search_one, write = heuristic.weigh, search.search, features.write
        new_work = workspace(("weights", np.float64, game.num_actions))
        blank_features = features.layout.blank

        @jit
        @own
        def choose_by_heuristic(g: Record, style: Any, bits: np.uint64) -> int:
            work = new_work()
            weigh(g, style, work.weights)
            return pick_weighted(work.weights, bits)

        @kernel
        @own
        def weigh_each(games: Array, style: Any, weights: Array) -> None:
            for row in range(len(games)):
                weigh(games[row], style, weights[row])

        @kernel
        @own
        def search_each(games: Array, style: Any, budget: int, weights: Array) -> None:
            for row in range(len(games)):
                search_one(games[row], style, budget, weights[row])

        @kernel
        @own
        def write_features(games: Array, indices: Array, rows: Array, masks: Array) -> None:
            """Write the network's input for the seat to act in each of these games."""
            for row in range(len(indices)):
                g = games[indices[row]]
                out = blank_features(rows[row])
                fill(out.actions, NOTHING)
                out.odds_row = write(g, out.summary, out.moves, out.actions, out.advice)
                for action in range(wait + 1):
                    masks[row, action] = g.legal[action]

        self.play_heuristic = compile_player(game, choose_by_heuristic)
        self.weigh_each, self.search_each = weigh_each, search_each
        self.write_features = write_features
