"""What the trained networks see of The Three Little Pigs: all of it follows from the observation.

A keep is described by its exact odds of reaching each goal, so that a network only has to say
what it wants. Any other move is described by what it would do.
"""

from functools import cache
from itertools import product

import numpy as np

from turkeypigs_env.games.compiled import Array, Record, inline, jit, record_dtype, workspace
from turkeypigs_env.games.game import MOVE_SLOTS, Features
from turkeypigs_env.games.pigs import heuristic, houses, odds, plans, rules
from turkeypigs_env.games.pigs.houses import material_of, part_of
from turkeypigs_env.games.pigs.state import (
    BUY,
    DIE_FACES,
    END_TURN,
    FACES,
    HOUSE,
    MAX_ROLLS,
    MOST_CARD_POINTS,
    NEW_HOUSE,
    NUM_ACTIONS,
    NUM_DICE,
    NUM_KEEPS,
    NUM_MATERIALS,
    NUM_PARTS,
    NUM_STACKS,
    PLACE,
    ROLL,
    ROOF,
    SPIN_ODDS,
    WOLF,
    WOLF_DICE,
    WOLF_FACE,
)
from turkeypigs_env.games.reading import advise, scaled, softened
from turkeypigs_env.games.record import MAX_SEATS, NOBODY, NOTHING, clockwise, steps_to

TABLE_SIZE, STACK_FEATURES, SEAT_SIZE, MOVE_SIZE = 25, 6, 18, 32
_SEATS_START = TABLE_SIZE + NUM_STACKS * STACK_FEATURES
_ROLLS = len(FACES) ** WOLF_DICE * NUM_PARTS ** (NUM_DICE - WOLF_DICE)
_TYPICAL = heuristic.Style()

new_survey = workspace(
    record_dtype(
        [
            ("points", np.float64, MAX_SEATS),  # If the game ended now; houses break ties.
            ("rival_points", np.float64),
            ("unroofed", np.int64, MAX_SEATS),
            ("best_house", np.int64, MAX_SEATS),  # Of the unroofed ones.
            ("best", np.float64, MAX_SEATS),  # Its points, once roofed.
            ("next_best", np.float64, MAX_SEATS),
            ("at_stake", np.float64, (MAX_SEATS, 2, NUM_MATERIALS)),  # Roofed, then unroofed.
            ("interest", np.float64, NUM_ACTIONS),  # Decides which moves get the slots.
        ]
    )
)


@jit
def take_survey(g: Record, survey: Record) -> None:
    for seat in range(g.num_players):
        survey.best_house[seat] = NOTHING
        for index in range(g.house_counts[seat]):
            house = g.houses[seat, index]
            for material in range(NUM_MATERIALS):
                stake = houses.points_at_stake(g, house, material)
                survey.at_stake[seat, 0 if houses.is_roofed(house) else 1, material] += stake
            if not houses.is_roofed(house):
                points = houses.points_if_roofed(g, house)
                survey.unroofed[seat] += 1
                survey.next_best[seat] = max(survey.next_best[seat], min(survey.best[seat], points))
                if points > survey.best[seat]:
                    survey.best[seat], survey.best_house[seat] = points, index
        survey.points[seat] = g.points[seat] + (g.house_counts[seat] - survey.unroofed[seat]) / 32
    for card in rules.MOST_CARDS:
        holder = rules.card_holder(g, card)
        if holder != NOBODY:
            survey.points[holder] += MOST_CARD_POINTS
    for step in range(1, g.num_players):
        survey.rival_points = max(survey.rival_points, survey.points[clockwise(g, g.to_act, step)])


@inline
def fits_best(g: Record, seat: int, survey: Record, part: int) -> bool:
    index = survey.best_house[seat]
    return bool(index != NOTHING and houses.fits(g.houses[seat, index], part))


@inline
def _lead_after(g: Record, survey: Record, tile: int) -> float:
    me = g.to_act
    lead = float(survey.points[me] - survey.rival_points)
    if part_of(tile) == ROOF and survey.unroofed[me]:
        lead += survey.best[me] + 1 / 32
        lead += houses.tile_points(g, material_of(tile), 1, g.top_pots[tile])
    return lead


