"""A game's table in HTML, with real text. The replay page and the play page both show this."""

import functools
from typing import Any

from turkeypigs_env.display.by_game import PICTURES, TEACHING, TEMPLATES
from turkeypigs_env.display.pages import as_svg, template
from turkeypigs_env.games.game import Game


@functools.cache
def table_macros(game: Game) -> Any:
    """Return the macros of the game's template, which `table.html` lists."""
    own = {"art": PICTURES[game], "text": TEACHING[game], "state": game.state, "rules": game.rules}
    shared = {"as_svg": as_svg, "cached": functools.cache}
    return template(TEMPLATES[game]).make_module(own | shared)
