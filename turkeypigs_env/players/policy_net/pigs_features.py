"""The trained networks' inputs for The Three Little Pigs, all derived from the observation.

A keep is described by its exact probability of reaching each goal, so that a network only has to
weight the goals. Any other move is described by what it would do.

The fields are in the order that saved policies depend on. A "soft" field is the `softsign` of
the quantity before it. A "worth" is the heuristic's estimate, in points.
"""

from functools import cache

import numpy as np

from turkeypigs_env.games.pigs import dice_probs, houses, rules, state
from turkeypigs_env.games.pigs import survey as surveys
from turkeypigs_env.games.pigs.dice_probs import GOALS, WOLF_GOAL, probs_row, solved
from turkeypigs_env.games.pigs.houses import material_of, part_of
from turkeypigs_env.games.pigs.state import NUM_MATERIALS, NUM_PARTS, NUM_STACKS
from turkeypigs_env.games.record import MAX_SEATS, NOTHING, clockwise, steps_to
from turkeypigs_env.jit import Array, Record, inline, jit, record_view, softsign, workspace
from turkeypigs_env.players.policy_net import network
from turkeypigs_env.players.policy_net.network import MOVE_SLOTS, named_inputs, scaled
from turkeypigs_env.players.scripted import pigs_heuristic as heuristic
from turkeypigs_env.players.scripted import pigs_plans as plans

BOARD = named_inputs(
    phase=4,
    is_first_roll=1,
    num_players=1,
    two_players=1,
    bonus_cards=1,
    split_dice=1,
    wolf_names_house=1,
    stacks_to_go=1,
    one_stack_to_go=1,
    two_stacks_to_go=1,
    lead=1,
    soft_lead=1,
    lead_sign=1,
    tiles_to_go=1,  # The fewest purchases that could end the game.
    end_nearness=1,
    free_dice=NUM_PARTS,
    one_wolf=1,
    expected_rounds=1,
    expected_win=1,
    wolf_worth=1,
)
STACK = named_inputs(tiles_left=1, is_empty=1, is_last=1, pots=1, ending=1, worth=1)
SEAT = named_inputs(
    seated=1,
    lead=1,  # This seat's lead over the observer.
    soft_lead=1,
    points=1,
    best_house=1,  # The points of its best unroofed house, once roofed.
    next_house=1,
    unroofed=1,
    none_unroofed=1,
    door_fits_best=1,
    turns_away=1,
    roofed_at_stake=NUM_MATERIALS,
    unroofed_at_stake=NUM_MATERIALS,
    lead_if_roofed=1,
    expected_lead=1,
)
SUMMARY = named_inputs(board=BOARD, stacks=(STACK, NUM_STACKS), seats=(SEAT, MAX_SEATS))

_KIND_OF_MOVE = named_inputs(end_turn=1, buy=1, new_house=1, join_house=1, blow=1)
_TILE = named_inputs(material=NUM_MATERIALS, part=NUM_PARTS, pots=1)
_HOUSE = named_inputs(points=1, has_door=1, at_stake=NUM_MATERIALS, is_roofed=1)

# A move's slot has one of these three layouts, which are all the same size.
PURCHASE = named_inputs(
    kind=_KIND_OF_MOVE,
    tile=_TILE,
    tiles_left=1,
    is_last=1,
    ending=1,
    lead_after=1,
    fits_best=1,
    points_roofed=1,
    spare_dice=1,
    other_purchases=NUM_PARTS,  # The best material that the dice pay for in each other part.
    unused=10,
)
PLACEMENT = named_inputs(
    kind=_KIND_OF_MOVE,
    tile=_TILE,
    unused_1=4,
    is_best_house=1,
    falls_with_tile=1,  # Whether the house stands on this material alone.
    earns_card=1,
    roof_affordable=1,
    unused_2=2,
    house=_HOUSE,
    unused_3=4,
)
WOLF_TARGET = named_inputs(
    kind=_KIND_OF_MOVE,
    unused_1=7,
    expected_roofed_loss=1,
    expected_unroofed_loss=1,
    unused_2=8,
    house=_HOUSE,  # Here `at_stake` is for roofed houses: the one named, or all of the victim's.
    lead_over_rivals=1,
    lead_over_wolf=1,
    best_house=1,
    turns_away=1,
)
as_summary, as_purchase = record_view(SUMMARY), record_view(PURCHASE)
as_placement, as_wolf_target = record_view(PLACEMENT), record_view(WOLF_TARGET)
_TYPICAL = heuristic.Style()

_new_ranking = workspace(("interest", np.float64, state.NUM_ACTIONS))


