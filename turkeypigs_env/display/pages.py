"""Web pages: Jinja templates that escape users' text, and the games' pieces as SVG."""

import contextlib
import functools
import math
from collections.abc import Callable, Iterator, Sequence
from typing import Any

from turkeypigs_env.display.drawing import INK, Colour, Pen
from turkeypigs_env.display.wording import duration, plural, visible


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


def _numbers(*numbers: float) -> str:
    return " ".join(f"{number:.4g}" for number in numbers)


class _SvgPen(Pen):
    def __init__(self) -> None:
        self.markup = ""

    @contextlib.contextmanager
    def at(self, x: float, y: float, scale: float = 1) -> Iterator[None]:
        self.markup += f"<g transform='translate({_numbers(x, y)}) scale({_numbers(scale)})'>"
        yield
        self.markup += "</g>"

    def _add(self, tag: str, **attributes: str | float | None) -> None:
        written = (
            f" {name.replace('_', '-')}='{value if isinstance(value, str) else _numbers(value)}'"
            for name, value in attributes.items()
            if value is not None
        )
        self.markup += f"<{tag}{''.join(written)}/>"

    def _box(
        self, corners: Sequence[float], fill: Colour, edge: Colour, radius: float, width: float
    ) -> None:
        x, y, right, bottom = corners
        size = {"width": right - x, "height": bottom - y, "rx": radius, "stroke_width": width}
        self._add("rect", x=x, y=y, fill=fill or "none", stroke=edge, **size)

    def _oval(
        self, x: float, y: float, across: float, down: float, fill: str, edge: Colour
    ) -> None:
        self._add("ellipse", cx=x, cy=y, rx=across, ry=down, fill=fill, stroke=edge)

    def wedge(self, radius: float, start: float, stop: float, fill: str) -> None:
        angles = map(math.radians, (start, stop))
        first, last = (_numbers(radius * math.cos(a), radius * math.sin(a)) for a in angles)
        arc = _numbers(radius, radius, 0, int(stop - start > 180), 1)
        self._add("path", d=f"M0 0L{first}A{arc} {last}Z", fill=fill, stroke=INK)

    def _polygon(self, points: Sequence[float], fill: str) -> None:
        self._add("polygon", points=_numbers(*points), fill=fill)

    def _line(self, points: Sequence[float], colour: str, width: float) -> None:
        outline = _numbers(*points)
        self._add("polyline", points=outline, fill="none", stroke=colour, stroke_width=width)


def as_svg(draw: Callable[..., None], *arguments: Any) -> str:
    """Return the SVG elements of what `draw(pen, *arguments)` draws."""
    draw(pen := _SvgPen(), *arguments)
    return pen.markup
