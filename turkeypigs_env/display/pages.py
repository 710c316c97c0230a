"""Web pages: Jinja templates that escape users' text, and the games' pieces as SVG."""

import functools
import math
from collections.abc import Callable
from typing import Any

from turkeypigs_env.display.by_game import PICTURES, TEACHING, TEMPLATES
from turkeypigs_env.display.drawing import Pen, Shape
from turkeypigs_env.display.wording import duration, plural, visible
from turkeypigs_env.games.game import Game


def _as_text(value: Any) -> Any:
    return visible(value) if type(value) is str else value


@functools.cache
def _environment() -> Any:
    import jinja2  # It is slow to import, and most programs write no page.

    environment = jinja2.Environment(
        loader=jinja2.PackageLoader("turkeypigs_env", "."),
        auto_reload=False,
        autoescape=True,
        finalize=_as_text,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.policies["json.dumps_kwargs"] = {"separators": (",", ":")}
    environment.filters |= {
        "count": "{:,}".format,
        "duration": functools.partial(duration, microseconds="µs"),
        "percent": "{:.1%}".format,
        "plural": plural,
    }
    return environment


def template(path: str) -> Any:
    """Return the template at this path within the package."""
    return _environment().get_template(path)


@functools.cache
def table_macros(game: Game) -> Any:
    """Return the macros of the game's template, which `table.html` lists.

    They give the table in HTML, with real text. The replay page and the play page both show it.
    """
    own = {"art": PICTURES[game], "text": TEACHING[game], "state": game.state, "rules": game.rules}
    shared = {"as_svg": as_svg, "cached": functools.cache}
    return template(TEMPLATES[game]).make_module(own | shared)


def _numbers(*numbers: float) -> str:
    return " ".join(f"{number:.4g}" for number in numbers)


def _element(tag: str, **attributes: str | float | None) -> str:
    written = (
        f" {name.replace('_', '-')}='{value if isinstance(value, str) else _numbers(value)}'"
        for name, value in attributes.items()
        if value is not None
    )
    return f"<{tag}{''.join(written)}/>"


def _svg_of(shape: Shape) -> str:
    kind, points, width, style = shape
    fill, edge, outline = style["fill"], style.get("outline"), _numbers(*points)
    if kind == "polygon":
        return _element("polygon", points=outline, fill=fill)
    if kind == "line":
        return _element("polyline", points=outline, fill="none", stroke=fill, stroke_width=width)
    x, y, right, bottom = points
    if kind == "rounded_rectangle":
        size = {"width": right - x, "height": bottom - y, "rx": style["radius"]}
        paint = {"fill": fill or "none", "stroke": edge, "stroke_width": width}
        return _element("rect", x=x, y=y, **size, **paint)
    rx, ry = (right - x) / 2, (bottom - y) / 2
    if kind == "ellipse":
        return _element("ellipse", cx=x + rx, cy=y + ry, rx=rx, ry=ry, fill=fill, stroke=edge)
    angles = math.radians(style["start"]), math.radians(style["end"])
    first, last = (_numbers(x + rx + rx * math.cos(a), y + ry + ry * math.sin(a)) for a in angles)
    arc = _numbers(rx, ry, 0, int(style["end"] - style["start"] > 180), 1)
    path = f"M{_numbers(x + rx, y + ry)}L{first}A{arc} {last}Z"
    return _element("path", d=path, fill=fill, stroke=edge)


def as_svg(draw: Callable[..., None], *arguments: Any) -> str:
    """Return the SVG elements of what `draw(pen, *arguments)` draws."""
    draw(pen := Pen(), *arguments)
    return "".join(map(_svg_of, pen.shapes))
