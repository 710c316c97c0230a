"""What a game is: rules, observations and positions. It knows no player and no RL library."""

from turkeypigs_env.games import pigs, turkey
from turkeypigs_env.games.game import Game
from turkeypigs_env.support import checks

GAMES = {game.name: game for game in (turkey.GAME, pigs.GAME)}


def get_game(name: str) -> Game:
    return GAMES[checks.one_of(name, "game", GAMES)]
