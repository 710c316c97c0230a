"""The built-in players, as compiled code over state records. `policies` wraps them as policies."""

from contextlib import AbstractContextManager
from importlib import resources
from pathlib import Path

import numpy as np

from turkeypigs_env.games import pigs, turkey
from turkeypigs_env.games.game import Game
from turkeypigs_env.jit import Array
from turkeypigs_env.players.expert import pigs_expert, pigs_luck, turkey_expert, turkey_luck
from turkeypigs_env.players.kernels import Players
from turkeypigs_env.players.policy_net import pigs_features, turkey_features
from turkeypigs_env.players.scripted import (
    pigs_heuristic,
    pigs_search,
    turkey_heuristic,
    turkey_search,
)

_PLAYERS = {
    turkey.GAME: Players(
        turkey.GAME,
        turkey_heuristic,
        turkey_search,
        turkey_features.FEATURES,
        turkey_expert,
        turkey_luck,
    ),
    pigs.GAME: Players(
        pigs.GAME, pigs_heuristic, pigs_search, pigs_features.FEATURES, pigs_expert, pigs_luck
    ),
}


class NoPlayersError(ValueError):
    pass


def get_players(game: Game) -> Players:
    if game not in _PLAYERS:
        raise NoPlayersError(f"{game.name} has no built-in player but 'random'")
    return _PLAYERS[game]


def compute_features(game: Game, games: Array, indices: Array) -> tuple[Array, Array]:
    """The network's input and the mask, for the seat to act in each of these games."""
    rows = np.empty((len(indices), get_players(game).features.layout.size), np.float32)
    masks = np.empty((len(indices), game.num_actions), np.int8)
    get_players(game).write_features(games, indices, rows, masks)
    return rows, masks


def shipped_weights(game: Game, suffix: str = "") -> AbstractContextManager[Path]:
    """Give a real path to the shipped weights, even if the package is in a zip archive."""
    name = f"{get_players(game).game.env_name}{suffix}.npz"
    return resources.as_file(resources.files(__name__) / "weights" / name)
