"""The games' rules, observations and positions. Nothing here imports a player or an RL library."""

from turkeypigs_env.games import pigs, turkey
from turkeypigs_env.games.game import Game
from turkeypigs_env.support import checks

GAMES = {game.name: game for game in (turkey.GAME, pigs.GAME)}


def games_by_name() -> dict[str, Game]:
    """Map each game's name, and also the name of its folder, to the game."""
    return {game.package.rpartition(".")[2]: game for game in GAMES.values()} | GAMES


def get_game(name: str) -> Game:
    games = games_by_name()
    typed = name.strip().lower().replace("-", "_") if isinstance(name, str) else name
    return games[checks.one_of(typed, "game", games)]
