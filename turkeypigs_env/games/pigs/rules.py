"""The rules of The Three Little Pigs, for 2 to 5 players.

Players roll dice to buy doors, windows and roofs, and turn wolf to blow down each other's houses.
The seat to act is always the one whose turn it is. docs/three_little_pigs.md has the full rules.
"""

import numpy as np

from turkeypigs_env.games import record
from turkeypigs_env.games.chance import bring_to_top
from turkeypigs_env.games.pigs import houses, state
from turkeypigs_env.games.pigs.houses import material_of, part_of
from turkeypigs_env.games.pigs.state import MAX_ROLLS, NUM_DICE, NUM_KEEPS, NUM_STACKS, ROOF
from turkeypigs_env.games.record import NO_CHANCE, NOBODY, NOTHING, await_chance, clockwise, note
from turkeypigs_env.jit import Array, Record, as_index, fill, inline, jit, total
from turkeypigs_env.jit.intrinsics import copier

MOST_POTS, MOST_HOUSES, TALLEST_HOUSE = MOST_CARDS = tuple(range(3))
# A wolf cannot be rerolled. Row n marks the keeps that are legal if the dice in bitmask n show one.
_KEEPS_WITH = np.array([np.arange(NUM_KEEPS) & n == n for n in range(2**state.WOLF_DICE)], np.int8)
_copy_keeps = copier(NUM_KEEPS)


@jit
def set_up(g: Record) -> None:
    for stack in range(NUM_STACKS):
        g.stack_sizes[stack] = state.STACK_SIZE
        for index in range(state.STACK_SIZE):
            g.stacks[stack, index] = g.flowerpots[stack, index]
    fill(g.house_counts, 0)
    fill(g.bonus, NOBODY)
    for seat in range(g.num_players):
        count_points(g, seat)
    g.turn = g.to_act = g.holding_pots = 0
    g.holding = NOTHING
    g.phase = state.ROLL
    await_chance(g, state.TILE_REVEAL, 0)


@jit
def apply_action(g: Record, action: int) -> None:
    if action < NUM_KEEPS:
        await_chance(g, state.DICE_ROLL, action)
    elif action == state.END_TURN:
        note(g, state.PASSED, (g.to_act,))
        end_turn(g)
    elif action < state.NEW_HOUSE:
        buy(g, action - state.BUY)
    elif g.phase == state.PLACE:
        place(g, action)
    else:
        await_chance(g, state.WOLF_SPIN, action)


@jit
def outcome_probabilities(g: Record, probs: Array) -> None:
    subject = as_index(g.chance_subject)
    fill(probs, 0)
    if g.chance_event == state.DICE_ROLL:
        for faces in range(state.NUM_OUTCOMES):
            probs[faces] = roll_probability(g, subject, faces)
    elif g.chance_event == state.WOLF_SPIN:
        for material in range(state.NUM_MATERIALS):
            probs[material] = state.SPIN_PROBS[material]
    else:
        for index in range(g.stack_sizes[subject]):
            probs[g.stacks[subject, index]] += 1 / g.stack_sizes[subject]


@inline
def apply_outcome(g: Record, outcome: int) -> None:
    event, subject = g.chance_event, as_index(g.chance_subject)
    g.chance_event = NO_CHANCE
    if event == state.DICE_ROLL:
        roll(g, subject, outcome)
    elif event == state.WOLF_SPIN:
        blow(g, subject, outcome)
    else:
        reveal_tile(g, subject, outcome)


@jit
def mark_legal(g: Record) -> None:
    fill(g.legal, 0)
    if g.phase == state.ROLL:
        wolves = 0
        for die in range(state.WOLF_DICE):
            wolves |= (1 if g.dice[die] == state.WOLF_FACE else 0) << die
        _copy_keeps(g.legal[:NUM_KEEPS], _KEEPS_WITH[wolves])
    if g.phase in (state.ROLL, state.BUILD):
        g.legal[state.END_TURN] = 1
        for tile in range(NUM_STACKS):
            g.legal[state.BUY + tile] = can_buy(g, tile)
    elif g.phase == state.PLACE:
        part = part_of(g.holding)
        g.legal[state.NEW_HOUSE] = part != ROOF
        for index in range(g.house_counts[g.to_act]):
            g.legal[state.HOUSE + index] = houses.fits(g.houses[g.to_act, index], part)
    elif g.phase == state.WOLF and g.wolf_names_house:
        for number in range(g.house_counts[g.to_act], total(g.house_counts)):
            g.legal[state.HOUSE + number] = 1
        g.legal[state.END_TURN] = g.house_counts[g.to_act] == total(g.house_counts)
    elif g.phase == state.WOLF:
        for opponent in range(g.num_players - 1):
            g.legal[state.BLOW + opponent] = 1


