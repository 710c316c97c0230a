"""Draw rolls, spins and tiles. The stacks are shuffled once, and then used from the top."""

import numpy as np

from turkeypigs_env.games.chance import CHANCE, below, draw, shuffle
from turkeypigs_env.games.pigs import state
from turkeypigs_env.games.pigs.rules import face_of
from turkeypigs_env.games.pigs.state import NUM_DICE
from turkeypigs_env.jit import Record, as_index, inline, jit

# The outcome of each way that all the dice can fall. The first die's side changes fastest.
_SIDES = (
    np.arange(state.DIE_SIDES**NUM_DICE)
    // state.DIE_SIDES ** np.arange(NUM_DICE)[:, None]
    % state.DIE_SIDES
)
_FACES = np.take_along_axis(state.DIE_FACES, _SIDES, axis=1)
_FACES_ROLLED = (2 ** (state.FACE_BITS * np.arange(NUM_DICE)) @ _FACES).astype(np.int16)


@jit
def shuffle_hidden(g: Record) -> None:
    for stack in range(state.NUM_STACKS):
        shuffle(g, g.stacks[stack], state.STACK_SIZE)


@jit
def reshuffle_hidden(g: Record) -> None:
    for stack in range(state.NUM_STACKS):
        shuffle(g, g.stacks[stack], g.stack_sizes[stack] - 1)


@inline
def draw_outcome(g: Record) -> int:
    subject = as_index(g.chance_subject)
    if g.chance_event == state.DICE_ROLL:
        return _draw_faces(g, subject)
    if g.chance_event == state.WOLF_SPIN:
        return int(state.SPINNER[below(draw(g, CHANCE), len(state.SPINNER))])
    return as_index(g.stacks[subject, g.stack_sizes[subject] - 1])


@inline
def _draw_faces(g: Record, keep: int) -> int:
    faces = int(_FACES_ROLLED[below(draw(g, CHANCE), len(_FACES_ROLLED))])
    for die in range(NUM_DICE):  # Restore the face of each kept die, without branching.
        change = face_of(faces, die) ^ int(g.dice[die])
        faces ^= (keep >> die & 1) * change << state.FACE_BITS * die
    return faces
