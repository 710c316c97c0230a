"""The observation modes "flat" and "compact" of The Three Little Pigs, and determinizing."""

from collections.abc import Callable

import numpy as np

from turkeypigs_env.games.layout import BYTE, Layout, Part, as_count, count_seats, one_hot_index
from turkeypigs_env.games.pigs import draws, houses, rules, state
from turkeypigs_env.games.pigs.state import MAX_POTS, NUM_DICE, NUM_MATERIALS, NUM_PARTS, NUM_STACKS
from turkeypigs_env.games.record import MAX_SEATS, NOBODY, NOTHING, clockwise, steps_to
from turkeypigs_env.jit import Array, Record, as_index, fill, inline, jit, jit_noalias, total
from turkeypigs_env.jit.intrinsics import copier

# Units are powers of two, so that counts survive float32 exactly.
FEW, POINTS, TURNS = 4, 16, 1024
MAX_SCORE = 256
_BLOCK = 4
_SEATS, _STACKS, _PARTS = (MAX_SEATS,), (NUM_STACKS,), (NUM_PARTS,)
HOUSE_FIELDS = 2 + 2 * NUM_MATERIALS
HOUSE_MEANING = (
    "by number: door, roof (0 none, 1 straw, 2 wood, 3 brick), 3 counts of windows, 3 of pots"
)
HOUSE_POTS = NUM_PARTS * state.STACK_SIZE * MAX_POTS

OBSERVATION = Layout(
    [
        Part("phase", (len(state.PHASES),), "one-hot: roll, build, place, wolf, over"),
        Part("seated", _SEATS, "1 for each seat in play"),
        Part("player", _SEATS, "whose turn it is, one-hot"),
        Part("options", (3,), 'bonus_cards, split_dice, wolf_target="house"'),
        Part("turn", (), "turns finished", state.MAX_TURNS, unit=TURNS),
        Part("turns_left", (), "turns until truncation, at most 1,024", TURNS, unit=TURNS),
        Part("dice", (NUM_DICE, len(state.FACES)), "each die, one-hot: roof, window, door, wolf"),
        Part("rolls", (state.MAX_ROLLS,), "rolls made this turn, one-hot from 1"),
        Part("spent", _PARTS, "dice used up: roof, window, door", NUM_DICE, unit=FEW),
        Part("holding", _STACKS, "the tile to place, one-hot"),
        Part("holding_pots", (), "the pots on that tile", MAX_POTS),
        Part("stack_sizes", _STACKS, "tiles left in each stack", state.STACK_SIZE, unit=FEW),
        Part("top_pots", _STACKS, "the pots on each top tile", MAX_POTS),
        Part("buried", (*_STACKS, MAX_POTS), "tiles under the top with 1, 2, 3 pots", 3),
        Part("bonus", (NUM_MATERIALS, *_SEATS), "who holds each material's card, one-hot"),
        Part("house_counts", _SEATS, "each seat's houses", state.MAX_HOUSES, unit=FEW),
        Part("houses", (state.MAX_HOUSES, HOUSE_FIELDS), HOUSE_MEANING, HOUSE_POTS, unit=FEW),
        Part("points", _SEATS, "each seat's points", MAX_SCORE, unit=POINTS),
        Part("roof_gain", _SEATS, "points of each seat's best unroofed house", 256, unit=POINTS),
        Part("lead", (), "the observer's points less the best opponent's", 256, -256, POINTS),
        Part("stacks_to_go", (), "stacks that must yet run out", MAX_SEATS, unit=FEW),
        Part("free_dice", _PARTS, "unspent dice of each symbol", NUM_DICE, unit=FEW),
        Part("matches", (NUM_DICE,), "for each die, other dice with its face", 4, unit=2),
        Part("can_buy", _STACKS, "1 for each tile that the player may buy now"),
    ]
)
SECRETS = Layout(
    [Part("stacks", (*_STACKS, state.STACK_SIZE), "the pots on each tile, top first", MAX_POTS)]
)
_view, _blank, _blank_secrets = OBSERVATION.view, OBSERVATION.blank, SECRETS.blank
_scale_sizes, _copy_stacks = copier(NUM_STACKS, FEW), copier(NUM_STACKS)
_copy_buried = copier(NUM_STACKS * MAX_POTS)


def house_writer(unit: int) -> Callable[[Record, int, Array], None]:
    """Return a function that writes all houses into zeroed rows, going clockwise from a seat."""
    offsets = [-NOTHING] * 2 + [0] * (HOUSE_FIELDS - 2)
    copy_one = copier(HOUSE_FIELDS, unit, offsets)
    copy_block = copier(_BLOCK * HOUSE_FIELDS, unit, offsets * _BLOCK)

    def write_houses(g: Record, me: int, rows: Array) -> None:
        # Looping over each seat's few houses would cause branch mispredictions. So a fixed block is
        # copied for every seat, and the surplus rows are overwritten afterwards.
        block, number = _BLOCK if total(g.house_counts) + _BLOCK <= state.MAX_HOUSES else 0, 0
        for place in range(g.num_players):
            seat = clockwise(g, me, place)
            if block:
                copy_block(rows[number : number + _BLOCK], g.houses[seat, :_BLOCK])
            for index in range(block, g.house_counts[seat]):
                copy_one(rows[number + index], g.houses[seat, index])
            number = as_index(number + int(g.house_counts[seat]))
        for row in range(number, number + block):
            fill(rows[row], 0)

    write_houses.__qualname__ += f"_{unit}"  # Compiled symbols need distinct names.
    return inline(write_houses)


