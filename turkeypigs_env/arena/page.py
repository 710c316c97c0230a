"""A run's results as one web page that needs no other file."""

import functools
from collections.abc import Mapping
from typing import Any

import jinja2

from turkeypigs_env.display.pages import load_template
from turkeypigs_env.games import GAMES

_ABOVE_PAR, _BELOW_PAR = (94, 164, 214), (240, 150, 80)  # Told apart in any colour blindness.


def _colour(share: float, par: float) -> str:
    """From white at par to the full colour at 0, or at twice par."""
    strength, full = min(abs(share - par) / par, 1), _ABOVE_PAR if share > par else _BELOW_PAR
    return "#" + "".join(f"{round(255 + strength * (each - 255)):02x}" for each in full)


def _duration(seconds: float) -> str:
    if seconds >= 1e-3:
        return f"{seconds * 1e3:,.1f} ms"
    return f"{seconds * 1e6:.1f} µs" if seconds else "-"


@functools.cache
def _template() -> jinja2.Template:
    count = "{:,}".format
    return load_template(
        __package__, "report.html", colour=_colour, duration=_duration, count=count
    )


def report_page(results: Mapping[str, Any], command: str) -> bytes:
    """`results` is the data of results.json."""
    matches = results.get("matches", [results])
    page = _template().render(
        results=results,
        command=command,
        matches=matches,
        cells={(match["policy"], match["opponents"]): match for match in matches},
        failures=results["failures"],
        titles={name: game.title for name, game in GAMES.items()},
    )
    return page.encode(errors="backslashreplace")
