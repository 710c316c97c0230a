"""The Three Little Pigs for PettingZoo. docs/three_little_pigs.md has the rules and options."""

from turkeypigs_env.envs.aec import GameAECEnv
from turkeypigs_env.envs.parallel import GameParallelEnv

__all__ = ["env", "parallel_env", "raw_env"]


class raw_env(GameAECEnv):
    __doc__ = GameAECEnv.__doc__
    default_game = "three_little_pigs"


class parallel_env(GameParallelEnv):
    __doc__ = GameParallelEnv.__doc__
    default_game = "three_little_pigs"


env = raw_env
