"""A game's table in HTML, with real text. The replay page and the play page both show this."""

import functools
from typing import Any

from turkeypigs_env.display import pigs_art, pigs_text, turkey_art, turkey_text
from turkeypigs_env.display.pages import as_svg, template
from turkeypigs_env.games import pigs, turkey
from turkeypigs_env.games.game import Game
from turkeypigs_env.games.pigs.position import houses_of

_TEMPLATES: dict[Game, tuple[str, dict[str, Any]]] = {
    turkey.GAME: ("turkey_table.html", {"art": turkey_art, "text": turkey_text}),
    pigs.GAME: ("pigs_table.html", {"art": pigs_art, "text": pigs_text, "houses_of": houses_of}),
}


@functools.cache
def table_macros(game: Game) -> Any:
    """Return the macros of the game's template, which `table.html` lists."""
    name, own = _TEMPLATES[game]
    shared = {"state": game.state, "rules": game.rules, "as_svg": as_svg}
    return template(f"display/{name}").make_module(own | shared)
