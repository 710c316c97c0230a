"""What a game is. Nothing in this package imports a reinforcement-learning library."""

from turkeypigs_env.games import checks, pigs, turkey
from turkeypigs_env.games.game import Game

GAMES = {game.name: game for game in (turkey.GAME, pigs.GAME)}


def get_game(name: str) -> Game:
    return GAMES[checks.one_of(name, "game", GAMES)]
