"""The expert's search in Happy Turkey Day. It ends with the round, where the network takes over.

The secret choices are a one-shot game. Smooth fictitious play on sampled choices finds a mixed
strategy for each seat, in which better cards are likelier and none is ruled out. The expert then
answers the rivals' strategies, more sharply than it expects them to play.
"""

from typing import NamedTuple

import numpy as np

from turkeypigs_env.games.chance import OPPONENTS, draw, fraction, pick_legal, pick_weighted
from turkeypigs_env.games.record import MAX_SEATS, NO_CHANCE, NOTHING
from turkeypigs_env.games.turkey import rules
from turkeypigs_env.games.turkey.draws import draw_outcome
from turkeypigs_env.games.turkey.state import (
    CARDS_PER_KIND,
    CHOOSE,
    DIET,
    NAME_DIET,
    NUM_ACTION_CARDS,
    NUM_ACTIONS,
    NUM_KINDS,
    NUM_OUTCOMES,
    PICK,
    STATE,
    TAKE,
)
from turkeypigs_env.players.turkey.value_inputs import NETWORK, lead_in
from turkeypigs_env.players.value_network import NUM_VALUES, add_values, copy_values
from turkeypigs_env.support.compiled import Array, Record, fill, inline, jit, workspace
from turkeypigs_env.support.intrinsics import copy_record

__all__ = ["DEFAULT_BUDGET", "NETWORK", "analyse", "practise"]

DEFAULT_BUDGET = 2000


class Tuning(NamedTuple):
    rival: float = 0.05
    own: float = 0.02
    noise: float = 0.04
    blind: float = 0.02
    solve_diets: float = 1.0


TUNING = Tuning()
_PLACES = NUM_ACTION_CARDS ** np.arange(MAX_SEATS + 1)  # All seats' choices are one number.
_value = NETWORK.value
_new_round = workspace(
    ("values", np.float32, (_PLACES[-1], NUM_VALUES)),  # After each joint choice...
    ("is_valued", np.int8, _PLACES[-1]),  # ...that has been tried.
    ("valued", np.int64),
    ("payoffs", np.float64, (MAX_SEATS, NUM_ACTION_CARDS)),
    ("strategies", np.float64, (MAX_SEATS, NUM_ACTION_CARDS)),
)
_new_work = workspace(
    ("games", STATE, 1),
    ("values", np.float32, (NUM_ACTIONS, NUM_VALUES)),
    ("weights", np.float64, NUM_ACTIONS),
)
_new_trial = workspace(("games", STATE, 1), ("values", np.float32, NUM_VALUES))


@jit
def _quick_pick(g: Record, wanted: int, unwanted: int) -> None:
    """Take a card by its points, now and with two more like it."""
    seat, best, most = g.to_act, 0, -np.inf
    for kind in range(NUM_KINDS):
        if g.coops[g.revealed[seat], kind]:
            held = g.hands[seat, kind]
            worth = 1.0 * rules.points_for(g, seat, kind, held + 1)
            worth += rules.points_for(g, seat, kind, min(held + 3, CARDS_PER_KIND)) / 4
            worth += g.most_points[kind] / (2 + abs(lead_in(g, seat, kind)))
            worth += 1e6 * (int(kind == wanted) - int(kind == unwanted))
            if worth > most:
                best, most = kind, worth
    rules.apply_action(g, TAKE + best)


@jit
def _finish_round(g: Record) -> None:
    while g.phase == PICK:
        _quick_pick(g, NOTHING, NOTHING)


@jit
def _play_choices(g: Record, choices: int) -> None:
    for seat in range(g.num_players):
        g.choices[seat], choices = choices % NUM_ACTION_CARDS, choices // NUM_ACTION_CARDS
    rules.reveal(g)
    _finish_round(g)


@jit
def _value_choices(g: Record, net: Record, round_: Record, choices: int) -> None:
    trial = _new_trial()
    copy_record(trial.games[0], g)
    _play_choices(trial.games[0], choices)
    _value(trial.games[0], net, round_.values[choices])
    round_.is_valued[choices] = True
    round_.valued += 1


