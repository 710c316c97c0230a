"""A game's built-in players, and their compiled entry points."""

from collections.abc import Callable
from typing import Any, NamedTuple, Protocol

import numpy as np

from turkeypigs_env.games.chance import pick_weighted
from turkeypigs_env.games.game import Game
from turkeypigs_env.games.record import NO_CHANCE, NOTHING, PLAYING
from turkeypigs_env.players.features import Features
from turkeypigs_env.players.seating import compile_player
from turkeypigs_env.players.set_network import SetNetwork
from turkeypigs_env.players.value_network import ValueNetwork
from turkeypigs_env.support.compiled import Array, Record, fill, jit, kernel, workspace


class Table(NamedTuple):
    net: Array
    styles: tuple[Any, ...]  # For each of MAX_SEATS: its heuristic's, or else the default.
    is_heuristic: tuple[bool, ...]


class LuckModule(Protocol):
    """Compiled. `notes` last from one call to the next, and `luck` has a place for each value."""

    new_notes: Callable[[], Record]

    def add_move_luck(
        self, g: Record, table: Table, notes: Record, odds: Array, action: int, luck: Array
    ) -> None:
        """Of an action that was drawn at these odds, and is not yet played."""

    def add_chance_luck(
        self, g: Record, table: Table, notes: Record, outcome: int, luck: Array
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
    @game.owner
    def add_luck(states: Array, actions: Array, odds: Array, table: Table, luck: Array) -> None:
        """Over one game's decisions, in order. Each state is played on, and so used up."""
        notes = new_notes()
        for index in range(len(states)):
            g = states[index]
            add_move_luck(g, table, notes, odds[index], actions[index], luck)
            apply_action(g, actions[index])
            while g.chance_event != NO_CHANCE:
                outcome = draw_outcome(g)
                add_chance_luck(g, table, notes, outcome, luck)
                apply_outcome(g, outcome)

    return add_luck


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
    """The expert's search, and the games against itself that train it."""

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
