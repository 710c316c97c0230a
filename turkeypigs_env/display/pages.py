"""Building blocks for web pages: Jinja templates that escape users' text, and an SVG canvas.

A game's pictures share their SVG fragments, so that hundreds of them fit in a small page.
"""

import contextlib
import html
import math
from collections.abc import Callable, Iterator, Sequence
from typing import Any

from turkeypigs_env.display.drawing import INK, WIDTH, Canvas, Colour, Lettering

# Control characters and bidirectional formatting characters are shown as escape sequences.
_UNSEEN = (
    *range(9),
    *range(11, 32),
    *range(127, 160),
    *range(0x202A, 0x202F),
    *range(0x2066, 0x206A),
)
_SHOWN = {code: ascii(chr(code)).strip("'") for code in _UNSEEN}
_ANCHORS = {"lm": None, "mm": "middle", "rm": "end"}
_BASELINE = 0.35  # The baseline's distance below the middle of the text, in font sizes.


def _as_text(value: Any) -> Any:
    return value.translate(_SHOWN) if type(value) is str else value


def load_template(package: str, name: str, **filters: Callable[..., str]) -> Any:
    import jinja2  # It is slow to import, and most programs write no page.

    environment = jinja2.Environment(
        loader=jinja2.PackageLoader(package, "."),
        autoescape=True,
        finalize=_as_text,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters |= filters
    return environment.get_template(name)


def _numbers(*numbers: float) -> str:
    return " ".join(f"{number:.4g}" for number in numbers)


class VectorCanvas(Canvas):
    """An SVG canvas. Each key of `pieces` is markup, or the numbers of earlier pieces to join."""

    def __init__(self) -> None:
        self.pieces: dict[str | tuple[int, ...], int] = {}
        self._group: list[int] = []

    def _number(self, piece: str | tuple[int, ...]) -> int:
        return self.pieces.setdefault(piece, len(self.pieces))

    def finish(self) -> int:
        """Return the piece number of the picture just drawn, and start a blank one."""
        picture, self._group = self._number(tuple(self._group)), []
        return picture

    @contextlib.contextmanager
    def at(self, x: float, y: float, scale: float = 1) -> Iterator[None]:
        outer, self._group = self._group, []
        yield
        opening = f"<g transform='translate({_numbers(x, y)}) scale({_numbers(scale)})'>"
        group = self._number(opening), self.finish(), self._number("</g>")
        self._group = [*outer, self._number(group)]

    def _add(self, tag: str, words: str = "", **attributes: str | float | None) -> None:
        written = (
            f" {name.replace('_', '-')}='{value if isinstance(value, str) else _numbers(value)}'"
            for name, value in attributes.items()
            if value is not None
        )
        self._group.append(self._number(f"<{tag}{''.join(written)}>{html.escape(words)}</{tag}>"))

    def _box(
        self, corners: Sequence[float], fill: Colour, edge: Colour, radius: float, width: float
    ) -> None:
        x, y, right, bottom = corners
        size = {"width": right - x, "height": bottom - y, "rx": radius, "stroke_width": width}
        self._add("rect", "", x=x, y=y, fill=fill or "none", stroke=edge, **size)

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

    def _text(self, x: float, y: float, words: str, style: Lettering) -> None:
        self._add(
            "text",
            words,
            x=x,
            y=y + _BASELINE * style.size,
            fill=style.colour,
            font_size=style.size,
            font_weight="bold" if style.bold else None,
            text_anchor=_ANCHORS[style.anchor],
            data_room=style.room if style.room < WIDTH else None,  # The browser fits the text.
        )