_write_houses = house_writer(FEW)


@jit_noalias
def observe(g: Record, me: int, row: Array) -> None:
    o = _blank(row)
    o.phase[g.phase] = 1
    o.player[steps_to(g, me, g.to_act)] = 1
    o.options[0], o.options[1], o.options[2] = g.bonus_cards, g.split_dice, g.wolf_names_house
    o.turn = g.turn / TURNS
    o.turns_left = min(g.max_turns - g.turn, TURNS) / TURNS
    for die in range(NUM_DICE):
        face = as_index(g.dice[die])
        o.dice[die, face] = 1
        o.matches[die] = (g.showing[face] - 1) / 2
    o.rolls[g.rolls - 1] = 1
    for part in range(NUM_PARTS):
        o.spent[part] = g.spent[part] / FEW
        o.free_dice[part] = rules.free_dice(g, part) / FEW
    if g.holding != NOTHING:
        o.holding[g.holding] = 1
        o.holding_pots = g.holding_pots
    _scale_sizes(o.stack_sizes, g.stack_sizes)
    _copy_stacks(o.top_pots, g.top_pots)
    _copy_buried(o.buried, g.buried)
    _copy_stacks(o.can_buy, g.legal[state.BUY : state.NEW_HOUSE])
    o.stacks_to_go = max(rules.stacks_to_go(g), 0) / FEW
    for material in range(NUM_MATERIALS):
        if g.bonus[material] != NOBODY:
            o.bonus[material, steps_to(g, me, g.bonus[material])] = 1
    _observe_seats(g, me, o)
    _write_houses(g, me, o.houses)


@inline
def _observe_seats(g: Record, me: int, o: Record) -> None:
    best_opponent = 0
    for place in range(g.num_players):
        seat = clockwise(g, me, place)
        o.seated[place] = 1
        o.house_counts[place] = g.house_counts[seat] / FEW
        o.points[place] = g.points[seat] / POINTS
        best_opponent = max(best_opponent, g.points[seat] if place else 0)
        o.roof_gain[place] = g.roof_gain[seat] / POINTS
    o.lead = (g.points[me] - best_opponent) / POINTS


@jit
def expose_secrets(g: Record, row: Array) -> None:
    secrets = _blank_secrets(row)
    for tile in range(NUM_STACKS):
        for depth in range(g.stack_sizes[tile]):
            secrets.stacks[tile, depth] = g.stacks[tile, g.stack_sizes[tile] - 1 - depth]


@jit
def determinize(g: Record, row: Array, me: int) -> bool:
    o = _view(row)
    g.num_players = count_seats(o.seated)
    g.phase, g.rolls = one_hot_index(o.phase), one_hot_index(o.rolls) + 1
    player = one_hot_index(o.player)
    if g.num_players < state.MIN_SEATS or not state.ROLL <= g.phase < state.OVER or g.rolls == 0:
        return False
    if not (0 <= player < g.num_players and me < g.num_players):
        return False
    g.to_act = clockwise(g, me, player)
    g.bonus_cards, g.split_dice = as_count(o.options[0], 1), as_count(o.options[1], 1)
    g.wolf_names_house = as_count(o.options[2], 1)
    g.turn = as_count(o.turn, TURNS)
    g.max_turns = g.turn + as_count(o.turns_left, TURNS)
    for die in range(NUM_DICE):
        g.dice[die] = one_hot_index(o.dice[die])
        if g.dice[die] == NOTHING or (g.dice[die] == state.WOLF_FACE and die >= state.WOLF_DICE):
            return False
    for part in range(NUM_PARTS):
        g.spent[part] = as_count(o.spent[part], FEW)
    g.holding, g.holding_pots = one_hot_index(o.holding), as_count(o.holding_pots, 1)
    for material in range(NUM_MATERIALS):
        holder = one_hot_index(o.bonus[material][: g.num_players])
        g.bonus[material] = NOBODY if holder == NOBODY else clockwise(g, me, holder)
    _determinize_stacks(g, o)
    if not _determinize_houses(g, me, o):
        return False
    rules.refresh(g)
    return _is_sound(g)


@inline
def _determinize_stacks(g: Record, o: Record) -> None:
    for tile in range(NUM_STACKS):
        size = g.stack_sizes[tile] = as_count(o.stack_sizes[tile], FEW)
        fill(g.stacks[tile], 0)
        index = 0
        for pots in range(1, MAX_POTS + 1):
            for _ in range(min(as_count(o.buried[tile, pots - 1], 1), size - 1 - index)):
                g.stacks[tile, index] = pots
                index += 1
        if size > 0:
            g.stacks[tile, size - 1] = as_count(o.top_pots[tile], 1)
    draws.reshuffle_hidden(g)


