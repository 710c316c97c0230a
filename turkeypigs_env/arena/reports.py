"""Results for people to read: a spreadsheet, a plot, a page, and the command that repeats a run."""

import contextlib
import csv
import functools
import io
import itertools
import json
import os
import re
import textwrap
from collections.abc import Iterable, Mapping, Sequence
from typing import TYPE_CHECKING, Any

from turkeypigs_env.arena.entries import Named, is_text
from turkeypigs_env.display.pages import template
from turkeypigs_env.display.wording import shortened
from turkeypigs_env.games import GAMES
from turkeypigs_env.games.setup import Setup
from turkeypigs_env.support import checks, files, user_code

if TYPE_CHECKING:
    from matplotlib.figure import Figure

# Where a cell may begin, and how a formula begins. Spreadsheets also split cells at semicolons and
# tabs, even inside quotes.
_CELL, _FORMULA = r"(?:^|(?<=[;\t\r\n]))", r"""(?=[\s"]*[=+\-@])"""
LONGEST_LABEL = 36
_MOST_BARS = 200
_ABOVE_PAR, _BELOW_PAR = (94, 164, 214), (240, 150, 80)  # Distinct with any colour blindness.
_FOLDERS = re.compile(r"""(?<![\w./\\])(?:[A-Za-z]:)?[/\\]+(?:[^/\\'",\n]*[^/\\'",\s=][/\\]+)+""")
_REPEAT = "repeat"  # The folder for a repeated run, as that of the first would be refused.
_FLAGS = {"num_players": "players", "opponents": "against"}


def as_text(value: Any) -> Any:
    """Keep a spreadsheet from running a policy's name as a formula."""
    return re.sub(_CELL + _FORMULA, "'", value) if isinstance(value, str) else value


def from_text(cell: str) -> str:
    """Undo `as_text`."""
    return re.sub(f"{_CELL}'{_FORMULA}", "", cell)


def as_csv(rows: Sequence[Mapping[str, Any]]) -> bytes:
    header = dict.fromkeys(key for row in rows for key in row)
    return csv_bytes(header, ([as_text(row.get(key)) for key in header] for row in rows))


def csv_bytes(header: Iterable[str], rows: Iterable[Iterable[Any]]) -> bytes:
    file = io.StringIO()
    csv.writer(file).writerows(itertools.chain([header], rows))
    text = file.getvalue()
    # Spreadsheets need a byte order mark to read UTF-8, but plain ASCII is better off without one.
    return text.encode("ascii" if text.isascii() else "utf-8-sig", "replace")


def _fonts_for(letters: set[str]) -> tuple[list[str], set[str]]:
    """Return installed font families that have these letters, and the letters that none has."""
    from matplotlib import font_manager, rcParams

    families = list(rcParams["font.family"])
    installed = {
        font.name
        for font in font_manager.fontManager.ttflist
        if (font.weight, font.style, font.stretch) == (400, "normal", "normal")
    }
    # A "last resort" font has a box for every letter.
    others = sorted(name for name in installed if "lastresort" not in name.lower().replace(" ", ""))
    for family in [*families, *others]:
        if not letters:
            break
        path = font_manager.findfont(font_manager.FontProperties(family=[family]))
        if found := letters & set(map(chr, font_manager.get_font(path).get_charmap())):
            families, letters = [*families, family], letters - found
    return families, letters


def as_png(figure: "Figure") -> bytes:
    """Draw each text in fonts that have its letters, and write those that none has as escapes."""
    from matplotlib.text import Text

    texts: list[Any] = figure.findobj(Text)
    families, lacking = _fonts_for({letter for t in texts for letter in t.get_text()} - {"\n"})
    escapes = {ord(letter): ascii(letter).strip("'") for letter in lacking}
    for text in texts:
        # Dollar signs in a name must not start mathtext.
        text.set(text=text.get_text().translate(escapes), family=families, parse_math=False)
    picture = io.BytesIO()
    figure.savefig(picture, format="png", dpi=110)
    return picture.getvalue()


def plot_win_shares(rows: Sequence[Mapping[str, Any]]) -> bytes:
    checks.require_extra("train", "the plot", "matplotlib")
    from matplotlib.figure import Figure

    rows = rows[:_MOST_BARS]
    titles = [f"{GAMES[row['game']].title}, {row['num_players']} players" for row in rows]
    short = shortened((row[key] for row in rows for key in ("policy", "opponents")), LONGEST_LABEL)
    labels = [f"{short[row['policy']]} vs {short[row['opponents']]}" for row in rows]
    labels = [textwrap.fill(label, 2 * LONGEST_LABEL, max_lines=3) for label in labels]
    has_one_title = len(set(titles)) == 1
    figure = Figure((9, 1.7 + 0.42 * len(rows)), layout="constrained")
    axes, places = figure.subplots(), range(len(rows))
    shares = [row["win_share"] for row in rows]
    errors = [[abs(row[end] - row["win_share"]) for row in rows] for end in ("low", "high")]
    axes.barh(places, shares, 0.6, xerr=errors, color="#7fb2d6", capsize=3)
    pars = [1 / row["num_players"] for row in rows]
    from_positions = "start_positions" in rows[0]
    if not from_positions:  # Par holds only for whole games.
        axes.scatter(pars, places, 380, "#b03a2e", marker="|", label="par", zorder=3)
        figure.legend(loc="outside lower right", frameon=False, markerscale=0.6)
    for place, row in enumerate(rows):
        axes.text(max(row["high"], pars[place]) + 0.015, place, f"{shares[place]:.3f}", va="center")
    axes.set_yticks([])
    for place, title, label in zip(places, titles, labels, strict=True):
        # These are not tick labels, whose text is written again when the figure is drawn.
        words, beside = label if has_one_title else f"{title}\n{label}", axes.get_yaxis_transform()
        axes.text(-0.015, place, words, transform=beside, size=9, ha="right", va="center")
    axes.set(xlim=(0, 1.1), ylim=(len(rows) - 0.4, -0.6), title=titles[0] if has_one_title else "")
    source = " from start positions" if from_positions else ""
    axes.set_xlabel(f"win share of one seat{source}, with its 95 % interval")
    axes.spines[["top", "right"]].set_visible(False)
    return as_png(figure)


