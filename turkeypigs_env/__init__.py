"""Happy Turkey Day and The Three Little Pigs as reinforcement-learning environments."""

import importlib
from typing import TYPE_CHECKING, Any

from turkeypigs_env import extras, happy_turkey_day_v0, three_little_pigs_v0
from turkeypigs_env.envs.batch import BatchStep, GameBatch
from turkeypigs_env.envs.registration import register_all
from turkeypigs_env.games.names import action_name, observation_parts, observation_slices
from turkeypigs_env.games.replay import Replay, load_replay
from turkeypigs_env.games.setup import sample_position
from turkeypigs_env.games.user_files import load_position, load_rules
from turkeypigs_env.policies import Policy, PolicyError, load_policy, one_at_a_time
from turkeypigs_env.version import __version__

if TYPE_CHECKING:
    from turkeypigs_env.arena.benchmarks import benchmark
    from turkeypigs_env.arena.evaluation import evaluate
    from turkeypigs_env.arena.tournaments import tournament
    from turkeypigs_env.envs.sb3 import GameVecEnv
    from turkeypigs_env.selfplay.exploiting import exploit
    from turkeypigs_env.selfplay.many_seeds import train_seeds
    from turkeypigs_env.selfplay.training import train

__all__ = [
    "BatchStep",
    "GameBatch",
    "Policy",
    "PolicyError",
    "Replay",
    "__version__",
    "action_name",
    "benchmark",
    "evaluate",
    "exploit",
    "happy_turkey_day_v0",
    "load_policy",
    "load_position",
    "load_replay",
    "load_rules",
    "make_sb3_vec_env",
    "observation_parts",
    "observation_slices",
    "one_at_a_time",
    "sample_position",
    "three_little_pigs_v0",
    "tournament",
    "train",
    "train_seeds",
]

# Imported on first use, so that playing a game loads no statistics library.
_LAZY = {
    "benchmark": "arena.benchmarks",
    "evaluate": "arena.evaluation",
    "tournament": "arena.tournaments",
    "exploit": "selfplay.exploiting",
    "train": "selfplay.training",
    "train_seeds": "selfplay.many_seeds",
}

if not TYPE_CHECKING:

    def __getattr__(name: str) -> Any:
        if name not in _LAZY:
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        return getattr(importlib.import_module(f"{__name__}.{_LAZY[name]}"), name)


def make_sb3_vec_env(
    game: str, num_envs: int = 1024, seed: Any = None, **keywords: Any
) -> "GameVecEnv":
    """A native SB3 VecEnv with action masks. It takes the keywords of the Gymnasium environment."""
    extras.require("train", "make_sb3_vec_env", "stable_baselines3")
    from turkeypigs_env.envs.sb3 import GameVecEnv

    return GameVecEnv(game, num_envs, seed, **keywords)


register_all()
