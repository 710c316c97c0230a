"""Exact dice probabilities, and the value of each keep (a choice of dice not to reroll).

A grid has a value for each set of kept dice. The row encodes the faces kept on the three dice that
have a wolf, and the column those kept on the other two. Entries with all five dice are "full".
"""

from functools import cache
from itertools import combinations, combinations_with_replacement, product
from typing import NamedTuple

import numpy as np

from turkeypigs_env.games.pigs import state
from turkeypigs_env.jit import Array, inline, jit
from turkeypigs_env.jit.simd import LANES, load, maximum, store


def _face_sets(dice: int, faces: int) -> list[tuple[int, ...]]:
    """List the multisets of faces on up to `dice` dice, smallest first, with at most one wolf."""
    sets = (s for n in range(dice + 1) for s in combinations_with_replacement(range(faces), n))
    return [faces for faces in sets if faces.count(state.WOLF_FACE) < state.WOLVES_TO_BLOW]


def _growth(sets: list[tuple[int, ...]], faces: int) -> Array:
    """For each set that is not full and each face, give the index of the set plus that face."""
    grown = [[tuple(sorted((*s, f))) for f in range(faces)] for s in sets if len(s) < len(sets[-1])]
    indices = [[sets.index(s) if s in sets else len(sets) for s in row] for row in grown]
    return np.array(indices, np.uint8)  # Unsigned, so that indexing needs no test of the sign.


def _shrinking(growth: Array, count: int) -> Array:
    """For each set and part, give the index of the set less that part, or else its own."""
    indices = np.repeat(np.arange(count + 1, dtype=np.uint8)[:, None], state.NUM_PARTS, axis=1)
    indices[growth[:, : state.NUM_PARTS], range(state.NUM_PARTS)] = np.arange(len(growth))[:, None]
    return indices


_ROWS = _face_sets(state.WOLF_DICE, len(state.FACES))
_COLUMNS = _face_sets(state.NUM_DICE - state.WOLF_DICE, state.NUM_PARTS)
_ROW_WITH, _COLUMN_WITH = _growth(_ROWS, len(state.FACES)), _growth(_COLUMNS, state.NUM_PARTS)
FIRST_FULL_ROW, WOLF_ROW = len(_ROW_WITH), len(_ROWS)  # WOLF_ROW is for two or more wolves.
FIRST_FULL_COLUMN, NUM_COLUMNS = len(_COLUMN_WITH), len(_COLUMNS)
_ROW_WITHOUT = _shrinking(_ROW_WITH, WOLF_ROW)
_COLUMN_WITHOUT = _shrinking(_COLUMN_WITH, NUM_COLUMNS)
WIDTH = 2 * LANES  # Rows are padded to fill whole SIMD registers.
GRID_SHAPE = (WOLF_ROW + 1, WIDTH)
_ROW_PROBS = state.FACE_PROBS[0].astype(np.float32)
_COLUMN_PROBS = state.FACE_PROBS[-1].astype(np.float32)

# An outcome is a roll's counts of roofs, windows and doors. _OUTCOME_AT maps full entries to them.
OUTCOMES = np.array(
    [
        c
        for c in product(range(state.NUM_DICE + 1), repeat=3)
        if state.NUM_DICE - state.WOLVES_TO_BLOW < sum(c) <= state.NUM_DICE
    ]
)
_OUTCOME_AT = np.zeros(GRID_SHAPE, np.uint8)
for _row, _column in product(
    range(FIRST_FULL_ROW, WOLF_ROW), range(FIRST_FULL_COLUMN, NUM_COLUMNS)
):
    _counts = [(_ROWS[_row] + _COLUMNS[_column]).count(part) for part in range(state.NUM_PARTS)]
    _OUTCOME_AT[_row, _column] = OUTCOMES.tolist().index(_counts)
# Pairs of an entry and one with an extra die, each after all with fewer dice.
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
    """Return the row and column for the dice in the bitmask `keep`, which show at most one wolf."""
    row = column = 0
    for die in range(state.WOLF_DICE):
        row = _ROW_WITH[row, dice[die]] if keep >> die & 1 else row
    for die in range(state.WOLF_DICE, state.NUM_DICE):
        column = _COLUMN_WITH[column, dice[die]] if keep >> die & 1 else column
    return row, column


@jit
def average_over_a_roll(grid: Array) -> None:
    """From the full entries, work out what each keep is worth once the other dice are rolled."""
    for row in range(FIRST_FULL_ROW, WOLF_ROW):
        for column in range(FIRST_FULL_COLUMN - 1, -1, -1):
            mean = np.float32(0)
            for face in range(state.NUM_PARTS):
                mean += _COLUMN_PROBS[face] * grid[row, _COLUMN_WITH[column, face]]
            grid[row, column] = mean
    for row in range(FIRST_FULL_ROW - 1, -1, -1):
        for at in range(0, WIDTH, LANES):
            means = _ROW_PROBS[0] * load(grid[_ROW_WITH[row, 0]], at)
            for face in range(1, state.NUM_PARTS + 1):
                means = means + _ROW_PROBS[face] * load(grid[_ROW_WITH[row, face]], at)
            store(grid[row], means, at)


