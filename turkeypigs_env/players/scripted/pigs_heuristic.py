"""A scripted pig. It values each tile and the wolf, then plays the dice optimally for those values.

It reads only public fields of the state.
"""

from typing import NamedTuple

import numpy as np

from turkeypigs_env.games.pigs import houses, rules, state
from turkeypigs_env.games.pigs.houses import material_of, part_of
from turkeypigs_env.games.record import MAX_SEATS, NOBODY, NOTHING, clockwise
from turkeypigs_env.jit import Array, Record, fill, inline, jit, s_curve, workspace
from turkeypigs_env.players.rows import rivals
from turkeypigs_env.players.scripted import pigs_plans as plans


class Style(NamedTuple):
    pace: float = 3.4  # Turns, of any seat, per purchase that brings the end nearer.
    hazard: float = 0.13  # Expected wolf attacks on a player in each round.
    roof_rate: float = 1.4  # Roofs that one could buy each round.
    second_house: float = 0.16  # The discount factor for each further unroofed house.
    site: float = 0.33  # Points for having an unroofed house at all, as a roof needs one.
    rebuild: float = 0.5  # The part of a house that is won back after it loses its roof.
    malice: float = 0.78  # The worth of a point taken from the strongest opponent.
    focus: float = 0.17  # How much more that opponent matters, for each point that it leads by.
    haste: float = 2.6  # Points for bringing the end nearer when ahead.
    doubt: float = 10.0  # Uncertainty about who is ahead, in points...
    doubt_per_round: float = 2.4  # ...which grows with the rounds left.
    victory: float = 100.0  # A win, in points.
    greed: float = 0.15  # Points for buying any tile, as that denies it to opponents.
    pot_card: float = 0.7  # With bonus cards, the points that a pot stands for.


STYLES = {
    "balanced": Style(),
    "cautious": Style(hazard=0.6, rebuild=0.2),
    "greedy": Style(malice=0.1, hazard=0.02, greed=0.5),
    "maverick": Style(malice=1.8, focus=0.6, second_house=0.5, haste=6.0),
}

_SLOWNESS = np.array([1.5, 1.0, 1.0, 2.5, 1.5, 1.5, 6.0, 3.0, 3.0]) / 1.5  # By stack.

new_outlook = workspace(
    ("rounds", np.float64),  # The expected number of rounds after this turn.
    ("lasts", np.float64, state.NUM_MATERIALS),  # The probability that a tile survives.
    ("roofing", np.float64),  # The probability of roofing one's best unroofed house.
    ("decay", np.float64),
    ("standings", np.float64, MAX_SEATS),  # Expected final points.
    ("final_points", np.float64, MAX_SEATS),  # The points if the game ended now.
    ("threats", np.float64, MAX_SEATS),  # How much each opponent matters.
    ("winning", np.float64),  # A rough probability of winning.
    ("rival_points", np.float64),
    ("unroofed", np.int64),
    ("best", np.int64),  # The most valuable of one's unroofed houses, or NOTHING.
    ("best_worth", np.float64),
    ("next_worth", np.float64),
    ("waits", np.float64, state.NUM_STACKS),
    ("tile_worths", np.float64, state.NUM_STACKS),
    ("worths", np.float64, plans.NUM_PLANS),
    ("ratings", np.float64, state.NUM_ACTIONS),
    ("has_rerolled", np.bool_),
)


@inline
def tiles_to_go(g: Record, waits: Array) -> float:
    """Estimate the purchases left until the end, assuming the quickest stacks run out first."""
    for tile in range(state.NUM_STACKS):
        waits[tile] = g.stack_sizes[tile] * _SLOWNESS[tile] if g.stack_sizes[tile] else np.inf
    tiles = 0.0
    for _ in range(rules.stacks_to_go(g)):
        quickest, shortest = 0, waits[0]
        for tile in range(1, state.NUM_STACKS):
            quickest = tile if waits[tile] < shortest else quickest
            shortest = min(shortest, waits[tile])
        tiles += shortest
        waits[quickest] = np.inf
    return tiles


