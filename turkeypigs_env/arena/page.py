"""A run's results as one web page that needs no other file."""

import contextlib
import functools
import os
import re
from collections.abc import Mapping
from typing import Any

import jinja2

from turkeypigs_env.display.pages import load_template
from turkeypigs_env.display.wording import duration
from turkeypigs_env.games import GAMES

_ABOVE_PAR, _BELOW_PAR = (94, 164, 214), (240, 150, 80)  # Told apart in any colour blindness.
_FOLDERS = re.compile(r"""(?<![\w./\\])(?:[A-Za-z]:)?[/\\]+(?:[^/\\'",\n]*[^/\\'",\s=][/\\]+)+""")


def _colour(share: float, par: float) -> str:
    """From white at par to the full colour at 0, or at twice par."""
    strength, full = min(abs(share - par) / par, 1), _ABOVE_PAR if share > par else _BELOW_PAR
    return "#" + "".join(f"{round(255 + strength * (each - 255)):02x}" for each in full)


@functools.cache
def _template() -> jinja2.Template:
    count, time = "{:,}".format, functools.partial(duration, microseconds="µs")
    return load_template(__package__, "report.html", colour=_colour, duration=time, count=count)


def _without_folders(data: Any, folders: list[str]) -> Any:
    if isinstance(data, str):
        return functools.reduce(lambda text, folder: text.replace(folder, ""), folders, data)
    if isinstance(data, Mapping):
        return {key: _without_folders(each, folders) for key, each in data.items()}
    return [_without_folders(e, folders) for e in data] if isinstance(data, list | tuple) else data


def report_page(results: Mapping[str, Any], command: str) -> bytes:
    """`results` is the data of results.json.

    The page is for others to read. So it shows no traceback, and neither the working folder nor
    the one that the command's files have in common.
    """
    folders = [os.getcwd()]
    with contextlib.suppress(ValueError):  # There are no such files, or they share no drive.
        folders.append(os.path.commonpath(_FOLDERS.findall(command)))
    folders = [os.path.join(f, "") for f in sorted(folders, key=len)[::-1] if f.strip(os.sep)]
    results, command = _without_folders([results, command], folders)
    matches = results.get("matches", [results])
    page = _template().render(
        results=results,
        command=command,
        matches=matches,
        cells={(match["policy"], match["opponents"]): match for match in matches},
        failures=[f | {"message": _FOLDERS.sub("", f["message"])} for f in results["failures"]],
        titles={name: game.title for name, game in GAMES.items()},
    )
    return page.encode(errors="backslashreplace")
