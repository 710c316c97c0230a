"""Where rolls, spins and tiles come from. The stacks are shuffled once, and used from the top."""

from turkeypigs_env.games.chance import CHANCE, below, draw, shuffle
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
    sides, faces = below(draw(g, CHANCE), DIE_SIDES**NUM_DICE), 0
    for die in range(NUM_DICE):
        sides, side = divmod(sides, DIE_SIDES)
        kept = keep >> die & 1
        faces |= int(kept * g.dice[die] + (1 - kept) * DIE_FACES[die, side]) << FACE_BITS * die
    return faces
