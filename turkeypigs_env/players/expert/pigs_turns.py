"""Values within one turn of The Three Little Pigs: of each way it can end, and of each keep.

A leaf is the position at which a turn has ended, and the next roll is awaited.
"""

import numpy as np

from turkeypigs_env.games.pigs import dice_probs, rules, state
from turkeypigs_env.games.pigs.houses import height
from turkeypigs_env.games.pigs.state import BUY, END_TURN, NEW_HOUSE, NUM_MATERIALS, STATE
from turkeypigs_env.games.record import NO_CHANCE, NOTHING
from turkeypigs_env.jit import Array, Record, as_index, fill, inline, jit, workspace
from turkeypigs_env.jit.intrinsics import copy_record
from turkeypigs_env.players.expert.network import NUM_VALUES
from turkeypigs_env.players.expert.pigs_inputs import FACE_DOWN, NETWORK
from turkeypigs_env.players.rows import add_values, copy_values
from turkeypigs_env.players.scripted import pigs_plans as plans
from turkeypigs_env.players.scripted.pigs_plans import BUY_NOTHING, PLAN_TILES, TURN_WOLF

NUM_LEAVES = TURN_WOLF + NUM_MATERIALS  # One for each plan, and then for each spin of the wolf.
_MOST_STEPS = 5  # Two purchases, their placings, and the end of the turn.
_value = NETWORK.value

new_turn = workspace(
    ("leaves", STATE, NUM_LEAVES),
    ("values", np.float32, (NUM_LEAVES, NUM_VALUES)),
    ("is_possible", np.int8, NUM_LEAVES),
    ("grids", np.float32, (NUM_VALUES, *dice_probs.GRID_SHAPE)),
)
_new_walk = workspace(
    ("games", STATE, _MOST_STEPS + 1),
    ("tried", np.int64, _MOST_STEPS + 1),  # The last action tried at each step.
    ("bought", np.int64, _MOST_STEPS + 1),
    ("values", np.float32, NUM_VALUES),
)
_new_spins = workspace(
    ("leaves", STATE, NUM_MATERIALS + 1), ("values", np.float32, (NUM_MATERIALS, NUM_VALUES))
)
_new_outcomes = workspace(
    ("values", np.float32, (NUM_VALUES, len(dice_probs.OUTCOMES))), ("wolf", np.float32, NUM_VALUES)
)


@jit
def _play(g: Record, action: int) -> None:
    """Play on to the next decision of this turn, or to its leaf."""
    rules.apply_action(g, action)
    if g.chance_event == state.TILE_REVEAL:
        stack = g.chance_subject
        rules.apply_outcome(g, as_index(g.stacks[stack, g.stack_sizes[stack] - 1]))
    rules.mark_legal(g)


@inline
def _follows(plan: int, bought: int, action: int) -> bool:
    if plan == NOTHING or action >= NEW_HOUSE:
        return True
    tile = PLAN_TILES[plan, bought] if bought < PLAN_TILES.shape[1] else NOTHING
    return bool(action == (END_TURN if tile == NOTHING else BUY + tile))


@jit
def finish_turn(g: Record, net: Array, first: int, plan: int, turn: Record, leaf: int) -> None:
    """Store in `leaf` the best end of the turn that starts with `first` or follows `plan`."""
    walk, depth = _new_walk(), 0
    copy_record(walk.games[0], g)
    walk.tried[0] = END_TURN - 1
    while depth >= 0:
        action = walk.tried[depth] = walk.tried[depth] + 1
        if action == state.BLOW:
            depth -= 1
        elif walk.games[depth].legal[action] and _follows(plan, walk.bought[depth], action):
            if depth == 0 and first not in (NOTHING, action):
                continue
            copy_record(walk.games[depth + 1], walk.games[depth])
            after = walk.games[depth + 1]
            _play(after, action)
            if after.turn == g.turn:
                depth += 1
                walk.tried[depth] = END_TURN - 1
                walk.bought[depth] = walk.bought[depth - 1] + int(action < NEW_HOUSE)
                continue
            for stack in range(state.NUM_STACKS):
                if 1 < after.stack_sizes[stack] < g.stack_sizes[stack]:
                    after.top_pots[stack] = FACE_DOWN
            _value(after, net, walk.values[:])
            if not turn.is_possible[leaf] or walk.values[g.to_act] > turn.values[leaf, g.to_act]:
                copy_record(turn.leaves[leaf], after)
                turn.is_possible[leaf] = True
                copy_values(turn.values[leaf], walk.values[:])


