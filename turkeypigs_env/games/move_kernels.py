"""The compiled entry points of the observation mode "moves". They compile only when it is used."""

from turkeypigs_env.games.game import Game
from turkeypigs_env.games.kernels import ALL_DETERMINIZED
from turkeypigs_env.games.protocols import MovesModule
from turkeypigs_env.support.compiled import Array, Record, atomic_kernel, jit, kernel


class MoveKernels:
    def __init__(self, game: Game, moves: MovesModule) -> None:
        own, write_mask, describe = game.owner, game.kernels.write_mask, moves.describe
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

        @atomic_kernel
        @own
        def observe_one_moves(
            games: Array, seat: int, odds: Array, observation: Array, mask: Array
        ) -> None:
            write_moves(games[0], seat, odds, observation)
            write_mask(games[0], seat, mask)

        @kernel
        @own
        def observe_moves(
            games: Array, indices: Array, seats: Array, odds: Array, rows: Array, masks: Array
        ) -> None:
            for row in range(len(indices)):
                write_moves(games[indices[row]], seats[row], odds, rows[row])
                write_mask(games[indices[row]], seats[row], masks[row])

        @kernel
        @own
        def convert_to_moves(games: Array, flat: Array, odds: Array, rows: Array) -> int:
            """Return the first row that shows no game, if any does."""
            g = games[0]
            for row in range(len(rows)):
                if flat[row, shows_over]:
                    g.phase = over
                elif determinize(g, flat[row], 0):
                    mark_legal(g)
                else:
                    return row
                write_moves(g, 0, odds, rows[row])
            return ALL_DETERMINIZED

        self.observe_one, self.observe = observe_one_moves, observe_moves
        self.convert = convert_to_moves
