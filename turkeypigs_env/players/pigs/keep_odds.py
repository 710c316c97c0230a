"""What the networks know of a keep: its exact odds of reaching each goal."""

from functools import cache
from itertools import product

import numpy as np

from turkeypigs_env.games.pigs import state
from turkeypigs_env.players.pigs import odds
from turkeypigs_env.support.compiled import Array, inline

_ROLLS = len(state.FACES) ** state.WOLF_DICE * state.NUM_PARTS ** (state.NUM_DICE - state.WOLF_DICE)


@inline
def odds_row(dice: Array, rolls: int) -> int:
    row = 0
    for die in range(state.NUM_DICE):
        row = row * (len(state.FACES) if die < state.WOLF_DICE else state.NUM_PARTS) + int(
            dice[die]
        )
    return int(1 + (rolls - 1) * _ROLLS + row)


def _goals() -> tuple[Array, Array]:
    """Which outcomes meet each goal, and whether the wolf does."""
    counts = odds.OUTCOMES
    goals = [counts[:, part] >= dice for part in range(state.NUM_PARTS) for dice in (2, 3, 4)]
    for first, second in ((0, 1), (0, 2), (1, 2)):
        goals.append((counts[:, first] >= 2) & (counts[:, second] >= 2))
    goals.append(np.zeros(len(counts), bool))
    return np.array(goals, np.float32), np.eye(len(goals))[-1]


def _solved(outcome_values: Array, wolf_value: float, rerolls: int) -> Array:
    table = np.zeros(odds.TABLE_SHAPE, np.float32)
    odds.solve(outcome_values, wolf_value, rerolls, table)
    return table


@cache
def keep_odds() -> Array:
    """For each roll and keep, the odds of each goal: if played for, and in passing.

    "In passing" makes the last reroll for the usual worth of the tiles. With one reroll left the
    two are the same, so the second half is 0.
    """
    goals, wolf_goal = _goals()
    rolls = [
        np.array(dice)
        for dice in product(*(sorted(set(faces)) for faces in state.DIE_FACES.tolist()))
        if dice.count(state.WOLF_FACE) <= 1
    ]
    entries = np.array(
        [[odds.entry(dice, keep) for keep in range(state.NUM_KEEPS + 1)] for dice in rolls]
    )
    rows, columns = entries[..., 0], entries[..., 1]
    wolves = np.array(
        [(dice == state.WOLF_FACE) @ (1 << np.arange(state.NUM_DICE)) for dice in rolls]
    )[:, None]
    legal = np.arange(state.NUM_KEEPS + 1) & wolves == wolves
    usual_worths = np.tile([2.0, 1.5, 1.5], state.NUM_PARTS) @ goals[: state.NUM_STACKS]
    usual = np.where(legal, _solved(usual_worths, 1.5, 1)[rows, columns], -1).argmax(axis=1)

    table = np.zeros(
        (1 + (state.MAX_ROLLS - 1) * _ROLLS, state.NUM_KEEPS, 2, len(goals)), np.float32
    )
    first, second = ([odds_row(dice, made) for dice in rolls] for made in (1, 2))
    for goal, (outcomes, wolf) in enumerate(zip(goals, wolf_goal, strict=True)):
        last = _solved(outcomes, wolf, 1)
        table[second, :, 0, goal] = last[rows, columns][:, :-1]
        table[first, :, 0, goal] = _solved(outcomes, wolf, 2)[rows, columns][:, :-1]
        last[rows[:, -1], columns[:, -1]] = last[rows, columns][np.arange(len(rolls)), usual]
        odds.average_over_a_roll(last)
        table[first, :, 1, goal] = last[rows, columns][:, :-1] - table[first, :, 0, goal]
    return table.reshape(len(table), state.NUM_KEEPS, -1)
