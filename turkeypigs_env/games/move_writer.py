"""The compiled code that puts a game's facts into the observation mode "moves"."""

from turkeypigs_env.games.game import Game
from turkeypigs_env.games.kernels import ALL_DETERMINIZED
from turkeypigs_env.games.layout import counted
from turkeypigs_env.games.protocols import MovesModule
from turkeypigs_env.support.compiled import Array, Record, jit, kernel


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
