"""Masked self-play on RLlib: python training/rllib_self_play.py happy_turkey_day

One policy holds every seat. It scales by --env-runners, here or on the cluster at --ray. From this
folder the result is a spec for the arena: "rllib_self_play:Trained(path='FOLDER')".
"""

import argparse
from pathlib import Path
from typing import Any

import numpy as np
import pettingzoo
import torch
from ray.rllib.algorithms.ppo import PPOConfig
from ray.rllib.core import Columns
from ray.rllib.core.rl_module import RLModule, RLModuleSpec
from ray.rllib.core.rl_module.apis import ValueFunctionAPI
from ray.rllib.core.rl_module.torch import TorchRLModule
from ray.rllib.env.wrappers.pettingzoo_env import PettingZooEnv
from ray.tune.registry import register_env

from turkeypigs_env import evaluate
from turkeypigs_env.support.ray_cluster import connected


def network(inputs: int, outputs: int) -> torch.nn.Module:
    linear, relu = torch.nn.Linear, torch.nn.ReLU
    return torch.nn.Sequential(
        linear(inputs, 128), relu(), linear(128, 128), relu(), linear(128, outputs)
    )


class MaskedModule(TorchRLModule, ValueFunctionAPI):
    def setup(self) -> None:
        inputs = self.observation_space["observation"].shape[0]
        self.actor, self.critic = network(inputs, int(self.action_space.n)), network(inputs, 1)

    def _forward(self, batch: dict[str, Any], **_: Any) -> dict[str, torch.Tensor]:
        seen = batch[Columns.OBS]
        logits = self.actor(seen["observation"]).masked_fill(seen["action_mask"] == 0, -1e9)
        return {Columns.ACTION_DIST_INPUTS: logits}

    def compute_values(self, batch: dict[str, Any], embeddings: Any = None) -> torch.Tensor:
        return self.critic(batch[Columns.OBS]["observation"]).squeeze(-1)


class Trained:
    """A saved RLlib module as a policy. Loading one runs its pickled code."""

    def __init__(self, path: str | Path) -> None:
        self.module = RLModule.from_checkpoint(Path(path).absolute())
        self.reset(None)

    def reset(self, seed: int | None) -> None:
        self.random = np.random.default_rng(seed)

    def act(self, observation: np.ndarray, action_mask: np.ndarray) -> np.ndarray:
        seen = {"observation": torch.tensor(observation), "action_mask": torch.tensor(action_mask)}
        logits = self.module.forward_inference({Columns.OBS: seen})[Columns.ACTION_DIST_INPUTS]
        return (logits.numpy() + self.random.gumbel(size=logits.shape)).argmax(axis=-1)


def make_env(config: dict[str, str]) -> PettingZooEnv:
    import turkeypigs_env  # noqa: F401 - registers the games in each env runner

    return PettingZooEnv(pettingzoo.make("aec", f"turkeypigs/{config['game']}-v0"))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("game")
    parser.add_argument("--iterations", type=int, default=40)
    parser.add_argument("--batch", type=int, default=4096, help="decisions in an iteration")
    parser.add_argument("--env-runners", type=int, default=1)
    parser.add_argument("--ray", default="local", help="HOST:PORT, auto or local")
    parser.add_argument("--out", type=Path, default=Path("runs/rllib"))
    args = parser.parse_args()
    if args.out.exists() and any(args.out.iterdir()):
        parser.error(f"{args.out} is not empty; give another --out")

    config = (
        PPOConfig()
        .environment("turkeypigs", env_config={"game": args.game}, disable_env_checking=True)
        .env_runners(
            num_env_runners=args.env_runners,
            num_envs_per_env_runner=16,
            batch_mode="complete_episodes",
        )
        .multi_agent(policies={"shared"}, policy_mapping_fn=lambda *_, **__: "shared")
        .rl_module(rl_module_spec=RLModuleSpec(MaskedModule))
        .training(
            train_batch_size_per_learner=args.batch,
            minibatch_size=256,
            num_epochs=3,
            lr=1e-3,
            gamma=1.0,
            lambda_=0.85,
            entropy_coeff=0.01,
            use_kl_loss=False,
        )
        .debugging(seed=0)
    )
    torch.set_num_threads(1)
    with connected(args.ray):
        register_env("turkeypigs", make_env)
        algorithm = config.build_algo()
        for iteration in range(1, args.iterations + 1):
            steps = algorithm.train()["num_env_steps_sampled_lifetime"]
            if iteration == 1 or iteration % 10 == 0 or iteration == args.iterations:
                algorithm.get_module("shared").save_to_path(args.out.absolute())
                result = evaluate(args.game, Trained(args.out), "random")
                low, high = result.interval
                print(
                    f"{steps:,.0f} steps: win share {result.win_share:.3f} "
                    f"({low:.3f} to {high:.3f}) against random",
                    flush=True,
                )
        algorithm.stop()


if __name__ == "__main__":
    main()
