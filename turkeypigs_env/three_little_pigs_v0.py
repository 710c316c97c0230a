"""The Three Little Pigs for PettingZoo. docs/three_little_pigs.md has the rules and options."""

from functools import partial

from turkeypigs_env.envs.aec import GameAECEnv
from turkeypigs_env.envs.parallel import GameParallelEnv

__all__ = ["env", "parallel_env", "raw_env"]

env = raw_env = partial(GameAECEnv, "three_little_pigs")
parallel_env = partial(GameParallelEnv, "three_little_pigs")
