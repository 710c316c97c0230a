"""Train the baselines of docs/results.md, print their table and draw their curves.

Each finished run is kept in --out, so the script can be stopped and started again. Its model is
kept there too, for benchmarks/scores.py.
"""

import argparse
import json
import time
from concurrent.futures import ProcessPoolExecutor, as_completed
from multiprocessing import get_context
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import torch
from matplotlib.figure import Figure
from sb3_contrib import MaskablePPO
from stable_baselines3 import PPO
from tqdm import tqdm

from turkeypigs_env import evaluate, make_sb3_vec_env
from turkeypigs_env.sb3 import ArenaCallback, MovePolicy, SelfPlay, imitate, ppo_settings
from turkeypigs_env.support.writing import write_json

GAMES = {"happy_turkey_day": "Happy Turkey Day", "three_little_pigs": "The Three Little Pigs"}
OPPONENTS = ("heuristic", "pretrained", "heuristic(maverick)", "random")
IMITATED, LEARNED = 800_000, 1_000_000
RESULT_FORMAT = 2


class Learner(NamedTuple):
    label: str
    policy: Any
    observation: str
    imitated: int = 0
    learned: int = LEARNED
    plays_itself: bool = False
    is_stock: bool = False  # PPO with its defaults and no masks, not MaskablePPO with ours.


LEARNERS = {
    "flat": Learner("MlpPolicy on flat", "MlpPolicy", "flat"),
    "moves": Learner("MlpPolicy on moves", "MlpPolicy", "moves"),
    "move_policy": Learner("MovePolicy", MovePolicy, "moves"),
    "self_play": Learner("MovePolicy with SelfPlay", MovePolicy, "moves", plays_itself=True),
    "taught_stock": Learner("stock PPO on flat", "MlpPolicy", "flat", 400_000, 0, is_stock=True),
    "taught_moves": Learner(
        "MlpPolicy on moves with SelfPlay", "MlpPolicy", "moves", IMITATED, plays_itself=True
    ),
    "taught": Learner("MovePolicy with SelfPlay", MovePolicy, "moves", IMITATED, plays_itself=True),
}


def result_path(args: argparse.Namespace, game: str, learner: str, seed: int) -> Path:
    return args.out / f"{game}_{learner}_size_{args.size:g}_{args.games}_games_seed_{seed}.json"


