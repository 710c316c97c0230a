"""The compiled entry points of the built-in players.

Each decision uses one draw of random bits, so that a game does not depend on its batch.
"""

from collections.abc import Callable
from typing import Any

import numpy as np

from turkeypigs_env.games.chance import (
    CHANCE,
    OPPONENTS,
    SEATING,
    below,
    draw,
    pick_legal,
    pick_weighted,
)
from turkeypigs_env.games.compiled import (
    Array,
    Record,
    fill,
    inline,
    jit,
    kernel,
    owned_by,
    record_dtype,
    workspace,
)
from turkeypigs_env.games.game import Game
from turkeypigs_env.games.record import NOTHING, PLAYING, clockwise

UNDERSTOOD = ANY_SEAT = -1
CALLER = -1  # The owner of a seat whose moves come from outside.


@inline
def _choose_at_random(g: Record, _style: Any, bits: np.uint64) -> int:
    return pick_legal(g.legal, bits)


def _player(game: Game, name: str, choose: Callable[[Record, Any, np.uint64], int]) -> Any:
    play = game.kernels.play

    @kernel
    @owned_by(f"{game.name}_{name}")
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


@kernel
def seat_players(
    games: Array,
    chosen: Array,
    seat: int,
    weights: Array,
    seats: Array,
    owners: Array,
    drawn: Array,
) -> None:
    """Seat a learner and draw its opponents, with a row of weights for each seat after it."""
    for row in range(len(chosen)):
        index = chosen[row]
        g = games[index]
        any_seat = below(draw(g, SEATING), g.num_players)
        seats[index] = any_seat if seat == ANY_SEAT else seat
        owners[index, seats[index]] = CALLER
        for step in range(len(weights)):
            drawn[row, step] = pick_weighted(weights[step], draw(g, SEATING))
            owners[index, clockwise(g, seats[index], step + 1)] = drawn[row, step]


class PlayerKernels:
    def __init__(self, game: Game) -> None:
        own = owned_by(game.name)
        weigh, search, write = game.heuristic.weigh, game.search.search, game.features.write
        imagine, mark_legal, wait = game.views.imagine, game.rules.mark_legal, game.wait
        new_work = workspace(record_dtype([("weights", np.float64, game.num_actions)]))
        blank_features = game.features.layout.blank

        @jit
        @own
        def choose_by_heuristic(g: Record, style: Any, bits: np.uint64) -> int:
            work = new_work()
            weigh(g, style, work.weights)
            return pick_weighted(work.weights, bits)

        @kernel
        @own
        def find_turns(games: Array, owners: Array, owner: int, chosen: Array, draws: Array) -> int:
            """List the games in which `owner` is to act, with a draw for each; return how many."""
            count = 0
            for index in range(len(games)):
                g = games[index]
                if g.ending == PLAYING and owners[index, g.to_act] == owner:
                    chosen[count], draws[count] = index, draw(g, OPPONENTS)
                    count += 1
            return count

        @kernel
        @own
        def imagine_each(games: Array, rows: Array, masks: Array, draws: Array) -> int:
            """Return the first row that shows no decision that fits its mask, or UNDERSTOOD."""
            for row in range(len(games)):
                g = games[row]
                g.streams[CHANCE] = draws[row]
                if not imagine(g, rows[row], 0) or g.to_act != 0:
                    return row
                mark_legal(g)
                allowed = 0
                for action in range(wait):  # A caller may forbid more than the rules do.
                    g.legal[action] &= masks[row, action]
                    allowed += int(g.legal[action])
                if allowed == 0:
                    return row
            return UNDERSTOOD

        @kernel
        @own
        def weigh_each(games: Array, style: Any, weights: Array) -> None:
            for row in range(len(games)):
                weigh(games[row], style, weights[row])

        @kernel
        @own
        def search_each(games: Array, style: Any, budget: int, weights: Array) -> None:
            for row in range(len(games)):
                search(games[row], style, budget, weights[row])

        @kernel
        @own
        def describe(games: Array, chosen: Array, rows: Array, masks: Array) -> None:
            """Write the network's input for the seat to act in each chosen game."""
            for row in range(len(chosen)):
                g = games[chosen[row]]
                out = blank_features(rows[row])
                fill(out.actions, NOTHING)
                out.odds_row = write(g, out.summary, out.moves, out.actions, out.advice)
                for action in range(wait + 1):
                    masks[row, action] = g.legal[action]

        self.play_random = _player(game, "random", _choose_at_random)
        self.play_heuristic = _player(game, "heuristic", choose_by_heuristic)
        self.find_turns, self.imagine_each, self.describe = find_turns, imagine_each, describe
        self.weigh_each, self.search_each = weigh_each, search_each
