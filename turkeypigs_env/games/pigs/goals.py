"""The exact odds with which each keep reaches each goal of a turn."""

from functools import cache
from itertools import combinations, product
from typing import NamedTuple

import numpy as np

from turkeypigs_env.games.pigs import odds, state
from turkeypigs_env.support.compiled import Array, inline

_ROLLS = len(state.FACES) ** state.WOLF_DICE * state.NUM_PARTS ** (state.NUM_DICE - state.WOLF_DICE)
_PRICES = range(state.STRAW_PRICE, state.STRAW_PRICE + state.NUM_MATERIALS)
_PAYS = odds.OUTCOMES.T[:, None] >= np.array(_PRICES)[:, None]  # By part, material and outcome.

# Which outcomes meet each goal: a part's three prices, for each part; two parts at once; the wolf.
GOALS = np.array(
    [
        *_PAYS.reshape(state.NUM_STACKS, -1),
        *(first & second for first, second in combinations(_PAYS[:, state.STRAW], 2)),
        np.zeros(len(odds.OUTCOMES)),
    ],
    np.float32,
)
NUM_GOALS = len(GOALS)
WOLF_GOAL = NUM_GOALS - 1


class Keeps(NamedTuple):
    """For each roll short of the wolf, and each keep, with that of all five dice last."""

    rolls: list[Array]
    rows: Array  # Where a table of `odds` holds it.
    columns: Array
    legal: Array


@inline
def odds_row(dice: Array, rolls: int) -> int:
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
    entries = np.array([[odds.entry(dice, keep) for keep in keeps.tolist()] for dice in rolls])
    wolves = (np.array(rolls) == state.WOLF_FACE) @ (1 << np.arange(state.NUM_DICE))[:, None]
    return Keeps(rolls, entries[..., 0], entries[..., 1], keeps & wolves == wolves)


def solved(outcome_values: Array, wolf_value: float, rerolls: int) -> Array:
    table = np.zeros(odds.TABLE_SHAPE, np.float32)
    odds.solve(outcome_values, wolf_value, rerolls, table)
    return table


@cache
def goal_odds() -> Array:
    """By `odds_row`, goal and keep: the odds of the goal, if the turn is played for it alone."""
    rolls, rows, columns, _ = all_keeps()
    table = np.zeros((1 + (state.MAX_ROLLS - 1) * _ROLLS, NUM_GOALS, state.NUM_KEEPS), np.float32)
    for made in range(1, state.MAX_ROLLS):
        at = [odds_row(dice, made) for dice in rolls]
        for goal, outcomes in enumerate(GOALS):
            best_play = solved(outcomes, float(goal == WOLF_GOAL), state.MAX_ROLLS - made)
            table[at, goal] = best_play[rows, columns][:, :-1]
    return table
