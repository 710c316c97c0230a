"""The compiled entry points that observe. Each observation mode has its own, made on first use."""

from collections.abc import Callable
from dataclasses import replace

from turkeypigs_env.games.game import Game
from turkeypigs_env.games.kernels import ALL_DETERMINIZED, legal_or_random
from turkeypigs_env.games.layout import counted
from turkeypigs_env.games.protocols import MovesModule
from turkeypigs_env.games.record import (
    EVENT_WIDTH,
    FINISHED,
    PLAYING,
    TRUNCATED,
    busy_offsets,
    collect_rewards,
    next_event,
)
from turkeypigs_env.support.compiled import Array, Record, atomic_kernel, fill, inline, jit, kernel
from turkeypigs_env.support.intrinsics import copier, prefetcher

LOOK_AHEAD = 2  # In a big batch, a game has left the cache by its next move.
_prefetch_events = prefetcher([0, 2 * EVENT_WIDTH - 1])


class ModeKernels:
    """`write(g, seat, table, row)` makes an observation, with the help of any table of its own."""

    def __init__(
        self, game: Game, mode: str, write: Callable[[Record, int, Array, Array], None]
    ) -> None:
        own = replace(game.owner, name=f"{game.name}_{mode}")
        play, new_episode, wait = game.kernels.play, game.kernels.new_episode, game.wait
        is_deciding, copy_mask = game.rules.is_deciding, copier(game.num_actions)
        prefetch = prefetcher(busy_offsets(game.state.STATE))

        @inline
        @own
        def observe_seat(g: Record, seat: int, table: Array, row: Array, mask: Array) -> None:
            write(g, seat, table, row)
            if is_deciding(g, seat):
                copy_mask(mask, g.legal)
            else:
                fill(mask, 0)
                mask[wait] = 1

        @atomic_kernel
        @own
        def observe_one(games: Array, seat: int, table: Array, row: Array, mask: Array) -> None:
            observe_seat(games[0], seat, table, row, mask)

        @kernel
        @own
        def observe(
            games: Array, indices: Array, seats: Array, table: Array, rows: Array, masks: Array
        ) -> None:
            for row in range(len(indices)):
                prefetch(games[indices[min(row + LOOK_AHEAD, len(indices) - 1)]])
                observe_seat(games[indices[row]], seats[row], table, rows[row], masks[row])

        @kernel
        @own
        def step(
            first: int,
            last: int,
            games: Array,
            actions: Array,
            finished: Array,
            table: Array,
            rows: Array,
            masks: Array,
            seats: Array,
            rewards: Array,
            terminated: Array,
            truncated: Array,
            replaced: Array,
        ) -> None:
            """A game that ends is dealt anew, if `finished` has room for its last state."""
            for index in range(first, last):
                prefetch(games[min(index + 2 * LOOK_AHEAD, last - 1)])
                soon = games[min(index + LOOK_AHEAD, last - 1)]
                _prefetch_events(soon.events[next_event(soon)])
                g = games[index]
                if g.ending == PLAYING:
                    action = legal_or_random(g, actions[index])
                    replaced[index] = action != actions[index]
                    play(g, action)
                    collect_rewards(g, rewards[index])
                else:
                    replaced[index] = False
                    fill(rewards[index], 0)
                terminated[index], truncated[index] = g.ending == FINISHED, g.ending == TRUNCATED
                if g.ending != PLAYING and len(finished):
                    finished[index] = g
                    new_episode(g)
                seats[index] = g.to_act
                observe_seat(g, g.to_act, table, rows[index], masks[index])

        self.observe_one, self.observe, self.step = observe_one, observe, step


class MoveWriter:
    def __init__(self, game: Game, moves: MovesModule) -> None:
        own, describe = game.owner, moves.describe
        determinize, mark_legal = game.observer.determinize, game.rules.mark_legal
        low, high, per_unit = moves.MOVES.low, moves.MOVES.high, 1 / moves.MOVES.units
        over = game.state.PHASES.index("over")
        shows_over = game.observation.slices["phase"].start + over

        @jit
        @own
        def write_moves(g: Record, seat: int, odds: Array, row: Array) -> None:
            describe(g, seat, odds, row)
            for index in range(len(low)):
                row[index] = min(max(row[index] * per_unit[index], low[index]), high[index])

        @kernel
        @own
        def convert_to_moves(games: Array, flat: Array, odds: Array, rows: Array) -> int:
            """Return the first row that shows no game, if any does."""
            g = games[0]
            for row in range(len(rows)):
                if counted(flat[row, shows_over], 1):
                    g.phase = over
                elif determinize(g, flat[row], 0):
                    mark_legal(g)
                else:
                    return row
                write_moves(g, 0, odds, rows[row])
            return ALL_DETERMINIZED

        self.write, self.convert = write_moves, convert_to_moves
