"""The public events of The Three Little Pigs as plain data."""

from typing import Any

from turkeypigs_env.games.pigs.state import (
    BLEW,
    BOUGHT,
    EARNED_CARD,
    FACES,
    MATERIALS,
    NUM_DICE,
    NUM_KEEPS,
    PLACED,
    ROLLED,
    TILES,
)
from turkeypigs_env.games.record import NOTHING

_KEPT = [[die for die in range(NUM_DICE) if keep >> die & 1] for keep in range(NUM_KEEPS)]


def describe(event: list[int], num_players: int) -> dict[str, Any]:
    kind, seat, first, second, third, fourth, fifth, sixth = event
    if kind == ROLLED:
        dice = [FACES[second], FACES[third], FACES[fourth], FACES[fifth], FACES[sixth]]
        return {"type": "roll", "seat": seat, "kept": _KEPT[first].copy(), "dice": dice}
    if kind == BOUGHT:
        return {"type": "buy", "seat": seat, "tile": TILES[first], "pots": second}
    if kind == PLACED:
        tile, is_new = TILES[first], bool(third)
        return {"type": "place", "seat": seat, "tile": tile, "house": second, "new": is_new}
    if kind == BLEW:
        target = {"victim": first, "house": None if fourth == NOTHING else fourth}
        return {"type": "blow", "seat": seat, **target, "spin": MATERIALS[second], "lost": third}
    if kind == EARNED_CARD:
        return {"type": "earn_card", "seat": seat, "material": MATERIALS[first]}
    return {"type": "pass", "seat": seat}
