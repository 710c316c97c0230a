"""The picture of `train`'s learning curves."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any

from turkeypigs_env.arena.curves import CurvePoint
from turkeypigs_env.arena.reports import as_png, short
from turkeypigs_env.games import GAMES
from turkeypigs_env.selfplay.recipe import main_count

Progress = Callable[[float, CurvePoint], None]  # Told the share done and the latest strength.


def plot_curves(curves: Mapping[str, Sequence[CurvePoint]], recipe: Mapping[str, Any]) -> bytes:
    from matplotlib.figure import Figure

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
    return as_png(figure)