@jit
def keep_the_best(grid: Array) -> None:
    """Raise each full entry to the value of its best keep. Wolves are always kept."""
    for row in range(1, WOLF_ROW):
        for at in range(0, WIDTH, LANES):
            best = load(grid[row], at)
            for face in range(state.NUM_PARTS):
                best = maximum(best, load(grid[_ROW_WITHOUT[row, face]], at))
            store(grid[row], best, at)
    for row in range(FIRST_FULL_ROW, WOLF_ROW):
        for column in range(1, NUM_COLUMNS):
            most = grid[row, column]
            for face in range(state.NUM_PARTS):
                most = max(most, grid[row, _COLUMN_WITHOUT[column, face]])
            grid[row, column] = most


@inline
def _start(outcome_values: Array, wolf_value: float, grid: Array) -> None:
    for column in range(WIDTH):
        grid[WOLF_ROW, column] = wolf_value
    for row in range(FIRST_FULL_ROW, WOLF_ROW):
        for column in range(FIRST_FULL_COLUMN, NUM_COLUMNS):
            grid[row, column] = outcome_values[_OUTCOME_AT[row, column]]
    average_over_a_roll(grid)


@jit
def solve(outcome_values: Array, wolf_value: float, rerolls: int, grid: Array) -> None:
    """Fill `grid` with the value of each keep under optimal play, given each outcome's value."""
    _start(outcome_values, wolf_value, grid)
    for _ in range(rerolls - 1):
        keep_the_best(grid)
        average_over_a_roll(grid)


@jit
def solve_for_all(
    outcome_values: Array, wolf_values: Array, roller: int, rerolls: int, grids: Array
) -> None:
    """Like `solve`, but for several grids at once. All follow the keeps that `roller` prefers."""
    for party in range(len(grids)):
        _start(outcome_values[party], wolf_values[party], grids[party])
    for _ in range(rerolls - 1):
        for index in range(len(_KEEPS_WITHIN)):
            row, column = _KEEPS_WITHIN[index, 0], _KEEPS_WITHIN[index, 1]
            grown_row, grown_column = _KEEPS_WITHIN[index, 2], _KEEPS_WITHIN[index, 3]
            if grids[roller, row, column] > grids[roller, grown_row, grown_column]:
                for party in range(len(grids)):
                    grids[party, grown_row, grown_column] = grids[party, row, column]
        for party in range(len(grids)):
            average_over_a_roll(grids[party])


_ROLLS = len(state.FACES) ** state.WOLF_DICE * state.NUM_PARTS ** (state.NUM_DICE - state.WOLF_DICE)
_PRICES = range(state.STRAW_PRICE, state.STRAW_PRICE + state.NUM_MATERIALS)
_PAYS = OUTCOMES.T[:, None] >= np.array(_PRICES)[:, None]  # By part, material and outcome.

# Which outcomes meet each goal: each part at each of its prices, then two parts, then the wolf.
GOALS = np.array(
    [
        *_PAYS.reshape(state.NUM_STACKS, -1),
        *(first & second for first, second in combinations(_PAYS[:, state.STRAW], 2)),
        np.zeros(len(OUTCOMES)),
    ],
    np.float32,
)
NUM_GOALS = len(GOALS)
WOLF_GOAL = NUM_GOALS - 1


class Keeps(NamedTuple):
    """Arrays by roll (with at most one wolf) and keep. The last keep holds all five dice."""

    rolls: list[Array]
    rows: Array  # The grid row of each roll and keep.
    columns: Array
    legal: Array


@inline
def probs_row(dice: Array, rolls: int) -> int:
    row = 0
    for die in range(state.NUM_DICE):
        faces = len(state.FACES) if die < state.WOLF_DICE else state.NUM_PARTS
        row = row * faces + int(dice[die])
    return int(1 + (rolls - 1) * _ROLLS + row)


@cache
def all_keeps() -> Keeps:
    sides = (sorted(set(faces)) for faces in state.DIE_FACES.tolist())
    rolls = [np.array(dice) for dice in product(*sides) if dice.count(state.WOLF_FACE) <= 1]
    keeps = np.arange(state.NUM_KEEPS + 1)
    entries = np.array([[entry(dice, keep) for keep in keeps.tolist()] for dice in rolls])
    wolves = (np.array(rolls) == state.WOLF_FACE) @ (1 << np.arange(state.NUM_DICE))[:, None]
    return Keeps(rolls, entries[..., 0], entries[..., 1], keeps & wolves == wolves)


def solved(outcome_values: Array, wolf_value: float, rerolls: int) -> Array:
    grid = np.zeros(GRID_SHAPE, np.float32)
    solve(outcome_values, wolf_value, rerolls, grid)
    return grid


@cache
def goal_probs() -> Array:
    """Return each goal's probability if it is the only aim, by `probs_row`, goal and keep."""
    rolls, rows, columns, _ = all_keeps()
    grid = np.zeros((1 + (state.MAX_ROLLS - 1) * _ROLLS, NUM_GOALS, state.NUM_KEEPS), np.float32)
    for made in range(1, state.MAX_ROLLS):
        at = [probs_row(dice, made) for dice in rolls]
        for goal, outcomes in enumerate(GOALS):
            best_play = solved(outcomes, float(goal == WOLF_GOAL), state.MAX_ROLLS - made)
            grid[at, goal] = best_play[rows, columns][:, :-1]
    return grid
