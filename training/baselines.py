"""Train the baselines of docs/sb3.md, print their table and draw their curves.

Each finished run is kept in --out, so the script can be stopped and started again.
"""

import argparse
import json
from concurrent.futures import ProcessPoolExecutor, as_completed
from dataclasses import asdict
from itertools import product
from multiprocessing import get_context
from pathlib import Path
from typing import Any

import numpy as np
import torch
from matplotlib.figure import Figure
from sb3_contrib import MaskablePPO
from tqdm import tqdm

from turkeypigs_env import evaluate, make_sb3_vec_env
from turkeypigs_env.sb3 import ArenaCallback, MovePolicy, SelfPlay, ppo_settings
from turkeypigs_env.support.writing import write_json

GAMES = {"happy_turkey_day": "Happy Turkey Day", "three_little_pigs": "The Three Little Pigs"}
LEARNERS = {  # Their label, mode and policy class, and whether they use SelfPlay.
    "flat": ("MlpPolicy on flat", "flat", "MlpPolicy", False),
    "moves": ("MlpPolicy on moves", "moves", "MlpPolicy", False),
    "move_policy": ("MovePolicy", "moves", MovePolicy, False),
    "self_play": ("MovePolicy with SelfPlay", "moves", MovePolicy, True),
}
OPPONENTS = ("heuristic", "pretrained", "random")
RESULT_FORMAT = 1


def result_path(args: argparse.Namespace, game: str, learner: str, seed: int) -> Path:
    return args.out / f"{game}_{learner}_{args.steps}_steps_{args.games}_games_seed_{seed}.json"


def train_one(args: argparse.Namespace, game: str, learner: str, seed: int) -> None:
    torch.set_num_threads(1)
    _, mode, policy, plays_itself = LEARNERS[learner]
    env = make_sb3_vec_env(game, num_envs=1024, seed=seed, observation=mode)
    model = MaskablePPO(policy, env, seed=seed, device="cpu", **ppo_settings(env))
    arena = ArenaCallback("heuristic", every=max(args.steps // 8, 1), games=max(args.games // 5, 1))
    model.learn(args.steps, callback=[arena, SelfPlay()] if plays_itself else arena)
    shares = {name: evaluate(game, model, name, args.games, seed).win_share for name in OPPONENTS}
    result = {"format": RESULT_FORMAT, **shares, "curve": [asdict(point) for point in arena.curve]}
    write_json(result_path(args, game, learner, seed), result)


def table_row(game: str, label: str, runs: list[dict[str, Any]]) -> str:
    means = [f"{np.mean([run[name] for run in runs]):.3f}" for name in OPPONENTS]
    by_seed = ", ".join(f"{run['heuristic']:.3f}" for run in runs)
    minutes = np.mean([run["curve"][-1]["seconds"] for run in runs]) / 60
    cells = [GAMES[game], label, means[0], by_seed, *means[1:], f"{minutes:.1f}"]
    return f"| {' | '.join(cells)} |"


def draw_curve(axes: Any, label: str, runs: list[dict[str, Any]]) -> None:
    millions = [point["steps"] / 1e6 for point in runs[0]["curve"]]
    shares = np.array([[point["win_share"] for point in run["curve"]] for run in runs])
    marker = "osD^"[len(axes.lines)]
    axes.plot(millions, shares.mean(axis=0), marker=marker, markersize=4, label=label)
    axes.fill_between(millions, shares.min(axis=0), shares.max(axis=0), alpha=0.15)


def report(args: argparse.Namespace) -> None:
    print("| game | learner | `heuristic` | by seed | `pretrained` | `random` | minutes |")
    print("|---|---|---:|---|---:|---:|---:|")
    figure = Figure((10, 4), layout="constrained")
    for axes, game in zip(figure.subplots(1, 2, sharey=True), GAMES, strict=True):
        for learner in args.learners:
            paths = [result_path(args, game, learner, seed) for seed in range(args.seeds)]
            runs, label = [json.loads(path.read_bytes()) for path in paths], LEARNERS[learner][0]
            print(table_row(game, label, runs))
            draw_curve(axes, label, runs)
        axes.axhline(0.25, color="black", linestyle="--", linewidth=1, label="par")
        axes.set(title=GAMES[game], xlabel="millions of steps", xlim=0)
        axes.spines[["top", "right"]].set_visible(False)
    figure.axes[0].set(ylabel="win share against heuristic", ylim=0)
    figure.legend(handles=figure.axes[0].lines, loc="outside lower center", ncols=5, frameon=False)
    figure.savefig(picture := args.out / f"baselines_{args.steps}_steps.png", dpi=100)
    print(f"Drew {picture}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--steps", type=int, default=1_000_000)
    parser.add_argument("--learners", nargs="+", choices=LEARNERS, default=list(LEARNERS))
    parser.add_argument("--seeds", type=int, default=3)
    parser.add_argument("--games", type=int, default=4000, help="for each final evaluation")
    parser.add_argument("--workers", type=int, default=2)
    parser.add_argument("--out", type=Path, default=Path("runs/baselines"))
    args = parser.parse_args()
    runs = product(GAMES, args.learners, range(args.seeds))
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
