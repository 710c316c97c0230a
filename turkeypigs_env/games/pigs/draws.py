"""Where rolls, spins and tiles come from. The stacks are shuffled once, and used from the top."""

import numpy as np

from turkeypigs_env.games.chance import CHANCE, below, draw, shuffle
from turkeypigs_env.games.pigs.rules import face_of
from turkeypigs_env.games.pigs.state import (
    DICE_ROLL,
    DIE_FACES,
    DIE_SIDES,
    FACE_BITS,
    NUM_DICE,
    NUM_STACKS,
    SPINNER,
    STACK_SIZE,
    WOLF_SPIN,
)
from turkeypigs_env.support.compiled import Record, inline, jit, natural

# The outcome of each way that all the dice can fall. The first die's side changes fastest.
_SIDES = np.arange(DIE_SIDES**NUM_DICE) // DIE_SIDES ** np.arange(NUM_DICE)[:, None] % DIE_SIDES
_FACES = np.take_along_axis(DIE_FACES, _SIDES, axis=1)
_FACES_ROLLED = (2 ** (FACE_BITS * np.arange(NUM_DICE)) @ _FACES).astype(np.int16)


@jit
def shuffle_hidden(g: Record) -> None:
    for stack in range(NUM_STACKS):
        shuffle(g, g.stacks[stack], STACK_SIZE)


@jit
def reshuffle_hidden(g: Record) -> None:
    for stack in range(NUM_STACKS):
        shuffle(g, g.stacks[stack], g.stack_sizes[stack] - 1)


@inline
def draw_outcome(g: Record) -> int:
    subject = natural(g.chance_subject)
    if g.chance_event == DICE_ROLL:
        return _draw_faces(g, subject)
    if g.chance_event == WOLF_SPIN:
        return int(SPINNER[below(draw(g, CHANCE), len(SPINNER))])
    return natural(g.stacks[subject, g.stack_sizes[subject] - 1])


@inline
def _draw_faces(g: Record, keep: int) -> int:
    faces = int(_FACES_ROLLED[below(draw(g, CHANCE), len(_FACES_ROLLED))])
    for die in range(NUM_DICE):  # Without a branch, each die that is kept gets its face back.
        change = face_of(faces, die) ^ int(g.dice[die])
        faces ^= (keep >> die & 1) * change << FACE_BITS * die
    return faces
