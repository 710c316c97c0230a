"""The exact odds of the dice.

A table has a value for each set of kept dice. Its row is the faces kept on the three dice that
have a wolf, its column the faces kept on the other two. Entries with all five dice are "full".
"""

from itertools import combinations_with_replacement, product

import numpy as np

from turkeypigs_env.games.pigs import state
from turkeypigs_env.support.compiled import Array, inline, jit, vectorised


def _face_sets(dice: int, faces: int) -> list[tuple[int, ...]]:
    """Every set of faces on up to `dice` dice, smallest first, short of turning wolf."""
    sets = (s for n in range(dice + 1) for s in combinations_with_replacement(range(faces), n))
    return [faces for faces in sets if faces.count(state.WOLF_FACE) < state.WOLVES_TO_BLOW]


def _growth(sets: list[tuple[int, ...]], faces: int) -> Array:
    """For each set that is not full, the set with one more of each face."""
    grown = [[tuple(sorted((*s, f))) for f in range(faces)] for s in sets if len(s) < len(sets[-1])]
    return np.array([[sets.index(s) if s in sets else len(sets) for s in row] for row in grown])


_ROWS = _face_sets(state.WOLF_DICE, len(state.FACES))
_COLUMNS = _face_sets(state.NUM_DICE - state.WOLF_DICE, state.NUM_PARTS)
_ROW_WITH, _COLUMN_WITH = _growth(_ROWS, len(state.FACES)), _growth(_COLUMNS, state.NUM_PARTS)
FIRST_FULL_ROW, WOLF_ROW = len(_ROW_WITH), len(_ROWS)  # WOLF_ROW: two wolves, whatever else.
FIRST_FULL_COLUMN, NUM_COLUMNS = len(_COLUMN_WITH), len(_COLUMNS)
WIDTH = 16  # Padded, so that a row is whole SIMD registers.
TABLE_SHAPE = (WOLF_ROW + 1, WIDTH)
_ROW_ODDS = state.FACE_ODDS[0].astype(np.float32)
_COLUMN_ODDS = state.FACE_ODDS[-1].astype(np.float32)

# The counts of roofs, windows and doors that a roll can show, and each full entry's among them.
OUTCOMES = np.array(
    [
        c
        for c in product(range(state.NUM_DICE + 1), repeat=3)
        if state.NUM_DICE - state.WOLVES_TO_BLOW < sum(c) <= 5
    ]
)
_OUTCOME_AT = np.zeros(TABLE_SHAPE, np.int64)
for _row, _column in product(
    range(FIRST_FULL_ROW, WOLF_ROW), range(FIRST_FULL_COLUMN, NUM_COLUMNS)
):
    _counts = [(_ROWS[_row] + _COLUMNS[_column]).count(part) for part in range(state.NUM_PARTS)]
    _OUTCOME_AT[_row, _column] = OUTCOMES.tolist().index(_counts)
# Each entry beside one with a die more, in the order in which `keep_the_best` visits them.
_KEEPS_WITHIN = np.array(
    [
        (row, column, grown, column)
        for row, column in product(range(FIRST_FULL_ROW), range(NUM_COLUMNS))
        for grown in _ROW_WITH[row, : state.NUM_PARTS]
    ]
    + [
        (row, column, row, grown)
        for row, column in product(range(FIRST_FULL_ROW, WOLF_ROW), range(FIRST_FULL_COLUMN))
        for grown in _COLUMN_WITH[column]
    ]
)


@inline
def entry(dice: Array, keep: int) -> tuple[int, int]:
    """Where a table holds the dice whose bits are set in `keep`. They show at most one wolf."""
    row = column = 0
    for die in range(state.WOLF_DICE):
        row = _ROW_WITH[row, dice[die]] if keep >> die & 1 else row
    for die in range(state.WOLF_DICE, state.NUM_DICE):
        column = _COLUMN_WITH[column, dice[die]] if keep >> die & 1 else column
    return row, column


@vectorised
def average_over_a_roll(table: Array) -> None:
    """From the full entries, work out what each keep is worth once the other dice are rolled."""
    for row in range(FIRST_FULL_ROW, WOLF_ROW):
        for column in range(FIRST_FULL_COLUMN - 1, -1, -1):
            mean = np.float32(0)
            for face in range(state.NUM_PARTS):
                mean += _COLUMN_ODDS[face] * table[row, _COLUMN_WITH[column, face]]
            table[row, column] = mean
    for row in range(FIRST_FULL_ROW - 1, -1, -1):
        for column in range(WIDTH):
            mean = np.float32(0)
            for face in range(state.NUM_PARTS + 1):
                mean += _ROW_ODDS[face] * table[_ROW_WITH[row, face], column]
            table[row, column] = mean


@vectorised
def keep_the_best(table: Array) -> None:
    """Raise each full entry to the best keep that it allows. Wolves are never given up."""
    for row in range(FIRST_FULL_ROW):
        for face in range(state.NUM_PARTS):
            grown = _ROW_WITH[row, face]
            for column in range(WIDTH):
                table[grown, column] = max(table[grown, column], table[row, column])
    for row in range(FIRST_FULL_ROW, WOLF_ROW):
        for column in range(FIRST_FULL_COLUMN):
            for face in range(state.NUM_PARTS):
                grown = _COLUMN_WITH[column, face]
                table[row, grown] = max(table[row, grown], table[row, column])


@inline
def _start(outcome_values: Array, wolf_value: float, table: Array) -> None:
    for column in range(WIDTH):
        table[WOLF_ROW, column] = wolf_value
    for row in range(FIRST_FULL_ROW, WOLF_ROW):
        for column in range(FIRST_FULL_COLUMN, NUM_COLUMNS):
            table[row, column] = outcome_values[_OUTCOME_AT[row, column]]
    average_over_a_roll(table)


@jit
def solve(outcome_values: Array, wolf_value: float, rerolls: int, table: Array) -> None:
    """Fill `table` with the worth of each keep under best play, given that of each outcome."""
    _start(outcome_values, wolf_value, table)
    for _ in range(rerolls - 1):
        keep_the_best(table)
        average_over_a_roll(table)


@jit
def solve_for_all(
    outcome_values: Array, wolf_values: Array, roller: int, rerolls: int, tables: Array
) -> None:
    """`solve`, with a table for each of several parties. Only the `roller`'s decides the keeps."""
    for party in range(len(tables)):
        _start(outcome_values[party], wolf_values[party], tables[party])
    for _ in range(rerolls - 1):
        for index in range(len(_KEEPS_WITHIN)):
            row, column = _KEEPS_WITHIN[index, 0], _KEEPS_WITHIN[index, 1]
            grown_row, grown_column = _KEEPS_WITHIN[index, 2], _KEEPS_WITHIN[index, 3]
            if tables[roller, row, column] > tables[roller, grown_row, grown_column]:
                for party in range(len(tables)):
                    tables[party, grown_row, grown_column] = tables[party, row, column]
        for party in range(len(tables)):
            average_over_a_roll(tables[party])
