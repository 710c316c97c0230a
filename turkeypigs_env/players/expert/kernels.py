"""The compiled entry points of the expert: its search, its self-play, and the measure of luck."""

from collections.abc import Callable
from typing import Any, NamedTuple, Protocol

from turkeypigs_env.games.game import Game
from turkeypigs_env.games.record import NO_CHANCE, PLAYING
from turkeypigs_env.jit import Array, Record, kernel
from turkeypigs_env.players.expert.network import SetNetwork, ValueNetwork

# In place of a budget, this asks for values to learn from. A learner averages over many positions,
# so these may be noisy, but they should be cheap and have little bias.
TEACHING = 0


class ExpertModule(Protocol):
    """One game's compiled expert. `net` is the packed weights. Randomness comes only from `g`."""

    DEFAULT_BUDGET: int
    NOTES: Any  # The record dtype of what one seat remembers during a game.

    @property
    def NETWORKS(self) -> tuple[ValueNetwork] | tuple[ValueNetwork, SetNetwork]:
        """The value network, then any network that predicts the payoffs of secret choices."""

    @property
    def RIVALS(self) -> tuple[SetNetwork, ...]:
        """Any network that models the rivals. Its weights have a file of their own."""

    def analyse(
        self, g: Record, net: Array, notes: Record, budget: int, values: Array, weights: Array
    ) -> None:
        """Fill zeroed arrays with each legal action's values and probability of being played.

        It reads and updates `notes`, which are zero for an expert that remembers nothing.
        """

    def set_up(self, g: Record) -> None:
        """Bring a blank game to the first position that the network values."""

    def self_play_step(
        self, g: Record, net: Array, epsilon: float, sample: Record, payoff_samples: Array
    ) -> int:
        """Play to the next valued position, and make its mean values the targets of `sample`.

        A share `epsilon` of the moves is random. Return how many `payoff_samples` were filled in,
        which train the second network.
        """


class ExpertKernels:
    """The expert's search, and the games against itself that train it."""

    def __init__(self, game: Game, module: ExpertModule) -> None:
        self.networks, self.default_budget = module.NETWORKS, module.DEFAULT_BUDGET
        self.rivals, self.notes_dtype = module.RIVALS, module.NOTES
        namespace, analyse = game.namespace, module.analyse
        set_up, self_play_step = module.set_up, module.self_play_step
        value, describe = self.networks[0].value, self.networks[0].describe

        @kernel
        @namespace
        def analyse_each(
            games: Array, net: Array, notes: Array, budget: int, values: Array, weights: Array
        ) -> None:
            for row in range(len(games)):
                analyse(games[row], net, notes[row], budget, values[row], weights[row])

        @kernel
        @namespace
        def self_play(
            games: Array, net: Array, epsilon: float, samples: Array, payoff_samples: Array
        ) -> tuple[int, int]:
            """Play blank games until `samples` is full. Return the sample and choice counts."""
            count = chosen = 0
            for index in range(len(games)):
                g = games[index]
                set_up(g)
                while g.ending == PLAYING and max(count, chosen + g.num_players) < len(samples):
                    sample = samples[count]
                    describe(g, sample.inputs[:])
                    value(g, net, sample.outputs[:])
                    chosen += self_play_step(g, net, epsilon, sample, payoff_samples[chosen:])
                    sample.count, sample.is_last = g.num_players, g.ending != PLAYING
                    count += 1
            return count, chosen

        self.analyse_each, self.self_play = analyse_each, self_play


class SeatModels(NamedTuple):
    net: Array
    styles: tuple[Any, ...]  # For each of MAX_SEATS, its heuristic's style or else the default.
    is_heuristic: tuple[bool, ...]


class LuckModule(Protocol):
    """Compiled luck estimates. `notes` persist between calls, and `luck` has an entry per value."""

    new_notes: Callable[[], Record]

    def add_move_luck(
        self, g: Record, models: SeatModels, notes: Record, probs: Array, action: int, luck: Array
    ) -> None:
        """Add the luck of an action that was sampled from `probs`, before it is played."""

    def add_chance_luck(
        self, g: Record, models: SeatModels, notes: Record, outcome: int, luck: Array
    ) -> None:
        """Add the luck of this outcome of the pending chance event."""


def compile_luck(game: Game, module: LuckModule) -> Callable[..., None]:
    """Compile a kernel that sums luck: the values after each random event, less their expectation.

    Luck has mean 0 for any network, as the probabilities are the true ones. The network assumes
    strong play, so for a known `heuristic` seat it is evaluated after that seat's next moves.
    """
    add_move_luck, add_chance_luck = module.add_move_luck, module.add_chance_luck
    apply_action, apply_outcome = game.rules.apply_action, game.rules.apply_outcome
    new_notes, draw_outcome = module.new_notes, game.dealer.draw_outcome

    @kernel
    @game.namespace
    def add_luck(
        states: Array, actions: Array, probs: Array, models: SeatModels, luck: Array
    ) -> None:
        """Add up the luck of one game's decisions, in order. This overwrites `states`."""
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
