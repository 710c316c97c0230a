"""A run's results as one web page that needs no other file."""

import functools
from collections.abc import Mapping
from typing import Any

import jinja2

from turkeypigs_env.games import GAMES

# Control characters, and those that turn the direction of the text after them.
_UNSEEN = (
    *range(9),
    *range(11, 32),
    *range(127, 160),
    *range(0x202A, 0x202F),
    *range(0x2066, 0x206A),
)
_SHOWN = {code: ascii(chr(code)).strip("'") for code in _UNSEEN}
_ABOVE_PAR, _BELOW_PAR = (94, 164, 214), (240, 150, 80)  # Told apart in any colour blindness.


def _as_text(value: Any) -> Any:
    return value.translate(_SHOWN) if type(value) is str else value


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
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader(__package__, "."),
        autoescape=True,
        finalize=_as_text,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters |= {"colour": _colour, "duration": _duration, "count": "{:,}".format}
    return environment.get_template("report.html")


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
