"""Luck in The Three Little Pigs: of each roll, spin and tile that is turned, and of mixed moves."""

import numpy as np

from turkeypigs_env.games.pigs import odds as dice_odds
from turkeypigs_env.games.pigs import rules, state
from turkeypigs_env.games.pigs.state import NUM_DICE, NUM_KEEPS, STATE
from turkeypigs_env.games.record import NOTHING
from turkeypigs_env.players.kernels import Table
from turkeypigs_env.players.pigs import heuristic, turn_values
from turkeypigs_env.players.pigs.plans import BUY_NOTHING, TURN_WOLF
from turkeypigs_env.players.pigs.value_inputs import NETWORK
from turkeypigs_env.players.value_network import NO_WINNER, NUM_VALUES, add_values
from turkeypigs_env.support.compiled import Array, Record, fill, jit, workspace
from turkeypigs_env.support.intrinsics import copy_record

_ALL_DICE = 2**NUM_DICE - 1
_value = NETWORK.value
_new_work = workspace(
    ("games", STATE, 1), ("dice", np.int8, NUM_DICE), ("odds", np.float64, state.MAX_POTS + 1)
)
_new_values = workspace(("values", np.float32, NUM_VALUES))
new_notes = turn_values.new_turn


@jit
def _follow_heuristic(g: Record, table: Table, turn: Record) -> None:
    """Take its target for the wolf, and put its own worths in place of a value that is not used."""
    outlook, style, wolf = heuristic.new_outlook(), table.styles[g.to_act], _new_work().games[0]
    copy_record(wolf, g)
    wolf.phase = state.WOLF
    rules.mark_legal(wolf)
    heuristic.rate(wolf, style, outlook)
    turn_values.blow_at_best(g, table.net, heuristic.best_legal(wolf, outlook.ratings), turn)
    heuristic.appraise(g, style, outlook)
    for leaf in range(turn_values.NUM_LEAVES):
        turn.values[leaf, NO_WINNER] = outlook.worths[min(leaf, TURN_WOLF)]


@jit
def _value_next_roll(g: Record, table: Table, turn: Record) -> None:
    """The plans are valued once a turn. Buying nothing always leads to the next one."""
    is_heuristic = table.is_heuristic[g.to_act]
    if turn.leaves[BUY_NOTHING].turn != g.turn + 1:
        fill(turn.is_possible, False)
        turn_values.value_plans(g, table.net, turn)
        if is_heuristic:
            _follow_heuristic(g, table, turn)
    turn_values.value_dice(turn, NO_WINNER if is_heuristic else g.to_act, state.MAX_ROLLS - g.rolls)


@jit
def _add_best_end(g: Record, net: Array, first: int, weight: float, luck: Array) -> None:
    """The values of the turn's best end after `first`, which is no reroll."""
    turn = turn_values.new_turn()
    if g.phase == state.WOLF:
        turn_values.blow_at_best(g, net, first, turn)
        turn_values.wolf_values(turn, turn.values[0])
    else:
        turn_values.finish_turn(g, net, first, NOTHING, turn, 0)
    add_values(luck, weight, turn.values[0])


@jit
def add_move_luck(
    g: Record, table: Table, turn: Record, odds: Array, action: int, luck: Array
) -> None:
    if odds[action] == 1:
        return
    if g.phase == state.ROLL:
        _value_next_roll(g, table, turn)
    for other in range(len(odds)):
        surprise = (other == action) - odds[other]
        if surprise != 0 and other < NUM_KEEPS:
            row, column = dice_odds.entry(g.dice, other)
            add_values(luck, surprise, turn.tables[:, row, column])
        elif surprise != 0:
            _add_best_end(g, table.net, other, surprise, luck)


@jit
def _add_roll_luck(g: Record, table: Table, turn: Record, faces: int, luck: Array) -> None:
    _value_next_roll(g, table, turn)
    row, column = dice_odds.entry(g.dice, g.chance_subject)
    add_values(luck, -1.0, turn.tables[:, row, column])
    dice, wolves = _new_work().dice[:], 0
    for die in range(NUM_DICE):
        dice[die] = rules.face_of(faces, die)
        wolves += dice[die] == state.WOLF_FACE
    row, column = dice_odds.WOLF_ROW, 0
    if wolves < state.WOLVES_TO_BLOW:
        row, column = dice_odds.entry(dice, _ALL_DICE)
    add_values(luck, 1.0, turn.tables[:, row, column])


@jit
def _sort_buried(g: Record) -> None:
    """A value that went by their true order would tell of what the odds leave open."""
    for stack in range(state.NUM_STACKS):
        tiles = g.stacks[stack]
        for last in range(g.stack_sizes[stack] - 2, 0, -1):
            for index in range(last):
                if tiles[index] > tiles[last]:
                    tiles[index], tiles[last] = tiles[last], tiles[index]


@jit
def add_chance_luck(g: Record, table: Table, turn: Record, outcome: int, luck: Array) -> None:
    if g.chance_event == state.DICE_ROLL:
        _add_roll_luck(g, table, turn, outcome, luck)
        return
    work, values = _new_work(), _new_values().values[:]
    rules.outcome_odds(g, work.odds[:])
    for other in range(len(work.odds)):
        if 0 < work.odds[other] < 1:
            after, surprise = work.games[0], (other == outcome) - work.odds[other]
            copy_record(after, g)
            rules.apply_outcome(after, other)
            if after.turn == g.turn:
                _sort_buried(after)
                rules.mark_legal(after)
                _add_best_end(after, table.net, NOTHING, surprise, luck)
            else:
                _value(after, table.net, values)
                add_values(luck, surprise, values)