@inline
def _determinize_houses(g: Record, me: int, o: Record) -> bool:
    fill(g.house_counts, 0)
    number = 0
    for place in range(g.num_players):
        seat = clockwise(g, me, place)
        g.house_counts[seat] = as_count(o.house_counts[place], FEW)
        if number + g.house_counts[seat] > state.MAX_HOUSES:
            return False
        for index in range(g.house_counts[seat]):
            house, seen = g.houses[seat, index], o.houses[number]
            house.door, house.roof = as_count(seen[0], FEW) - 1, as_count(seen[1], FEW) - 1
            for material in range(NUM_MATERIALS):
                house.windows[material] = as_count(seen[2 + material], FEW)
                house.pots[material] = as_count(seen[2 + NUM_MATERIALS + material], FEW)
            if max(house.door, house.roof) >= NUM_MATERIALS or houses.walls(house) == 0:
                return False
            number += 1
    return True


@jit
def _is_sound(g: Record) -> bool:
    """Whether the rules can run on `g` without reading past an array."""
    possible_houses = total(g.house_counts)
    for tile in range(NUM_STACKS):
        if houses.part_of(tile) != state.ROOF:
            possible_houses += int(g.stack_sizes[tile]) + (1 if tile == g.holding else 0)
    if possible_houses > state.MAX_HOUSES or (g.holding != NOTHING) != (g.phase == state.PLACE):
        return False
    if g.phase == state.PLACE and rules.count_places(g, houses.part_of(g.holding))[0] == 0:
        return False
    for part in range(NUM_PARTS):
        if rules.free_dice(g, part) < 0:
            return False
    if g.phase == state.ROLL and g.rolls == state.MAX_ROLLS:
        return False
    return bool((g.showing[state.WOLF_FACE] >= state.WOLVES_TO_BLOW) == (g.phase == state.WOLF))


# The mode "compact" has a byte for each public number.
COMPACT = Layout(
    [
        Part("phase", (), "1 roll, 2 build, 3 place, 4 wolf, 5 over", len(state.PHASES)),
        Part("num_players", (), "the seats in play", MAX_SEATS),
        Part("player", (), "the seat whose turn it is", MAX_SEATS),
        Part("options", (3,), 'bonus_cards, split_dice, wolf_target="house"'),
        Part("turn", (), "turns finished, at most 255", BYTE),
        Part("turns_left", (), "turns until truncation, at most 255", BYTE),
        Part("dice", (NUM_DICE,), "each die: 1 roof, 2 window, 3 door, 4 wolf", len(state.FACES)),
        Part("rolls", (), "rolls made this turn", state.MAX_ROLLS),
        Part("spent", (NUM_PARTS,), "dice used up: roof, window, door", NUM_DICE),
        Part("holding", (), "the tile to place", NUM_STACKS),
        Part("holding_pots", (), "the pots on that tile", MAX_POTS),
        Part("stack_sizes", _STACKS, "tiles left in each stack", state.STACK_SIZE),
        Part("top_pots", _STACKS, "the pots on each top tile", MAX_POTS),
        Part("buried", (*_STACKS, MAX_POTS), "tiles under the top with 1, 2, 3 pots", 3),
        Part("bonus", (NUM_MATERIALS,), "the seat with each material's card", MAX_SEATS),
        Part("house_counts", (MAX_SEATS,), "each seat's houses", state.MAX_HOUSES),
        Part("houses", (state.MAX_HOUSES, HOUSE_FIELDS), HOUSE_MEANING, HOUSE_POTS),
    ],
    np.uint8,
)
_blank_compact = COMPACT.blank
_write_compact_houses = house_writer(unit=1)
_copy_dice, _copy_parts = copier(NUM_DICE, offsets=[1] * NUM_DICE), copier(NUM_PARTS)


@jit_noalias
def observe_compact(g: Record, me: int, row: Array) -> None:
    o, me = _blank_compact(row), as_index(me)
    o.phase, o.num_players, o.player = g.phase + 1, g.num_players, steps_to(g, me, g.to_act) + 1
    o.options[0], o.options[1], o.options[2] = g.bonus_cards, g.split_dice, g.wolf_names_house
    o.turn, o.turns_left = min(g.turn, BYTE), min(g.max_turns - g.turn, BYTE)
    _copy_dice(o.dice, g.dice)
    o.rolls, o.holding, o.holding_pots = g.rolls, g.holding + 1, g.holding_pots
    _copy_parts(o.spent, g.spent)
    _copy_stacks(o.stack_sizes, g.stack_sizes)
    _copy_stacks(o.top_pots, g.top_pots)
    _copy_buried(o.buried, g.buried)
    for material in range(NUM_MATERIALS):
        if g.bonus[material] != NOBODY:
            o.bonus[material] = steps_to(g, me, g.bonus[material]) + 1
    for place in range(g.num_players):
        o.house_counts[place] = g.house_counts[clockwise(g, me, place)]
    _write_compact_houses(g, me, o.houses)
