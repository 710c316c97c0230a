"""The expert's search in Happy Turkey Day. The network values the position at the round's end.

In a secret choice, the expert responds to the strategies that it expects of its rivals, and mixes
among the best cards. When naming a diet or picking a card, it takes the move of the highest value.
"""

import numpy as np

from turkeypigs_env.games.record import NOTHING
from turkeypigs_env.games.turkey import rules, state
from turkeypigs_env.games.turkey.state import NUM_ACTION_CARDS
from turkeypigs_env.jit import Array, Record, jit, workspace
from turkeypigs_env.jit.intrinsics import copy_record
from turkeypigs_env.players.expert import turkey_choices as secret
from turkeypigs_env.players.expert import turkey_rivals as rivals
from turkeypigs_env.players.expert.kernels import TEACHING
from turkeypigs_env.players.expert.network import NUM_VALUES
from turkeypigs_env.players.expert.turkey_choices import PAYOFFS, spread_at
from turkeypigs_env.players.expert.turkey_inputs import NETWORK
from turkeypigs_env.players.rows import add_values, copy_values, softmax

NETWORKS = (NETWORK, PAYOFFS)
RIVALS, NOTES = (rivals.RIVALS,), rivals.NOTES
DEFAULT_BUDGET = 1000
LEAST_DIET_BUDGET = 50  # With less for each diet, the network's value of it is less noisy.
# Teaching skips the model of rivals and the solving, which are slow, and trusts a few samples over
# the network's guess. In play, so few would be too noisy. But a learner that is taught the guess
# alone names poor diets.
TEACHING_PRIOR, TEACHING_CARD_BUDGET, TEACHING_DIET_SAMPLES = 3.0, 36, 10

_value = NETWORK.value
_new_work = workspace(
    ("games", state.STATE, 1),
    ("values", np.float32, (state.NUM_ACTIONS, NUM_VALUES)),
    ("weights", np.float64, state.NUM_ACTIONS),
)


@jit
def _choose(
    g: Record, net: Array, notes: Record, budget: int, values: Array, weights: Array
) -> None:
    round_ = secret.new_round()
    secret.guess(g, net, round_)
    if budget == TEACHING:
        secret.expect_cheaply(g, round_)
        secret.value_cards(g, net, round_, TEACHING_CARD_BUDGET, TEACHING_PRIOR, values)
    else:
        if budget >= NUM_ACTION_CARDS:  # A smaller one tries no card, so needs no model.
            rivals.expect(g, net, notes, round_)
        secret.solve(g, net, round_, budget // 2)
        secret.value_cards(g, net, round_, budget, secret.GUESS_SAMPLES, values)
    for card in range(NUM_ACTION_CARDS):
        is_open = g.legal[card] if g.choices[0] == NOTHING else card == g.choices[0]
        round_.payoffs[0, card] = values[card, 0] if is_open else -np.inf
    softmax(round_.payoffs[0], secret.OWN_TEMPERATURE * spread_at(round_.before[0]), 0.0, weights)


@jit
def _value_diet(
    g: Record, net: Array, notes: Record, budget: int, action: int, values: Array
) -> None:
    """Value naming a diet by the secret choice that follows it."""
    work, each = _new_work(), budget // (state.NUM_KINDS - 1)
    named = work.games[0]
    copy_record(named, g)
    rules.apply_action(named, action)
    if each > LEAST_DIET_BUDGET:
        rules.mark_legal(named)
        _choose(named, net, notes, each, work.values[:], work.weights[:])
        for card in range(NUM_ACTION_CARDS):
            add_values(values, work.weights[card], work.values[card])
        return
    _value(named, net, values)
    if budget == TEACHING:
        round_ = secret.new_round()
        secret.guess(named, net, round_)
        secret.expect_cheaply(named, round_)
        for sample in range(TEACHING_DIET_SAMPLES):
            weight = 1 / (1 + sample + TEACHING_PRIOR)
            choices = secret.value_choices(named, net, round_, secret.draw_choices(named, round_))
            add_values(values, -weight, values)
            add_values(values, weight, round_.after[choices])


@jit
def _value_pick(g: Record, net: Array, kind: int, values: Array) -> None:
    """Value taking `kind` by trying each number of it to take. A coop holds at most two kinds."""
    work, seat = _new_work(), g.to_act
    after = work.games[0]
    for run in range(1, g.owed + 1):
        copy_record(after, g)
        for taken in range(g.owed):
            if after.phase == state.PICK and after.to_act == seat:
                secret.pick_quickly(after, kind, taken < run)
        secret.finish_round(after)
        _value(after, net, work.values[0])
        if run == 1 or work.values[0, seat] > values[seat]:
            copy_values(values, work.values[0])


@jit
def best_open_move(g: Record, net: Array, notes: Record, budget: int, values: Array) -> int:
    best = NOTHING
    for action in range(state.NAME_DIET, state.TAKE + state.NUM_KINDS):
        if g.legal[action]:
            if g.phase == state.DIET:
                _value_diet(g, net, notes, budget, action, values[action])
            else:
                _value_pick(g, net, action - state.TAKE, values[action])
            if best == NOTHING or values[action, g.to_act] > values[best, g.to_act]:
                best = action
    return best


@jit
def analyse(
    g: Record, net: Array, notes: Record, budget: int, values: Array, weights: Array
) -> None:
    rivals.take_notes(g, net, notes)
    if g.phase == state.CHOOSE:
        _choose(g, net, notes, budget, values, weights)
    else:
        weights[best_open_move(g, net, notes, budget, values)] = 1
