"""The held-out opponents for The Three Little Pigs, written from the rules alone."""

import numpy as np

from turkeypigs_env.games.pigs import state as pigs
from turkeypigs_env.games.record import MAX_SEATS
from turkeypigs_env.jit import Array
from turkeypigs_env.policies.population.script import Script, View

MATERIAL, PART = np.divmod(np.arange(pigs.NUM_STACKS), pigs.NUM_PARTS)
IS_ROOF, SEATS, HOUSES = PART == pigs.ROOF, np.arange(MAX_SEATS), np.arange(pigs.MAX_HOUSES)
DICE, FACES = np.arange(pigs.NUM_DICE), np.arange(len(pigs.FACES))
# Hands, and holds of dice, ignore the order of like dice, which keeps the tables small.
FACE_CODES = 4 ** (FACES + len(FACES) * (DICE[:, None] >= pigs.WOLF_DICE))


def dice_tables() -> tuple[Array, Array, Array, Array]:
    """Return each hand's code, counts of faces and holds, and each hold's odds of each hand."""
    rolls = np.array([*np.ndindex(*np.count_nonzero(pigs.FACE_PROBS, axis=1))])
    codes, fresh = FACE_CODES[DICE, rolls], pigs.FACE_PROBS[DICE, rolls]
    hand_codes, examples, hands = np.unique(codes.sum(1), return_index=True, return_inverse=True)
    keeps, wolves = (np.arange(2 ** len(DICE))[:, None] >> DICE) & 1, rolls == pigs.WOLF_FACE
    kept = keeps | (wolves | (wolves.sum(1, keepdims=True) >= pigs.WOLVES_TO_BLOW))[:, None]
    held = (kept * codes[:, None]).sum(2).ravel()
    _, firsts, holds = np.unique(held, return_index=True, return_inverse=True)
    roll, keep = np.divmod(firsts, len(keeps))
    odds = np.where(kept[roll, keep, None], rolls[roll, None] == rolls, fresh).prod(2)
    counts, holds = (rolls[examples, :, None] == FACES).sum(1), holds.reshape(len(rolls), -1)
    return hand_codes, counts, holds[examples].T, odds @ np.eye(len(examples))[hands]


HAND_CODES, COUNTS, HOLDS, ODDS = dice_tables()
AFFORDS = (COUNTS[:, PART] >= pigs.STRAW_PRICE + MATERIAL).T[..., None]


def play(view: View, tiles: Array, aim: Array, split: Array | int = 0, dread: float = 0) -> Array:
    """Rate actions by what tiles and each seat's losses are worth, less `dread` for wolves."""
    moves, flat, rows = view.moves, view.flat, np.arange(len(tiles))
    # Every tile tempts late in a long game, so that no table stalls.
    tiles = tiles + 12 * moves.tile_ending + np.maximum(flat.turn[:, None] - 70, 0)
    damage = aim * (moves.seat_roofed_risk + 0.6 * moves.seat_unroofed_risk + 0.01)
    offers = AFFORDS * np.maximum(tiles * (flat.stack_sizes > 0), 0).T[:, None]
    roof, window, door = offers.reshape(pigs.NUM_MATERIALS, -1, *offers.shape[1:]).max(0)
    values = window + door + roof * (window + door + moves.seat_can_roof[:, 0] > 0)
    values[COUNTS[:, pigs.WOLF_FACE] >= pigs.WOLVES_TO_BLOW] = damage.max(1) - dread
    hand = np.searchsorted(HAND_CODES, (flat.dice * FACE_CODES).sum((1, 2)))
    last_roll = ODDS @ values
    holds = np.where(moves.rerolls > 1, ODDS @ last_roll[HOLDS].max(0), last_roll)
    keeps = holds[HOLDS[:-1, hand], rows].T
    # Walls come first, so that a roof of the same turn covers them.
    order = (tiles + 99 * ~IS_ROOF) * (tiles > 0) * flat.can_buy
    stop = values[hand, rows, None] + 0.01
    buys = np.where((order > 0) & (order == order.max(1, keepdims=True)), stop, -99)
    owners = (flat.house_counts.cumsum(1)[:, :-1, None] <= HOUSES).sum(1)
    blows = aim[rows[:, None], owners] * moves.house_risk[:, 1:] * (1 + moves.house_roofed[:, 1:])
    houses = np.where(owners > 0, blows, (moves.house_points + 3 * moves.house_card)[:, 1:])
    zero = np.zeros_like(stop)
    new_house = zero + 99 * split  # Unless told to split, it adds to its best house.
    logits: Array = np.hstack([keeps, zero, buys, new_house, houses, damage[:, 1:], zero])
    return 1000 * logits


def worth(view: View, miss: float = 0.6) -> Array:
    """Value the tiles in points, if a house fails to get its roof with odds of `miss` a turn."""
    moves, flat = view.moves, view.flat
    supply = np.minimum(flat.stack_sizes[:, IS_ROOF] @ [0.25, 0.12, 0.04], 1)
    roofed = 1 - miss ** (1.5 * supply * moves.tiles_to_go / flat.seated.sum(1))[:, None]
    points = pigs.STRAW_POINTS + MATERIAL + flat.top_pots
    roof = points + (1 + moves.seat_best_house[:, :1]) * (1 - roofed)
    tiles: Array = np.where(IS_ROOF, roof, roofed * (points + 1 - moves.seat_can_roof[:, :1]) + 0.2)
    return tiles


