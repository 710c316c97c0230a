"""The scripts of the test half in The Three Little Pigs, written from the rules alone.

Their numbers are each player's taste. The benchmark rests on them, so none may change, and they
share no code with the training half.
"""

import numpy as np

from turkeypigs_env.games.pigs import state as pigs
from turkeypigs_env.games.record import MAX_SEATS
from turkeypigs_env.jit import Array
from turkeypigs_env.policies.population.script import Script, View

MATERIAL, PART = np.divmod(np.arange(pigs.NUM_STACKS), pigs.NUM_PARTS)
IS_ROOF, IS_WOOD, SEATS = PART == pigs.ROOF, MATERIAL == pigs.WOOD, np.arange(MAX_SEATS)
TILE_GRID = -1, pigs.NUM_MATERIALS, pigs.NUM_PARTS
KEPT = (np.arange(pigs.NUM_KEEPS) >> np.arange(pigs.NUM_DICE)[:, None]) & 1  # By die and keep.


def play(view: View, keeps: Array, stop: Array, tiles: Array, aim: Array) -> Array:
    """Take the best keep, or buy if `stop` rates a tile above 0. Blow at the seat with most aim."""
    flat, moves = view.flat, view.moves
    # A tile that would lose the game is refused, but not for ever, so that no table stalls.
    wanted = flat.can_buy * ((moves.tile_ending >= 0) | (flat.turn[:, None] > 60))
    stops = (wanted * (stop + moves.tile_ending) > 0).any(1, keepdims=True)
    logits = np.zeros(view.legal.shape)
    logits[:, : pigs.END_TURN] = keeps + np.where(stops, -1000, 1000)
    # Walls come first, so that a roof of the same turn covers them.
    logits[:, pigs.BUY : pigs.NEW_HOUSE] = np.where(wanted, tiles + 100 + 100 * ~IS_ROOF, -1)
    owners = (flat.house_counts.cumsum(1)[:, :-1, None] <= np.arange(pigs.MAX_HOUSES)).sum(1)
    blows = 10 * np.take_along_axis(aim, owners, 1) + moves.house_risk[:, 1:]
    logits[:, pigs.HOUSE : pigs.BLOW] = np.where(owners > 0, blows, moves.house_points[:, 1:])
    logits[:, pigs.BLOW : -1] = aim[:, 1:]
    return np.asarray(1000 * logits)


def odds(view: View) -> Array:
    """Return each keep's odds of paying for each tile, in the order of the stacks."""
    return np.asarray(view.moves.keep_odds[:, pigs.NUM_MATERIALS * PART + MATERIAL])


def risk(view: View) -> Array:
    """Return the mean points that each rival would lose to a wolf."""
    return np.asarray((view.moves.seat_roofed_risk + view.moves.seat_unroofed_risk) * (SEATS > 0))


def hold(view: View, liking: Array) -> Array:
    """Rate keeps by holding the liked dice, and all the wolf dice once a wolf shows."""
    liked = (view.flat.dice[:, :, : pigs.NUM_PARTS] * liking[:, None]).sum(2)
    liked[:, : pigs.WOLF_DICE] += view.flat.dice[:, :, pigs.WOLF_FACE].sum(1, keepdims=True)
    return np.asarray((liked - 0.5) @ KEPT)


def chase(view: View, tiles: Array, aim: Array, hunts: Array) -> Array:
    """Roll for a wolf where `hunts` holds, and elsewhere for the best tile in stock alone."""
    goal = np.where(view.moves.tile_available > 0, tiles, -np.inf).argmax(1)
    keeps = np.where(hunts, view.moves.keep_odds[:, -1], odds(view)[np.arange(len(goal)), goal])
    stop = (goal[:, None] == np.arange(pigs.NUM_STACKS)) & ~hunts
    return play(view, 100 * keeps, stop, MATERIAL, aim)


def weigh(view: View, tiles: Array, aim: Array, wolf: Array | float, pairs: float) -> Array:
    """Roll for a weighted sum of tiles, a wolf and two pairs, and stop if the dice pay as much."""
    # Each goal includes the cheaper ones, so only the gain over those counts.
    ladder = np.maximum.accumulate((tiles * view.moves.tile_available).reshape(TILE_GRID), axis=1)
    gains = np.diff(ladder, axis=1, prepend=0).reshape(-1, pigs.NUM_STACKS)
    two_pairs, wolves = view.moves.keep_odds[:, pigs.NUM_STACKS : -1], view.moves.keep_odds[:, -1]
    keeps = (gains[..., None] * odds(view)).sum(1) + pairs * two_pairs.sum(1) + wolf * wolves
    best = np.where(view.legal[:, : pigs.NUM_KEEPS], keeps, 0).max(1, keepdims=True)
    in_hand = (gains * view.flat.can_buy).sum(1, keepdims=True)
    return play(view, keeps, in_hand > 0.85 * best, tiles, aim)


def cautious_brick(view: View) -> Array:
    """It collects its commonest symbol, never risks a second wolf, and stops at wood or better."""
    usable = view.moves.tile_available.reshape(TILE_GRID).max(1)
    liking = np.eye(pigs.NUM_PARTS)[((view.flat.free_dice + 1) * usable).argmax(1)]
    return play(view, hold(view, liking), MATERIAL, MATERIAL, view.flat.points)


