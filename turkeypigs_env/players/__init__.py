"""The built-in players, as compiled code over state records. `policies` wraps them as policies."""

from turkeypigs_env.games import pigs, turkey
from turkeypigs_env.games.game import Game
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