@inline
def is_deciding(g: Record, seat: int) -> bool:
    return bool(g.phase != state.OVER and seat == g.to_act)


# Rolling


@inline
def begin_turn(g: Record) -> None:
    g.rolls = 0
    fill(g.spent, 0)
    await_chance(g, state.DICE_ROLL, 0)


@inline
def face_of(faces: int, die: int) -> int:
    return faces >> state.FACE_BITS * die & (1 << state.FACE_BITS) - 1


@inline
def roll_probability(g: Record, keep: int, faces: int) -> float:
    probability = 1.0
    for die in range(NUM_DICE):
        face, is_kept = face_of(faces, die), keep >> die & 1
        probability *= 1.0 * (face == g.dice[die]) if is_kept else state.FACE_PROBS[die, face]
    return probability


@inline
def roll(g: Record, keep: int, faces: int) -> None:
    event = note(g, state.ROLLED, (g.to_act, 0 + keep))
    for die in range(NUM_DICE):
        g.dice[die] = g.events[event, 3 + die] = face_of(faces, die)
    g.rolls += 1
    count_faces(g)
    if g.showing[state.WOLF_FACE] >= state.WOLVES_TO_BLOW:
        g.phase = state.WOLF
    else:
        g.phase = state.ROLL if g.rolls < MAX_ROLLS else state.BUILD


@inline
def count_faces(g: Record) -> None:
    fill(g.showing, 0)
    for die in range(NUM_DICE):
        g.showing[as_index(g.dice[die])] += 1


# Buying and placing


@inline
def price(tile: int) -> int:
    return state.STRAW_PRICE + material_of(tile)


@inline
def free_dice(g: Record, part: int) -> int:
    return int(g.showing[part] - g.spent[part])


@jit
def count_stack(g: Record, tile: int) -> None:
    size = g.stack_sizes[tile]
    g.top_pots[tile] = g.stacks[tile, size - 1] if size else 0
    for pots in range(1, state.MAX_POTS + 1):
        tiles = 0
        for index in range(state.STACK_SIZE - 1):
            tiles += int((index < size - 1) & (g.stacks[tile, index] == pots))
        g.buried[tile, pots - 1] = tiles


@inline
def count_places(g: Record, part: int) -> tuple[int, int]:
    """Count the places where the seat to act could put a part, and give the last one's action."""
    places, action = (0 if part == ROOF else 1), state.NEW_HOUSE
    for index in range(g.house_counts[g.to_act]):
        if houses.fits(g.houses[g.to_act, index], part):
            places, action = places + 1, state.HOUSE + index
    return places, action


@inline
def can_buy(g: Record, tile: int) -> bool:
    has_place = (part_of(tile) != ROOF) | (g.unroofed[as_index(g.to_act)] > 0)
    is_paid_for = free_dice(g, part_of(tile)) >= price(tile)
    return bool(is_paid_for & (g.stack_sizes[tile] > 0) & has_place)


@jit
def buy(g: Record, tile: int) -> None:
    part = part_of(tile)
    g.spent[part] += price(tile) if g.split_dice else free_dice(g, part)
    g.holding, g.holding_pots = tile, g.top_pots[tile]
    g.stack_sizes[tile] -= 1
    note(g, state.BOUGHT, (g.to_act, g.holding, g.holding_pots))
    g.phase = state.PLACE
    if g.stack_sizes[tile] > 0:
        await_chance(g, state.TILE_REVEAL, tile)
    else:
        count_stack(g, tile)
        place_if_forced(g)


@jit
def reveal_tile(g: Record, stack: int, pots: int) -> None:
    """Reveal a stack's new top tile, after a purchase or for each stack in turn during setup."""
    bring_to_top(g.stacks[stack], g.stack_sizes[stack], pots)
    count_stack(g, stack)
    if g.phase == state.PLACE:
        place_if_forced(g)
    elif stack + 1 < NUM_STACKS:
        await_chance(g, state.TILE_REVEAL, stack + 1)
    else:
        begin_turn(g)


@inline
def place_if_forced(g: Record) -> None:
    places, action = count_places(g, part_of(g.holding))
    if places == 1:
        place(g, action)


@jit
def place(g: Record, action: int) -> None:
    seat, index = g.to_act, action - state.HOUSE
    if action == state.NEW_HOUSE:
        index = int(g.house_counts[seat])
        g.house_counts[seat] += 1
        houses.clear(g.houses[seat, index])
    house = g.houses[seat, index]
    houses.add_tile(house, g.holding, g.holding_pots)
    note(g, state.PLACED, (seat, g.holding, index, 1 if action == state.NEW_HOUSE else 0))
    if houses.is_roofed(house) and earns_card(g, house, house.roof):
        g.bonus[house.roof] = seat
        note(g, state.EARNED_CARD, (seat, 0 + house.roof))
    count_points(g, seat)
    g.holding, g.holding_pots = NOTHING, 0
    g.phase = state.BUILD
    for tile in range(NUM_STACKS):
        if can_buy(g, tile):
            return
    end_turn(g)


