"""The observation mode "moves" of The Three Little Pigs: the table, and what each move would do."""

import math
from functools import cache

from turkeypigs_env.games.layout import Layout, Part, lead, up_to
from turkeypigs_env.games.pigs import houses, rules, state, survey
from turkeypigs_env.games.pigs.dice_probs import NUM_GOALS, all_keeps, goal_probs, probs_row
from turkeypigs_env.games.pigs.houses import material_of, part_of
from turkeypigs_env.games.pigs.state import NUM_MATERIALS, NUM_PARTS, NUM_STACKS, ROOF, SPIN_PROBS
from turkeypigs_env.games.pigs.survey import new_survey
from turkeypigs_env.games.record import CACHE_LINE, MAX_SEATS, NOTHING, clockwise, steps_to
from turkeypigs_env.jit import Array, Record, inline, jit, jit_noalias, workspace
from turkeypigs_env.jit.intrinsics import prefetcher

_SEATS, _TILES, _HOUSES = (MAX_SEATS,), (NUM_STACKS,), (1 + state.MAX_HOUSES,)
_POINTS, _RISK = up_to(64, 8), up_to(32, 4)

BOARD = [
    Part("phase", (len(state.PHASES),), "one-hot: roll, build, place, wolf, over"),
    Part("options", (3,), 'bonus_cards, split_dice, wolf_target="house"'),
    Part("rerolls", (), "rerolls left in `roll`", state.MAX_ROLLS - 1),
    Part("free_dice", (NUM_PARTS,), "unspent dice of each symbol", **up_to(state.NUM_DICE, 4)),
    Part("holding_part", (NUM_PARTS,), "the tile to place, one-hot: roof, window, door"),
    Part("holding_material", (NUM_MATERIALS,), "one-hot: straw, wood, brick"),
    Part("stacks_to_go", (), "stacks that must yet run out", **up_to(MAX_SEATS, 2)),
    Part("tiles_to_go", (), "the fewest purchases that could end the game", **up_to(20, 8)),
    Part("end_within", (3,), "1 if that is at most 1, 2, 4"),
]
SEAT = [
    Part("seat_taken", _SEATS, "1 for each seat in play"),
    Part("seat_turns_away", _SEATS, "turns until its own", **up_to(4, 4)),
    Part("seat_points", _SEATS, "its points if the game ended now", **up_to(64, 16)),
    Part("seat_lead", _SEATS, "those less the observer's", **lead(32, 8)),
    Part("seat_margin", _SEATS, "those less the best other seat's", **lead(32, 8)),
    Part("seat_edge", _SEATS, "the same, up to 3", **lead(3, 3)),
    Part("seat_roofed_margin", _SEATS, "that margin with its best house roofed", **lead(12, 8)),
    Part("seat_best_house", _SEATS, "points of its best unroofed house", **_POINTS),
    Part("seat_next_house", _SEATS, "points of its second best", **_POINTS),
    Part("seat_unroofed", _SEATS, "its unroofed houses", **up_to(4, 2)),
    Part("seat_can_roof", _SEATS, "1 if it has one"),
    Part("seat_needs_door", _SEATS, "1 if a door fits the best of them"),
    Part("seat_roofed_risk", _SEATS, "mean points that its roofed houses lose to a wolf", **_RISK),
    Part("seat_unroofed_risk", _SEATS, "the same for its unroofed houses", **_RISK),
]
TILE = [
    Part("tile_available", _TILES, "1 if the tile is in stock and has a place"),
    Part("tile_stock", _TILES, "tiles left in its stack", **up_to(state.STACK_SIZE, 4)),
    Part("tile_last", _TILES, "1 if it is the last"),
    Part("tile_points", _TILES, "points that it adds to a house", **up_to(8, 4)),
    Part("tile_house", _TILES, "points of the best unroofed house, if it fits that", **_POINTS),
    Part("tile_margin", _TILES, "the observer's `seat_margin` after buying it", **lead(12, 8)),
    Part("tile_ending", _TILES, "1 if buying it ends the game with a win, -1 with a loss", low=-1),
    Part("tile_then_roof", _TILES, "the best roof that the dice also pay for, 1 to 3", 3, unit=2),
    Part("tile_then_wall", _TILES, "the same for a door or window", 3, unit=2),
]
HOUSE = [
    Part("house_points", _HOUSES, "the house's points, once roofed", **_POINTS),
    Part("house_shortfall", _HOUSES, "its owner's best unroofed house's less those", **lead(32, 8)),
    Part("house_roofed", _HOUSES, "1 if it has a roof"),
    Part("house_door", _HOUSES, "1 if it has a door"),
    Part("house_risk", _HOUSES, "mean points that it loses to a wolf", **_RISK),
    Part("house_added_risk", _HOUSES, "in `place`: what the tile adds to that", **lead(16, 2)),
    Part("house_card", _HOUSES, "in `place`: 1 if it then has what a free bonus card asks"),
    Part("house_owner_margin", _HOUSES, "its owner's `seat_margin`", **lead(32, 8)),
]
_ODDS = (NUM_GOALS, state.NUM_KEEPS)
KEEP = [Part("keep_odds", _ODDS, "each keep's odds of each goal", is_in_range=True)]
LEGAL = [Part("legal", (state.NUM_ACTIONS - 1,), "the mask, without `wait`", is_in_range=True)]
MOVES = Layout([*BOARD, *SEAT, *TILE, *HOUSE, *KEEP, *LEGAL])