@inline
def _ending(g: Record, survey: Record, tile: int) -> float:
    """1 if buying the tile ends the game with a win, -1 if with a loss, else 0."""
    if g.stack_sizes[tile] == 0 or rules.stacks_to_go(g) > (1 if g.stack_sizes[tile] == 1 else 0):
        return 0.0
    return float(np.sign(_lead_after(g, survey, tile)))


@jit
def _write_table(g: Record, survey: Record, out: Array) -> None:
    lead, to_go = survey.points[g.to_act] - survey.rival_points, rules.stacks_to_go(g)
    out[g.phase] = 1
    out[4] = g.phase == ROLL and g.rolls == 1
    out[5], out[6] = (g.num_players - 4) / 2, g.num_players == 2
    out[7], out[8], out[9] = g.bonus_cards, g.split_dice, g.wolf_names_house
    out[10], out[11], out[12] = to_go / 2, to_go <= 1, to_go <= 2
    out[13], out[14], out[15] = scaled(lead, 8), softened(lead / 2), np.sign(lead)
    for size in range(1, 5):  # The fewest tiles that could end the game.
        for tile in range(NUM_STACKS):
            if to_go > 0 and g.stack_sizes[tile] == size:
                out[16] += size / 8
                to_go -= 1
    out[17] = 1 / (1 + 4 * out[16])
    for part in range(NUM_PARTS):
        out[18 + part] = rules.free_dice(g, part) / 2
    out[21] = g.showing[WOLF_FACE] == 1
    for tile in range(NUM_STACKS):
        stack = out[TABLE_SIZE + tile * STACK_FEATURES :]
        stack[0] = g.stack_sizes[tile] / 2 - 1
        stack[1], stack[2] = g.stack_sizes[tile] == 0, g.stack_sizes[tile] == 1
        stack[3] = g.top_pots[tile]
        stack[4] = _ending(g, survey, tile)


@jit
def _write_outlook(outlook: Record, out: Array) -> None:
    out[22], out[23] = scaled(outlook.rounds, 4) - 1, 2 * outlook.winning - 1
    out[24] = scaled(outlook.worths[plans.TURN_WOLF], 3)
    for tile in range(NUM_STACKS):
        if outlook.worths[tile] > plans.IMPOSSIBLE:
            out[TABLE_SIZE + tile * STACK_FEATURES + 5] = 2 * softened(outlook.worths[tile] / 6)


@jit
def _write_seat(g: Record, seat: int, survey: Record, out: Array) -> None:
    lead = survey.points[seat] - survey.points[g.to_act]
    out[0] = 1
    out[1], out[2] = scaled(lead, 8), softened(lead / 2)
    out[3] = scaled(survey.points[seat], 16)
    out[4], out[5] = scaled(survey.best[seat], 8), scaled(survey.next_best[seat], 8)
    out[6], out[7] = min(survey.unroofed[seat], 4) / 2, survey.unroofed[seat] == 0
    out[8] = fits_best(g, seat, survey, NUM_PARTS - 1)
    out[9] = steps_to(g, g.to_act, seat) / g.num_players
    for material in range(NUM_MATERIALS):
        out[10 + material] = scaled(survey.at_stake[seat, 0, material], 8)
        out[13 + material] = scaled(survey.at_stake[seat, 1, material], 8)
    rival = survey.rival_points if seat == g.to_act else survey.points[g.to_act]
    out[16] = softened((survey.points[seat] + survey.best[seat] + 2 - rival) / 4)


@inline
def _write_tile(tile: int, pots: int, out: Array) -> None:
    out[5 + material_of(tile)] = out[8 + part_of(tile)] = 1
    out[11] = pots


@jit
def _write_purchase(g: Record, tile: int, survey: Record, out: Array) -> None:
    me, part = g.to_act, part_of(tile)
    out[1] = 1
    _write_tile(tile, g.top_pots[tile], out)
    out[12], out[13] = g.stack_sizes[tile] / 2 - 1, g.stack_sizes[tile] == 1
    out[14] = _ending(g, survey, tile)
    out[15] = softened(_lead_after(g, survey, tile) / 4)
    out[16] = fits_best(g, me, survey, part)
    out[17] = scaled(survey.best[me], 8) if part == ROOF else 0.0
    out[18] = rules.free_dice(g, part) - rules.price(tile)
    for other in range(NUM_STACKS):  # What else these dice pay for.
        paid = rules.free_dice(g, part_of(other)) >= rules.price(other)
        if part_of(other) != part and paid and g.stack_sizes[other]:
            out[19 + part_of(other)] = 1 + material_of(other) / 2