@inline
def earns_card(g: Record, house: Record, roof: int) -> bool:
    return bool(g.bonus_cards and g.bonus[roof] == NOBODY and houses.is_all(house, roof))


# The wolf


@inline
def wolf_target(g: Record, action: int) -> tuple[int, int]:
    """The seat that an action blows at, and which of its houses (NOTHING for all)."""
    if action >= state.BLOW:
        return clockwise(g, g.to_act, action - state.BLOW + 1), NOTHING
    seat, index = int(g.to_act), action - state.HOUSE
    while index >= g.house_counts[seat]:
        index -= int(g.house_counts[seat])
        seat = clockwise(g, seat, 1)
    return seat, index


@jit
def blow(g: Record, action: int, material: int) -> None:
    victim, target = wolf_target(g, action)
    standing = lost = 0
    for index in range(g.house_counts[victim]):
        house = g.houses[victim, index]
        if target == NOTHING or index == target:
            lost += houses.height(house)
            houses.lose_material(house, material)
            lost -= houses.height(house)
        if houses.height(house) > 0:
            g.houses[victim, standing] = house
            standing += 1
    g.house_counts[victim] = standing
    count_points(g, victim)
    note(g, state.BLEW, (g.to_act, victim, material, lost, target))
    end_turn(g)


# The end


@inline
def stacks_to_go(g: Record) -> int:
    """How many more stacks must run out to end the game."""
    needed = int(g.num_players)
    for stack in range(NUM_STACKS):
        needed -= 1 if g.stack_sizes[stack] == 0 else 0
    return needed


@jit
def end_turn(g: Record) -> None:
    g.turn += 1
    if stacks_to_go(g) <= 0:
        end_game(g, record.FINISHED)
    elif g.turn >= g.max_turns:
        end_game(g, record.TRUNCATED)
    else:
        g.to_act = clockwise(g, g.to_act, 1)
        begin_turn(g)


@jit
def count_points(g: Record, seat: int) -> None:
    points = unroofed = roof_gain = 0
    for index in range(g.house_counts[seat]):
        worth = houses.points_if_roofed(g, g.houses[seat, index])
        if houses.is_roofed(g.houses[seat, index]):
            points += worth
        else:
            unroofed, roof_gain = unroofed + 1, max(roof_gain, worth)
    g.unroofed[seat], g.roof_gain[seat] = unroofed, roof_gain
    for material in range(state.NUM_MATERIALS):
        points += state.MATERIAL_CARD_POINTS if g.bonus[material] == seat else 0
    g.points[seat] = points


@jit
def tally(g: Record, seat: int) -> tuple[int, int, int]:
    """The pots, number and greatest height of a seat's roofed houses, in MOST_CARDS order."""
    pots = count = tallest = 0
    for index in range(g.house_counts[seat]):
        house = g.houses[seat, index]
        if houses.is_roofed(house):
            pots += total(house.pots)
            count += 1
            tallest = max(tallest, houses.height(house))
    return pots, count, tallest


@jit
def card_holder(g: Record, card: int) -> int:
    """Who would get one of the MOST_CARDS if the game ended now."""
    holder, most = NOBODY, -1
    for seat in range(g.num_players if g.bonus_cards else 0):
        amount = tally(g, seat)[card]
        if amount >= most:
            holder, most = seat if amount > most else NOBODY, amount
    return holder


@jit
def rank(g: Record, seat: int) -> int:
    """Return a sort key that orders the seats by points, and then by roofed houses."""
    return int(g.points[seat]) * (state.MAX_HOUSES + 1) + tally(g, seat)[MOST_HOUSES]


@jit
def end_game(g: Record, ending: int) -> None:
    for card in MOST_CARDS:
        holder = card_holder(g, card)
        if holder != NOBODY:
            g.points[holder] += state.MOST_CARD_POINTS
    best = 0
    for seat in range(g.num_players):
        best = max(best, rank(g, seat))
    for seat in range(g.num_players):
        g.won[seat] = ending == record.FINISHED and rank(g, seat) == best
    g.phase = state.OVER
    g.ending = ending


@jit
def refresh(g: Record) -> None:
    for tile in range(NUM_STACKS):
        count_stack(g, tile)
    count_faces(g)
    for seat in range(g.num_players):
        count_points(g, seat)


def max_decisions(g: Record) -> int:
    # A turn has at most MAX_ROLLS dice decisions, and each tile adds two: buying and placing.
    return int(g.max_turns) * MAX_ROLLS + 2 * NUM_STACKS * state.STACK_SIZE
