"""The observation mode "compact" of The Three Little Pigs: a byte for each public number."""

import numpy as np

from turkeypigs_env.games.layout import BYTE, Layout, Part
from turkeypigs_env.games.pigs.observation import (
    HOUSE_FIELDS,
    HOUSE_MEANING,
    HOUSE_POTS,
    house_writer,
)
from turkeypigs_env.games.pigs.state import (
    FACES,
    MAX_HOUSES,
    MAX_POTS,
    MAX_ROLLS,
    NUM_DICE,
    NUM_MATERIALS,
    NUM_PARTS,
    NUM_STACKS,
    PHASES,
    STACK_SIZE,
)
from turkeypigs_env.games.record import MAX_SEATS, NOBODY, clockwise, steps_to
from turkeypigs_env.support.compiled import Array, Record, jit, natural
from turkeypigs_env.support.intrinsics import copier

_STACKS = (NUM_STACKS,)

COMPACT = Layout(
    [
        Part("phase", (), "1 roll, 2 build, 3 place, 4 wolf, 5 over", len(PHASES)),
        Part("num_players", (), "the seats in play", MAX_SEATS),
        Part("player", (), "the seat whose turn it is", MAX_SEATS),
        Part("options", (3,), 'bonus_cards, split_dice, wolf_target="house"'),
        Part("turn", (), "turns finished, at most 255", BYTE),
        Part("turns_left", (), "turns until truncation, at most 255", BYTE),
        Part("dice", (NUM_DICE,), "each die: 1 roof, 2 window, 3 door, 4 wolf", len(FACES)),
        Part("rolls", (), "rolls made this turn", MAX_ROLLS),
        Part("spent", (NUM_PARTS,), "dice used up: roof, window, door", NUM_DICE),
        Part("holding", (), "the tile to place", NUM_STACKS),
        Part("holding_pots", (), "the pots on that tile", MAX_POTS),
        Part("stack_sizes", _STACKS, "tiles left in each stack", STACK_SIZE),
        Part("top_pots", _STACKS, "the pots on each top tile", MAX_POTS),
        Part("buried", (*_STACKS, MAX_POTS), "tiles under the top with 1, 2, 3 pots", 3),
        Part("bonus", (NUM_MATERIALS,), "the seat with each material's card", MAX_SEATS),
        Part("house_counts", (MAX_SEATS,), "each seat's houses", MAX_HOUSES),
        Part("houses", (MAX_HOUSES, HOUSE_FIELDS), HOUSE_MEANING, HOUSE_POTS),
    ],
    np.uint8,
)
_blank = COMPACT.blank
_write_houses = house_writer(unit=1)
_copy_dice, _copy_parts = copier(NUM_DICE, offsets=[1] * NUM_DICE), copier(NUM_PARTS)
_copy_stacks, _copy_buried = copier(NUM_STACKS), copier(NUM_STACKS * MAX_POTS)


@jit
def observe(g: Record, me: int, row: Array) -> None:
    o, me = _blank(row), natural(me)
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
    _write_houses(g, me, o.houses)
