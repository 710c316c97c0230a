"""The compiled entry points of the expert: its search, and the measure of luck."""

from collections.abc import Callable
from typing import Any, NamedTuple, Protocol

from turkeypigs_env.games.game import Game
from turkeypigs_env.games.record import NO_CHANCE
from turkeypigs_env.jit import Array, Record, kernel
from turkeypigs_env.players.expert.network import SetNetwork

# In place of a budget, this asks for values to learn from. A learner averages over many positions,
# so these may be noisy, but they should be cheap and have little bias.
TEACHING = 0


class ExpertModule(Protocol):
    """One game's compiled expert. `net` is the packed weights. Randomness comes only from `g`."""

    DEFAULT_BUDGET: int
    NOTES: Any  # The record dtype of what one seat remembers during a game.

    @property
    def NETWORKS(self) -> tuple[SetNetwork, ...]:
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


class ExpertKernels:
    def __init__(self, game: Game, expert: ExpertModule, luck: LuckModule) -> None:
        self.networks, self.default_budget = expert.NETWORKS, expert.DEFAULT_BUDGET
        self.rivals, self.notes_dtype, analyse = expert.RIVALS, expert.NOTES, expert.analyse
        add_move_luck, add_chance_luck = luck.add_move_luck, luck.add_chance_luck
        apply_action, apply_outcome = game.rules.apply_action, game.rules.apply_outcome
        new_notes, draw_outcome = luck.new_notes, game.dealer.draw_outcome

        @kernel
        @game.namespace
        def analyse_each(
            games: Array, net: Array, notes: Array, budget: int, values: Array, weights: Array
        ) -> None:
            for row in range(len(games)):
                analyse(games[row], net, notes[row], budget, values[row], weights[row])

        @kernel
        @game.namespace
        def add_luck(
            states: Array, actions: Array, probs: Array, models: SeatModels, luck: Array
        ) -> None:
            """Add up the luck of one game's decisions, in order. This overwrites `states`.

            Luck is the values after each random event, less their expectation. It has mean 0 for
            any network, as the probabilities are the true ones. The network assumes strong play,
            so for a known `heuristic` seat it is evaluated after that seat's next moves.
            """
            notes = new_notes()
            for index in range(len(states)):
                g = states[index]
                add_move_luck(g, models, notes, probs[index], actions[index], luck)
                apply_action(g, actions[index])
                while g.chance_event != NO_CHANCE:
                    outcome = draw_outcome(g)
                    add_chance_luck(g, models, notes, outcome, luck)
                    apply_outcome(g, outcome)

        self.analyse_each, self.add_luck = analyse_each, add_luck
