"""The ids under which Gymnasium and PettingZoo know the games."""

import gymnasium
import pettingzoo

from turkeypigs_env.envs.companions import let_names_through_conversions
from turkeypigs_env.games import GAMES
from turkeypigs_env.games.game import Game


def gymnasium_id(game: Game) -> str:
    return f"turkeypigs/{game.name.title().replace('_', '')}-v{game.version}"


def register_game(game: Game) -> None:
    """Make a game known by its name, in every interface and command."""
    GAMES[game.name] = game
    keywords = {"game": game.name}
    gymnasium.register(
        gymnasium_id(game),
        entry_point="turkeypigs_env.envs.single:GameEnv",
        vector_entry_point="turkeypigs_env.envs.vector:GameVectorEnv",
        kwargs=keywords,
        # Wrappers would hide action_masks(); the environment checks the order of calls itself.
        order_enforce=False,
        disable_env_checker=True,
    )
    if not hasattr(pettingzoo, "register"):  # Version 1.26 has no registry.
        return
    name = f"turkeypigs/{game.name}-v{game.version}"
    pettingzoo.register("aec", name, "turkeypigs_env.envs.aec:GameAECEnv", kwargs=keywords)
    pettingzoo.register(
        "parallel", name, "turkeypigs_env.envs.parallel:GameParallelEnv", kwargs=keywords
    )


def register_all() -> None:
    let_names_through_conversions()
    for game in GAMES.values():
        register_game(game)
