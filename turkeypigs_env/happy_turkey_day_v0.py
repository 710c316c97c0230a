"""Happy Turkey Day for PettingZoo. docs/happy_turkey_day.md has the rules and options."""

from functools import partial

from turkeypigs_env.envs.aec import GameAECEnv
from turkeypigs_env.envs.parallel import GameParallelEnv

__all__ = ["env", "parallel_env", "raw_env"]

env = raw_env = partial(GameAECEnv, "happy_turkey_day")
parallel_env = partial(GameParallelEnv, "happy_turkey_day")
