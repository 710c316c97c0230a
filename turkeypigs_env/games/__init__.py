"""What a game is: rules, observations and positions. It knows no player and no RL library."""

from turkeypigs_env.games import pigs, turkey
from turkeypigs_env.games.game import Game
from turkeypigs_env.support import checks

GAMES = {game.name: game for game in (turkey.GAME, pigs.GAME)}


def games_by_name() -> dict[str, Game]:
    """Each game goes by its name, and by that of its folder."""
    return {game.package.rpartition(".")[2]: game for game in GAMES.values()} | GAMES


def get_game(name: str) -> Game:
    games = games_by_name()
    typed = name.strip().lower().replace("-", "_") if isinstance(name, str) else name
    return games[checks.one_of(typed, "game", games)]
