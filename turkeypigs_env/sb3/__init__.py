"""Pieces for your own Stable-Baselines3 loop. They need the extra `train`."""

# ruff: noqa: E402
from turkeypigs_env.support import checks

checks.require_extra("train", "turkeypigs_env.sb3", "stable_baselines3", "sb3_contrib")

from turkeypigs_env import aliases
from turkeypigs_env.sb3.callbacks import ArenaCallback, SelfPlay
from turkeypigs_env.sb3.export import export_onnx
from turkeypigs_env.sb3.imitation import imitate
from turkeypigs_env.sb3.move_policy import MovePolicy
from turkeypigs_env.sb3.settings import ppo_settings

__all__ = ["ArenaCallback", "MovePolicy", "SelfPlay", "export_onnx", "imitate", "ppo_settings"]


aliases.install(aliases.OF_SB3)