@inline
def lasting_worth(g: Record, house: Record, outlook: Record) -> float:
    worth = 0.0
    for material in range(state.NUM_MATERIALS):
        worth += houses.material_points(g, house, material) * outlook.lasts[material]
    return worth


@inline
def roof_holds(style: Style, outlook: Record, material: int) -> float:
    """The share of a house that counts in the end, under a roof of this material."""
    return float(1 - (1 - outlook.lasts[material]) * (1 - style.rebuild * outlook.roofing))


@jit
def look_around(g: Record, style: Style, outlook: Record) -> None:
    me = g.to_act
    outlook.rounds = style.pace * tiles_to_go(g, outlook.waits) / g.num_players
    for material in range(state.NUM_MATERIALS):
        blows = style.hazard * outlook.rounds * state.SPIN_PROBS[material]
        outlook.lasts[material] = 1 / (1 + blows)
    roofs_left = g.stack_sizes[state.ROOF] + 0.6 * g.stack_sizes[3] + 0.2 * g.stack_sizes[6]
    roofs = style.roof_rate * outlook.rounds * roofs_left / (roofs_left + g.num_players)
    outlook.roofing = roofs / (roofs + 0.5)
    outlook.decay = style.second_house * outlook.roofing
    for seat in range(g.num_players):
        _size_up(g, seat, style, outlook)
    for card in rules.MOST_CARDS:
        holder = rules.card_holder(g, card) if g.bonus_cards else NOBODY
        if holder != NOBODY:
            outlook.final_points[holder] += state.MOST_CARD_POINTS
            outlook.standings[holder] += state.MOST_CARD_POINTS / (1 + outlook.rounds / 4)
    strongest = rivals(g, me, outlook.standings)[0]
    outlook.rival_points = rivals(g, me, outlook.final_points)[0]
    doubt = style.doubt + style.doubt_per_round * outlook.rounds
    outlook.winning = s_curve((outlook.standings[me] - strongest) / doubt)
    crowd = 0.0
    for seat in range(g.num_players):
        gap = style.focus * (strongest - outlook.standings[seat])
        outlook.threats[seat] = 0.0 if seat == me else 1 / (1 + gap * gap + gap)
        crowd += outlook.threats[seat]
    for seat in range(g.num_players):
        outlook.threats[seat] *= style.malice / crowd


@inline
def _size_up(g: Record, seat: int, style: Style, outlook: Record) -> None:
    standing = best_worth = next_worth = 0.0
    unroofed, best = 0, NOTHING
    for index in range(g.house_counts[seat]):
        house = g.houses[seat, index]
        worth = lasting_worth(g, house, outlook)
        if houses.is_roofed(house):
            standing += (worth + 1) * roof_holds(style, outlook, house.roof)
        else:
            unroofed += 1
            next_worth = max(next_worth, min(best_worth, worth))
            if worth > best_worth:
                best, best_worth = index, worth
    for material in range(state.NUM_MATERIALS):
        standing += state.MATERIAL_CARD_POINTS if g.bonus[material] == seat else 0
    outlook.standings[seat] = standing + outlook.roofing * (best_worth + outlook.decay * next_worth)
    outlook.final_points[seat] = g.points[seat] + (g.house_counts[seat] - unroofed) / 32
    if seat == g.to_act:
        outlook.unroofed, outlook.best = unroofed, best
        outlook.best_worth, outlook.next_worth = best_worth, next_worth


@inline
def _tile_worth(g: Record, style: Style, outlook: Record, tile: int, pots: int) -> float:
    points = houses.tile_points(g, material_of(tile), 1, pots)
    points_with_cards = points + style.pot_card * pots * g.bonus_cards
    return float(points_with_cards * outlook.lasts[material_of(tile)])


@inline
def _wall_gain(g: Record, style: Style, outlook: Record, worth: float, index: int) -> float:
    """Return the gain from adding a door or window to house `index`, or a new house if NOTHING."""
    if index == NOTHING:
        return float((worth + style.site) * outlook.roofing * outlook.decay**outlook.unroofed)
    return float(worth * outlook.roofing * (1 if index == outlook.best else outlook.decay))


