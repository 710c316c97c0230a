"""Happy Turkey Day and The Three Little Pigs as reinforcement-learning environments."""

import importlib
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

from turkeypigs_env import aliases, happy_turkey_day_v0, three_little_pigs_v0
from turkeypigs_env.advantages import seat_advantages
from turkeypigs_env.bots.batches import one_at_a_time
from turkeypigs_env.bots.per_game import per_game
from turkeypigs_env.display.by_game import action_name
from turkeypigs_env.display.prompts import observation_text, parse_action
from turkeypigs_env.envs.batch import BatchStep, GameBatch
from turkeypigs_env.envs.learner_games import LearnerGames
from turkeypigs_env.envs.third_party import register_all
from turkeypigs_env.games.observation_function import ModeOrFunction
from turkeypigs_env.games.observations import (
    convert_observation,
    observation_parts,
    observation_slices,
    sample_position,
)
from turkeypigs_env.games.positions import load_position
from turkeypigs_env.games.seeds import BatchSeed
from turkeypigs_env.games.setup import DEFAULT_PLAYERS, load_rules
from turkeypigs_env.games.starts import StartPositions, setup_and_starts
from turkeypigs_env.opponents import Pool
from turkeypigs_env.policies.base import Policy, PolicyError
from turkeypigs_env.policies.population import population
from turkeypigs_env.replays import Replay, load_replay
from turkeypigs_env.reviews.habits import review_habits
from turkeypigs_env.reviews.one_game import review
from turkeypigs_env.specs import load_policy
from turkeypigs_env.support import checks
from turkeypigs_env.version import __version__

if TYPE_CHECKING:
    from turkeypigs_env.arena.aggregates import aggregate
    from turkeypigs_env.arena.benchmarks import benchmark
    from turkeypigs_env.arena.comparisons import compare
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
    "aggregate",
    "benchmark",
    "compare",
    "convert_observation",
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
    "observation_text",
    "one_at_a_time",
    "parse_action",
    "per_game",
    "population",
    "review",
    "review_habits",
    "sample_position",
    "seat_advantages",
    "three_little_pigs_v0",
    "tournament",
    "train",
    "train_seeds",
]

# Imported on first use, so that playing a game loads no statistics library.
_LAZY = {
    "aggregate": "arena.aggregates",
    "benchmark": "arena.benchmarks",
    "compare": "arena.comparisons",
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
    game: str,
    num_envs: int = 16,
    seed: BatchSeed = None,
    *,
    num_players: int | Sequence[int] = DEFAULT_PLAYERS,
    start_positions: StartPositions = None,
    opponents: Pool | None = None,
    table: Sequence[Pool] | None = None,
    seat: int | None = None,
    threads: int = 1,
    observation: ModeOrFunction = "flat",
    reward: str = "win",
    on_illegal: str = "random",
    render_mode: str | None = None,
    **options: Any,
) -> "GameVecEnv":
    """Make a native Stable-Baselines3 `VecEnv` with action masks. It needs the extra `train`.

    Args:
        game: The game's name.
        num_envs: How many games are played side by side. A rollout has `n_steps` for each, so
            the default suits SB3's 2,048. With `ppo_settings`, 1,024 games are much faster.
        seed: For the first `reset`: one integer, or a list with one for each game.
        num_players, start_positions, opponents, table, seat, threads: As in `GameEnv`.
        observation, reward, on_illegal, render_mode, options: As in `GameAECEnv`.

    Returns:
        A `VecEnv` with observations of games x size, and the infos of `GameEnv`. The last one
        also has `episode`, for SB3's logger. Like `GameVectorEnv`, it has
        `action_masks`, `set_opponents` and `state`.

    Examples:
        >>> env = make_sb3_vec_env("happy_turkey_day", num_envs=64, opponents="random")
        >>> env.reset().shape, env.action_masks().shape
        ((64, 177), (64, 17))
    """
    checks.require_extra("train", "make_sb3_vec_env", "stable_baselines3")
    from turkeypigs_env.envs.sb3 import GameVecEnv

    setup, starts = setup_and_starts(
        make_sb3_vec_env, game, num_players, start_positions, options, reward, observation
    )
    games = LearnerGames(
        setup, starts, num_envs, opponents, table, seat, threads, on_illegal, render_mode
    )
    return GameVecEnv(games, seed)


register_all()
aliases.install_core()