@jit
def _write_house(g: Record, house: Record, out: Array) -> None:
    out[22] = scaled(houses.points_if_roofed(g, house), 8)
    out[23] = house.door != NOTHING
    for material in range(NUM_MATERIALS):
        out[24 + material] = scaled(houses.points_at_stake(g, house, material), 8)
    out[27] = houses.is_roofed(house)


@jit
def _write_place(g: Record, action: int, survey: Record, out: Array) -> None:
    _write_tile(g.holding, g.holding_pots, out)
    out[19] = rules.free_dice(g, ROOF) >= rules.price(ROOF)
    out[2 if action == NEW_HOUSE else 3] = 1
    if action != NEW_HOUSE:
        house, material = g.houses[g.to_act, action - HOUSE], material_of(g.holding)
        _write_house(g, house, out)
        out[16] = action - HOUSE == survey.best_house[g.to_act]
        out[17] = houses.collapses(house, material)
        out[18] = rules.earns_card(g, house, material)


@jit
def _write_target(g: Record, action: int, survey: Record, out: Array) -> None:
    seat, index = rules.wolf_target(g, action)
    out[4] = 1
    out[28] = scaled(survey.points[seat] - survey.rival_points, 8)
    out[29] = softened((survey.points[seat] - survey.points[g.to_act]) / 4)
    out[30] = scaled(survey.best[seat], 8)
    out[31] = steps_to(g, g.to_act, seat) / g.num_players
    if index != NOTHING:
        _write_house(g, g.houses[seat, index], out)
    for material in range(NUM_MATERIALS):
        roofed, unroofed = survey.at_stake[seat, 0, material], survey.at_stake[seat, 1, material]
        if index != NOTHING:
            stake = float(houses.points_at_stake(g, g.houses[seat, index], material))
            roofed, unroofed = stake * out[27], stake * (1 - out[27])
        out[24 + material] = scaled(roofed, 8)
        out[12] += scaled(roofed * SPIN_ODDS[material], 4)
        out[13] += scaled(unroofed * SPIN_ODDS[material], 4)


@jit
def _choose_moves(g: Record, survey: Record, actions: Array) -> None:
    """Give each legal move but the keeps a slot. Of too many houses, the smallest get none."""
    for action in range(END_TURN, NUM_ACTIONS):
        survey.interest[action] = 1000 * int(g.legal[action])
        if g.legal[action] and HOUSE <= action < HOUSE + len(g.houses[0]):
            seat, index = rules.wolf_target(g, action)
            house = g.houses[seat, index]
            roofed = 2 if houses.is_roofed(house) else 1
            survey.interest[action] = houses.points_if_roofed(g, house) * roofed + 1
    for slot in range(MOVE_SLOTS):
        chosen = END_TURN
        for action in range(END_TURN, NUM_ACTIONS):
            chosen = action if survey.interest[action] > survey.interest[chosen] else chosen
        if survey.interest[chosen] == 0:
            return
        actions[slot], survey.interest[chosen] = chosen, 0


