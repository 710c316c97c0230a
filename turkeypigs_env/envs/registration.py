"""The ids under which Gymnasium and PettingZoo know the games."""

import gymnasium
import pettingzoo

from turkeypigs_env.games import GAMES
from turkeypigs_env.games.game import Game


def gymnasium_id(game: Game) -> str:
    return f"turkeypigs/{game.name.title().replace('_', '')}-v{game.version}"


def register_all() -> None:
    for game in GAMES.values():
        gymnasium.register(
            gymnasium_id(game),
            entry_point="turkeypigs_env.envs.single:GameEnv",
            vector_entry_point="turkeypigs_env.envs.vector:GameVectorEnv",
            kwargs={"game": game.name},
            # Wrappers would hide action_masks(); the environment checks the order of calls itself.
            order_enforce=False,
            disable_env_checker=True,
        )
        name, module = f"turkeypigs/{game.name}-v{game.version}", f"turkeypigs_env.{game.env_name}"
        pettingzoo.register("aec", name, entry_point=f"{module}:env")
        pettingzoo.register("parallel", name, entry_point=f"{module}:parallel_env")
