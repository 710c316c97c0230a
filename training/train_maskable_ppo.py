"""Train MaskablePPO on one game: python training/train_maskable_ppo.py three_little_pigs"""

import argparse
from pathlib import Path

import torch
from sb3_contrib import MaskablePPO

from turkeypigs_env import evaluate, make_sb3_vec_env
from turkeypigs_env.sb3 import MovePolicy, SelfPlay, imitate, ppo_settings
from turkeypigs_env.support.writing import unused_path

GAMES = ("happy_turkey_day", "three_little_pigs")

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("game", choices=GAMES)
parser.add_argument("--players", type=int, default=4)
parser.add_argument("--imitate", type=int, default=800_000, help="steps with the expert as teacher")
parser.add_argument("--steps", type=int, default=1_000_000, help="steps of PPO after that")
parser.add_argument("--opponents", help="a policy spec to train against, in place of the league")
parser.add_argument("--seed", type=int, default=0)
parser.add_argument("--out", help="default runs/maskable_ppo_GAME.zip; numbered if that exists")
parser.add_argument("--quiet", action="store_true", help="show no progress bar")
args = parser.parse_args()

torch.set_num_threads(1)  # A network this small gains nothing from more.
env = make_sb3_vec_env(
    args.game, 1024, num_players=args.players, opponents=args.opponents, observation="moves"
)
model = MaskablePPO(MovePolicy, env, seed=args.seed, **ppo_settings(env))


def report(when: str, games: int) -> None:
    shares = []
    for opponents in dict.fromkeys([args.opponents or "random", "random", "heuristic"]):
        result = evaluate(args.game, model, opponents, games, num_players=args.players)
        low, high = result.interval
        shares.append(f"{result.win_share:.3f} ({low:.3f} to {high:.3f}) against {opponents}")
    print(f"{args.game}, {when} training: win share {', '.join(shares)}; par is {result.par:.3f}")


report("before", games=400)
if args.imitate:
    imitate(model, "expert", steps=args.imitate, progress_bar=not args.quiet)
if args.steps:
    model.learn(args.steps, callback=SelfPlay(), progress_bar=not args.quiet)
report("after", games=2000)
path = Path(args.out or f"runs/maskable_ppo_{args.game}.zip")
path = unused_path(path.name.removesuffix(".zip"), ".zip", path.parent)
path.parent.mkdir(parents=True, exist_ok=True)
model.save(path)
print(f"Saved {path}")