def _colour(share: float, par: float) -> str:
    """Return a cell's colour: white at par, deepening to full colour at 0 and at twice par."""
    strength, full = min(abs(share - par) / par, 1), _ABOVE_PAR if share > par else _BELOW_PAR
    return "#" + "".join(f"{round(255 + strength * (each - 255)):02x}" for each in full)


def _without_folders(data: Any, folders: list[str]) -> Any:
    if isinstance(data, str):
        return functools.reduce(lambda text, folder: text.replace(folder, ""), folders, data)
    if isinstance(data, Mapping):
        return {key: _without_folders(each, folders) for key, each in data.items()}
    return [_without_folders(e, folders) for e in data] if isinstance(data, list | tuple) else data


def report_page(results: Mapping[str, Any], command: str) -> bytes:
    """Render the HTML report from `results`, the data of results.json.

    The page is for others to read. So it shows no traceback, and neither the working folder nor
    the one that the command's files have in common.
    """
    folders = [os.getcwd()]
    with contextlib.suppress(ValueError):  # There are no such files, or they share no drive.
        folders.append(os.path.commonpath(_FOLDERS.findall(command)))
    folders = [os.path.join(f, "") for f in sorted(folders, key=len)[::-1] if f.strip(os.sep)]
    results, command = _without_folders([results, command], folders)
    matches = results.get("matches", [results])
    page: str = template("arena/report.html").render(
        results=results,
        command=command,
        matches=matches,
        cells={(match["policy"], match["opponents"]): match for match in matches},
        failures=[f | {"message": _FOLDERS.sub("", f["message"])} for f in results["failures"]],
        rules=Setup(matches[0]["game"], matches[0]["options"]).changed_keywords,
        colour=_colour,
        titles={name: game.title for name, game in GAMES.items()},
    )
    return page.encode(errors="backslashreplace")


def command_for(
    function: str, setup: Setup | None, specs: Sequence[Any], asked: Mapping[str, Any]
) -> str:
    """Return the command or call that repeats a run. Only `benchmark` may omit `setup`."""
    keywords = {key: each for key, each in asked.items() if each is not None and each is not False}
    # The game comes first, unless it is optional and so among the keywords.
    game = [] if setup is None or "game" in asked else [setup.game.name]
    keywords |= {**(setup.changed_keywords if setup else {}), "out": _REPEAT}
    positions = keywords.get("start_positions", "")
    if all(map(is_text, [*specs, keywords.get("opponents", ""), positions])):
        words = [*game, *map(_as_word, specs)]
        flags = [word for key, value in keywords.items() for word in _as_flag(key, value)]
        dashed = any(word.startswith("-") for word in words)
        typed = [*flags, "--", *words] if dashed else [*words, *flags]
        return " ".join(["turkeypigs", function, *map(files.quoted, typed)])
    given = [_as_python(list(specs))] if function == "tournament" else map(_as_python, specs)
    written = {key: _as_python(value) for key, value in keywords.items()}
    if not is_text(positions):
        written["start_positions"] = "positions"  # Written out, they could fill megabytes.
    named = (f"{key}={text}" for key, text in written.items())
    return f"turkeypigs_env.{function}({', '.join([*map(repr, game), *given, *named])})"


def _as_word(spec: Any) -> str:
    return f"{spec.name}={spec.spec}" if isinstance(spec, Named) else str(spec)


def _as_flag(key: str, value: Any) -> list[str]:
    flag = _FLAGS.get(key, key).replace("_", "-")
    if isinstance(value, bool):
        return [f"--{flag}" if value else f"--no-{flag}"]
    word = json.dumps(value) if isinstance(value, dict) else _as_word(value)
    return [f"--{flag}={word}"] if word.startswith("-") else [f"--{flag}", word]


def _as_python(value: Any) -> str:
    """Write a value as Python source. A function or other object is written as its name."""
    if isinstance(value, list | tuple):
        if value and all(isinstance(each, Named) for each in value):
            return "{" + ", ".join(f"{each.name!r}: {_as_python(each)}" for each in value) + "}"
        return f"[{', '.join(map(_as_python, value))}]"
    if isinstance(value, Named):
        return _as_python(value.spec)
    if isinstance(value, str | os.PathLike | dict):
        return repr(value if isinstance(value, dict) else str(value))
    if hasattr(value, "__float__"):
        return str(value)
    return user_code.name_of(value)
