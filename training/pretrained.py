"""Train a policy like `pretrained`: python training/pretrained.py GAME

The stages of self-play are those of the shipped policies. Each trains in runs/pretrained_GAME, and
goes on from there if it was stopped. The pigs first imitate the expert, as the luck of the dice
hides from PPO which of two good moves is better. That part has no checkpoints.
"""

import argparse
from pathlib import Path
from typing import Any

import numpy as np
import torch
from torch.nn.functional import cross_entropy, mse_loss
from tqdm import tqdm

import turkeypigs_env
from turkeypigs_env.games.pigs.state import NUM_ACTIONS
from turkeypigs_env.players import compute_features
from turkeypigs_env.policies.base import sample_actions, softmax_weights
from turkeypigs_env.policies.trained import NetworkPolicy
from turkeypigs_env.selfplay.ppo import Learner
from turkeypigs_env.selfplay.recipe import Hyperparameters

TURKEY = {
    "num_players": [3, 4, 4, 4, 4, 5],
    "steps": 115_000_000,
    "width": 160,
    "num_games": 2048,
    "rollout_steps": 65_536,
    "batch_size": 4096,
    "learning_rate": 2e-3,
    "gae_lambda": 0.6,
    "vf_coef": 3.0,
    "ent_coef": 0.025,
    "final_ent_coef": 0.01,
    "self_share": 0.55,
    "past_share": 0.05,
    "temperature": 0.5,
}
# Then mostly against itself, to expect strong opponents and not the scripts' habits.
TURKEY_AGAIN = TURKEY | {
    "steps": 70_000_000,
    "seed": 1,
    "learning_rate": 1e-3,
    "ent_coef": 0.015,
    "self_share": 0.82,
}
PIGS = {
    "num_players": [2, 3, 4, 4, 4, 5],
    "steps": 8_000_000,
    "width": 160,
    "num_games": 2048,
    "rollout_steps": 98_304,
    "batch_size": 16_384,
    "learning_rate": 1e-4,
    "gae_lambda": 0.5,
    "vf_coef": 4.0,
    "ent_coef": 0.004,
    "final_ent_coef": 0.002,
    "self_share": 0.4,
    "past_share": 0.05,
    "temperature": 0.1,
}
STAGES = {"happy_turkey_day": [TURKEY, TURKEY_AGAIN], "three_little_pigs": [PIGS]}
DECISIONS_IMITATED, MEMORY, BATCH_SIZE, PASSES, LEARNING_RATE = 6_000_000, 400_000, 1024, 3, 3e-3
TEMPERATURE = 0.003  # An action that wins this much less often is taught as e times less likely.


def imitate(decisions: int, width: int, seed: int = 0) -> NetworkPolicy:
    """The network plays, and the expert values each move of each position that it reaches."""
    game, random = "three_little_pigs", np.random.default_rng(seed)
    teacher = turkeypigs_env.load_policy("expert(budget=1)", game)
    learner = Learner(teacher.setup.game, Hyperparameters(width=width), seed)
    network, features = learner.network, learner.network.features
    batches = [
        turkeypigs_env.GameBatch(game, 256, seed=int(random.integers(2**32)), num_players=count)
        for count in PIGS["num_players"]
    ]
    steps = [batch.reset() for batch in batches]
    inputs, targets = torch.zeros(MEMORY, features.layout.size), torch.zeros(MEMORY, NUM_ACTIONS)
    returns, seen, learnt = torch.zeros(MEMORY), 0, 0
    with tqdm(desc="imitation", total=decisions, unit_scale=True) as progress:
        while seen < decisions:
            for batch, step in zip(batches, steps, strict=True):
                count, masks, players = batch.num_games, step.action_masks, batch.num_players
                draws = random.integers(2**64, size=count, dtype=np.uint64)
                games = teacher.determinize(step.observations, masks, draws)
                rows, _ = compute_features(teacher.setup.game, games, np.arange(count))
                shares = torch.tensor(teacher.action_values(step.observations, masks)).float()
                at = (seen + torch.arange(count)) % MEMORY
                inputs[at], targets[at] = torch.from_numpy(rows), shares.nan_to_num(-torch.inf)
                returns[at] = (players * targets[at].amax(1) - 1) / (players - 1)  # As rewards.
                weights = softmax_weights(network.run(rows)[0], masks, 1.0)
                batch.step(sample_actions(weights, draws), out=step)
                seen += count
                progress.update(count)
            network.optimizer.param_groups[0]["lr"] = LEARNING_RATE * max(1 - seen / decisions, 0)
            while learnt < seen * PASSES:
                at = torch.from_numpy(random.integers(min(seen, MEMORY), size=BATCH_SIZE))
                logits, values = network.logits_and_values(inputs[at])
                logits = logits.masked_fill(targets[at].isinf(), -1e4)
                loss = cross_entropy(logits, (targets[at] / TEMPERATURE).softmax(1))
                network.optimizer.zero_grad()
                (loss + 4 * mse_loss(values, returns[at])).backward()
                network.optimizer.step()
                learnt += BATCH_SIZE
    recipe = {"teacher": teacher.name, "decisions": decisions, "seed": seed}
    return NetworkPolicy(
        teacher.setup, "imitation", learner.frozen_weights(), about={"recipe": recipe}
    )


def at_size(recipe: dict[str, Any], size: float) -> dict[str, Any]:
    small = {"num_games": 128, "rollout_steps": 4096, "batch_size": 1024, "verdict_games": 100}
    return recipe | {"steps": round(size * recipe["steps"])} | (small if size < 0.01 else {})


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("game", choices=STAGES)
    parser.add_argument("--size", type=float, default=1, help="the share of each stage to run")
    args = parser.parse_args()
    game, size, start = args.game, args.size, None
    folder = Path("runs") / (f"pretrained_{game}" + f"_size_{size:g}" * (size != 1))
    torch.set_num_threads(1)
    for number, recipe in enumerate(STAGES[game], 1):
        out = folder / f"stage_{number}"
        resume = (out / "checkpoint.npz").exists()
        if recipe is PIGS and not resume:
            start = imitate(round(size * DECISIONS_IMITATED), PIGS["width"])
        print(f"Self-play, stage {number}: its checkpoints and logs are in {out}")
        run = turkeypigs_env.train(
            game, out=out, resume=resume, start=start, **at_size(recipe, size)
        )
        start = str(run.policy)
        for match in run.verdict:
            print(f"{match.num_players} players, against {match.opponents}: {match.win_share:.3f}")