@cache
def keep_probs() -> Array:
    """Return each goal's probability by roll and keep: when played for, and then "in passing".

    "In passing" means that the last reroll aims at the tiles' usual worths instead. That half is
    stored as a difference from the first, so it is 0 when only one reroll is left.
    """
    rolls, rows, columns, legal = dice_probs.all_keeps()
    usual_worths = np.tile([2.0, 1.5, 1.5], state.NUM_PARTS) @ GOALS[: state.NUM_STACKS]
    usual = np.where(legal, solved(usual_worths, 1.5, 1)[rows, columns], -1).argmax(axis=1)
    played_for = dice_probs.goal_probs().transpose(0, 2, 1)
    in_passing = np.zeros_like(played_for)
    first = [probs_row(dice, 1) for dice in rolls]
    for goal, outcomes in enumerate(GOALS):
        last = solved(outcomes, float(goal == WOLF_GOAL), 1)
        last[rows[:, -1], columns[:, -1]] = last[rows, columns][np.arange(len(rolls)), usual]
        dice_probs.average_over_a_roll(last)
        in_passing[first, :, goal] = last[rows, columns][:, :-1] - played_for[first, :, goal]
    return np.ascontiguousarray(np.concatenate([played_for, in_passing], axis=2))


@jit
def _write_board(g: Record, survey: Record, outlook: Record, summary: Record) -> None:
    out = summary.board
    lead, to_go = survey.points[g.to_act] - survey.rival_points, rules.stacks_to_go(g)
    out.phase[g.phase] = 1
    out.is_first_roll = g.phase == state.ROLL and g.rolls == 1
    out.num_players, out.two_players = (g.num_players - 4) / 2, g.num_players == 2
    out.bonus_cards, out.split_dice = g.bonus_cards, g.split_dice
    out.wolf_names_house = g.wolf_names_house
    out.stacks_to_go, out.one_stack_to_go, out.two_stacks_to_go = to_go / 2, to_go <= 1, to_go <= 2
    out.lead, out.soft_lead, out.lead_sign = scaled(lead, 8), softsign(lead / 2), np.sign(lead)
    out.tiles_to_go = surveys.tiles_to_go(g) / 8
    out.end_nearness = 1 / (1 + 4 * out.tiles_to_go)
    for part in range(state.NUM_PARTS):
        out.free_dice[part] = rules.free_dice(g, part) / 2
    out.one_wolf = g.showing[state.WOLF_FACE] == 1
    out.expected_rounds, out.expected_win = scaled(outlook.rounds, 4) - 1, 2 * outlook.winning - 1
    out.wolf_worth = scaled(outlook.worths[plans.TURN_WOLF], 3)
    for tile in range(state.NUM_STACKS):
        stack = summary.stacks[tile]
        stack.tiles_left = g.stack_sizes[tile] / 2 - 1
        stack.is_empty, stack.is_last = g.stack_sizes[tile] == 0, g.stack_sizes[tile] == 1
        stack.pots = g.top_pots[tile]
        stack.ending = surveys.ending_after(g, survey, tile)
        if outlook.worths[tile] > plans.IMPOSSIBLE:
            stack.worth = 2 * softsign(outlook.worths[tile] / 6)


@jit
def _write_seat(g: Record, seat: int, survey: Record, out: Record) -> None:
    lead = survey.points[seat] - survey.points[g.to_act]
    out.seated = 1
    out.lead, out.soft_lead = scaled(lead, 8), softsign(lead / 2)
    out.points = scaled(survey.points[seat], 16)
    out.best_house, out.next_house = scaled(survey.best[seat], 8), scaled(survey.next_best[seat], 8)
    out.unroofed, out.none_unroofed = min(survey.unroofed[seat], 4) / 2, survey.unroofed[seat] == 0
    out.door_fits_best = surveys.fits_best(g, seat, survey, state.DOOR)
    out.turns_away = steps_to(g, g.to_act, seat) / g.num_players
    for material in range(state.NUM_MATERIALS):
        out.roofed_at_stake[material] = scaled(survey.at_stake[seat, 0, material], 8)
        out.unroofed_at_stake[material] = scaled(survey.at_stake[seat, 1, material], 8)
    rival = survey.rival_points if seat == g.to_act else survey.points[g.to_act]
    out.lead_if_roofed = softsign((survey.points[seat] + survey.best[seat] + 2 - rival) / 4)


@inline
def _write_tile(tile: int, pots: int, out: Record) -> None:
    out.material[material_of(tile)] = out.part[part_of(tile)] = 1
    out.pots = pots


@jit
def _write_purchase(g: Record, tile: int, survey: Record, out: Record) -> None:
    me, part = g.to_act, part_of(tile)
    out.kind.buy = 1
    _write_tile(tile, g.top_pots[tile], out.tile)
    out.tiles_left, out.is_last = g.stack_sizes[tile] / 2 - 1, g.stack_sizes[tile] == 1
    out.ending = surveys.ending_after(g, survey, tile)
    out.lead_after = softsign(surveys.lead_after(g, survey, tile) / 4)
    out.fits_best = surveys.fits_best(g, me, survey, part)
    out.points_roofed = scaled(survey.best[me], 8) if part == state.ROOF else 0.0
    out.spare_dice = rules.free_dice(g, part) - rules.price(tile)
    for other in range(state.NUM_STACKS):
        if surveys.also_paid_for(g, tile, other):
            out.other_purchases[part_of(other)] = 1 + material_of(other) / 2


