"""Learning curves as a plot."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from matplotlib.figure import Figure

from turkeypigs_env.arena.reports import save_figure, short
from turkeypigs_env.games import GAMES
from turkeypigs_env.selfplay.folder import CurvePoint
from turkeypigs_env.selfplay.recipe import main_count


def plot_curves(
    path: Path, curves: Mapping[str, Sequence[CurvePoint]], recipe: Mapping[str, Any]
) -> None:
    players, rival = main_count(recipe["num_players"]), recipe["rival"]
    figure = Figure((7, 4), layout="constrained")
    axes: Any = figure.subplots()
    for index, (label, curve) in enumerate(curves.items()):
        minutes = [point.seconds / 60 for point in curve]
        marker = "osD^v"[index % 5]
        axes.plot(minutes, [p.win_share for p in curve], marker=marker, markersize=3, label=label)
        axes.fill_between(minutes, [p.low for p in curve], [p.high for p in curve], alpha=0.15)
    axes.axhline(1 / players, color="black", linestyle="--", linewidth=1, label="par")
    axes.set(xlabel="minutes of training", ylabel=f"win share against {short(rival)}")
    axes.set(title=f"{GAMES[recipe['game']].title}, {players} players", xlim=0, ylim=0)
    axes.spines[["top", "right"]].set_visible(False)
    axes.legend(loc="lower right", frameon=False)
    save_figure(figure, path)
