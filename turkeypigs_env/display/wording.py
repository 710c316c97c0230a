"""Text helpers that all games share."""

from collections import Counter
from collections.abc import Callable, Iterable, Sequence

import numpy as np

from turkeypigs_env.games.record import TRUNCATED, events_since
from turkeypigs_env.games.recording import Forfeit
from turkeypigs_env.jit import Record

Names = Sequence[str] | None
PERSON = "you"  # The player's name for the seat of whoever plays in the terminal or the browser.
_LONGEST_NAME = 24
# Control characters, those that change the direction of text, and surrogates.
_UNSEEN = ((0, 9), (11, 32), (127, 160), (0x202A, 0x202F), (0x2066, 0x206A), (0xD800, 0xE000))
_ESCAPES = {code: ascii(chr(code)).strip("'") for ends in _UNSEEN for code in range(*ends)}


def visible(text: str) -> str:
    """Write the characters that would hide or disturb other text as escape sequences."""
    return text.translate(_ESCAPES)


def shortened(names: Iterable[str], longest: int) -> dict[str, str]:
    """Map each name to a visible one without its middle, unless it would then be like another."""
    start, end = longest // 2 - 3, longest // 2
    cut = {n: n if len(n) <= longest else f"{n[:start]}...{n[-end:]}" for n in names}
    counts = Counter(cut.values())
    kept = {name: short if counts[short] == 1 else name for name, short in cut.items()}
    return {n: visible(s).replace("\n", r"\n").replace("\t", r"\t") for n, s in kept.items()}


def seat_names(g: Record, names: Names) -> Sequence[str]:
    return names or [f"Player {seat}" for seat in range(g.num_players)]


def player_names(players: Names) -> list[str] | None:
    """Return the players' names, shortened, made printable and prefixed with their seats."""
    if players is None:
        return None
    short = shortened(players, _LONGEST_NAME)
    return [f"#{seat} {short[name]}" for seat, name in enumerate(players)]


def in_brackets_if_person(players: Sequence[str]) -> list[str]:
    """Our sentences are in the third person, and "#0 you rolls" would read as a mistake."""
    return [f"({name})" if name == PERSON else name for name in players]


def full_names(g: Record, players: Names) -> Sequence[str]:
    return seat_names(g, [f"#{seat} {name}" for seat, name in enumerate(players or [])])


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


def forfeit_sentences(forfeits: Sequence[Forfeit], names: Sequence[str]) -> list[str]:
    return [
        f"{names[seat]} scores 0 and cannot win, as a stand-in took its seat "
        + ("at a move that was not recorded." if move is None else f"at move {move}.")
        for seat, move in forfeits
    ]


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