@jit
def write(g: Record, summary: Array, moves: Array, actions: Array, advice: Array) -> int:
    me = g.to_act
    survey = new_survey()
    take_survey(g, survey)
    _write_table(g, survey, summary)
    outlook = heuristic.new_outlook()
    heuristic.rate(g, _TYPICAL, outlook)
    advise(g, outlook.ratings, 3.0, advice)
    _write_outlook(outlook, summary)
    for step in range(g.num_players):  # The observer, then opponents from the strongest down.
        seat, place = clockwise(g, me, step), min(step, 1)
        for other_step in range(1, g.num_players if step else 0):
            other = clockwise(g, me, other_step)
            place += (survey.points[other], -other_step) > (survey.points[seat], -step)
        out = summary[_SEATS_START + place * SEAT_SIZE :]
        _write_seat(g, seat, survey, out)
        out[17] = scaled(outlook.standings[seat] - outlook.standings[me], 8)
    _choose_moves(g, survey, actions)
    for slot in range(MOVE_SLOTS):
        action = int(actions[slot]) + 0
        if action == END_TURN:
            moves[slot, 0] = 1
        elif BUY <= action < NEW_HOUSE:
            _write_purchase(g, action - BUY, survey, moves[slot])
        elif action != NOTHING and g.phase == PLACE:
            _write_place(g, action, survey, moves[slot])
        elif action != NOTHING and g.phase == WOLF:
            _write_target(g, action, survey, moves[slot])
    return _odds_row(g.dice, g.rolls) if g.phase == ROLL else 0


@inline
def _odds_row(dice: Array, rolls: int) -> int:
    row = 0
    for die in range(NUM_DICE):
        row = row * (len(FACES) if die < WOLF_DICE else NUM_PARTS) + int(dice[die])
    return int(1 + (rolls - 1) * _ROLLS + row)


def _goals() -> tuple[Array, Array]:
    """Which outcomes meet each goal, and whether the wolf does."""
    counts = odds.OUTCOMES
    goals = [counts[:, part] >= dice for part in range(NUM_PARTS) for dice in (2, 3, 4)]
    for first, second in ((0, 1), (0, 2), (1, 2)):
        goals.append((counts[:, first] >= 2) & (counts[:, second] >= 2))
    goals.append(np.zeros(len(counts), bool))
    return np.array(goals, np.float32), np.eye(len(goals))[-1]


def _solved(outcome_values: Array, wolf_value: float, rerolls: int) -> Array:
    table = np.zeros(odds.TABLE_SHAPE, np.float32)
    odds.solve(outcome_values, wolf_value, rerolls, table)
    return table


@cache
def keep_odds() -> Array:
    """For each roll and keep, the odds of each goal: if played for, and in passing.

    "In passing" makes the last reroll for the usual worth of the tiles. With one reroll left the
    two are the same, so the second half is 0.
    """
    goals, wolf_goal = _goals()
    rolls = [
        np.array(dice)
        for dice in product(*(sorted(set(faces)) for faces in DIE_FACES.tolist()))
        if dice.count(WOLF_FACE) <= 1
    ]
    entries = np.array(
        [[odds.entry(dice, keep) for keep in range(NUM_KEEPS + 1)] for dice in rolls]
    )
    rows, columns = entries[..., 0], entries[..., 1]
    wolves = np.array([(dice == WOLF_FACE) @ (1 << np.arange(NUM_DICE)) for dice in rolls])[:, None]
    legal = np.arange(NUM_KEEPS + 1) & wolves == wolves
    usual_worths = np.tile([2.0, 1.5, 1.5], NUM_PARTS) @ goals[:NUM_STACKS]
    usual = np.where(legal, _solved(usual_worths, 1.5, 1)[rows, columns], -1).argmax(axis=1)

    table = np.zeros((1 + (MAX_ROLLS - 1) * _ROLLS, NUM_KEEPS, 2, len(goals)), np.float32)
    first, second = ([_odds_row(dice, made) for dice in rolls] for made in (1, 2))
    for goal, (outcomes, wolf) in enumerate(zip(goals, wolf_goal, strict=True)):
        last = _solved(outcomes, wolf, 1)
        table[second, :, 0, goal] = last[rows, columns][:, :-1]
        table[first, :, 0, goal] = _solved(outcomes, wolf, 2)[rows, columns][:, :-1]
        last[rows[:, -1], columns[:, -1]] = last[rows, columns][np.arange(len(rolls)), usual]
        odds.average_over_a_roll(last)
        table[first, :, 1, goal] = last[rows, columns][:, :-1] - table[first, :, 0, goal]
    return table.reshape(len(table), NUM_KEEPS, -1)


FEATURES = Features(
    version=0,
    summary_size=_SEATS_START + MAX_SEATS * SEAT_SIZE,
    move_size=MOVE_SIZE,
    num_actions=NUM_ACTIONS,
    write=write,
    odds=keep_odds,
)
