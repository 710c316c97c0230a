"""The bitmap of Happy Turkey Day."""

from collections.abc import Sequence

from turkeypigs_env.display import turkey_art as art
from turkeypigs_env.display import turkey_text as text
from turkeypigs_env.display.drawing import EDGE, FAINT, GOLD, INK, MARGIN, RED, WHITE, WIDTH, Canvas
from turkeypigs_env.display.wording import plural
from turkeypigs_env.games.record import NOTHING
from turkeypigs_env.games.turkey.state import DIET_CARD, KINDS, NUM_COOPS, PICK
from turkeypigs_env.jit import Record

_COOP_WIDTH, _PLAYERS_TOP, _PLAYERS_HEIGHT, _GAP = 152, 254, 286, 8
_TOKENS_DRAWN = 8


def _coop(c: Canvas, g: Record, coop: int) -> None:
    half = _COOP_WIDTH / 2 - 6
    c.box((-half + 6, 40, half - 6, 160), "#ecd3a5")
    for plank in range(60, 160, 20):
        c.line((-half + 7, plank, half - 7, plank), "#d6b87f")
    c.shape((-half, 42, 0, 4, half, 42), RED)
    c.text(0, 28, text.COOP_LETTERS[coop], 20, WHITE, "mm", bold=True)
    kinds = [kind for kind, count in enumerate(g.coops[coop]) if count]
    for column, kind in enumerate(kinds):
        x, count = (column - (len(kinds) - 1) / 2) * 60, g.coops[coop, kind]
        for card in range(count):
            with c.at(x, 78 + (card + 0.5) * min(12, 36 / count) - (0 if count > 1 else -8), 1.3):
                art.card(c, kind)
        c.text(x, 150, f"{count} {KINDS[kind]}", 12, INK, "mm", bold=True, room=60)
    visitors = [seat for seat in range(g.num_players) if g.revealed[seat] == coop]
    for index, seat in enumerate(visitors if text.shows_reveal(g) else []):
        x = (index - (len(visitors) - 1) / 2) * 27
        c.dot(x, 178, 12, "#8a5632", INK)
        c.text(x, 178, seat, 14, WHITE, "mm", bold=True)


def _deck_and_diet(c: Canvas, g: Record) -> None:
    c.panel((0, 0, 160, 190))
    c.text(42, 18, "Deck", 14, anchor="mm", bold=True)
    for shift in (4, 2, 0):
        c.box((18 + shift, 34 + shift, 62 + shift, 92 + shift), "#3f6b4f", INK, 5)
    c.text(40, 63, g.cards_left, 20, WHITE, "mm", bold=True)
    c.text(118, 18, "Diet", 14, anchor="mm", bold=True)
    if g.diet == NOTHING:
        c.box((96, 34, 140, 92), None, EDGE, 5)
    else:
        with c.at(118, 63, 1.38):
            art.card(c, g.diet)
        c.text(118, 104, KINDS[g.diet], 12, anchor="mm")
    c.text(80, 128, "still in the deck", 11, FAINT, "mm")
    for kind, count in enumerate(g.unseen):
        with c.at(22 + 29 * kind, 150, 0.8):
            art.ICONS[kind](c)
        c.text(22 + 29 * kind, 174, count, 13, anchor="mm")


def _player(c: Canvas, g: Record, seat: int, name: str, width: float) -> None:
    c.panel(
        (0, 0, width, _PLAYERS_HEIGHT),
        lit=bool(g.won[seat] or (g.phase == PICK and g.to_act == seat)),
    )
    c.text(12, 18, name, 16, bold=True, room=width - 100)
    c.text(width - 12, 18, plural(g.points[seat], "point"), 15, anchor="rm", room=76)
    with c.at(48, 70):
        art.roast(c) if g.eliminated[seat] else art.turkey(c, g.sizes[seat])
    middle = (width + 84) / 2
    for mark in text.marks(g, seat):
        fill, colour = {
            "farmer": ("#3f6b4f", WHITE),
            "eliminated": (RED, WHITE),
            "winner": (GOLD, INK),
        }[mark]
        c.label(middle, 48, mark, 80, fill, colour)
    if g.revealed[seat] != NOTHING and text.shows_reveal(g):
        c.label(
            middle,
            74,
            text.card_name(g.revealed[seat]),
            80,
            "#dcecf7" if g.revealed[seat] == DIET_CARD else "#ecd3a5",
        )
    c.text(middle, 99, f"size {g.sizes[seat]}", 14, anchor="mm")
    c.text(12, 124, f"fat {g.fat[seat]}", 14, RED, bold=True, room=42)
    for token in range(min(g.fat[seat], 2 * _TOKENS_DRAWN)):
        c.dot(
            66 + token * min(17, (width - 84) / max(min(g.fat[seat], 2 * _TOKENS_DRAWN) - 1, 1)),
            124,
            7.5,
            "#f0806c",
            INK,
        )
    step = (width - 12) / len(KINDS)
    for kind, count in enumerate(g.hands[seat]):
        x, scale = 6 + step * (kind + 0.5), min(1.15, step / 35)
        if not count:
            c.box(
                (x - 16 * scale, 168 - 21 * scale, x + 16 * scale, 168 + 21 * scale), None, EDGE, 4
            )
        for card in range(count):
            with c.at(x, 168 + card * min(13, 68 / max(count - 1, 1)), scale):
                art.card(c, kind)
        c.text(x, 273, count, 14, INK if count else FAINT, "mm", bold=bool(count))


def draw(c: Canvas, g: Record, names: Sequence[str]) -> None:
    with c.at(MARGIN, 56):
        _deck_and_diet(c, g)
    for coop in range(NUM_COOPS):
        with c.at(WIDTH - MARGIN - (NUM_COOPS - coop - 0.5) * _COOP_WIDTH, 54):
            _coop(c, g, coop)
    step = (WIDTH - 2 * MARGIN + _GAP) / g.num_players
    for seat, name in enumerate(names):
        with c.at(MARGIN + seat * step, _PLAYERS_TOP):
            _player(c, g, seat, name, step - _GAP)
