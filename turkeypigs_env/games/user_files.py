"""The rules files and position files that users type."""

from typing import Any

from turkeypigs_env.games import get_game
from turkeypigs_env.games.setup import Setup
from turkeypigs_env.support import checks, files

RULES_FORMAT = 0


def load_rules(path: files.PathLike, game: str) -> dict[str, Any]:
    """Read and check a rules file.

    Args:
        path: A TOML file of at most 1 MB.
        game: The name of the game that it must be for.

    Returns:
        Its options, as keywords for any constructor.

    Examples:
        >>> _ = Path("rules.toml").write_text("bonus_cards = true")
        >>> load_rules("rules.toml", "three_little_pigs")
        {'bonus_cards': True}
    """
    name, options = get_game(game).name, files.read_toml(path)
    try:
        checks.format_version(options.pop("format", 0), "it", RULES_FORMAT)
        if (made_for := get_game(options.pop("game", name)).name) != name:
            raise ValueError(f"it is for the game {made_for!r}, not {name!r}")
        Setup(name, options, keywords=("game", "format"))
    except ValueError as error:
        raise ValueError(f"{path}: {error}") from None
    return options


def setup_for_position(game: str, position: dict[str, Any], options: dict[str, Any]) -> Setup:
    """With as many players as the position seats, unless the options say otherwise."""
    seats = position.get(get_game(game).position.BY_SEAT)
    return Setup(game, ({"num_players": len(seats)} if isinstance(seats, list) else {}) | options)


def load_position(path: files.PathLike) -> dict[str, Any]:
    """Read a position, for `reset(options={"position": ...})`, which checks it.

    Args:
        path: A JSON file of at most 1 MB.

    Examples:
        >>> env = happy_turkey_day_v0.env()
        >>> env.reset()
        >>> _ = Path("start.json").write_text(json.dumps(env.snapshot()))
        >>> env.reset(options={"position": load_position("start.json")})
    """
    return files.read_json(path)
