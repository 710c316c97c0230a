"""Compiled entry points that assign players to seats, and run the built-in players on a batch.

Each decision uses one draw of random bits, so that a game does not depend on its batch.
"""

from collections.abc import Callable
from dataclasses import replace
from functools import cache
from typing import Any, Protocol

import numpy as np

from turkeypigs_env.games.chance import OPPONENTS, SEATING, below, draw, pick_legal, pick_weighted
from turkeypigs_env.games.encoder import ModeKernels
from turkeypigs_env.games.game import Game
from turkeypigs_env.games.record import NOTHING, PLAYING, clockwise, collect_reward
from turkeypigs_env.jit import Array, Record, atomic_kernel, fill, inline, jit, kernel, workspace
from turkeypigs_env.players.expert.kernels import ExpertKernels, ExpertModule, LuckModule
from turkeypigs_env.players.policy_net.network import Features, chooser
from turkeypigs_env.players.rows import copy_values

ANY_SEAT = -1
CALLER = -1  # The owner of a seat whose moves come from outside.
OTHERS_TO_ACT = -1  # In place of an ending.


class CompiledPlayer:
    """Kernels that play the moves of `choose(g, style, notes, bits)`.

    The notes last while the player has the move, so `choose` can keep work for its next one. If
    it `may_pass`, it returns NOTHING for a decision that it leaves to its policy.
    """

    def __init__(
        self,
        game: Game,
        name: str,
        choose: Callable[[Record, Any, Record, np.uint64], int],
        new_notes: Callable[[], Record],
        may_pass: bool = False,
    ) -> None:
        namespace, play = replace(game.namespace, name=f"{game.name}_{name}"), game.kernels.play

        @inline
        @namespace
        def play_in(
            games: Array, index: int, owners: Array, owner: int, style: Any, log: Array
        ) -> int:
            """Move while the seat to act is `owner`'s, and count those moves."""
            g, moves, notes = games[index], 0, new_notes()
            while g.ending == PLAYING and owners[index, g.to_act] == owner:
                undrawn = g.streams[OPPONENTS]
                action = choose(g, style, notes, draw(g, OPPONENTS))
                if may_pass and action == NOTHING:
                    g.streams[OPPONENTS] = undrawn
                    break
                if index < len(log):
                    log[index, g.decisions] = action
                play(g, action)
                moves += 1
            return moves

        @kernel
        @namespace
        def play_seats(
            first: int, last: int, games: Array, owners: Array, owner: int, style: Any, log: Array
        ) -> int:
            moves = 0
            for index in range(first, last):
                if owners[index, games[index].to_act] == owner:
                    moves += play_in(games, index, owners, owner, style, log)
            return moves

        self.game, self.name, self.may_pass = game, name, may_pass
        self.play_in, self.play_seats = play_in, play_seats


@cache
def whole_step(player: CompiledPlayer, mode: ModeKernels) -> Any:
    """Return a kernel for a learner's whole step in one game, as calls from Python are slow."""
    move_in, play_in, observe_seat = player.game.kernels.move_in, player.play_in, mode.observe_seat

    @atomic_kernel
    @replace(mode.namespace, name=f"{mode.namespace.name}_{player.name}")
    def step(
        action: int,
        games: Array,
        seat: int,
        owners: Array,
        owner: int,
        style: Any,
        log: Array,
        lookup: Array,
        row: Array,
        mask: Array,
    ) -> tuple[bool, float, int]:
        """Play the action, unless it is NOTHING, and then `owner`'s moves. Return whether it was
        replaced, the reward, and the ending. With OTHERS_TO_ACT, nothing is paid or observed."""
        g = games[0]
        replaced = action != NOTHING and move_in(games, 0, action, log)
        play_in(games, 0, owners, owner, style, log)
        if g.ending == PLAYING and g.to_act != seat:
            return replaced, 0.0, OTHERS_TO_ACT
        observe_seat(g, seat, lookup, row, mask)
        return replaced, collect_reward(g, seat), g.ending

    return step


@kernel
def pick_each(weights: Array, draws: Array, actions: Array) -> None:
    for row in range(len(actions)):
        actions[row] = pick_weighted(weights[row], draws[row])


@inline
def _choose_at_random(g: Record, _style: Any, _notes: Record, bits: np.uint64) -> int:
    return pick_legal(g.legal, bits)


class SeatingKernels:
    def __init__(self, game: Game) -> None:
        namespace = game.namespace

        @kernel
        @namespace
        def seat_players(
            games: Array, indices: Array, weights: Array, seats: Array, owners: Array, drawn: Array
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
        self.random = CompiledPlayer(game, "random", _choose_at_random, workspace())


seating_kernels = cache(SeatingKernels)


class HeuristicModule(Protocol):
    Style: Any  # A named tuple of floats.
    STYLES: dict[str, Any]  # The first is the default.
    new_notes: Callable[[], Record]

    def choose(self, g: Record, style: Any, notes: Record, bits: np.uint64) -> int:
        """Draw an action by its weight, for `CompiledPlayer`. This is compiled."""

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
        self.expert = ExpertKernels(game, expert, luck)
        self.styles, self.default_budget = heuristic.STYLES, search.DEFAULT_BUDGET
        self.game, self.features = game, features
        namespace = game.namespace
        action_weights, search_one, write = heuristic.action_weights, search.search, features.write
        choose, style_class = heuristic.choose, heuristic.Style
        blank_features = features.layout.blank

        @inline
        @namespace
        def choose_by_heuristic(g: Record, numbers: Any, notes: Record, bits: np.uint64) -> int:
            """The style comes as a plain tuple, as Numba is slow to recognise a named one."""
            return choose(g, style_class(*numbers), notes, bits)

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

        @jit
        @namespace
        def write_inputs(g: Record, row: Array) -> None:
            out = blank_features(row)
            fill(out.actions, NOTHING)
            out.probs_row = write(g, out.summary, out.moves, out.actions, out.advice)

        @kernel
        @namespace
        def write_features(games: Array, indices: Array, rows: Array, masks: Array) -> None:
            """Write the network's input for the seat to act in each of these games."""
            for row in range(len(indices)):
                g = games[indices[row]]
                write_inputs(g, rows[row])
                copy_values(masks[row], g.legal)

        self.heuristic = CompiledPlayer(game, "heuristic", choose_by_heuristic, heuristic.new_notes)
        by_network = chooser(game, features, write_inputs)
        self.network = CompiledPlayer(game, "network", *by_network, may_pass=True)
        self.heuristic_weights, self.search_weights = heuristic_weights, search_weights
        self.write_features = write_features
