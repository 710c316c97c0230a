"""Positions and public events of The Three Little Pigs as plain JSON data."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from turkeypigs_env.games.pigs import houses, rules, state
from turkeypigs_env.games.pigs.state import MAX_POTS, MAX_ROLLS, NUM_DICE
from turkeypigs_env.games.record import NOBODY, NOTHING, optional_name, optional_name_index
from turkeypigs_env.jit import Record
from turkeypigs_env.support import checks

BY_SEAT = "houses"
_FIELDS = (
    *("phase", "player", "turn", "dice", "rolls", "spent"),
    *("holding", "stacks", "houses", "bonus"),
)
_HOUSE_FIELDS = ("door", "windows", "roof", "pots")
_KEPT = [[die for die in range(NUM_DICE) if keep >> die & 1] for keep in range(state.NUM_KEEPS)]


def houses_of(g: Record, seat: int) -> list[Record]:
    return list(g.houses[seat, : g.house_counts[seat]])


def snapshot(g: Record) -> dict[str, Any]:
    holding = {"tile": state.TILES[g.holding], "pots": int(g.holding_pots)}
    position = {
        "phase": state.PHASES[g.phase],
        "player": int(g.to_act),
        "turn": int(g.turn),
        "dice": [state.FACES[face] for face in g.dice],
        "rolls": int(g.rolls),
        "spent": g.spent.tolist(),
        "holding": None if g.holding == NOTHING else holding,
        "stacks": {
            name: g.stacks[tile, : g.stack_sizes[tile]][::-1].tolist()
            for tile, name in enumerate(state.TILES)
        },
        "houses": [
            [_house_snapshot(house) for house in houses_of(g, seat)]
            for seat in range(g.num_players)
        ],
        "bonus": {
            name: None if seat == NOBODY else int(seat)
            for name, seat in zip(state.MATERIALS, g.bonus, strict=True)
        },
    }
    if g.phase == state.OVER:
        position["result"] = {
            "scores": g.points[: g.num_players].tolist(),
            "winners": np.flatnonzero(g.won).tolist(),
        }
    return position


def _house_snapshot(house: Record) -> dict[str, Any]:
    return {
        "door": optional_name(house.door, state.MATERIALS),
        "windows": house.windows.tolist(),
        "roof": optional_name(house.roof, state.MATERIALS),
        "pots": house.pots.tolist(),
    }


def restore(g: Record, position: Mapping[str, Any]) -> None:
    checks.mapping(position, "fields", _FIELDS, _FIELDS)
    players = int(g.num_players)
    g.phase = checks.name_index(position["phase"], "phase", state.PHASES[: state.OVER])
    for seat, owned in enumerate(checks.per_seat(position["houses"], "houses", players)):
        owned = checks.items(owned, f"houses[{seat}]", 0, state.MAX_HOUSES)
        g.house_counts[seat] = len(owned)
        for index, house in enumerate(owned):
            _restore_house(g.houses[seat, index], house, f"houses[{seat}][{index}]")
    g.to_act = checks.integer(position["player"], "player", 0, players - 1)
    turn = checks.integer(position["turn"], "turn", 0)
    if turn >= g.max_turns:
        raise ValueError(f"turn must be below max_turns ({g.max_turns}), not {turn}")
    g.turn = turn
    _restore_dice(g, position)
    _restore_tiles(g, position)
    _restore_bonus(g, position["bonus"])
    _check_tile_counts(g)
    _check_spent(g)
    _check_phase(g)


def _restore_house(house: Record, given: Any, field: str) -> None:
    checks.mapping(given, field, _HOUSE_FIELDS, _HOUSE_FIELDS)
    house.door = optional_name_index(given["door"], f"{field}.door", state.MATERIALS)
    house.roof = optional_name_index(given["roof"], f"{field}.roof", state.MATERIALS)
    windows = checks.items(given["windows"], f"{field}.windows", state.NUM_MATERIALS)
    house.windows[:] = checks.integers(windows, f"{field}.windows", 0, state.STACK_SIZE)
    if houses.walls(house) == 0:
        raise ValueError(f"{field} has no door or window")
    for material, pots in enumerate(
        checks.items(given["pots"], f"{field}.pots", state.NUM_MATERIALS)
    ):
        name, tiles = f"{field}.pots[{material}]", houses.tiles_of(house, material)
        if checks.integer(pots, name, 0) and not tiles:
            raise ValueError(f"{name} must be 0, as the house has no {state.MATERIALS[material]}")
        house.pots[material] = checks.integer(pots, name, 0, tiles * MAX_POTS)


def _restore_dice(g: Record, position: Mapping[str, Any]) -> None:
    for die, name in enumerate(checks.items(position["dice"], "dice", NUM_DICE)):
        g.dice[die] = checks.name_index(name, f"dice[{die}]", state.FACES)
        if g.dice[die] not in state.DIE_FACES[die]:
            raise ValueError(f"dice[{die}] cannot show {name!r}: that die has no such face")
    rules.count_faces(g)
    g.rolls = checks.integer(position["rolls"], "rolls", 1, MAX_ROLLS)
    spent = checks.items(position["spent"], "spent", state.NUM_PARTS)
    g.spent[:] = checks.integers(spent, "spent", 0, NUM_DICE)


def _restore_tiles(g: Record, position: Mapping[str, Any]) -> None:
    stacks = checks.mapping(position["stacks"], "stacks", state.TILES)
    for tile, name in enumerate(state.TILES):
        pots = checks.items(stacks.get(name, []), f"stacks.{name}", 0, state.STACK_SIZE)
        g.stack_sizes[tile] = len(pots)
        g.stacks[tile, : len(pots)] = checks.integers(pots, f"stacks.{name}", 0, MAX_POTS)[::-1]
    g.holding = NOTHING
    if position["holding"] is not None:
        holding = checks.mapping(position["holding"], "holding", ("tile", "pots"), ("tile", "pots"))
        g.holding = checks.name_index(holding["tile"], "holding.tile", state.TILES)
        g.holding_pots = checks.integer(holding["pots"], "holding.pots", 0, MAX_POTS)


def _restore_bonus(g: Record, bonus: Any) -> None:
    checks.mapping(bonus, "bonus", state.MATERIALS)
    g.bonus[:] = NOBODY
    for material, name in enumerate(state.MATERIALS):
        if bonus.get(name) is not None:
            g.bonus[material] = checks.integer(bonus[name], f"bonus.{name}", 0, g.num_players - 1)
            if not g.bonus_cards:
                raise ValueError(f"bonus.{name} must be null without the option bonus_cards")


def _check_tile_counts(g: Record) -> None:
    built = [house for seat in range(g.num_players) for house in houses_of(g, seat)]
    for tile, name in enumerate(state.TILES):
        material = houses.material_of(tile)
        count = int(g.stack_sizes[tile]) + (g.holding == tile)
        for house in built:
            parts = {
                state.ROOF: house.roof == material,
                state.WINDOW: house.windows[material],
                state.DOOR: house.door == material,
            }
            count += int(parts[houses.part_of(tile)])
        if count > state.STACK_SIZE:
            raise ValueError(
                f"stacks, houses and holding have {count} {name} tiles; "
                f"the game has {state.STACK_SIZE}"
            )


def _check_spent(g: Record) -> None:
    for part, name in enumerate(state.PARTS):
        spent, showing = g.spent[part], g.showing[part]
        least = state.STRAW_PRICE if g.split_dice else max(state.STRAW_PRICE, showing)
        if spent and not least <= spent <= showing:
            raise ValueError(
                f"spent[{part}] is {spent}, which no purchase leaves of {showing} {name}"
            )


def _check_phase(g: Record) -> None:
    def require(holds: Any, reason: str) -> None:
        if not holds:
            raise ValueError(f"phase {state.PHASES[g.phase]!r} {reason}")

    wolves = g.showing[state.WOLF_FACE]
    is_wolf = wolves >= state.WOLVES_TO_BLOW
    require(is_wolf == (g.phase == state.WOLF), f"is at odds with dice: {wolves} wolf")
    if g.phase == state.PLACE:
        require(g.holding != NOTHING, "needs a tile in holding")
        part = houses.part_of(g.holding)
        require(g.spent[part] >= rules.price(g.holding), "needs the price of holding in spent")
        require(rules.count_places(g, part)[0], "needs an unroofed house for the roof in holding")
    else:
        require(g.holding == NOTHING, "needs holding to be null")
    if g.phase in (state.ROLL, state.WOLF):
        require(not g.spent.any(), "needs spent to be all 0, as buying ends the rolling")
    if g.phase == state.ROLL:
        require(g.rolls < MAX_ROLLS, f"needs a reroll left, but rolls is {MAX_ROLLS}")
    if g.phase == state.BUILD:
        require(g.rolls == MAX_ROLLS or g.spent.any(), f"needs {MAX_ROLLS} rolls, or dice in spent")


def describe_event(event: list[int], num_players: int) -> dict[str, Any]:
    kind, seat, first, second, third, fourth, _, _ = event
    if kind == state.ROLLED:
        dice = [state.FACES[face] for face in event[3:]]
        return {"type": "roll", "seat": seat, "kept": _KEPT[first].copy(), "dice": dice}
    if kind == state.BOUGHT:
        return {"type": "buy", "seat": seat, "tile": state.TILES[first], "pots": second}
    if kind == state.PLACED:
        tile, is_new = state.TILES[first], bool(third)
        return {"type": "place", "seat": seat, "tile": tile, "house": second, "new": is_new}
    if kind == state.BLEW:
        target = {"victim": first, "house": None if fourth == NOTHING else fourth}
        effect = {"spin": state.MATERIALS[second], "lost": third}
        return {"type": "blow", "seat": seat, **target, **effect}
    if kind == state.EARNED_CARD:
        return {"type": "earn_card", "seat": seat, "material": state.MATERIALS[first]}
    return {"type": "pass", "seat": seat}