@inline
def _joins_best(g: Record, outlook: Record, part: int) -> bool:
    return bool(outlook.best != NOTHING and houses.fits(g.houses[g.to_act, outlook.best], part))


@inline
def _roof_gain(g: Record, style: Style, outlook: Record, tile: int, under: float) -> float:
    """Return the gain from roofing the best unroofed house, after adding a tile worth `under`."""
    material = material_of(tile)
    roofed = (outlook.best_worth + under) * roof_holds(style, outlook, material)
    roofed += outlook.tile_worths[tile] + outlook.lasts[material]
    if outlook.best != NOTHING:
        roofed -= outlook.roofing * (outlook.best_worth + style.site)
        if rules.earns_card(g, g.houses[g.to_act, outlook.best], material):
            roofed += state.MATERIAL_CARD_POINTS
    if outlook.unroofed > 1:  # The second-best unroofed house becomes the best.
        roofed += outlook.roofing * (1 - outlook.decay) * (outlook.next_worth + style.site) / 2
    return float(roofed)


@inline
def _final_points(g: Record, outlook: Record, first: int, second: int) -> float:
    """Return the acting seat's points if buying these tiles ended the game."""
    me = g.to_act
    points = float(outlook.final_points[me])
    roof = second if second != NOTHING else first
    if part_of(roof) == state.ROOF:
        points += houses.tile_points(g, material_of(roof), 1, g.top_pots[roof]) + 1 / 32
        if outlook.best == NOTHING:
            points += 0 if g.bonus_cards else 1
        else:
            points += houses.points_if_roofed(g, g.houses[me, outlook.best])
        one_house = outlook.unroofed == 0 or _joins_best(g, outlook, part_of(first))
        if part_of(first) != state.ROOF and one_house:
            points += houses.tile_points(g, material_of(first), 1, g.top_pots[first])
    return points


@jit
def appraise(g: Record, style: Style, outlook: Record) -> None:
    """Put a worth on each plan, in points."""
    worths, haste = outlook.worths, style.haste * (2 * outlook.winning - 1) / (1 + outlook.rounds)
    for tile in range(state.NUM_STACKS):
        worth = _tile_worth(g, style, outlook, tile, g.top_pots[tile])
        outlook.tile_worths[tile] = worth
        if part_of(tile) == state.ROOF:
            gain = _roof_gain(g, style, outlook, tile, 0.0)
        else:
            gain = _wall_gain(g, style, outlook, worth, NOTHING)
            if _joins_best(g, outlook, part_of(tile)):
                gain = max(gain, _wall_gain(g, style, outlook, worth, outlook.best))
        sold = 1 - g.stack_sizes[tile] / (state.STACK_SIZE + 1)
        worths[tile] = gain + style.greed + haste * sold
    for plan in range(state.NUM_STACKS, plans.BUY_NOTHING):
        first, second = plans.PLAN_TILES[plan, 0], plans.PLAN_TILES[plan, 1]
        worths[plan] = worths[first] + worths[second]
        one_house = outlook.unroofed == 0 or _joins_best(g, outlook, part_of(first))
        if part_of(second) == state.ROOF and part_of(first) != state.ROOF and one_house:
            gain = _roof_gain(g, style, outlook, second, outlook.tile_worths[first])
            worths[plan] = gain + 2 * style.greed + haste
    worths[plans.BUY_NOTHING] = 0
    to_go = rules.stacks_to_go(g)
    for plan in range(plans.TURN_WOLF):
        if not plans.is_possible(g, plan, outlook.unroofed):
            worths[plan] = plans.IMPOSSIBLE
        elif to_go <= 2 and plans.stacks_emptied(g, plan) >= to_go:
            first, second = plans.PLAN_TILES[plan, 0], plans.PLAN_TILES[plan, 1]
            lead = _final_points(g, outlook, first, second) - outlook.rival_points
            worths[plan] = style.victory * ((1 + np.sign(lead)) / 2 - outlook.winning) + lead / 100


