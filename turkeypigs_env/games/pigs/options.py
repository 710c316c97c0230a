"""The options of The Three Little Pigs. The default flowerpots stand in for the printed ones."""

from collections.abc import Mapping
from typing import Any

from turkeypigs_env.games.pigs.state import MAX_POTS, MAX_TURNS, STACK_SIZE, TILES
from turkeypigs_env.jit import Array, Record
from turkeypigs_env.support import checks

DEFAULTS: dict[str, Any] = {
    "bonus_cards": False,
    "wolf_target": "player",
    "split_dice": False,
    "flowerpots": None,
    "max_turns": 1000,
}
_STAND_IN = [1, 0, 0, 0]


def check_options(options: Mapping[str, Any]) -> dict[str, Any]:
    given = {} if options["flowerpots"] is None else options["flowerpots"]
    checks.mapping(given, "flowerpots", TILES)
    flowerpots = {}
    for tile in TILES:
        field = f"flowerpots.{tile}"
        pots = checks.items(given.get(tile, _STAND_IN), field, STACK_SIZE)
        flowerpots[tile] = sorted(checks.integers(pots, field, 0, MAX_POTS), reverse=True)
    return {
        "bonus_cards": checks.boolean(options["bonus_cards"], "bonus_cards"),
        "wolf_target": checks.one_of(options["wolf_target"], "wolf_target", ("player", "house")),
        "split_dice": checks.boolean(options["split_dice"], "split_dice"),
        "flowerpots": flowerpots,
        "max_turns": checks.integer(options["max_turns"], "max_turns", 1, MAX_TURNS),
    }


def store_options(g: Record, options: Mapping[str, Any]) -> None:
    g.bonus_cards = options["bonus_cards"]
    g.wolf_names_house = options["wolf_target"] == "house"
    g.split_dice = options["split_dice"]
    g.flowerpots[:] = [options["flowerpots"][tile] for tile in TILES]
    g.max_turns = options["max_turns"]


def shown_options(games: Array) -> dict[str, Any]:
    switches = games[["bonus_cards", "split_dice", "wolf_names_house"]]
    if (switches != switches[0]).any():
        raise ValueError("the observations show different rule options, but a batch has one set")
    return {
        "bonus_cards": bool(games[0].bonus_cards),
        "wolf_target": "house" if games[0].wolf_names_house else "player",
        "split_dice": bool(games[0].split_dice),
        "max_turns": int(games["max_turns"].max().clip(1, MAX_TURNS)),
    }
