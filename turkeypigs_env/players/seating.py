"""The compiled code that seats players at many games, and lets any game be played at random.

Each decision uses one draw of random bits, so that a game does not depend on its batch.
"""

from collections.abc import Callable
from dataclasses import replace
from functools import cache
from typing import Any

import numpy as np

from turkeypigs_env.games.chance import OPPONENTS, SEATING, below, draw, pick_legal, pick_weighted
from turkeypigs_env.games.game import Game
from turkeypigs_env.games.record import PLAYING, clockwise
from turkeypigs_env.support.compiled import Array, Record, inline, kernel

ANY_SEAT = -1
CALLER = -1  # The owner of a seat whose moves come from outside.


def compile_player(game: Game, choose: Callable[[Record, Any, np.uint64], int]) -> Any:
    """A kernel that plays `choose(g, style, bits)` at many games."""
    play = game.kernels.play

    @kernel
    @replace(game.owner, name=choose.__qualname__)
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
        own = game.owner

        @inline
        @own
        def choose_at_random(g: Record, _style: Any, bits: np.uint64) -> int:
            return pick_legal(g.legal, bits)

        @kernel
        @own
        def seat_players(
            games: Array,
            indices: Array,
            seat: int,
            weights: Array,
            seats: Array,
            owners: Array,
            drawn: Array,
        ) -> None:
            """Seat a learner and draw its opponents, by a row of weights for each later seat."""
            for row in range(len(indices)):
                index = indices[row]
                g = games[index]
                any_seat = below(draw(g, SEATING), g.num_players)
                seats[index] = any_seat if seat == ANY_SEAT else seat
                owners[index, seats[index]] = CALLER
                for step in range(len(weights)):
                    drawn[row, step] = pick_weighted(weights[step], draw(g, SEATING))
                    owners[index, clockwise(g, seats[index], step + 1)] = drawn[row, step]

        @kernel
        @own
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