_blank, _FIRST_ODDS, _NUM_ODDS = MOVES.blank, MOVES.span(KEEP).start, math.prod(_ODDS)
_prefetch_odds = prefetcher(range(0, _NUM_ODDS * MOVES.low.itemsize, CACHE_LINE), to_write=False)
_new_site = workspace(("house", state.HOUSE_RECORD, 1))


@cache
def probs() -> Array:
    """Return `keep_odds` by `probs_row`, flattened. Those of an illegal keep are 0."""
    keeps, odds = all_keeps(), goal_probs().copy()
    for rolls in range(1, state.MAX_ROLLS):
        odds[[probs_row(dice, rolls) for dice in keeps.rolls]] *= keeps.legal[:, None, :-1]
    return odds.reshape(len(odds), -1)


@jit_noalias
def describe(g: Record, me: int, probs: Array, row: Array) -> None:
    o = _blank(row)
    o.phase[g.phase] = 1
    if g.phase == state.OVER:
        return
    odds = probs[probs_row(g.dice, g.rolls) if g.phase == state.ROLL else 0]
    _prefetch_odds(odds)  # They are copied last, and the table does not fit in the CPU's cache.
    standings = new_survey()
    survey.take_survey(g, standings)
    _describe_board(g, o)
    for place in range(g.num_players):
        _describe_seat(g, me, place, standings, o)
    if not rules.is_deciding(g, me):
        return
    for action in range(len(o.legal)):
        o.legal[action] = g.legal[action]
    for tile in range(NUM_STACKS):
        _describe_tile(g, tile, standings, o)
    for action in range(state.NEW_HOUSE, state.BLOW):
        if g.legal[action]:
            _describe_house(g, action, standings, o)
    if g.phase == state.ROLL:
        for index in range(_NUM_ODDS):
            row[_FIRST_ODDS + index] = odds[index]


@inline
def _describe_board(g: Record, o: Record) -> None:
    o.options[0], o.options[1], o.options[2] = g.bonus_cards, g.split_dice, g.wolf_names_house
    o.rerolls = state.MAX_ROLLS - g.rolls if g.phase == state.ROLL else 0
    for part in range(NUM_PARTS):
        o.free_dice[part] = rules.free_dice(g, part)
    if g.holding != NOTHING:
        o.holding_part[part_of(g.holding)] = o.holding_material[material_of(g.holding)] = 1
    o.stacks_to_go, o.tiles_to_go = rules.stacks_to_go(g), survey.tiles_to_go(g)
    for index in range(len(o.end_within)):
        o.end_within[index] = o.tiles_to_go <= 1 << index