@inline
def _with_card(g: Record, net: Record, round_: Record, choices: int, seat: int, card: int) -> int:
    """The joint choice with this seat's card changed, now valued."""
    choices += (card - choices // _PLACES[seat] % NUM_ACTION_CARDS) * _PLACES[seat]
    if not round_.is_valued[choices]:
        _value_choices(g, net, round_, choices)
    return choices


@jit
def _draw_choices(g: Record, round_: Record) -> int:
    choices = 0
    for seat in range(g.num_players):
        choices += _PLACES[seat] * pick_weighted(round_.strategies[seat], draw(g, OPPONENTS))
    return int(choices)


@jit
def _mix(payoffs: Array, softness: float, blind: float, strategy: Array) -> None:
    """A softmax. It is sharper near a sure result, where all differences are small."""
    best, whole = 0.0, 0.0
    for card in range(NUM_ACTION_CARDS):
        best = max(best, payoffs[card])
    temperature = softness * (np.sqrt(max(best * (1 - best), 0.0)) + 0.01)
    for card in range(NUM_ACTION_CARDS):
        strategy[card] = np.exp((payoffs[card] - best) / temperature)
        whole += strategy[card]
    for card in range(NUM_ACTION_CARDS):
        strategy[card] = (1 - blind) * strategy[card] / whole + blind / NUM_ACTION_CARDS


@jit
def _solve(g: Record, net: Record, budget: int, round_: Record, tuning: Tuning) -> None:
    """Find each seat's strategy in a new round. Later samples count for more."""
    for seat in range(g.num_players):
        fill(round_.strategies[seat], 1)
    sample = 0
    while sample < budget and round_.valued < budget:
        sample += 1
        choices = _draw_choices(g, round_)
        for seat in range(g.num_players):
            payoffs = round_.payoffs[seat]
            for card in range(NUM_ACTION_CARDS):
                payoff = round_.values[_with_card(g, net, round_, choices, seat, card), seat]
                payoffs[card] += (payoff - payoffs[card]) * 2 / (sample + 1)
            softness = tuning.rival + tuning.noise / np.sqrt(sample)
            _mix(payoffs, softness, tuning.blind, round_.strategies[seat])


@jit
def _average(g: Record, net: Record, round_: Record, samples: int, values: Array) -> None:
    for _ in range(samples):
        choices = _draw_choices(g, round_)
        if not round_.is_valued[choices]:
            _value_choices(g, net, round_, choices)
        add_values(values, 1 / samples, round_.values[choices])


@jit
def _analyse_choice(g: Record, net: Record, budget: int, values: Array, weights: Array, tuning: Tuning) -> None:
    round_ = _new_round()
    _solve(g, net, budget * 2 // 3 + 1, round_, tuning)
    samples = 0
    while samples < 2 * budget and (samples <= budget // 20 or round_.valued < budget):
        samples += 1
        choices = _draw_choices(g, round_)
        for card in range(NUM_ACTION_CARDS):
            changed = _with_card(g, net, round_, choices, 0, card)
            add_values(values[card], 1.0, round_.values[changed])
    payoffs = round_.payoffs[0]
    for card in range(NUM_ACTION_CARDS):
        add_values(values[card], 1 / samples - 1, values[card])
        is_open = g.legal[card] if g.choices[0] == NOTHING else card == g.choices[0]
        payoffs[card] = values[card, 0] if is_open else -np.inf
    _mix(payoffs, tuning.own + tuning.noise / np.sqrt(samples), 0.0, weights)


@jit
def _value_diet(g: Record, net: Record, budget: int, action: int, values: Array, tuning: Tuning) -> None:
    trial = _new_trial()
    copy_record(trial.games[0], g)
    rules.apply_action(trial.games[0], action)
    _value(trial.games[0], net, values)
    if budget >= 100 and tuning.solve_diets > 0:
        round_ = _new_round()
        add_values(values, -tuning.solve_diets, values)
        _solve(trial.games[0], net, budget * 2 // 3, round_, tuning)
        _average(trial.games[0], net, round_, budget // 2, trial.values[:])
        add_values(values, tuning.solve_diets, trial.values[:])


@jit
def _value_pick(g: Record, net: Record, kind: int, values: Array) -> None:
    """A coop holds two kinds at most, so a share is a run of one, and then of the other."""
    trial, seat = _new_trial(), g.to_act
    after = trial.games[0]
    for run in range(1, g.owed + 1):
        copy_record(trial.games[0], g)
        for taken in range(g.owed):
            if after.phase == PICK and after.to_act == seat:
                _quick_pick(after, kind if taken < run else NOTHING, NOTHING if taken < run else kind)
        _finish_round(after)
        _value(after, net, trial.values[:])
        if run == 1 or trial.values[seat] > values[seat]:
            copy_values(values, trial.values[:])


@jit
def _analyse_openly(g: Record, net: Record, budget: int, values: Array, tuning: Tuning) -> int:
    """For a diet or a pick. Return the best action."""
    best = NOTHING
    for action in range(NAME_DIET, TAKE + NUM_KINDS):
        if g.legal[action]:
            if g.phase == DIET:
                _value_diet(g, net, budget // (NUM_KINDS - 1), action, values[action], tuning)
            else:
                _value_pick(g, net, action - TAKE, values[action])
            if best == NOTHING or values[action, g.to_act] > values[best, g.to_act]:
                best = action
    return best


@jit
def analyse(g: Record, net: Record, budget: int, values: Array, weights: Array, tuning: Tuning) -> None:
    if g.phase == CHOOSE:
        _analyse_choice(g, net, budget, values, weights, tuning)
    else:
        weights[_analyse_openly(g, net, budget, values, tuning)] = 1


@jit
def practise(g: Record, net: Record, budget: int, slips: float, expected: Array, tuning: Tuning) -> bool:
    work, is_leaf = _new_work(), g.chance_event != NO_CHANCE and g.chance_subject == 0
    if g.chance_event != NO_CHANCE:
        rules.outcome_odds(g, work.weights)
        for card in range(NUM_OUTCOMES):
            if work.weights[card] > 0:
                copy_record(work.games[0], g)
                rules.apply_outcome(work.games[0], card)
                _value(work.games[0], net, work.values[card])
                add_values(expected, work.weights[card], work.values[card])
        rules.apply_outcome(g, draw_outcome(g))
    elif g.phase == DIET:
        rules.mark_legal(g)
        action = _analyse_openly(g, net, 0, work.values[:], tuning)
        copy_values(expected, work.values[action])
        if fraction(draw(g, OPPONENTS)) < slips:
            action = pick_legal(g.legal, draw(g, OPPONENTS))
        rules.apply_action(g, action)
    else:
        round_ = _new_round()
        _solve(g, net, budget, round_, tuning)
        _average(g, net, round_, budget // 4 + 1, expected)
        for seat in range(g.num_players):
            if fraction(draw(g, OPPONENTS)) < slips:
                fill(round_.strategies[seat], 1)
        _play_choices(g, _draw_choices(g, round_))
    return bool(is_leaf)
