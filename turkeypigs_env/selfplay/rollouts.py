"""Collects rollouts from every seat that the learner holds. Each seat gets its own reward."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from turkeypigs_env.advantages import GAME_OVER, UNKNOWN, estimate_advantages
from turkeypigs_env.games import seeds
from turkeypigs_env.games.record import MAX_SEATS, PLAYING
from turkeypigs_env.games.setup import Setup, as_bytes
from turkeypigs_env.jit import Array
from turkeypigs_env.opponents import League
from turkeypigs_env.players import compute_features, get_players
from turkeypigs_env.players.kernels import CALLER
from turkeypigs_env.policies.base import sample_actions, softmax_weights
from turkeypigs_env.policies.tables import Tables
from turkeypigs_env.selfplay.recipe import Hyperparameters
from turkeypigs_env.support import machine


@dataclass
class Rollout:
    """The learner's decisions, in the order they were made."""

    features: Array
    masks: Array
    actions: Array
    log_probs: Array
    values: Array
    rewards: Array
    successors: Array  # The same seat's next decision, GAME_OVER or UNKNOWN.
    advantages: Array

    @property
    def usable(self) -> Array:
        return np.flatnonzero(self.successors != UNKNOWN)


class Collector:
    def __init__(
        self,
        setups: Sequence[Setup],
        league: League,
        settings: Hyperparameters,
        random: np.random.Generator,
    ) -> None:
        self._league, self._settings, self._random = league, settings, random
        shares = np.array_split(random.integers(2**63, size=settings.num_games), len(setups))
        parts = [
            as_bytes(setup.deal(seeds.streams_of(share.astype(np.uint64))))
            for setup, share in zip(setups, shares, strict=True)
        ]
        self._game = setups[0].game
        self.tables = Tables(
            self._game, setups[0].from_bytes(np.concatenate(parts)), league.members
        )
        self._seat(np.arange(settings.num_games))
        room = settings.rollout_steps + settings.num_games
        size = get_players(self._game).features.layout.size
        machine.check_fits(settings.rollout_steps, 4 * size, "rollout_steps")
        self._features = np.empty((room, size), np.float32)

    def _seat(self, indices: Array) -> None:
        owners = self._league.draw_owners((len(indices), MAX_SEATS), self._random)
        seats = self._random.integers(self.tables.games["num_players"][indices])
        owners[np.arange(len(indices)), seats] = CALLER
        self.tables.owners[indices] = owners
        self.tables.begin(indices)

    def collect(self, network: Callable[[Array], tuple[Array, Array]]) -> Rollout:
        """Play one rollout. `network` returns logits and values for rows of features."""
        tables, game, room = self.tables, self._game, len(self._features)
        rewards, successors = np.zeros(room, np.float32), np.full(room, UNKNOWN)
        latest = np.full(tables.owners.shape, UNKNOWN)  # Each seat's last decision.
        batches, starts, size = [], [], 0
        while size < self._settings.rollout_steps:
            for owner in range(len(tables.policies)):
                tables.take_turns(owner)
            self._finish_games(latest, rewards, successors)
            indices, draws = tables.turns_of(CALLER)
            if not len(indices):
                continue
            rows = np.arange(size, size + len(indices))
            features, masks = compute_features(game, tables.games, indices)
            logits, values = network(features)
            probs = softmax_weights(logits, masks, 1.0)
            actions = sample_actions(probs, draws)
            taken = probs[rows - size, actions] / probs.sum(axis=1)
            seats = tables.games["to_act"][indices]
            before = latest[indices, seats]
            successors[before[before >= 0]] = rows[before >= 0]
            latest[indices, seats] = rows
            tables.move(indices, actions)
            self._features[size : size + len(indices)] = features
            batches.append((masks, actions, np.log(taken).astype(np.float32), values))
            starts.append(size)
            size += len(indices)
        self._finish_games(latest, rewards, successors)
        masks, actions, log_probs, values = map(np.concatenate, zip(*batches, strict=True))
        rewards, successors, settings = rewards[:size], successors[:size], self._settings
        advantages = estimate_advantages(
            rewards, values, successors, starts, settings.gamma, settings.gae_lambda
        )
        features = self._features[:size]
        return Rollout(features, masks, actions, log_probs, values, rewards, successors, advantages)

    def _finish_games(self, latest: Array, rewards: Array, successors: Array) -> None:
        """Give the learner's seats in finished games their rewards, and deal new games there."""
        games, kernels = self.tables.games, self._game.kernels
        finished = np.flatnonzero(games["ending"] != PLAYING)
        if not len(finished):
            return
        self.tables.end()
        rows, seats = np.nonzero(latest[finished] >= 0)
        decisions, earned = latest[finished[rows], seats], np.empty(len(rows))
        kernels.collect(games, finished[rows], np.ascontiguousarray(seats), earned)
        rewards[decisions], successors[decisions] = earned, GAME_OVER
        latest[finished] = UNKNOWN
        kernels.deal(games, finished)
        self._seat(finished)