@inline
def _describe_seat(g: Record, me: int, place: int, standings: Record, o: Record) -> None:
    seat, best_other = clockwise(g, me, place), 0.0
    for other in range(g.num_players):
        best_other = max(best_other, standings.points[other] if other != seat else 0.0)
    points, best = standings.points[seat], standings.best[seat]
    o.seat_taken[place], o.seat_turns_away[place] = 1, steps_to(g, g.to_act, seat)
    o.seat_points[place], o.seat_lead[place] = points, points - standings.points[me]
    o.seat_margin[place] = o.seat_edge[place] = points - best_other
    o.seat_roofed_margin[place] = points + best - best_other
    o.seat_best_house[place], o.seat_next_house[place] = best, standings.next_best[seat]
    o.seat_unroofed[place] = o.seat_can_roof[place] = standings.unroofed[seat]
    o.seat_needs_door[place] = survey.fits_best(g, seat, standings, state.DOOR)
    for material in range(NUM_MATERIALS):
        o.seat_roofed_risk[place] += SPIN_PROBS[material] * standings.at_stake[seat, 0, material]
        o.seat_unroofed_risk[place] += SPIN_PROBS[material] * standings.at_stake[seat, 1, material]


@inline
def _describe_tile(g: Record, tile: int, standings: Record, o: Record) -> None:
    me, part, stock = g.to_act, part_of(tile), g.stack_sizes[tile]
    if stock == 0:
        return
    o.tile_available[tile] = part != ROOF or standings.unroofed[me] > 0
    o.tile_stock[tile], o.tile_last[tile] = stock, stock == 1
    o.tile_points[tile] = houses.tile_points(g, material_of(tile), 1, g.top_pots[tile])
    o.tile_house[tile] = standings.best[me] * survey.fits_best(g, me, standings, part)
    o.tile_margin[tile] = survey.lead_after(g, standings, tile)
    o.tile_ending[tile] = survey.ending_after(g, standings, tile)
    if g.legal[state.BUY + tile]:
        roof = wall = 0
        for other in range(NUM_STACKS):
            grade = (1 + material_of(other)) * survey.also_paid_for(g, tile, other)
            if part_of(other) == ROOF:
                roof = max(roof, grade)
            else:
                wall = max(wall, grade)
        o.tile_then_roof[tile], o.tile_then_wall[tile] = roof, wall


@inline
def _risk(g: Record, house: Record) -> float:
    risk = 0.0
    for material in range(NUM_MATERIALS):
        risk += SPIN_PROBS[material] * houses.points_at_stake(g, house, material)
    return risk


@jit
def _describe_house(g: Record, action: int, standings: Record, o: Record) -> None:
    site, row, owner = _new_site(), action - state.NEW_HOUSE, int(g.to_act)
    house = site.house[0]
    houses.clear(house)
    if action != state.NEW_HOUSE:
        owner, index = rules.wolf_target(g, action)
        site.house[0] = g.houses[owner, index]
        o.house_points[row], o.house_risk[row] = houses.points_if_roofed(g, house), _risk(g, house)
    o.house_shortfall[row] = standings.best[owner] - o.house_points[row]
    o.house_roofed[row], o.house_door[row] = houses.is_roofed(house), house.door != NOTHING
    o.house_owner_margin[row] = o.seat_margin[steps_to(g, g.to_act, owner)]
    if g.phase == state.PLACE:
        houses.add_tile(house, g.holding, g.holding_pots)
        o.house_added_risk[row] = _risk(g, house) - o.house_risk[row]
        o.house_card[row] = rules.earns_card(g, house, material_of(g.holding))
