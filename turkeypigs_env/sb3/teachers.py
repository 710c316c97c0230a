"""Any policy as the teacher of `imitate`. It gives values, probabilities or just its moves."""

from typing import NamedTuple

import numpy as np

from turkeypigs_env.games.record import MAX_SEATS, PLAYING
from turkeypigs_env.jit import Array
from turkeypigs_env.policies.base import Policy, softmax_weights
from turkeypigs_env.policies.expert import Expert

_TEMPERATURE = 0.06  # A move with this regret is taught as e times less likely than the best.


class Advice(NamedTuple):
    """A teacher's judgement of one decision in each game."""

    probabilities: Array
    regrets: Array  # Each move's loss against the best, where a random move's mean loss is 1.
    win_shares: Array  # The expected win share after each move. NaN unless the expert teaches.


class Teacher:
    def __init__(self, policy: Policy) -> None:
        self.policy, self.has_values = policy, False
        self._total_regret, self._decisions = 0.0, 0

    def begin_games(self, games: Array, indices: Array, seats: Array) -> None:
        """Let a teacher with memory follow these games from the student's seats."""
        self.policy.begin_games(games, indices, seats[indices, None] == np.arange(MAX_SEATS))

    def advise(self, games: Array, masks: Array, draws: Array) -> Advice:
        advice = Advice(masks.astype(float), np.zeros(masks.shape), np.full(masks.shape, np.nan))
        playing = np.flatnonzero(games["ending"] == PLAYING)  # In others, the student only waits.
        if not len(playing):
            return advice
        policy, legal = self.policy, masks[playing] != 0
        seen = policy.observe_at(games, playing)
        if (values := policy.teaching_values(*seen)) is None:
            weights = self._action_weights(games, playing, seen, draws[playing])
        else:
            self.has_values = True
            regrets = advice.regrets[playing] = self._regrets(values, legal)
            weights = softmax_weights(-regrets, legal, _TEMPERATURE)
            if isinstance(policy, Expert):
                advice.win_shares[playing] = np.nan_to_num(values)
        advice.probabilities[playing] = weights / weights.sum(axis=1, keepdims=True)
        return advice

    def _action_weights(
        self, games: Array, playing: Array, seen: tuple[Array, Array], draws: Array
    ) -> Array:
        policy, masks = self.policy, seen[1]
        try:
            if not policy.has_memory:
                weights = self._checked(policy.action_weights(*seen, draws), masks, "probabilities")
                if (weights < 0).any() or not weights.any(axis=1).all():
                    raise ValueError(
                        f"the probabilities of {policy.name} must be 0 or more, and above 0 for "
                        "some legal action"
                    )
                return weights
        except NotImplementedError:
            pass
        return np.asarray(np.eye(masks.shape[1])[policy.decide_at(games, playing, draws)])

    def _regrets(self, values: Array, legal: Array) -> Array:
        """Scale the regrets by their mean so far, so that the values may be in any unit."""
        values = self._checked(values, legal, "action_values")
        regrets = (values.max(1, where=legal, initial=-np.inf, keepdims=True) - values) * legal
        self._total_regret += regrets.mean(axis=1, where=legal).sum()
        self._decisions += len(regrets)
        return np.asarray(regrets * self._decisions / (self._total_regret or 1))

    def _checked(self, answer: Array, masks: Array, method: str) -> Array:
        """Return the answer with 0 for the illegal actions."""
        if answer.shape != masks.shape or not np.isfinite(answer[masks != 0]).all():
            raise ValueError(
                f"the {method} of {self.policy.name} must have the shape of the masks, "
                f"{masks.shape}, and a finite number for each legal action"
            )
        return np.where(masks, answer, 0)
