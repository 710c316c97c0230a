"""The luck of each roll, spin, revealed tile and randomised move in The Three Little Pigs."""

import numpy as np

from turkeypigs_env.games.pigs import dice_probs, rules, state
from turkeypigs_env.games.pigs.state import NUM_DICE, NUM_KEEPS, STATE
from turkeypigs_env.games.record import NOTHING
from turkeypigs_env.jit import Array, Record, fill, jit, workspace
from turkeypigs_env.jit.intrinsics import copy_record
from turkeypigs_env.players.expert import pigs_expert
from turkeypigs_env.players.expert.kernels import SeatModels
from turkeypigs_env.players.expert.network import NO_WINNER, NUM_VALUES
from turkeypigs_env.players.expert.pigs_inputs import NETWORK
from turkeypigs_env.players.rows import add_values
from turkeypigs_env.players.scripted import pigs_heuristic as heuristic
from turkeypigs_env.players.scripted.pigs_plans import BUY_NOTHING, TURN_WOLF

_ALL_DICE = 2**NUM_DICE - 1
_value = NETWORK.value
_new_work = workspace(
    ("games", STATE, 1), ("dice", np.int8, NUM_DICE), ("probs", np.float64, state.MAX_POTS + 1)
)
_new_values = workspace(("values", np.float32, NUM_VALUES))
new_notes = pigs_expert.new_turn


@jit
def _follow_heuristic(g: Record, models: SeatModels, turn: Record) -> None:
    """Use the heuristic's wolf target, and store its plan worths in the unused NO_WINNER values."""
    outlook, style, wolf = heuristic.new_outlook(), models.styles[g.to_act], _new_work().games[0]
    copy_record(wolf, g)
    wolf.phase = state.WOLF
    rules.mark_legal(wolf)
    heuristic.rate(wolf, style, outlook)
    pigs_expert.blow_at_best(g, models.net, heuristic.best_legal(wolf, outlook.ratings), turn)
    heuristic.appraise(g, style, outlook)
    for leaf in range(pigs_expert.NUM_LEAVES):
        turn.values[leaf, NO_WINNER] = outlook.worths[min(leaf, TURN_WOLF)]


@jit
def _value_next_roll(g: Record, models: SeatModels, turn: Record) -> None:
    """Fill the grids for the coming roll. The plans are valued only once per turn."""
    is_heuristic = models.is_heuristic[g.to_act]
    if turn.leaves[BUY_NOTHING].turn != g.turn + 1:  # An up-to-date leaf is one turn ahead.
        fill(turn.is_possible, False)
        pigs_expert.value_plans(g, models.net, turn)
        if is_heuristic:
            _follow_heuristic(g, models, turn)
    pigs_expert.value_dice(turn, NO_WINNER if is_heuristic else g.to_act, state.MAX_ROLLS - g.rolls)


@jit
def _add_best_end(g: Record, net: Array, first: int, weight: float, luck: Array) -> None:
    """Add `weight` times the values of the turn's best end after `first`, which is not a reroll."""
    turn = pigs_expert.new_turn()
    if g.phase == state.WOLF:
        pigs_expert.blow_at_best(g, net, first, turn)
        pigs_expert.wolf_values(turn, turn.values[0])
    else:
        pigs_expert.finish_turn(g, net, first, NOTHING, turn, 0)
    add_values(luck, weight, turn.values[0])


@jit
def add_move_luck(
    g: Record, models: SeatModels, turn: Record, probs: Array, action: int, luck: Array
) -> None:
    if probs[action] == 1:
        return
    if g.phase == state.ROLL:
        _value_next_roll(g, models, turn)
    for other in range(len(probs)):
        residual = (other == action) - probs[other]
        if residual != 0 and other < NUM_KEEPS:
            row, column = dice_probs.entry(g.dice, other)
            add_values(luck, residual, turn.grids[:, row, column])
        elif residual != 0:
            _add_best_end(g, models.net, other, residual, luck)


@jit
def _add_roll_luck(g: Record, models: SeatModels, turn: Record, faces: int, luck: Array) -> None:
    _value_next_roll(g, models, turn)
    row, column = dice_probs.entry(g.dice, g.chance_subject)
    add_values(luck, -1.0, turn.grids[:, row, column])
    dice, wolves = _new_work().dice[:], 0
    for die in range(NUM_DICE):
        dice[die] = rules.face_of(faces, die)
        wolves += dice[die] == state.WOLF_FACE
    row, column = dice_probs.WOLF_ROW, 0
    if wolves < state.WOLVES_TO_BLOW:
        row, column = dice_probs.entry(dice, _ALL_DICE)
    add_values(luck, 1.0, turn.grids[:, row, column])


@jit
def _sort_buried(g: Record) -> None:
    """Sort the face-down tiles, so that their true order cannot leak into a value."""
    for stack in range(state.NUM_STACKS):
        tiles = g.stacks[stack]
        for last in range(g.stack_sizes[stack] - 2, 0, -1):
            for index in range(last):
                if tiles[index] > tiles[last]:
                    tiles[index], tiles[last] = tiles[last], tiles[index]


@jit
def add_chance_luck(g: Record, models: SeatModels, turn: Record, outcome: int, luck: Array) -> None:
    if g.chance_event == state.DICE_ROLL:
        _add_roll_luck(g, models, turn, outcome, luck)
        return
    work, values = _new_work(), _new_values().values[:]
    rules.outcome_probabilities(g, work.probs[:])
    for other in range(len(work.probs)):
        if 0 < work.probs[other] < 1:
            after, residual = work.games[0], (other == outcome) - work.probs[other]
            copy_record(after, g)
            rules.apply_outcome(after, other)
            if after.turn == g.turn:
                _sort_buried(after)
                rules.mark_legal(after)
                _add_best_end(after, models.net, NOTHING, residual, luck)
            else:
                _value(after, models.net, values)
                add_values(luck, residual, values)
