"""The rules files and position files that users type."""

from typing import Any

from turkeypigs_env.games import checks, files, get_game
from turkeypigs_env.games.setup import Setup

RULES_FORMAT = 0


def load_rules(path: files.PathLike, game: str) -> dict[str, Any]:
    """The options in a TOML rules file, checked, as keywords for any constructor."""
    name, options = get_game(game).name, files.read_toml(path)
    try:
        checks.format_version(options.pop("format", 0), "it", RULES_FORMAT)
        if (made_for := options.pop("game", name)) != name:
            raise ValueError(f"it is for the game {checks.shown(made_for)}, not {name!r}")
        Setup(name, options, keywords=("game", "format"))
    except ValueError as error:
        raise ValueError(f"{path}: {error}") from None
    return options


def setup_for_position(game: str, position: dict[str, Any], options: dict[str, Any]) -> Setup:
    """With as many players as the position seats, unless the options say otherwise."""
    seats = position.get(get_game(game).position.BY_SEAT)
    return Setup(game, ({"num_players": len(seats)} if isinstance(seats, list) else {}) | options)


def load_position(path: files.PathLike) -> dict[str, Any]:
    """A position from a JSON file, for `reset(options={"position": ...})`, which checks it."""
    return files.read_json(path)
