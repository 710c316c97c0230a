"""The rules about one house: what fits on it, what it scores, and what the wolf leaves of it."""

from turkeypigs_env.games.pigs import state
from turkeypigs_env.games.record import NOTHING
from turkeypigs_env.jit import Record, inline, total


@inline
def material_of(tile: int) -> int:
    return tile // state.NUM_PARTS


@inline
def part_of(tile: int) -> int:
    return tile % state.NUM_PARTS


@inline
def clear(house: Record) -> None:
    house.door = house.roof = NOTHING
    for material in range(state.NUM_MATERIALS):
        house.windows[material] = house.pots[material] = 0


@inline
def is_roofed(house: Record) -> bool:
    return bool(house.roof != NOTHING)


@inline
def fits(house: Record, part: int) -> bool:
    return not is_roofed(house) and (part != state.DOOR or house.door == NOTHING)


@inline
def add_tile(house: Record, tile: int, pots: int) -> None:
    material = material_of(tile)
    house.pots[material] += pots
    if part_of(tile) == state.ROOF:
        house.roof = material
    elif part_of(tile) == state.DOOR:
        house.door = material
    else:
        house.windows[material] += 1


@inline
def walls_of(house: Record, material: int) -> int:
    """Count the house's doors and windows of one material."""
    return int(house.windows[material]) + (1 if house.door == material else 0)


@inline
def tiles_of(house: Record, material: int) -> int:
    return walls_of(house, material) + (1 if house.roof == material else 0)


@inline
def walls(house: Record) -> int:
    return total(house.windows) + (0 if house.door == NOTHING else 1)


@inline
def height(house: Record) -> int:
    return walls(house) + (1 if is_roofed(house) else 0)


@inline
def is_all(house: Record, material: int) -> bool:
    """Whether the house has only this material, a door and a window, as a bonus card needs."""
    only = tiles_of(house, material) == height(house)
    return bool(only and house.door == material and house.windows[material] > 0)


@inline
def tile_points(g: Record, material: int, tiles: int, pots: int) -> int:
    return int(tiles * (state.STRAW_POINTS + material) + (0 if g.bonus_cards else pots))


@inline
def material_points(g: Record, house: Record, material: int) -> int:
    return tile_points(g, material, tiles_of(house, material), house.pots[material])


@inline
def points_if_roofed(g: Record, house: Record) -> int:
    points = 0 if g.bonus_cards else state.HOUSE_POINTS
    for material in range(state.NUM_MATERIALS):
        points += material_points(g, house, material)
    return points


@inline
def collapses(house: Record, material: int) -> bool:
    """Whether losing this material leaves nothing to hold a roof."""
    return walls_of(house, material) == walls(house)


@inline
def lose_material(house: Record, material: int) -> None:
    if collapses(house, material):
        clear(house)
    house.windows[material] = house.pots[material] = 0
    if house.door == material:
        house.door = NOTHING
    if house.roof == material:
        house.roof = NOTHING


@inline
def points_at_stake(g: Record, house: Record, material: int) -> int:
    """Return what `lose_material` takes from `points_if_roofed`: everything, if the roof goes."""
    whole, own = points_if_roofed(g, house), material_points(g, house, material)
    return whole if (house.roof == material) | collapses(house, material) else own