@jit
def rate_targets(g: Record, style: Style, outlook: Record, ratings: Array) -> float:
    """Rate each target of the wolf by the damage to expect, and return the best rating."""
    number, best = int(g.house_counts[g.to_act]), 0.0
    for step in range(1, g.num_players):
        seat, whole = clockwise(g, g.to_act, step), 0.0
        for index in range(g.house_counts[seat]):
            house, damage = g.houses[seat, index], 0.0
            for material in range(state.NUM_MATERIALS):
                lost = float(houses.points_at_stake(g, house, material))
                if not houses.is_roofed(house):
                    lost *= outlook.roofing
                elif not houses.collapses(house, material):
                    left = lost - houses.material_points(g, house, material)
                    lost -= left * style.rebuild * outlook.roofing
                damage += lost * state.SPIN_PROBS[material] * outlook.lasts[material]
            ratings[state.HOUSE + number] = damage * outlook.threats[seat]
            whole += ratings[state.HOUSE + number]
            best = max(best, ratings[state.HOUSE + number] if g.wolf_names_house else whole)
            number += 1
        ratings[state.BLOW + step - 1] = whole
    return best


@jit
def rate_places(g: Record, style: Style, outlook: Record, ratings: Array) -> None:
    me, part, material = g.to_act, part_of(g.holding), material_of(g.holding)
    worth = _tile_worth(g, style, outlook, g.holding, g.holding_pots)
    roof_follows = False
    for roof_material in range(state.NUM_MATERIALS):
        roof = roof_material * state.NUM_PARTS + state.ROOF
        is_paid_for = rules.free_dice(g, state.ROOF) >= rules.price(roof)
        roof_follows |= is_paid_for and g.stack_sizes[roof] > 0
    ratings[state.NEW_HOUSE] = _wall_gain(g, style, outlook, worth, NOTHING)
    for index in range(g.house_counts[me]):
        house = g.houses[me, index]
        size = lasting_worth(g, house, outlook)
        if part == state.ROOF:
            card = state.MATERIAL_CARD_POINTS if rules.earns_card(g, house, material) else 0
            ratings[state.HOUSE + index] = size + card
        elif roof_follows and index == outlook.best:
            ratings[state.HOUSE + index] = worth + style.site
        else:  # On a tie, put a window on a house with a door, leaving the others open for one.
            spare = 0.01 if part != state.DOOR and house.door != NOTHING else 0.0
            gain = _wall_gain(g, style, outlook, worth, index)
            ratings[state.HOUSE + index] = gain + size / 100 + spare


@jit
def rate(g: Record, style: Style, outlook: Record) -> None:
    """Fill in the outlook, with a rating for each action of this phase; higher is better."""
    look_around(g, style, outlook)
    if g.phase == state.PLACE:
        rate_places(g, style, outlook, outlook.ratings)
        return
    outlook.worths[plans.TURN_WOLF] = rate_targets(g, style, outlook, outlook.ratings)
    if g.phase != state.WOLF:
        appraise(g, style, outlook)
        plans.rate_dice(g, outlook.worths, outlook.ratings)


@inline
def best_legal(g: Record, ratings: Array) -> int:
    """Return the best legal action. Ties go to the last, so that pointless rerolls are avoided."""
    best, highest = NOTHING, -np.inf
    for action in range(state.NUM_ACTIONS):
        if g.legal[action] and ratings[action] >= highest - 1e-4:
            best, highest = action, max(highest, ratings[action])
    return best


new_notes = new_outlook


@jit
def choose(g: Record, style: Style, outlook: Record, _bits: np.uint64) -> int:
    """A reroll changes no worth, so the decision after it reuses the outlook."""
    if not outlook.has_rerolled:
        rate(g, style, outlook)
    elif g.phase != state.WOLF:
        plans.rate_dice(g, outlook.worths, outlook.ratings)
    action = best_legal(g, outlook.ratings)
    outlook.has_rerolled = action < state.NUM_KEEPS
    return action


@jit
def action_weights(g: Record, style: Style, weights: Array) -> None:
    fill(weights, 0)
    weights[choose(g, style, new_outlook(), np.uint64(0))] = 1
