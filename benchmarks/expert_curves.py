"""The expert by its budget, under rules that it never met, and how true its chances are.

python benchmarks/expert_curves.py GAME prints the figures, and draws docs/GAME_expert.png.
"""

import argparse
import runpy
import warnings
from pathlib import Path
from typing import Any

import numpy as np
from matplotlib.figure import Figure
from strength import SEED, report
from tqdm import tqdm

from turkeypigs_env import GameBatch, load_policy
from turkeypigs_env.games import GAMES

ROOT = Path(__file__).parents[1]
UNSEEN = runpy.run_path(str(ROOT / "training/varied_rules.py"))["UNSEEN"]
BUDGETS = {"happy_turkey_day": (1, 100, 300, 1000), "three_little_pigs": (1, 1000, 2000)}
TABLE, ASKED = ("expert", "pretrained", "expert", "pretrained"), 0.1  # Of the decisions.


def draw_budgets(axes: Any, game: str, games: int) -> None:
    results = [report(game, f"expert(budget={n})", "pretrained", games) for n in BUDGETS[game]]
    shares, intervals = (
        np.array([getattr(r, f) for r in results]) for f in ("win_share", "interval")
    )
    labels = [f"{budget:,}" for budget in BUDGETS[game]]
    axes.errorbar(labels, shares, abs(intervals.T - shares), marker="o", capsize=3)
    axes.axhline(0.25, color="black", linestyle="--", linewidth=1, label="par")
    axes.set(xlabel="budget", ylabel="win share against pretrained")
    axes.margins(x=0.12, y=0.15)


def forecasts(game: str, games: int) -> tuple[np.ndarray, np.ndarray]:
    """Win chances from games among strong players, and the shares that were then won."""
    batch, random = GameBatch(game, games, seed=SEED, autoreset=False), np.random.default_rng(SEED)
    players = {spec: load_policy(spec, game, seed=SEED) for spec in TABLE}
    step, asked, said = batch.reset(), [], []
    with tqdm(total=games, unit=" games", leave=False) as bar:
        while not step.terminated.all():
            actions = batch.random_actions()
            for spec, policy in players.items():
                theirs = np.take(TABLE, step.seats) == spec
                actions[theirs] = policy.act(step.observations[theirs], step.action_masks[theirs])
            rows = np.flatnonzero(~step.terminated & (random.random(games) < ASKED))
            said.append(players["expert"].win_chances(step.observations[rows]))
            seats = (step.seats[rows, None] + np.arange(len(TABLE))) % len(TABLE)
            asked.append(rows[:, None] * len(TABLE) + seats)
            step = batch.step(actions)
            bar.update(step.terminated.sum() - bar.n)
    return np.vstack(said).ravel(), batch.play_out("random").take(np.vstack(asked)).ravel()


def draw_calibration(axes: Any, game: str, games: int) -> None:
    said, won = forecasts(game, games)
    slope = np.polyfit(said, won, 1)[0]
    print(f"slope {slope:.3f}, from {len(said):,} chances in {games:,} games")
    tenths = [np.minimum(said * 10, 9).astype(int) == tenth for tenth in range(10)]
    points = [(said[tenth].mean(), won[tenth].mean()) for tenth in tenths if tenth.any()]
    axes.plot([0, 1], [0, 1], color="black", linestyle="--", linewidth=1, label="true chances")
    axes.plot(*zip(*points, strict=True), "o", label=f"by tenths; slope {slope:.2f}")
    axes.set(xlabel="win_chances", ylabel="share that was won")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("game", choices=GAMES)
    parser.add_argument("--games", type=int, default=2000, help="for each figure")
    parser.add_argument("--out", type=Path, default=ROOT / "docs")
    args = parser.parse_args()
    warnings.filterwarnings("ignore", "pretrained was trained under other")
    for name, options in UNSEEN[args.game].items():
        print(name)
        for policy in ("expert", "pretrained"):
            report(args.game, policy, "heuristic", args.games // 2, **options)
    figure = Figure((9, 3.4), layout="constrained")
    left, right = figure.subplots(1, 2)
    draw_calibration(right, args.game, args.games // 2)
    draw_budgets(left, args.game, args.games)
    for axes in figure.axes:
        axes.spines[["top", "right"]].set_visible(False)
        axes.legend(frameon=False, loc="upper left")
    figure.suptitle(GAMES[args.game].title)
    figure.savefig(args.out / f"{args.game}_expert.png", dpi=100)


if __name__ == "__main__":
    main()
