"""The expert's compiled entry points: its search, and the games against itself that train it."""

from typing import Any, Protocol

import numpy as np

from turkeypigs_env.games.game import Game
from turkeypigs_env.games.record import PLAYING
from turkeypigs_env.players.value_network import NUM_VALUES, ValueNetwork
from turkeypigs_env.support.compiled import Array, Record, kernel, record_dtype


class ExpertModule(Protocol):
    """Compiled. A budget is about how many positions may be valued. Chance comes from `g`."""

    NETWORK: ValueNetwork
    DEFAULT_BUDGET: int
    TUNING: Any

    def analyse(
        self, g: Record, net: Record, budget: int, values: Array, weights: Array, tuning: Any
    ) -> None:
        """Fill in blank arrays with each legal action's values, and its weight in play."""

    def practise(
        self, g: Record, net: Record, budget: int, slips: float, expected: Array, tuning: Any
    ) -> bool:
        """Play on to the next position that the network values, and write its mean values.

        A share `slips` of the moves is random. Return whether the position that was left is of the
        kind at which searches end.
        """


class Expert:
    def __init__(self, game: Game, module: ExpertModule) -> None:
        self.network, self.default_budget = module.NETWORK, module.DEFAULT_BUDGET
        self.tuning = module.TUNING
        self.lesson = record_dtype(
            [
                ("inputs", np.float32, self.network.size),
                ("values", np.float32, NUM_VALUES),  # The network's.
                ("expected", np.float32, NUM_VALUES),  # One step later.
                ("players", np.int8),
                ("is_leaf", np.bool_),
                ("is_last", np.bool_),
            ]
        )
        own, analyse, practise = game.owner, module.analyse, module.practise
        value, describe = self.network.value, self.network.describe
        set_up, shuffle_hidden = game.rules.set_up, game.dealer.shuffle_hidden

        @kernel
        @own
        def analyse_each(games: Array, nets: Array, budget: int, values: Array, weights: Array, tuning: Any) -> None:
            for row in range(len(games)):
                analyse(games[row], nets[0], budget, values[row], weights[row], tuning)

        @kernel
        @own
        def practise_each(games: Array, nets: Array, budget: int, slips: float, lessons: Array, tuning: Any) -> int:
            """Play blank games, and fill blank lessons while there is room. Return how many."""
            count = 0
            for index in range(len(games)):
                g = games[index]
                set_up(g)
                shuffle_hidden(g)
                while g.ending == PLAYING and count < len(lessons):
                    lesson = lessons[count]
                    describe(g, lesson.inputs[:])
                    value(g, nets[0], lesson.values[:])
                    lesson.is_leaf = practise(g, nets[0], budget, slips, lesson.expected[:], tuning)
                    lesson.players, lesson.is_last = g.num_players, g.ending != PLAYING
                    count += 1
            return count

        self.analyse_each, self.practise_each = analyse_each, practise_each