@jit
def _write_house(g: Record, house: Record, out: Record) -> None:
    out.points = scaled(houses.points_if_roofed(g, house), 8)
    out.has_door = house.door != NOTHING
    for material in range(state.NUM_MATERIALS):
        out.at_stake[material] = scaled(houses.points_at_stake(g, house, material), 8)
    out.is_roofed = houses.is_roofed(house)


@jit
def _write_place(g: Record, action: int, survey: Record, out: Record) -> None:
    _write_tile(g.holding, g.holding_pots, out.tile)
    out.roof_affordable = rules.free_dice(g, state.ROOF) >= rules.price(state.ROOF)
    out.kind.new_house, out.kind.join_house = action == state.NEW_HOUSE, action != state.NEW_HOUSE
    if action != state.NEW_HOUSE:
        house, material = g.houses[g.to_act, action - state.HOUSE], material_of(g.holding)
        _write_house(g, house, out.house)
        out.is_best_house = action - state.HOUSE == survey.best_house[g.to_act]
        out.falls_with_tile = houses.collapses(house, material)
        out.earns_card = rules.earns_card(g, house, material)


@jit
def _write_target(g: Record, action: int, survey: Record, out: Record) -> None:
    seat, index = rules.wolf_target(g, action)
    out.kind.blow = 1
    out.lead_over_rivals = scaled(survey.points[seat] - survey.rival_points, 8)
    out.lead_over_wolf = softsign((survey.points[seat] - survey.points[g.to_act]) / 4)
    out.best_house = scaled(survey.best[seat], 8)
    out.turns_away = steps_to(g, g.to_act, seat) / g.num_players
    if index != NOTHING:
        _write_house(g, g.houses[seat, index], out.house)
    for material in range(state.NUM_MATERIALS):
        roofed, unroofed = survey.at_stake[seat, 0, material], survey.at_stake[seat, 1, material]
        if index != NOTHING:
            stake = float(houses.points_at_stake(g, g.houses[seat, index], material))
            roofed, unroofed = stake * out.house.is_roofed, stake * (1 - out.house.is_roofed)
        out.house.at_stake[material] = scaled(roofed, 8)
        out.expected_roofed_loss += scaled(roofed * state.SPIN_PROBS[material], 4)
        out.expected_unroofed_loss += scaled(unroofed * state.SPIN_PROBS[material], 4)


@jit
def _choose_moves(g: Record, actions: Array) -> None:
    """Give each legal move but the keeps a slot. With too few slots, low-value houses get none."""
    ranking = _new_ranking()
    for action in range(state.END_TURN, state.NUM_ACTIONS):
        ranking.interest[action] = 1000 * int(g.legal[action])
        if g.legal[action] and state.HOUSE <= action < state.HOUSE + len(g.houses[0]):
            seat, index = rules.wolf_target(g, action)
            house = g.houses[seat, index]
            roofed = 2 if houses.is_roofed(house) else 1
            ranking.interest[action] = houses.points_if_roofed(g, house) * roofed + 1
    for slot in range(MOVE_SLOTS):
        chosen = state.END_TURN
        for action in range(state.END_TURN, state.NUM_ACTIONS):
            chosen = action if ranking.interest[action] > ranking.interest[chosen] else chosen
        if ranking.interest[chosen] == 0:
            return
        actions[slot], ranking.interest[chosen] = chosen, 0


@jit
def write(g: Record, summary: Array, moves: Array, actions: Array, advice: Array) -> int:
    me = g.to_act
    survey, out = surveys.new_survey(), as_summary(summary)
    surveys.take_survey(g, survey)
    outlook = heuristic.new_outlook()
    heuristic.rate(g, _TYPICAL, outlook)
    network.advise(g, outlook.ratings, 3.0, advice)
    _write_board(g, survey, outlook, out)
    for step in range(g.num_players):  # The observer, then opponents from the strongest down.
        seat, place = clockwise(g, me, step), min(step, 1)
        for other_step in range(1, g.num_players if step else 0):
            other = clockwise(g, me, other_step)
            place += (survey.points[other], -other_step) > (survey.points[seat], -step)
        _write_seat(g, seat, survey, out.seats[place])
        out.seats[place].expected_lead = scaled(outlook.standings[seat] - outlook.standings[me], 8)
    _choose_moves(g, actions)
    for slot in range(MOVE_SLOTS):
        action = int(actions[slot]) + 0
        if action == state.END_TURN:
            as_purchase(moves[slot]).kind.end_turn = 1
        elif state.BUY <= action < state.NEW_HOUSE:
            _write_purchase(g, action - state.BUY, survey, as_purchase(moves[slot]))
        elif action != NOTHING and g.phase == state.PLACE:
            _write_place(g, action, survey, as_placement(moves[slot]))
        elif action != NOTHING and g.phase == state.WOLF:
            _write_target(g, action, survey, as_wolf_target(moves[slot]))
    return probs_row(g.dice, g.rolls) if g.phase == state.ROLL else 0


FEATURES = network.Features(
    version=0,
    summary_size=network.count_inputs(SUMMARY),
    move_size=network.count_inputs(PURCHASE),
    num_actions=state.NUM_ACTIONS,
    write=write,
    probs=keep_probs,
)
