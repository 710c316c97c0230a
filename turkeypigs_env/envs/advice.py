"""One warning for a learner that has nothing to learn from."""

import warnings

import numpy as np

from turkeypigs_env.envs.infos import Columns
from turkeypigs_env.jit import Array

MIN_EPISODES, MIN_MOVES = 300, 2000
RARE_WINS = 0.02
_REMEDIES = (
    'If it does not improve, the remedies are easier opponents (opponents="random"), action masks '
    '(MaskablePPO from sb3_contrib), a reward at every step (reward="score"), and a teacher '
    "(turkeypigs_env.sb3.imitate). This environment will not say so again."
)


class StruggleWatch:
    """Counts a learner's wins and illegal moves, over the whole life of its environment."""

    def __init__(self, num_games: int, rewards_wins: bool) -> None:
        self.has_warned, self._rewards_wins = False, rewards_wins
        # With many games at once, the first episodes all end before the learner's first updates.
        self._min_episodes = max(MIN_EPISODES, 3 * num_games)
        self.episodes = self.wins = self.moves = self.illegal_moves = 0

    def count(self, moves: int, illegal: Array, finished: Array, final_infos: Columns) -> None:
        """Count a step. The last two have a row for each episode that it ended."""
        self.moves += moves
        self.illegal_moves += int(np.count_nonzero(illegal))
        if len(finished) and not self.has_warned:
            self.episodes += int(finished.sum())  # A truncated game is neither won nor lost.
            self.wins += int(final_infos["won"].sum())
            self._check()

    def _check(self) -> None:
        # The text holds no counts, so that Python shows it only once for several environments.
        troubles = []
        if self.moves >= MIN_MOVES and self.illegal_moves > self.moves / 2:
            troubles.append("most of its moves were illegal, and were replaced by random ones")
        is_losing = self.episodes >= self._min_episodes and self.wins < RARE_WINS * self.episodes
        if is_losing and self._rewards_wins:
            troubles.append(f"it has almost never won (under {RARE_WINS:.0%} of its episodes)")
        if troubles:
            self.has_warned = True
            warnings.warn(
                f"So far the learner has had little to learn from: {', and '.join(troubles)}. "
                + _REMEDIES,
                stacklevel=6,
            )