def threats(view: View, extra: float | Array = 0) -> Array:
    """Share a weight of 1 among the rivals, with most for those whose points plus `extra` lead."""
    standing = view.flat.points + 0.6 * view.flat.roof_gain + extra
    weights = np.exp(np.clip(standing / 6, -50, 50)) * view.flat.seated * (SEATS > 0)
    shares: Array = weights / weights.sum(1, keepdims=True)
    return shares


def gains(view: View) -> Array:
    """Return what each seat has built or lost since the last decision, and remember its total."""
    built = view.flat.points + view.moves.seat_best_house + view.moves.seat_next_house
    change: Array = built - view.memory[:, :MAX_SEATS]
    view.memory[:, :MAX_SEATS] = built
    return change


def cautious_brick(view: View) -> Array:
    """It values tiles by their odds of outlasting three spins, and so shuns straw."""
    return play(view, 2 * worth(view) * (1 - pigs.SPIN_PROBS[MATERIAL]) ** 3, threats(view))


def cautious_banker(view: View) -> Array:
    """It roofs its houses early and gives up better tiles rather than risk a second wolf."""
    return play(view, worth(view, 0.8) + 1, threats(view), dread=8)


def spiteful_hunter(view: View) -> Array:
    """It rolls for wolves whenever the leading rival has much to lose."""
    return play(view, worth(view), 1.6 * threats(view, 3 * view.flat.points))


def spiteful_bully(view: View) -> Array:
    """It hounds the player on its left, and otherwise grabs cheap tiles before others can."""
    aim = np.where(SEATS == 1, 1.5, 0.4 * threats(view))
    return play(view, worth(view) + 1.5 - MATERIAL, aim, dread=-1)


def counter_thief(view: View) -> Array:
    """It takes the scarce roofs that its rivals wait for, and the walls that they lack."""
    moves, aim = view.moves, threats(view)
    roofs = (aim * moves.seat_best_house).sum(1, keepdims=True)
    walls = 3 * (aim * (1 - moves.seat_can_roof)).sum(1, keepdims=True)
    denial = np.where(IS_ROOF, roofs, walls) / np.maximum(view.flat.stack_sizes, 1)
    return play(view, worth(view) + denial, aim, split=view.moves.tiles_to_go[:, None] > 3)


def counter_clock(view: View) -> Array:
    """It drains the shortest stacks while it leads, and spares them while it trails."""
    haste = np.clip(view.moves.seat_margin[:, :1] + 0.25 * view.flat.roof_gain[:, :1], -2, 5)
    return play(view, worth(view) + haste / np.maximum(view.flat.stack_sizes, 1), threats(view))


def tracker_grudge(view: View) -> Array:
    """It blames each loss on the rivals who built nothing that round, and blows back at them."""
    change, grudges = gains(view), view.memory[:, MAX_SEATS:]
    suspects = (change <= 0) * view.flat.seated * (SEATS > 0)
    grudges += np.maximum(-change[:, :1], 0) * suspects / np.maximum(suspects.sum(1), 1)[:, None]
    aim = 0.5 * threats(view) + np.minimum(grudges / 4, 1.3)
    grudges *= 1 - 0.5 * view.flat.phase[:, pigs.WOLF, None]  # Revenge soothes it.
    return play(view, worth(view), aim)


def tracker_pace(view: View) -> Array:
    """It blows at whoever has lately gained fastest, and gambles on dear tiles when outpaced."""
    pace = view.memory[:, MAX_SEATS:]
    pace *= 1 - 0.3 * view.flat.rolls[:, :1]
    pace += gains(view)
    aim = threats(view, 2 * pace)
    lag = np.clip((aim * pace).sum(1, keepdims=True) - pace[:, :1], -3, 6)
    return play(view, worth(view) * (1 + lag * (MATERIAL - 1) / 10), aim)


def planner_tower(view: View) -> Array:
    """It grows one tall house of lasting tiles, and wants a roof more as the end nears."""
    tiles = worth(view) * (0.8 + 0.2 * MATERIAL) + 1.5 * IS_ROOF
    return play(view, tiles, 0.8 * threats(view))


def planner_village(view: View) -> Array:
    """It keeps a spare house open, so that every roof that it rolls has a place."""
    wants_spare = (view.moves.seat_unroofed[:, :1] < 2) & (view.moves.tiles_to_go[:, None] > 6)
    tiles = worth(view, 0.5) + np.where(IS_ROOF, 2.5, wants_spare)
    return play(view, tiles, threats(view), split=wants_spare)


SCRIPTS: dict[str, Script] = {
    rate.__name__: Script(rate, 2 * MAX_SEATS if rate in (tracker_grudge, tracker_pace) else 0)
    for family in (
        (cautious_brick, cautious_banker, spiteful_hunter, spiteful_bully, counter_thief),
        (counter_clock, tracker_grudge, tracker_pace, planner_tower, planner_village),
    )
    for rate in family
}
