"""A game's table in HTML, with real text. The replay page and the play page both show this."""

import functools
from typing import Any

import numpy as np

from turkeypigs_env.display import pigs_art, pigs_text, turkey_art, turkey_text
from turkeypigs_env.display.pages import as_svg, template
from turkeypigs_env.games import pigs, turkey
from turkeypigs_env.games.game import Game
from turkeypigs_env.games.pigs.position import houses_of
from turkeypigs_env.games.pigs.state import HOUSE_RECORD
from turkeypigs_env.jit import Record


@functools.lru_cache(1000)
def _house(record: bytes) -> tuple[str, tuple[tuple[int, int, int], ...]]:
    house = np.frombuffer(record, HOUSE_RECORD)[0]
    return pigs_text.house_name(house), tuple(pigs_art.tiles_of(house))[::-1]


def _village(g: Record, seat: int) -> list[tuple[str, tuple[tuple[int, int, int], ...]]]:
    """Return each house's words, and its tiles from the top. Most are as in the last scene."""
    return [_house(house.tobytes()) for house in houses_of(g, seat)]


_TEMPLATES: dict[Game, tuple[str, dict[str, Any]]] = {
    turkey.GAME: ("turkey_table.html", {"art": turkey_art, "text": turkey_text}),
    pigs.GAME: ("pigs_table.html", {"art": pigs_art, "text": pigs_text, "village": _village}),
}


@functools.cache
def table_macros(game: Game) -> Any:
    """Return the macros of the game's template, which `table.html` lists."""
    name, own = _TEMPLATES[game]
    shared = {"state": game.state, "rules": game.rules, "as_svg": as_svg, "cached": functools.cache}
    return template(f"display/{name}").make_module(own | shared)
