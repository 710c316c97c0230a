"""The expert's search in The Three Little Pigs.

A leaf is a position at which a turn has ended, and the next roll is awaited. The network values
each leaf that the turn can end in, and the dice are played optimally for those values. The
remaining budget plays on from each leaf. Each later turn adds its mean over all rolls, less the
network's value before that turn, so the sampled dice add almost no noise.
"""

import numpy as np

from turkeypigs_env.games import chance
from turkeypigs_env.games.chance import CHANCE, OPPONENTS, draw
from turkeypigs_env.games.pigs import GAME, dice_probs, draws, rules, state
from turkeypigs_env.games.pigs.houses import height
from turkeypigs_env.games.pigs.state import BUY, END_TURN, NEW_HOUSE, NUM_MATERIALS, STATE
from turkeypigs_env.games.record import NO_CHANCE, NOTHING, PLAYING
from turkeypigs_env.jit import Array, Record, fill, inline, jit, record_dtype, workspace
from turkeypigs_env.jit.intrinsics import copy_record
from turkeypigs_env.players.expert.network import NUM_VALUES
from turkeypigs_env.players.expert.pigs_inputs import FACE_DOWN, NETWORK
from turkeypigs_env.players.rows import add_values, copy_values
from turkeypigs_env.players.scripted import pigs_plans as plans
from turkeypigs_env.players.scripted.pigs_plans import BUY_NOTHING, PLAN_TILES, TURN_WOLF

NETWORKS = (NETWORK,)
# This game has no secret choices, so its expert needs no model of rivals and keeps no notes.
RIVALS, NOTES = (), record_dtype([("nothing", np.int8)])
DEFAULT_BUDGET = 1000
BUDGET_FOR_A_TURN = 1000  # About what it costs to look one more turn ahead from every leaf.
NUM_LEAVES = TURN_WOLF + NUM_MATERIALS  # One for each plan, and then for each spin of the wolf.
_MOST_STEPS = 5  # Two purchases, their placings, and the end of the turn.
_value, _advance, _resolve_chance = NETWORK.value, GAME.dealer.advance, GAME.dealer.resolve_chance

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
_new_work = workspace(
    ("games", STATE, 1),
    ("values", np.float32, (2, NUM_VALUES)),
    ("worths", np.float64, plans.NUM_PLANS),
    ("ratings", np.float64, state.NUM_ACTIONS),
)


# One turn


@jit
def _play(g: Record, action: int) -> None:
    """Play on to the next decision of this turn, or to its leaf."""
    rules.apply_action(g, action)
    if g.chance_event == state.TILE_REVEAL:
        rules.apply_outcome(g, draws.draw_outcome(g))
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


# Later turns


@jit
def _roll_for(g: Record, turn: Record) -> int:
    """Roll and reroll optimally, and return the leaf that the dice lead to."""
    work, seat = _new_work(), g.to_act
    for plan in range(TURN_WOLF):
        work.worths[plan] = turn.values[plan, seat] if turn.is_possible[plan] else plans.IMPOSSIBLE
    wolf_values(turn, work.values[0])
    work.worths[TURN_WOLF] = work.values[0, seat]
    _resolve_chance(g)
    while g.phase != state.WOLF:
        leaf, keep = BUY_NOTHING, NOTHING
        for plan in range(BUY_NOTHING):
            if plans.is_paid_for(g, plan) and work.worths[plan] > work.worths[leaf]:
                leaf = plan
        rules.mark_legal(g)
        plans.rate_dice(g, work.worths, work.ratings)
        most = work.worths[leaf]
        for action in range(state.NUM_KEEPS):
            if g.legal[action] and work.ratings[action] > most:
                keep, most = action, work.ratings[action]
        if keep == NOTHING:
            return leaf
        _advance(g, keep)
    return TURN_WOLF + chance.pick_weighted(state.SPIN_PROBS, draw(g, CHANCE))


@jit
def play_turn(g: Record, net: Array, epsilon: float, expected: Array) -> None:
    """Play one turn, from leaf to leaf, and write the next leaf's mean values to `expected`.

    A share `epsilon` of the turns ends at a random leaf, so that training explores.
    """
    rules.refresh(g)  # Turns the top tiles face up.
    turn = new_turn()
    value_plans(g, net, turn)
    value_dice(turn, g.to_act, state.MAX_ROLLS)
    copy_values(expected, turn.grids[:, 0, 0])
    leaf, any_leaf = _roll_for(g, turn), chance.below(draw(g, OPPONENTS), NUM_LEAVES)
    if chance.fraction(draw(g, OPPONENTS)) < epsilon and turn.is_possible[any_leaf]:
        leaf = any_leaf
    after = turn.leaves[leaf]
    copy_values(after.streams, g.streams)
    copy_record(g, after)


@jit
def _look_ahead(net: Array, budget: int, turn: Record, first: int, last: int) -> None:
    """Refine these leaves' values by playing on. All get the same rolls, as far as play allows."""
    work = _new_work()
    later, before, mean = work.games[0], work.values[0], work.values[1]
    for leaf in range(first, last):
        if not turn.is_possible[leaf]:
            continue
        copy_record(work.games[0], turn.leaves[leaf])
        bits = draw(later, CHANCE)
        for step in range(budget // BUDGET_FOR_A_TURN):
            if later.ending != PLAYING:
                break
            later.streams[CHANCE] = chance.draw_at(bits, step)
            rules.refresh(later)
            _value(later, net, before)
            play_turn(later, net, 0.0, mean)
            add_values(turn.values[leaf], 1.0, mean)
            add_values(turn.values[leaf], -1.0, before)


@jit
def analyse(
    g: Record, net: Array, _notes: Record, budget: int, values: Array, weights: Array
) -> None:
    turn, best = new_turn(), NOTHING
    if g.phase == state.ROLL:
        value_plans(g, net, turn)
        _look_ahead(net, budget, turn, 0, NUM_LEAVES)
        value_dice(turn, g.to_act, state.MAX_ROLLS - g.rolls)
    for action in range(state.NUM_ACTIONS):
        if not g.legal[action]:
            continue
        fill(turn.is_possible, False)
        if action < state.NUM_KEEPS:
            row, column = dice_probs.entry(g.dice, action)
            copy_values(values[action], turn.grids[:, row, column])
        elif g.phase == state.WOLF:
            blow_at_best(g, net, action, turn)
            _look_ahead(net, budget, turn, TURN_WOLF, NUM_LEAVES)
            wolf_values(turn, values[action])
        else:
            finish_turn(g, net, action, NOTHING, turn, 0)
            _look_ahead(net, budget, turn, 0, 1)
            copy_values(values[action], turn.values[0])
        if best == NOTHING or values[action, g.to_act] > values[best, g.to_act]:
            best = action
    weights[best] = 1
