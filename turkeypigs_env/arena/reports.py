"""Results as a spreadsheet and a plot."""

import csv
import io
import warnings
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

from turkeypigs_env.games import GAMES
from turkeypigs_env.support import extras, files

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_FORMULA_STARTS = ("=", "+", "-", "@", "\t", "\r")
_LONGEST_LABEL = 36
_MOST_BARS = 200


def _as_text(value: Any) -> Any:
    """Keep a spreadsheet from running a policy's name as a formula."""
    return f"'{value}" if isinstance(value, str) and value.startswith(_FORMULA_STARTS) else value


def write_csv(path: Path, rows: Sequence[Mapping[str, Any]]) -> None:
    text = io.StringIO()
    writer = csv.DictWriter(text, list(dict.fromkeys(key for row in rows for key in row)))
    writer.writeheader()
    writer.writerows({key: _as_text(value) for key, value in row.items()} for row in rows)
    files.write_atomically(path, text.getvalue().encode(errors="replace"))


def short(name: str) -> str:
    return name if len(name) <= _LONGEST_LABEL else "…" + name[1 - _LONGEST_LABEL :]


def save_figure(figure: "Figure", path: Path) -> None:
    from matplotlib.text import Text

    for text in figure.findobj(Text):
        text.set_parse_math(False)  # A name with dollar signs is no formula.
    picture = io.BytesIO()
    figure.savefig(picture, format="png", dpi=110)
    files.write_atomically(path, picture.getvalue())


def plot_win_shares(path: Path, rows: Sequence[Mapping[str, Any]]) -> None:
    try:
        extras.require("train", "the plot", "matplotlib")
    except extras.MissingExtraError as error:
        path.unlink(missing_ok=True)
        warnings.warn(f"The results are saved, but {error}", stacklevel=2)
        return
    from matplotlib.figure import Figure

    rows = rows[:_MOST_BARS]
    tables = [f"{GAMES[row['game']].title}, {row['num_players']} players" for row in rows]
    labels = [f"{short(row['policy'])} vs {short(row['opponents'])}" for row in rows]
    one_table = len(set(tables)) == 1
    figure = Figure((9, 1.7 + 0.42 * len(rows)), layout="constrained")
    axes, places = figure.subplots(), range(len(rows))
    shares = [row["win_share"] for row in rows]
    errors = [[abs(row[end] - row["win_share"]) for row in rows] for end in ("low", "high")]
    axes.barh(places, shares, 0.6, xerr=errors, color="#7fb2d6", capsize=3)
    pars = [1 / row["num_players"] for row in rows]
    axes.scatter(pars, places, 380, "#b03a2e", marker="|", label="par", zorder=3)
    for place, row in enumerate(rows):
        axes.text(max(row["high"], pars[place]) + 0.015, place, f"{shares[place]:.3f}", va="center")
    axes.set_yticks(
        places, labels if one_table else map("\n".join, zip(tables, labels, strict=True)), size=9
    )
    axes.set(xlim=(0, 1.1), ylim=(len(rows) - 0.4, -0.6), title=tables[0] if one_table else "")
    axes.set_xlabel("win share of one seat, with its 95 % interval")
    axes.spines[["top", "right"]].set_visible(False)
    figure.legend(loc="outside lower right", frameon=False, markerscale=0.6)
    save_figure(figure, path)
