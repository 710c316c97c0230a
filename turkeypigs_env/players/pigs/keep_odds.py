"""What the networks know of a keep: its exact odds of reaching each goal."""

from functools import cache

import numpy as np

from turkeypigs_env.games.pigs import odds, state
from turkeypigs_env.games.pigs.goals import GOALS, WOLF_GOAL, all_keeps, goal_odds, odds_row, solved
from turkeypigs_env.support.compiled import Array


@cache
def keep_odds() -> Array:
    """For each roll and keep, the odds of each goal: if played for, and in passing.

    "In passing" makes the last reroll for the usual worth of the tiles. With one reroll left the
    two are the same, so the second half is 0.
    """
    rolls, rows, columns, legal = all_keeps()
    usual_worths = np.tile([2.0, 1.5, 1.5], state.NUM_PARTS) @ GOALS[: state.NUM_STACKS]
    usual = np.where(legal, solved(usual_worths, 1.5, 1)[rows, columns], -1).argmax(axis=1)
    played_for = goal_odds().transpose(0, 2, 1)
    in_passing = np.zeros_like(played_for)
    first = [odds_row(dice, 1) for dice in rolls]
    for goal, outcomes in enumerate(GOALS):
        last = solved(outcomes, float(goal == WOLF_GOAL), 1)
        last[rows[:, -1], columns[:, -1]] = last[rows, columns][np.arange(len(rolls)), usual]
        odds.average_over_a_roll(last)
        in_passing[first, :, goal] = last[rows, columns][:, :-1] - played_for[first, :, goal]
    return np.ascontiguousarray(np.concatenate([played_for, in_passing], axis=2))
