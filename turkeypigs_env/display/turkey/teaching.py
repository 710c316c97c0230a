"""Happy Turkey Day for a learner."""

from collections.abc import Hashable

from turkeypigs_env.display.wording import listed
from turkeypigs_env.games.turkey.state import (
    BOTTOM_CARDS,
    CHOOSE,
    DIET,
    DIET_CARD,
    FAILED_DIET_TOKENS,
    FATTEST_TOKENS,
    INSPECTION_KINDS,
    KINDS,
    RUNNER_UP_TOKENS,
)
from turkeypigs_env.support.compiled import Record

_CARDS_SHOWN = 8


def _scoring(g: Record) -> list[str]:
    kinds_by_row: dict[str, list[str]] = {}
    for kind, points in zip(KINDS, g.kind_points, strict=True):
        kinds_by_row.setdefault(", ".join(map(str, points[:_CARDS_SHOWN])), []).append(kind)
    lines = [
        f"Holding 0, 1, 2 ... cards of {'a kind' if len(kinds) == len(KINDS) else listed(kinds)} "
        f"scores {row} ..."
        for row, kinds in kinds_by_row.items()
    ]
    if g.full_set_points:
        lines.append(f"Each set of all the kinds scores {g.full_set_points}.")
    most = zip(KINDS, g.most_points, strict=True)
    return lines + [f"The survivor with the most {kind} gets {n}." for kind, n in most if n]


def rules(g: Record) -> list[str]:
    return [
        "Score the most points with your cards, but do not end with the most fat: those who do "
        "are eliminated.",
        "Each round, a card is dealt to each coop, and the farmer names a kind as the diet. Then "
        "everyone secretly chooses a coop or the diet card.",
        "A lone visitor empties its coop. Several eat in turn, thinnest first, and each takes half "
        "of what is left, rounded up. A dieter discards all its cards of the named kind or, with "
        f"none, gets {FAILED_DIET_TOKENS} fat.",
        f"A coop that comes to hold {INSPECTION_KINDS} kinds is inspected. The turkey with the "
        f"most cards gets {FATTEST_TOKENS} fat and the next {RUNNER_UP_TOKENS}, and the thinnest "
        "takes one card of each kind. Ties go to the farmer, and then clockwise.",
        f"Thanksgiving is among the last {BOTTOM_CARDS} cards. It hands out fat once more, and "
        "ends the game.",
        " ".join(_scoring(g)),
    ]


def kind_of_mistake(g: Record, action: int, best: int) -> str:
    if g.phase != CHOOSE:
        return "names the wrong diet" if g.phase == DIET else "takes the wrong cards"
    if DIET_CARD not in (action, best):
        return "goes to the wrong coop"
    return "diets when it should eat" if action == DIET_CARD else "eats when it should diet"


def gist(g: Record, action: int) -> Hashable:
    return action
