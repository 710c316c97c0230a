"""Subtracting luck from win shares, which keeps their mean and reduces their variance."""

import itertools
from collections.abc import Sequence

import numpy as np

from turkeypigs_env.games import seeds
from turkeypigs_env.games.chance import OPPONENTS
from turkeypigs_env.games.encoder import FLAT, get_encoder
from turkeypigs_env.games.record import MAX_SEATS
from turkeypigs_env.games.recording import Recording
from turkeypigs_env.games.setup import Setup
from turkeypigs_env.jit import Array
from turkeypigs_env.players import get_players
from turkeypigs_env.players.expert.kernels import SeatModels
from turkeypigs_env.players.expert.network import NUM_VALUES
from turkeypigs_env.policies.base import Policy
from turkeypigs_env.policies.expert import Expert
from turkeypigs_env.policies.scripted import HeuristicPolicy, find_style

_DECISIONS_AT_ONCE = 2000  # No turkey game is longer, so no batch splits a secret round.
_PRIOR_SQUARES = 0.05  # A prior that luck has the weight 1, as strong as one round of data.
_HEAVIEST = 1.5


def measure_luck(
    setup: Setup, replays: Sequence[Recording], tables: Sequence[Sequence[Policy]], seed: int
) -> Array:
    """Return the luck by game and seat. `tables` has the policies that played each game."""
    net, random = Expert(setup, "expert").packed_weights(), seeds.random_for("luck", seed)
    luck = np.zeros((len(replays), NUM_VALUES))
    for replay, seated, own in zip(replays, tables, luck, strict=True):
        known = [each.style if isinstance(each, HeuristicPolicy) else None for each in seated]
        known += [None] * (MAX_SEATS - len(seated))
        styles = tuple(style or find_style(setup, None) for style in known)
        models = SeatModels(net, styles, tuple(style is not None for style in known))
        walk = replay.states()
        for first in range(0, len(replay.actions), _DECISIONS_AT_ONCE):
            actions = np.array(replay.actions[first : first + _DECISIONS_AT_ONCE])
            states = setup.stack(itertools.islice(walk, len(actions)))
            states["streams"][:, OPPONENTS] = random.integers(2**63, size=len(states))
            probs = _probs(setup, states, actions, seated)
            get_players(setup.game).expert.add_luck(states, actions, probs, models, own)
    return luck


def _probs(setup: Setup, states: Array, actions: Array, seated: Sequence[Policy]) -> Array:
    """Return action probabilities by move. Unknown ones become one-hot and add no luck."""
    probs, seats = np.eye(setup.game.num_actions)[actions], states["to_act"]
    for policy in dict.fromkeys(seated):
        rows = np.flatnonzero(np.take([each is policy for each in seated], seats))
        if policy.has_exact_probabilities and len(rows):
            seen = get_encoder(setup.game, FLAT).observe(states, rows, seats[rows])
            probs[rows] = policy.action_weights(*seen, np.zeros(len(rows), np.uint64))
    return np.asarray(probs / probs.sum(axis=1, keepdims=True))


class LuckRemover:
    """Subtracts luck from win shares, round by round, with a weight fitted by regression.

    Luck is measured for strong play, and matters less to a weak player. Each round's weight is
    fitted on earlier rounds alone, so it cannot bias the mean.
    """

    def __init__(self) -> None:
        self._sums = np.zeros(5)

    def adjust(self, shares: Array, luck: Array | None) -> Array:
        """Return adjusted `shares`, by round and seat. `luck` is flat, in the same order."""
        if luck is None:
            return shares
        luck = luck.reshape(shares.shape)
        x, y = luck.mean(axis=1), shares.mean(axis=1)
        terms = np.column_stack([np.ones_like(x), x, y, x * x, x * y])
        sums = np.cumsum(np.vstack([self._sums, terms]), axis=0)
        self._sums, (rounds, x, y, xx, xy) = sums[-1], sums[:-1].T
        rounds = np.maximum(rounds, 1)
        weights = (xy - x * y / rounds + _PRIOR_SQUARES) / (xx - x * x / rounds + _PRIOR_SQUARES)
        return np.asarray(shares - weights.clip(0, _HEAVIEST)[:, None] * luck)
