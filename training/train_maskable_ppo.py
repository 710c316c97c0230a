"""Train MaskablePPO on one game: python training/train_maskable_ppo.py three_little_pigs"""

import argparse
from pathlib import Path

import torch
from sb3_contrib import MaskablePPO

from turkeypigs_env import evaluate, make_sb3_vec_env

GAMES = ("happy_turkey_day", "three_little_pigs")

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("game", choices=GAMES)
parser.add_argument("--players", type=int, default=4)
parser.add_argument("--steps", type=int, default=1_000_000)
parser.add_argument("--opponents", default="random", help="any policy spec, such as heuristic")
parser.add_argument("--seed", type=int, default=0)
parser.add_argument("--out", help="default runs/maskable_ppo_GAME.zip")
args = parser.parse_args()

torch.set_num_threads(1)  # A network this small gains nothing from more.
env = make_sb3_vec_env(args.game, 1024, num_players=args.players, opponents=args.opponents)
model = MaskablePPO(
    "MlpPolicy",
    env,
    n_steps=16,
    batch_size=512,
    n_epochs=2,
    gamma=1.0,  # The only reward comes at the end, and is worth the same however late.
    gae_lambda=0.85,
    learning_rate=lambda remaining: 2e-3 * max(remaining, 0.1),
    ent_coef=0.005,
    policy_kwargs={"net_arch": [128, 128], "activation_fn": torch.nn.ReLU},
    seed=args.seed,
    device="cpu",
)


def report(when: str) -> None:
    result = evaluate(args.game, model, args.opponents, games=2000, num_players=args.players)
    low, high = result.interval
    print(
        f"{args.game}, {when} training: win share {result.win_share:.3f} ({low:.3f} to {high:.3f})"
        f" against {args.opponents}; par is {result.par:.3f}"
    )


report("before")
model.learn(args.steps, progress_bar=True)
report("after")
path = Path(args.out or f"runs/maskable_ppo_{args.game}.zip")
path.parent.mkdir(parents=True, exist_ok=True)
model.save(path)
print(f"Saved {path}")