def train_one(args: argparse.Namespace, game: str, name: str, seed: int) -> None:
    torch.set_num_threads(1)
    learner = LEARNERS[name]
    imitated, learned = round(args.size * learner.imitated), round(args.size * learner.learned)
    num_envs = 1 if learner.is_stock else 1024
    env = make_sb3_vec_env(game, num_envs, seed=seed, observation=learner.observation)
    if learner.is_stock:
        model = PPO(learner.policy, env, seed=seed, device="cpu")
    else:
        model = MaskablePPO(learner.policy, env, seed=seed, device="cpu", **ppo_settings(env))
    result: dict[str, Any] = {"format": RESULT_FORMAT, "steps": [imitated, learned], "seconds": 0}
    if imitated:
        started = time.monotonic()
        imitate(model, "expert", imitated)
        result["seconds"] += time.monotonic() - started
    if imitated and learned:
        result["before_learn"] = evaluate(game, model, "heuristic", args.games, seed).win_share
    if learned:
        arena = ArenaCallback("heuristic", every=learned // 8 + 1, games=args.games // 10 + 1)
        model.learn(learned, callback=[arena, SelfPlay()] if learner.plays_itself else arena)
        result["curve"] = [(imitated + point.steps, point.win_share) for point in arena.curve]
        result["seconds"] += arena.curve[-1].seconds
    model.save(result_path(args, game, name, seed).with_suffix(".zip"))
    shares = {each: evaluate(game, model, each, args.games, seed).win_share for each in OPPONENTS}
    write_json(result_path(args, game, name, seed), result | shares)


def table_row(learner: Learner, runs: list[dict[str, Any]]) -> str:
    means = [f"{np.mean([run[name] for run in runs]):.3f}" for name in OPPONENTS]
    by_seed = ", ".join(f"{run['heuristic']:.3f}" for run in runs)
    steps = " + ".join(f"{count / 1e6:g}" for count in runs[0]["steps"] if count)
    minutes = np.mean([run["seconds"] for run in runs]) / 60
    cells = [learner.label, steps, f"{minutes:.1f}", means[0], by_seed, *means[1:]]
    return f"| {' | '.join(cells)} |"


def draw_curve(axes: Any, learner: Learner, runs: list[dict[str, Any]]) -> None:
    steps, shares = np.array([run["curve"] for run in runs]).T
    label = learner.label + ", taught" * bool(learner.imitated)
    style = {"marker": "osD^vP"[len(axes.lines)], "markersize": 4, "label": label}
    axes.plot(steps[:, 0] / 1e6, shares.mean(axis=1), **style)
    axes.fill_between(steps[:, 0] / 1e6, shares.min(axis=1), shares.max(axis=1), alpha=0.15)


def report(args: argparse.Namespace) -> None:
    against = [f"`{name}`" for name in OPPONENTS]
    heads = ["learner", "million steps", "minutes", against[0], "by seed", *against[1:]]
    print(f"| {' | '.join(heads)} |\n|---|---:|---:|---:|---|---:|---:|---:|")
    figure, notes = Figure((10, 4.4), layout="constrained"), []
    for axes, game in zip(figure.subplots(1, 2, sharey=True), GAMES, strict=True):
        heading = None
        for name in (name for name in LEARNERS if name in args.learners):
            learner = LEARNERS[name]
            paths = [result_path(args, game, name, seed) for seed in range(args.seeds)]
            runs = [json.loads(path.read_bytes()) for path in paths]
            if heading != (kind := "taught by `expert`" if learner.imitated else "untaught"):
                print(f"| **{GAMES[game]}, {(heading := kind)}** |" + " |" * (len(heads) - 1))
            print(table_row(learner, runs))
            if "curve" in runs[0]:
                draw_curve(axes, learner, runs)
            if "before_learn" in runs[0]:
                share = np.mean([run["before_learn"] for run in runs])
                notes.append(f"{game}, {learner.label}: {share:.3f} against heuristic before learn")
        axes.axhline(0.25, color="black", linestyle="--", linewidth=1, label="par")
        axes.set(title=GAMES[game], xlabel="millions of steps, with those of imitation", xlim=0)
        axes.spines[["top", "right"]].set_visible(False)
    figure.axes[0].set(ylabel="win share against heuristic", ylim=0)
    figure.legend(handles=figure.axes[0].lines, loc="outside lower center", ncols=4, frameon=False)
    figure.savefig(picture := args.out / f"baselines_size_{args.size:g}.png", dpi=100)
    print("", *notes, f"Drew {picture}", sep="\n")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--size", type=float, default=1, help="a factor on all numbers of steps")
    parser.add_argument("--learners", nargs="+", choices=LEARNERS, default=list(LEARNERS))
    parser.add_argument("--seeds", type=int, default=3)
    parser.add_argument("--games", type=int, default=8000, help="for each final evaluation")
    parser.add_argument("--workers", type=int, default=2)
    parser.add_argument("--out", type=Path, default=Path("runs/baselines"))
    args = parser.parse_args()
    runs = [
        (game, name, seed) for name in args.learners for seed in range(args.seeds) for game in GAMES
    ]
    to_do = [run for run in runs if not result_path(args, *run).exists()]
    pool = ProcessPoolExecutor(args.workers, get_context("spawn"))
    try:
        jobs = [pool.submit(train_one, args, *run) for run in to_do]
        for job in tqdm(as_completed(jobs), total=len(jobs), unit="run"):
            job.result()
    finally:
        pool.shutdown(cancel_futures=True)
    report(args)


if __name__ == "__main__":
    main()
