"""The names, numbers and state record of The Three Little Pigs."""

import numpy as np

from turkeypigs_env.games.record import MAX_SEATS, state_dtype
from turkeypigs_env.jit import record_dtype

MIN_SEATS = 2
MATERIALS = ("straw", "wood", "brick")
STRAW, WOOD, BRICK = range(3)
NUM_MATERIALS = len(MATERIALS)
PARTS = ("roof", "window", "door")
FACES = (*PARTS, "wolf")
ROOF, WINDOW, DOOR, WOLF_FACE = range(4)
NUM_PARTS = len(PARTS)
TILES = tuple(f"{material}_{part}" for material in MATERIALS for part in PARTS)
NUM_STACKS = len(TILES)
STACK_SIZE = 4
MAX_POTS = 3  # The most flowerpots on one tile.
MAX_HOUSES = 2 * NUM_MATERIALS * STACK_SIZE  # One for each door and window.

NUM_DICE, WOLF_DICE = 5, 3  # The first three dice have a wolf.
DIE_SIDES = 6
DIE_FACES = np.array(
    [[WOLF_FACE, ROOF, WINDOW, WINDOW, DOOR, DOOR]] * WOLF_DICE
    + [[ROOF, ROOF, WINDOW, WINDOW, DOOR, DOOR]] * (NUM_DICE - WOLF_DICE)
)
FACE_PROBS = np.array([np.bincount(sides, minlength=len(FACES)) / DIE_SIDES for sides in DIE_FACES])
SPINNER = np.array([STRAW, STRAW, STRAW, WOOD, WOOD, BRICK])
SPIN_PROBS = np.bincount(SPINNER) / len(SPINNER)
MAX_ROLLS = 3
WOLVES_TO_BLOW = 2
STRAW_PRICE = 2  # Each better material costs one die more...
STRAW_POINTS = 2  # ...and scores one point more.
HOUSE_POINTS, MATERIAL_CARD_POINTS, MOST_CARD_POINTS = 1, 2, 3
MAX_TURNS = 1_000_000

PHASES = ("roll", "build", "place", "wolf", "over")
ROLL, BUILD, PLACE, WOLF, OVER = range(5)

# Actions. 0 to 30 keep the dice whose bits are set, and reroll the rest.
END_TURN = NUM_KEEPS = 2**NUM_DICE - 1
BUY = END_TURN + 1
NEW_HOUSE = BUY + NUM_STACKS
HOUSE = NEW_HOUSE + 1
BLOW = HOUSE + MAX_HOUSES
NUM_ACTIONS = BLOW + (MAX_SEATS - 1) + 1

# Chance events, with the subject and the outcome of each.
DICE_ROLL = 1  # The dice kept (as bits); the faces of all five, in FACE_BITS each.
WOLF_SPIN = 2  # The wolf's action; a material.
TILE_REVEAL = 3  # The stack; the pots on its new top tile.
FACE_BITS = 2
NUM_OUTCOMES = 2 ** (FACE_BITS * NUM_DICE)

# Events, and the details noted with each.
ROLLED = 0  # seat, the dice kept (as bits), five faces
BOUGHT = 1  # seat, tile, pots
PLACED = 2  # seat, tile, which of its houses, 1 if that is new
BLEW = 3  # seat, victim, material, tiles lost, which of the victim's houses or NOTHING
EARNED_CARD = 4  # seat, material
PASSED = 5  # seat

HOUSE_RECORD = record_dtype(
    [
        ("door", np.int8),  # A material, or NOTHING.
        ("roof", np.int8),
        ("windows", np.int8, NUM_MATERIALS),
        ("pots", np.int8, NUM_MATERIALS),  # Flowerpots, by the material of their tiles.
    ]
)

STATE = state_dtype(
    NUM_ACTIONS,
    [
        ("turn", np.int64),  # Turns finished.
        ("rolls", np.int64),
        ("holding", np.int64),  # A tile bought and not yet placed, or NOTHING.
        ("holding_pots", np.int64),
        ("max_turns", np.int64),
        ("bonus_cards", np.int8),
        ("split_dice", np.int8),
        ("wolf_names_house", np.int8),
        ("dice", np.int8, NUM_DICE),
        ("showing", np.int16, len(FACES)),  # Derived: dice that show each face.
        ("spent", np.int16, NUM_PARTS),
        ("bonus", np.int16, NUM_MATERIALS),  # The seat with each material's card, or NOBODY.
        ("house_counts", np.int16, MAX_SEATS),
        ("stack_sizes", np.int16, NUM_STACKS),
        ("unroofed", np.int16, MAX_SEATS),  # Derived: each seat's houses without a roof...
        ("roof_gain", np.int16, MAX_SEATS),  # ...and the most points that one of them holds.
        ("top_pots", np.int8, NUM_STACKS),  # Derived: the pots on each face-up tile, or 0.
        ("buried", np.int8, (NUM_STACKS, MAX_POTS)),  # Derived: tiles below it with 1, 2, 3 pots.
        ("stacks", np.int8, (NUM_STACKS, STACK_SIZE)),  # The pots on each tile, bottom first.
        ("flowerpots", np.int8, (NUM_STACKS, STACK_SIZE)),  # The unshuffled stacks, as configured.
        ("houses", HOUSE_RECORD, (MAX_SEATS, MAX_HOUSES)),  # Oldest first.
    ],
)
