"""The recipes of the shipped policies: python training/pretrained.py GAME

Each stage of self-play trains in runs/pretrained_GAME, and goes on from there if it was stopped.
The pigs' imitation has no checkpoints: if it is stopped, it starts again. To ship the result,
copy the last stage's policy.npz to turkeypigs_env/players/weights/GAME_v0.npz.
"""

import argparse
from pathlib import Path
from typing import Any

import torch

import turkeypigs_env
from turkeypigs_env.games.setup import Setup
from turkeypigs_env.policies.trained import NetworkPolicy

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
# The shipped file keeps this recipe under these keys. "judge_turns" train the value network.
IMITATION = {"judge_turns": 45_000_000, "decisions": 14_000_000, "seed": 0}


def imitate_a_value_network(game: str, size: float) -> NetworkPolicy:
    """The pigs learn by imitation before their self-play."""
    import pigs_imitation
    import pigs_value_network

    recipe = IMITATION | {key: round(size * IMITATION[key]) for key in ("judge_turns", "decisions")}
    counts, seed = PIGS["num_players"], recipe["seed"]
    teacher = pigs_value_network.fit(recipe["judge_turns"], counts, seed)
    weights = pigs_imitation.imitate(teacher, recipe["decisions"], PIGS["width"], counts, seed)
    return NetworkPolicy(Setup(game, {}), "pigs_imitation", weights, about={"recipe": recipe})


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
            start = imitate_a_value_network(game, size)
        print(f"Self-play, stage {number}: its checkpoints and logs are in {out}")
        run = turkeypigs_env.train(
            game, out=out, resume=resume, start=start, **at_size(recipe, size)
        )
        start = str(run.policy)
        for match in run.verdict:
            print(f"{match.num_players} players, against {match.opponents}: {match.win_share:.3f}")
