"""The compiled entry points of the expert: its search, its self-play, and the measure of luck."""

from collections.abc import Callable
from typing import Any, NamedTuple, Protocol

from turkeypigs_env.games.game import Game
from turkeypigs_env.games.record import NO_CHANCE, PLAYING
from turkeypigs_env.jit import Array, Record, kernel
from turkeypigs_env.players.expert.network import SetNetwork, ValueNetwork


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

    def self_play_step(
        self, g: Record, net: Array, epsilon: float, sample: Record, choices: Array
    ) -> int:
        """Play on to the next such position, whose mean values become the lesson's targets.

        A share `epsilon` of the moves is random. Return how many `choices`, the second network's
        lessons, were filled in.
        """


class ExpertKernels:
    """The expert's search, and the games against itself that train it."""

    def __init__(self, game: Game, module: ExpertModule) -> None:
        self.networks, self.default_budget = module.NETWORKS, module.DEFAULT_BUDGET
        namespace, analyse, set_up, self_play_step = (
            game.namespace,
            module.analyse,
            module.set_up,
            module.self_play_step,
        )
        value, describe = self.networks[0].value, self.networks[0].describe

        @kernel
        @namespace
        def analyse_each(
            games: Array, net: Array, budget: int, values: Array, weights: Array
        ) -> None:
            for row in range(len(games)):
                analyse(games[row], net, budget, values[row], weights[row])

        @kernel
        @namespace
        def self_play(
            games: Array, net: Array, epsilon: float, samples: Array, choices: Array
        ) -> tuple[int, int]:
            """Play blank games while there is room for their lessons. Return how many of each."""
            count = chosen = 0
            for index in range(len(games)):
                g = games[index]
                set_up(g)
                while g.ending == PLAYING and max(count, chosen + g.num_players) < len(samples):
                    sample = samples[count]
                    describe(g, sample.inputs[:])
                    value(g, net, sample.outputs[:])
                    chosen += self_play_step(g, net, epsilon, sample, choices[chosen:])
                    sample.count, sample.is_last = g.num_players, g.ending != PLAYING
                    count += 1
            return count, chosen

        self.analyse_each, self.self_play = analyse_each, self_play


class SeatModels(NamedTuple):
    net: Array
    styles: tuple[Any, ...]  # For each of MAX_SEATS: its heuristic's, or else the default.
    is_heuristic: tuple[bool, ...]


class LuckModule(Protocol):
    """Compiled. `notes` last from one call to the next, and `luck` has a place for each value."""

    new_notes: Callable[[], Record]

    def add_move_luck(
        self, g: Record, models: SeatModels, notes: Record, probs: Array, action: int, luck: Array
    ) -> None:
        """Of an action that was drawn at these odds, and is not yet played."""

    def add_chance_luck(
        self, g: Record, models: SeatModels, notes: Record, outcome: int, luck: Array
    ) -> None:
        """Of an outcome of the waiting event."""


def compile_luck(game: Game, module: LuckModule) -> Callable[..., None]:
    """Luck is the values after what happened, less their mean over all that could have happened.

    Its mean is 0 whatever the values, as the odds are the true ones. The network values strong
    play, so where a seat is known to be a `heuristic`, it is asked after that one's next moves.
    """
    add_move_luck, add_chance_luck = module.add_move_luck, module.add_chance_luck
    apply_action, apply_outcome = game.rules.apply_action, game.rules.apply_outcome
    new_notes, draw_outcome = module.new_notes, game.dealer.draw_outcome

    @kernel
    @game.namespace
    def add_luck(
        states: Array, actions: Array, probs: Array, models: SeatModels, luck: Array
    ) -> None:
        """Over one game's decisions, in order. Each state is played on, and so used up."""
        notes = new_notes()
        for index in range(len(states)):
            g = states[index]
            add_move_luck(g, models, notes, probs[index], actions[index], luck)
            apply_action(g, actions[index])
            while g.chance_event != NO_CHANCE:
                outcome = draw_outcome(g)
                add_chance_luck(g, models, notes, outcome, luck)
                apply_outcome(g, outcome)

    return add_luck
