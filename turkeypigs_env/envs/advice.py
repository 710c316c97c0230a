"""One warning for a learner that has nothing to learn from."""

import warnings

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

    def count(self, moves: int, illegal_moves: int, finished: int, wins: int) -> None:
        """Count a step and the episodes it finished. A truncated one is neither won nor lost."""
        self.moves += moves
        self.illegal_moves += illegal_moves
        if not finished or self.has_warned:
            return
        self.episodes += finished
        self.wins += wins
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
                stacklevel=4,  # The user's call of `step`.
            )
