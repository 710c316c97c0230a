"""Results as a spreadsheet and a plot."""

import csv
import io
import re
from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any

from turkeypigs_env.games import GAMES
from turkeypigs_env.support import extras

if TYPE_CHECKING:
    from matplotlib.figure import Figure

# Where a cell may begin: spreadsheets also split at semicolons and tabs, whatever the quotes say.
_BEFORE_A_FORMULA = re.compile(r"""(?:^|(?<=[;\t\r\n]))(?=[\s"]*[=+\-@])""")
_LONGEST_LABEL = 36
_MOST_BARS = 200


def _as_text(value: Any) -> Any:
    """Keep a spreadsheet from running a policy's name as a formula."""
    return _BEFORE_A_FORMULA.sub("'", value) if isinstance(value, str) else value


def as_csv(rows: Sequence[Mapping[str, Any]]) -> bytes:
    text = io.StringIO()
    writer = csv.DictWriter(text, list(dict.fromkeys(key for row in rows for key in row)))
    writer.writeheader()
    writer.writerows({key: _as_text(value) for key, value in row.items()} for row in rows)
    # Spreadsheets need the mark to read UTF-8, and plain ASCII is better off without it.
    return text.getvalue().encode("ascii" if text.getvalue().isascii() else "utf-8-sig", "replace")


def short(name: str) -> str:
    return name if len(name) <= _LONGEST_LABEL else "…" + name[1 - _LONGEST_LABEL :]


def as_png(figure: "Figure") -> bytes:
    from matplotlib.text import Text

    for text in figure.findobj(Text):
        text.set_parse_math(False)  # A name with dollar signs is no formula.
    picture = io.BytesIO()
    figure.savefig(picture, format="png", dpi=110)
    return picture.getvalue()


def plot_win_shares(rows: Sequence[Mapping[str, Any]]) -> bytes:
    extras.require("train", "the plot", "matplotlib")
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
    return as_png(figure)