@jit
def blow_at_best(g: Record, net: Array, only: int, turn: Record) -> None:
    """Store a leaf per spin for the wolf's best target, or for the action `only` if it is given."""
    spins, most = _new_spins(), -1.0
    copy_record(spins.leaves[NUM_MATERIALS], g)
    wolf = spins.leaves[NUM_MATERIALS]
    wolf.phase = state.WOLF
    rules.mark_legal(wolf)
    for action in range(END_TURN, state.NUM_ACTIONS):
        if not wolf.legal[action] or only not in (NOTHING, action):
            continue
        mean = 0.0
        for material in range(NUM_MATERIALS):
            copy_record(spins.leaves[material], wolf)
            after = spins.leaves[material]
            rules.apply_action(after, action)
            if action != END_TURN:
                rules.apply_outcome(after, material)
            if turn.is_possible[BUY_NOTHING] and _tiles(after) == _tiles(g):
                copy_values(spins.values[material], turn.values[BUY_NOTHING])
            else:
                _value(after, net, spins.values[material])
            mean += state.SPIN_PROBS[material] * spins.values[material, g.to_act]
        if mean > most:
            most = mean
            for material in range(NUM_MATERIALS):
                copy_record(turn.leaves[TURN_WOLF + material], spins.leaves[material])
                turn.is_possible[TURN_WOLF + material] = True
                copy_values(turn.values[TURN_WOLF + material], spins.values[material])


@jit
def _tiles(g: Record) -> int:
    tiles = 0
    for seat in range(g.num_players):
        for index in range(g.house_counts[seat]):
            tiles += height(g.houses[seat, index])
    return tiles


@inline
def wolf_values(turn: Record, values: Array) -> None:
    fill(values, 0)
    for material in range(NUM_MATERIALS):
        add_values(values, state.SPIN_PROBS[material], turn.values[TURN_WOLF + material])


@jit
def value_plans(g: Record, net: Array, turn: Record) -> None:
    """Fill a new turn with the leaf of each plan, as if the dice had come up for it."""
    start = turn.leaves[TURN_WOLF]  # This slot is scratch space until the wolf is valued.
    copy_record(turn.leaves[TURN_WOLF], g)
    start.chance_event = NO_CHANCE
    for plan in range(TURN_WOLF):
        if plans.is_possible(g, plan, g.unroofed[g.to_act]):
            plans.grant_dice(start, plan)
            rules.mark_legal(start)
            finish_turn(start, net, NOTHING, plan, turn, plan)
    blow_at_best(g, net, NOTHING, turn)


@jit
def value_dice(turn: Record, seat: int, rolls: int) -> None:
    """Fill the grids with each keep's value to every seat, if `seat` uses its `rolls` optimally."""
    outcomes = _new_outcomes()
    fill(outcomes.values[seat], -np.inf)
    for index in range(len(plans.AFFORDED)):
        outcome, plan = plans.AFFORDED[index, 0], plans.AFFORDED[index, 1]
        if turn.is_possible[plan] and turn.values[plan, seat] > outcomes.values[seat, outcome]:
            copy_values(outcomes.values[:, outcome], turn.values[plan])
    wolf_values(turn, outcomes.wolf[:])
    dice_probs.solve_for_all(outcomes.values[:], outcomes.wolf[:], seat, rolls, turn.grids[:])
