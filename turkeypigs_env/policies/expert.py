"""`expert`: a search over a learned value of positions, and the file of its weights."""

import zlib
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from turkeypigs_env.games.chance import NUM_STREAMS
from turkeypigs_env.games.game import Game
from turkeypigs_env.games.observations import ObservationLike, check_observations
from turkeypigs_env.games.sampling import check_points, sample_states
from turkeypigs_env.games.setup import Setup
from turkeypigs_env.players import get_players
from turkeypigs_env.players.network import pretrained_path
from turkeypigs_env.players.value_network import NUM_VALUES
from turkeypigs_env.policies.base import Policy, WrongGameError, hash_of
from turkeypigs_env.policies.scripted import MAX_BUDGET
from turkeypigs_env.support import checks
from turkeypigs_env.support.archives import read_archive, write_archive
from turkeypigs_env.support.compiled import Array
from turkeypigs_env.support.dense import WIDTH

WEIGHTS_FORMAT, _KIND = 1, "value network"
_POSITIONS_AT_ONCE = 100_000  # Few enough that Ctrl-C is heard.


def expert_path(game: Game) -> Path:
    return pretrained_path(game).with_stem(f"{game.env_name}_expert")


def save_weights(path: Path, game: Game, weights: Mapping[str, Array], recipe: Any) -> None:
    about = {"kind": _KIND, "format": WEIGHTS_FORMAT, "environment": game.env_name}
    write_archive(path, about | {"recipe": recipe}, weights)


def load_weights(path: Path, game: Game) -> dict[str, Array]:
    about, weights = read_archive(path, _KIND, WEIGHTS_FORMAT)
    if about.get("environment") != game.env_name:
        raise WrongGameError(str(path), checks.shown(about.get("environment")), game.env_name)
    expected = {name: (n, WIDTH) for name, n in get_players(game).expert.network.rows.items()}
    if {name: array.shape for name, array in weights.items()} != expected:
        raise ValueError(f"{path} does not hold the layers of a value network")
    if not all(a.dtype == np.float32 and np.isfinite(a).all() for a in weights.values()):
        raise ValueError(f"{path} holds weights that are not finite float32 numbers")
    return weights


class Expert(Policy):
    SETTINGS = ("budget", "weights")

    def __init__(
        self, setup: Setup, name: str, budget: int | None = None, weights: str | None = None
    ) -> None:
        super().__init__(setup, name)
        expert = get_players(setup.game).expert
        budget = expert.default_budget if budget is None else budget
        self.budget = checks.integer(budget, "budget", 1, MAX_BUDGET)
        path = expert_path(setup.game) if weights is None else checks.typed(weights, "weights", str)
        self.weights = load_weights(Path(path).expanduser(), setup.game)
        self.tuning = expert.tuning

    def fingerprint(self) -> str:
        return hash_of(self.weights.values())

    def weigh(self, observations: Array, masks: Array, draws: Array) -> Array:
        return self.analyse(self._games(observations, masks), observations)[1]

    def _games(self, observations: Array, masks: Array) -> Array:
        games = self.determinize(observations, masks, np.zeros(len(masks), np.uint64))
        return games

    def analyse(self, games: Array, observations: Array) -> tuple[Array, Array]:
        """Everyone's values after each action of the seat to act, and the actions' weights."""
        expert = get_players(self.setup.game).expert
        # The search samples by what it sees, so a position always gets the same answer.
        marks = np.array([zlib.crc32(row) for row in observations], np.uint64)
        games["streams"] = marks[:, None] * np.uint64(NUM_STREAMS) + np.arange(NUM_STREAMS, dtype=np.uint64)
        weights = np.zeros(games["legal"].shape)
        values = np.zeros((*weights.shape, NUM_VALUES), np.float32)
        net, size = expert.network.pack(self.weights), _POSITIONS_AT_ONCE // max(self.budget, 100) + 1
        for first in range(0, len(games), size):
            rows = slice(first, first + size)
            expert.analyse_each(games[rows], net, self.budget, values[rows], weights[rows], self.tuning)
        return values, weights
