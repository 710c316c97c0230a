"""The built-in players, as compiled code over state records. `policies` gives them specs."""

from turkeypigs_env.games.game import Game
from turkeypigs_env.players import pigs, turkey
from turkeypigs_env.players.kernels import Players

_PLAYERS = {each.game: each for each in (turkey.PLAYERS, pigs.PLAYERS)}


class NoPlayersError(ValueError):
    pass


def get_players(game: Game) -> Players:
    if game not in _PLAYERS:
        raise NoPlayersError(f"{game.name} has no built-in player but 'random'")
    return _PLAYERS[game]
