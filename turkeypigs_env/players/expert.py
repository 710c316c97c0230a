"""The expert's compiled entry points: its search, and the games against itself that train it."""

from typing import Protocol

from turkeypigs_env.games.game import Game
from turkeypigs_env.games.record import PLAYING
from turkeypigs_env.players.set_network import SetNetwork
from turkeypigs_env.players.value_network import ValueNetwork
from turkeypigs_env.support.compiled import Array, Record, kernel


class ExpertModule(Protocol):
    """Compiled. `net` is the packed weights, and all chance comes from the streams of `g`."""

    DEFAULT_BUDGET: int

    @property
    def NETWORKS(self) -> tuple[ValueNetwork] | tuple[ValueNetwork, SetNetwork]:
        """The second, if any, guesses the payoffs of secret choices."""

    def analyse(self, g: Record, net: Array, budget: int, values: Array, weights: Array) -> None:
        """Fill in blank arrays with each legal action's values, and its weight in play."""

    def set_up(self, g: Record) -> None:
        """Bring a blank game to the first position that the network values."""

    def practise(self, g: Record, net: Array, slips: float, lesson: Record, choices: Array) -> int:
        """Play on to the next such position, whose mean values become the lesson's targets.

        A share `slips` of the moves is random. Return how many `choices`, the second network's
        lessons, were filled in.
        """


class ExpertKernels:
    def __init__(self, game: Game, module: ExpertModule) -> None:
        self.networks, self.default_budget = module.NETWORKS, module.DEFAULT_BUDGET
        own, analyse, set_up, practise = game.owner, module.analyse, module.set_up, module.practise
        value, describe = self.networks[0].value, self.networks[0].describe

        @kernel
        @own
        def analyse_each(
            games: Array, net: Array, budget: int, values: Array, weights: Array
        ) -> None:
            for row in range(len(games)):
                analyse(games[row], net, budget, values[row], weights[row])

        @kernel
        @own
        def practise_each(
            games: Array, net: Array, slips: float, lessons: Array, choices: Array
        ) -> tuple[int, int]:
            """Play blank games while there is room for their lessons. Return how many of each."""
            count = chosen = 0
            for index in range(len(games)):
                g = games[index]
                set_up(g)
                while g.ending == PLAYING and max(count, chosen + g.num_players) < len(lessons):
                    lesson = lessons[count]
                    describe(g, lesson.inputs[:])
                    value(g, net, lesson.outputs[:])
                    chosen += practise(g, net, slips, lesson, choices[chosen:])
                    lesson.count, lesson.is_last = g.num_players, g.ending != PLAYING
                    count += 1
            return count, chosen

        self.analyse_each, self.practise_each = analyse_each, practise_each