def cautious_banker(view: View) -> Array:
    """It holds its roofs, never risks a second wolf, and buys the first tile that it can."""
    liking = view.moves.seat_can_roof[:, :1] * (np.arange(pigs.NUM_PARTS) == pigs.ROOF)
    return play(view, hold(view, liking), MATERIAL + 1, MATERIAL, view.moves.seat_roofed_risk)


def spiteful_hunter(view: View) -> Array:
    """It rolls for wolves whenever a rival has much to lose, and otherwise for a wood roof."""
    return chase(view, IS_WOOD + 3 * IS_ROOF, risk(view), risk(view).max(1, keepdims=True) > 4)


def spiteful_bully(view: View) -> Array:
    """It tries for a wolf to blow at the player on its left, and otherwise for doors or roofs."""
    keen = (view.moves.rerolls > 1) | view.flat.dice[:, :, pigs.WOLF_FACE].any(1)
    hunts = (keen & (risk(view)[:, 1] > 1.5))[:, None]
    tiles = MATERIAL + 3 * (PART == pigs.DOOR) + view.moves.seat_best_house[:, :1] * IS_ROOF
    return chase(view, tiles, risk(view) + 20 * (SEATS == 1), hunts)


def counter_thief(view: View) -> Array:
    """It chases the roofs that its rivals wait for, or else the windows that they build with."""
    waiting = view.moves.seat_best_house[:, 1:].max(1, keepdims=True)
    tiles = MATERIAL + waiting * IS_ROOF + 3 * (PART == pigs.WINDOW)
    return chase(view, tiles, view.moves.seat_unroofed_risk, np.zeros_like(waiting, bool))


def counter_clock(view: View) -> Array:
    """It takes any tile from a short stack while it leads, and gambles on brick while it trails."""
    haste = 1 / np.maximum(view.flat.stack_sizes, 1)
    tiles = np.where(view.flat.lead[:, None] > 0, haste, MATERIAL**4 * (1 + IS_ROOF) / 16)
    return weigh(view, tiles, view.flat.house_counts, wolf=0, pairs=0)


def tracker_grudge(view: View) -> Array:
    """It rolls for two pairs until it loses points, then hunts the rivals who built nothing."""
    before, grudges = view.memory[:, :MAX_SEATS], view.memory[:, MAX_SEATS:]
    built = view.flat.points + view.flat.roof_gain
    grudges += (built < before)[:, :1] * (built <= before) * (risk(view) > 0)
    before[:] = built
    aim = (10 * grudges + 0.1) * risk(view)
    grudges *= 1 - 0.7 * view.flat.phase[:, pigs.WOLF, None]  # Revenge soothes it.
    return weigh(view, 1 + MATERIAL + 2 * IS_ROOF, aim, aim.max(1, keepdims=True), pairs=6)


def tracker_pace(view: View) -> Array:
    """It chases the kind of part that has lately sold fastest, and blows at the fastest scorer."""
    stock, points = view.memory[:, : pigs.NUM_PARTS], view.memory[:, pigs.NUM_PARTS :]
    left = view.flat.stack_sizes.reshape(TILE_GRID).sum(1)
    # Memory holds running means, so the gap to the present is the recent pace.
    stock += np.where(stock > 0, 0.15, 1) * (left - stock)
    points += 0.15 * (view.flat.points - points)
    tiles = 4 * (stock - left)[:, PART] + IS_WOOD + view.moves.seat_best_house[:, :1] * IS_ROOF
    pace = view.flat.points - points
    return chase(view, tiles, pace, pace[:, 1:].max(1, keepdims=True) > pace[:, :1] + 7)


def planner_tower(view: View) -> Array:
    """It weighs every goal, grows a tall house of lasting tiles, and roofs it as the end nears."""
    urgency = np.minimum(4 / np.maximum(view.moves.tiles_to_go[:, None], 1), 1)
    roof = urgency * view.moves.seat_best_house[:, :1] * IS_ROOF
    tiles = view.moves.tile_points * (0.5 + 0.4 * MATERIAL) + roof
    return weigh(view, tiles, risk(view) + view.flat.points / 4, wolf=1, pairs=0)


def planner_village(view: View) -> Array:
    """It weighs every goal, roofs each house soon, and values a wolf by the harm it would do."""
    tiles = view.moves.tile_points + (1 + view.moves.seat_best_house[:, :1] / 2) * IS_ROOF
    aim = risk(view) * np.where(view.moves.seat_margin > -5, 0.7, 0.3)
    return weigh(view, tiles, aim, wolf=aim.max(1, keepdims=True), pairs=0)


SCRIPTS: dict[str, Script] = {
    "cautious_brick": Script(cautious_brick),
    "cautious_banker": Script(cautious_banker),
    "spiteful_hunter": Script(spiteful_hunter),
    "spiteful_bully": Script(spiteful_bully),
    "counter_thief": Script(counter_thief),
    "counter_clock": Script(counter_clock),
    "tracker_grudge": Script(tracker_grudge, memory_size=2 * MAX_SEATS),
    "tracker_pace": Script(tracker_pace, memory_size=pigs.NUM_PARTS + MAX_SEATS),
    "planner_tower": Script(planner_tower),
    "planner_village": Script(planner_village),
}
