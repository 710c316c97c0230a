"""The recipes of the shipped policies: python training/pretrained.py GAME

It trains in runs/pretrained_GAME, and goes on from there if it was stopped. To ship the result,
copy its policy.npz to turkeypigs_env/policies/weights/GAME_v0.npz.
"""

import argparse
from pathlib import Path

import turkeypigs_env

RECIPES = {
    "happy_turkey_day": {
        "num_players": [3, 4, 4, 4, 4, 5],
        "steps": 55_000_000,
        "width": 128,
        "num_games": 2048,
        "rollout_steps": 65_536,
        "batch_size": 2048,
        "learning_rate": 2e-3,
        "gae_lambda": 0.7,
        "vf_coef": 2.0,
        "ent_coef": 0.025,
        "final_ent_coef": 0.01,
        "self_share": 0.25,
        "past_share": 0.05,
        "temperature": 0.4,
    },
    "three_little_pigs": {
        "num_players": [2, 3, 4, 4, 4, 5],
        "steps": 80_000_000,
        "width": 96,
        "num_games": 2048,
        "rollout_steps": 98_304,
        "batch_size": 4096,
        "learning_rate": 2e-3,
        "gae_lambda": 0.6,
        "vf_coef": 4.0,
        "ent_coef": 0.02,
        "final_ent_coef": 0.003,
        "self_share": 0.4,
        "past_share": 0.05,
        "temperature": 0.2,
    },
}

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("game", choices=RECIPES)
    game = parser.parse_args().game
    out = Path("runs") / f"pretrained_{game}"
    run = turkeypigs_env.train(
        game, out=out, resume=(out / "checkpoint.npz").exists(), **RECIPES[game]
    )
    for match in run.verdict:
        print(f"{match.num_players} players, against {match.opponents}: {match.win_share:.3f}")
