"""Text helpers that all games share."""

from collections.abc import Callable, Sequence

import numpy as np

from turkeypigs_env.games.record import TRUNCATED, events_since
from turkeypigs_env.jit import Record

Names = Sequence[str] | None
_LONGEST_NAME = 24


def seat_names(g: Record, names: Names) -> Sequence[str]:
    return names or [f"Player {seat}" for seat in range(g.num_players)]


def player_names(players: Names) -> list[str] | None:
    """Return the players' names, shortened, made printable and prefixed with their seats."""
    if players is None:
        return None
    cut = (
        n if len(n) <= _LONGEST_NAME else f"{n[:9]}...{n[12 - _LONGEST_NAME :]}" for n in players
    )
    shown = ("".join(letter if letter.isprintable() else "?" for letter in name) for name in cut)
    return [f"#{seat} {name}" for seat, name in enumerate(shown)]


def plural(count: int, noun: str) -> str:
    return f"{count} {noun}{'' if count == 1 else 's'}"


def duration(seconds: float, microseconds: str = "us") -> str:
    """Format a duration. Microseconds are "us" by default, as some terminals cannot show µ."""
    if seconds >= 1e-3:
        return f"{seconds * 1e3:,.1f} ms"
    return f"{seconds * 1e6:.1f} {microseconds}" if seconds else "-"


def listed(words: Sequence[str]) -> str:
    return " and ".join(filter(None, [", ".join(words[:-1]), *words[-1:]]))


def result_sentence(g: Record, names: Sequence[str]) -> str:
    winners = np.flatnonzero(g.won).tolist()
    if g.ending == TRUNCATED:
        return "Out of turns: nobody wins."
    if not winners:
        return "Nobody wins."
    label = "Winner" if len(winners) == 1 else "Winners"
    points = plural(g.points[winners[0]], "point")
    return f"{label}: {listed([names[seat] for seat in winners])}, with {points}."


def latest_events(g: Record, opens: Callable[[list[int]], bool]) -> list[list[int]]:
    """Return the events from the last one for which `opens` is true, or else all that are kept."""
    events = events_since(g, 0)
    openings = [index for index, event in enumerate(events) if opens(event)]
    return events[openings[-1] if openings else 0 :]


def columns(rows: Sequence[Sequence[object]]) -> list[str]:
    """Format rows as lines, with the first and last columns aligned left and the others right."""
    cells = [[str(cell) for cell in row] for row in rows]
    widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
    return [
        "  ".join(
            [row[0].ljust(widths[0]), *map(str.rjust, row[1:-1], widths[1:]), row[-1]]
        ).rstrip()
        for row in cells
    ]
