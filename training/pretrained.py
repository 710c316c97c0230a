"""The recipes of the shipped policies: python training/pretrained.py GAME

Each stage trains in a folder under runs/, starts from the stage before, and goes on if it was
stopped. To ship the result, copy the last policy.npz to turkeypigs_env/policies/weights/GAME_v0.npz.
"""

import argparse
from pathlib import Path

import turkeypigs_env

STAGES = {
    "happy_turkey_day": [
        {
            "num_players": [3, 4, 4, 4, 4, 5],
            "steps": 55_000_000,
            "width": 128,
            "num_games": 2048,
            "rollout_steps": 65_536,
            "batch_size": 2048,
            "learning_rate": 0.002,
            "gae_lambda": 0.7,
            "vf_coef": 2.0,
            "ent_coef": 0.025,
            "final_ent_coef": 0.01,
            "self_share": 0.25,
            "past_share": 0.05,
            "temperature": 0.4,
        }
    ],
    "three_little_pigs": [
        {
            "num_players": [2, 3, 4, 4, 4, 5],
            "steps": 80_000_000,
            "width": 96,
            "num_games": 2048,
            "rollout_steps": 98_304,
            "batch_size": 4096,
            "learning_rate": 0.002,
            "gae_lambda": 0.6,
            "vf_coef": 4.0,
            "ent_coef": 0.02,
            "final_ent_coef": 0.003,
            "self_share": 0.4,
            "past_share": 0.05,
            "temperature": 0.2,
        },
        {
            "num_players": [2, 3, 4, 4, 4, 4, 4, 5],
            "steps": 32_000_000,
            "seed": 1,
            "league": [
                ("heuristic", 12),
                ("heuristic(cautious)", 1),
                ("heuristic(greedy)", 1),
                ("stranger", 3),
                ("random", 1),
            ],
            "width": 96,
            "num_games": 4096,
            "rollout_steps": 196_608,
            "batch_size": 8192,
            "learning_rate": 0.0015,
            "gae_lambda": 0.8,
            "vf_coef": 4.0,
            "ent_coef": 0.004,
            "final_ent_coef": 0.0005,
            "self_share": 0.15,
            "past_share": 0.0,
            "temperature": 0.1,
        },
    ],
}


def recipes(game):
    """Each stage's folder and keywords."""
    start = {}
    for number, stage in enumerate(STAGES[game], 1):
        folder = f"runs/pretrained_{game}_{number}"
        yield Path(folder), stage | start
        start = {"start": folder}


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("game", choices=STAGES)
    game = parser.parse_args().game
    for out, recipe in recipes(game):
        run = turkeypigs_env.train(
            game, out=out, resume=(out / "checkpoint.npz").exists(), **recipe
        )
        for match in run.verdict:
            print(f"{match.num_players} players, against {match.opponents}: {match.win_share:.3f}")
