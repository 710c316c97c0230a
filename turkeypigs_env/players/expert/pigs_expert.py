"""The expert's search in The Three Little Pigs.

The network values each way that the turn can end (a leaf), and the dice are played optimally for
those values. The remaining budget plays on from each leaf. Each later turn adds its mean over all
rolls, less the network's value before that turn, so the sampled dice add almost no noise.
"""

import numpy as np

from turkeypigs_env.games.chance import (
    CHANCE,
    OPPONENTS,
    below,
    draw,
    draw_at,
    fraction,
    pick_weighted,
)
from turkeypigs_env.games.pigs import GAME, dice_probs, rules, state
from turkeypigs_env.games.pigs.state import NUM_KEEPS, STATE
from turkeypigs_env.games.record import NOTHING, PLAYING
from turkeypigs_env.jit import Array, Record, fill, jit, record_dtype, workspace
from turkeypigs_env.jit.intrinsics import copy_record
from turkeypigs_env.players.expert.network import NUM_VALUES
from turkeypigs_env.players.expert.pigs_inputs import NETWORK
from turkeypigs_env.players.expert.pigs_turns import (
    NUM_LEAVES,
    blow_at_best,
    finish_turn,
    new_turn,
    value_dice,
    value_plans,
    wolf_values,
)
from turkeypigs_env.players.rows import add_values, copy_values
from turkeypigs_env.players.scripted import pigs_plans as plans
from turkeypigs_env.players.scripted.pigs_plans import BUY_NOTHING, TURN_WOLF

NETWORKS = (NETWORK,)
# This game has no secret choices, so its expert needs no model of rivals and keeps no notes.
RIVALS, NOTES = (), record_dtype([("nothing", np.int8)])
DEFAULT_BUDGET = 1000
BUDGET_FOR_A_TURN = 1000  # About what it costs to look one more turn ahead from every leaf.


_value, _advance, _resolve_chance = NETWORK.value, GAME.dealer.advance, GAME.dealer.resolve_chance
_new_work = workspace(
    ("games", STATE, 1),
    ("values", np.float32, (2, NUM_VALUES)),
    ("worths", np.float64, plans.NUM_PLANS),
    ("ratings", np.float64, state.NUM_ACTIONS),
)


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
        for action in range(NUM_KEEPS):
            if g.legal[action] and work.ratings[action] > most:
                keep, most = action, work.ratings[action]
        if keep == NOTHING:
            return leaf
        _advance(g, keep)
    return TURN_WOLF + pick_weighted(state.SPIN_PROBS, draw(g, CHANCE))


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
    leaf, any_leaf = _roll_for(g, turn), below(draw(g, OPPONENTS), NUM_LEAVES)
    if fraction(draw(g, OPPONENTS)) < epsilon and turn.is_possible[any_leaf]:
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
            later.streams[CHANCE] = draw_at(bits, step)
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
        if action < NUM_KEEPS:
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
