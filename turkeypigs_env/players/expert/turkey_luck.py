"""The luck of each round's deal and of each randomised move in Happy Turkey Day.

Most expectations are estimated by sampling, which adds a little noise but no bias.
"""

import numpy as np

from turkeypigs_env.games.chance import CHANCE, OPPONENTS, draw
from turkeypigs_env.games.record import MAX_SEATS, NO_CHANCE, PLAYING, clockwise
from turkeypigs_env.games.turkey import GAME, draws, rules
from turkeypigs_env.games.turkey.state import CHOOSE, NUM_ACTION_CARDS, STATE
from turkeypigs_env.jit import Array, Record, jit, workspace
from turkeypigs_env.jit.intrinsics import copy_record
from turkeypigs_env.players.expert import turkey_choices as secret
from turkeypigs_env.players.expert.kernels import SeatModels
from turkeypigs_env.players.expert.network import NUM_VALUES
from turkeypigs_env.players.expert.turkey_inputs import NETWORK
from turkeypigs_env.players.rows import add_values, copy_values
from turkeypigs_env.players.scripted import turkey_heuristic as heuristic

_SAMPLES = 32
_RARE = 0.02  # Only moves that are likelier than this have luck, measured against each other.
_value, _resolve_chance = NETWORK.value, GAME.dealer.resolve_chance
_new_work = workspace(("games", STATE, 1), ("values", np.float32, NUM_VALUES))
new_notes = workspace(
    ("strategies", np.float64, (MAX_SEATS, NUM_ACTION_CARDS)), ("is_dealing", np.int8)
)


@jit
def _add_round_end(
    g: Record, models: SeatModels, redeals: bool, weight: float, luck: Array
) -> None:
    """Add the weighted mean values at the round's end. A noisy heuristic models unknown players."""
    work = _new_work()
    later = work.games[0]
    for _ in range(_SAMPLES):
        copy_record(later, g)
        later.streams[CHANCE] = draw(g, OPPONENTS)
        if redeals:
            draws.shuffle_hidden(later)
        _resolve_chance(later)
        while later.chance_event == NO_CHANCE and later.ending == PLAYING:
            style, is_guess = models.styles[later.to_act], not models.is_heuristic[later.to_act]
            action = heuristic.simulate_move(later, style, is_guess, False, draw(g, OPPONENTS))
            rules.apply_action(later, action)
        _value(later, models.net, work.values[:])
        add_values(luck, weight / _SAMPLES, work.values[:])


@jit
def _add_reveal_luck(g: Record, net: Array, notes: Record, last_card: int, luck: Array) -> None:
    round_, choices = secret.new_round(), 0
    for seat in range(g.num_players):
        card = last_card if seat == g.to_act else g.choices[seat]
        choices, round_.draws[seat] = secret.with_card(choices, seat, card), draw(g, OPPONENTS)
        copy_values(round_.strategies[seat], notes.strategies[seat])
    add_values(luck, 1.0, round_.after[secret.value_choices(g, net, round_, choices)])
    for _ in range(_SAMPLES):
        choices = secret.value_choices(g, net, round_, secret.draw_choices(g, round_))
        add_values(luck, -1 / _SAMPLES, round_.after[choices])


@jit
def add_move_luck(
    g: Record, models: SeatModels, notes: Record, probs: Array, action: int, luck: Array
) -> None:
    notes.is_dealing = False
    if g.phase == CHOOSE:
        copy_values(notes.strategies[g.to_act], probs[:NUM_ACTION_CARDS])
        if clockwise(g, g.to_act, 1) == g.farmer:
            _add_reveal_luck(g, models.net, notes, action, luck)
        return
    work, likely = _new_work(), 0.0
    for other in range(len(probs)):
        likely += probs[other] * (probs[other] > _RARE)
    for other in range(len(probs) if probs[action] > _RARE else 0):
        residual = (other == action) - probs[other] / likely
        if probs[other] > _RARE and residual != 0:
            copy_record(work.games[0], g)
            rules.apply_action(work.games[0], other)
            if work.games[0].chance_event == NO_CHANCE:
                _add_round_end(work.games[0], models, False, residual, luck)
            else:
                _value(work.games[0], models.net, work.values[:])
                add_values(luck, residual, work.values[:])


@jit
def add_chance_luck(
    g: Record, models: SeatModels, notes: Record, _outcome: int, luck: Array
) -> None:
    """Add the luck of the whole deal at its first card, and nothing at the later ones."""
    if not notes.is_dealing:
        notes.is_dealing = True
        _add_round_end(g, models, False, 1.0, luck)
        _add_round_end(g, models, True, -1.0, luck)
