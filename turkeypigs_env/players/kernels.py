"""Compiled entry points that assign players to seats, and run the built-in players on a batch.

Each decision uses one draw of random bits, so that a game does not depend on its batch.
"""

from collections.abc import Callable
from dataclasses import replace
from functools import cache
from typing import Any, Protocol

import numpy as np

from turkeypigs_env.games.chance import OPPONENTS, SEATING, below, draw, pick_legal, pick_weighted
from turkeypigs_env.games.game import Game
from turkeypigs_env.games.record import NOTHING, PLAYING, clockwise
from turkeypigs_env.jit import Array, Record, fill, inline, jit, kernel, workspace
from turkeypigs_env.players.expert.kernels import (
    ExpertKernels,
    ExpertModule,
    LuckModule,
    compile_luck,
)
from turkeypigs_env.players.policy_net.network import Features

ANY_SEAT = -1
CALLER = -1  # The owner of a seat whose moves come from outside.


def compile_player(game: Game, choose: Callable[[Record, Any, np.uint64], int]) -> Any:
    """Return a kernel that plays the moves of `choose(g, style, bits)` in a batch of games."""
    play = game.kernels.play

    @kernel
    @replace(game.namespace, name=choose.__qualname__)
    def play_seats(
        first: int, last: int, games: Array, owners: Array, owner: int, style: Any, log: Array
    ) -> int:
        """Move wherever the seat to act is `owner`'s, and count those moves."""
        moves = 0
        for index in range(first, last):
            g = games[index]
            while g.ending == PLAYING and owners[index, g.to_act] == owner:
                action = choose(g, style, draw(g, OPPONENTS))
                if index < len(log):
                    log[index, g.decisions] = action
                play(g, action)
                moves += 1
        return moves

    return play_seats


@kernel
def pick_each(weights: Array, draws: Array, actions: Array) -> None:
    for row in range(len(actions)):
        actions[row] = pick_weighted(weights[row], draws[row])


class SeatingKernels:
    def __init__(self, game: Game) -> None:
        namespace = game.namespace

        @inline
        @namespace
        def choose_at_random(g: Record, _style: Any, bits: np.uint64) -> int:
            return pick_legal(g.legal, bits)

        @kernel
        @namespace
        def seat_players(
            games: Array,
            indices: Array,
            weights: Array,
            seats: Array,
            owners: Array,
            drawn: Array,
        ) -> None:
            """Draw each learner's seat that is ANY_SEAT, and its opponents by rows of `weights`."""
            for row in range(len(indices)):
                index = indices[row]
                g = games[index]
                any_seat = below(draw(g, SEATING), g.num_players)
                if seats[index] == ANY_SEAT:
                    seats[index] = any_seat
                owners[index, seats[index]] = CALLER
                for step in range(g.num_players - 1):
                    drawn[row, step] = pick_weighted(weights[step], draw(g, SEATING))
                    owners[index, clockwise(g, seats[index], step + 1)] = drawn[row, step]

        @kernel
        @namespace
        def find_turns(
            games: Array, owners: Array, owner: int, indices: Array, draws: Array
        ) -> int:
            """List the games in which `owner` is to act, with a draw for each; return how many."""
            count = 0
            for index in range(len(games)):
                g = games[index]
                if g.ending == PLAYING and owners[index, g.to_act] == owner:
                    indices[count], draws[count] = index, draw(g, OPPONENTS)
                    count += 1
            return count

        self.seat_players, self.find_turns = seat_players, find_turns
        self.play_random = compile_player(game, choose_at_random)


@cache
def seating_kernels(game: Game) -> SeatingKernels:
    return SeatingKernels(game)


class HeuristicModule(Protocol):
    STYLES: dict[str, Any]  # Named tuples of floats; the first is the default.

    def action_weights(self, g: Record, style: Any, weights: Array) -> None:
        """Fill in a weight for each action of the seat to act. This is compiled."""


class SearchModule(Protocol):
    DEFAULT_BUDGET: int

    def search(self, g: Record, style: Any, budget: int, weights: Array) -> None:
        """Like `action_weights`, but search with about `budget` playouts. This is compiled."""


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
        namespace, wait = game.namespace, game.wait
        action_weights, search_one, write = heuristic.action_weights, search.search, features.write
        new_work = workspace(("weights", np.float64, game.num_actions))
        blank_features = features.layout.blank

        @jit
        @namespace
        def choose_by_heuristic(g: Record, style: Any, bits: np.uint64) -> int:
            work = new_work()
            action_weights(g, style, work.weights)
            return pick_weighted(work.weights, bits)

        @kernel
        @namespace
        def heuristic_weights(games: Array, style: Any, weights: Array) -> None:
            for row in range(len(games)):
                action_weights(games[row], style, weights[row])

        @kernel
        @namespace
        def search_weights(games: Array, style: Any, budget: int, weights: Array) -> None:
            for row in range(len(games)):
                search_one(games[row], style, budget, weights[row])

        @kernel
        @namespace
        def write_features(games: Array, indices: Array, rows: Array, masks: Array) -> None:
            """Write the network's input for the seat to act in each of these games."""
            for row in range(len(indices)):
                g = games[indices[row]]
                out = blank_features(rows[row])
                fill(out.actions, NOTHING)
                out.probs_row = write(g, out.summary, out.moves, out.actions, out.advice)
                for action in range(wait + 1):
                    masks[row, action] = g.legal[action]

        self.play_heuristic = compile_player(game, choose_by_heuristic)
        self.heuristic_weights, self.search_weights = heuristic_weights, search_weights
        self.write_features = write_features
