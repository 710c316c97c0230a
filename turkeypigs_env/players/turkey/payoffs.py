"""The expert's first guess at what each secret choice pays, from the facts of the mode "moves"."""

import numpy as np

from turkeypigs_env.games.layout import Layout, Part
from turkeypigs_env.games.record import clockwise
from turkeypigs_env.games.turkey import moves
from turkeypigs_env.games.turkey.state import DIET_CARD, NUM_ACTION_CARDS
from turkeypigs_env.players.set_network import SetNetwork
from turkeypigs_env.players.turkey import value_inputs
from turkeypigs_env.support.compiled import Array, Record, clip, inline, jit, workspace

_FACTS, _RIVAL_FACTS = len(moves.CARD), len(moves.RIVAL)
_TABLE_SIZE, _SEAT_SIZE = value_inputs.TABLE.size, value_inputs.SEAT.size
# The context is the value network's inputs for the table and for the seat, then its win chance.
_CONTEXT_SIZE = _TABLE_SIZE + _SEAT_SIZE + 1
CARD = Layout(
    [
        Part("facts", (_FACTS,), 'the card\'s parts of "moves"'),
        Part("is_diet", (), "1 for the diet card"),
        Part("first", (_RIVAL_FACTS,), "the rivals' parts, summed over those who would eat first"),
        Part("later", (_RIVAL_FACTS,), "over the others"),
        Part("by_chance", (_RIVAL_FACTS,), "over all, by their chances to win"),
        Part("most", (_RIVAL_FACTS,), "the most of any rival"),
    ]
)
PAYOFFS = SetNetwork("payoffs", _CONTEXT_SIZE, CARD.size, NUM_ACTION_CARDS, value_inputs.NETWORK)

_CARD_SIZE, _view_card, _view_moves = CARD.size, CARD.view, moves.MOVES.view
_FIRST_FACT = moves.MOVES.span(moves.CARD).start
_RIVAL_FACTS_AT = np.array([moves.MOVES.slices[part.name].start for part in moves.RIVAL])
_PER_UNIT, _LIMIT = 1 / moves.MOVES.units, 4
_new_work = workspace(("moves", np.float32, moves.MOVES.size))


@inline
def spread_at(chance: float) -> float:
    """About how far a choice can move a chance to win. The network's payoffs are in this unit."""
    return float(np.sqrt(max(chance * (1 - chance), 0.0)) + 0.01) / 4


@inline
def _fact(row: Array, index: int) -> float:
    return clip(row[index] * _PER_UNIT[index], _LIMIT)


@jit
def describe(g: Record, seat: int, position: Array, values: Array, inputs: Array) -> None:
    """Fill blank inputs. `position` and `values` are the value network's inputs and outputs."""
    for index in range(_TABLE_SIZE + _SEAT_SIZE):
        inputs[index] = position[index + seat * _SEAT_SIZE * (index >= _TABLE_SIZE)]
    inputs[_CONTEXT_SIZE - 1] = 2 * values[seat]
    row = _new_work().moves[:]
    moves.describe(g, seat, row[:0], row)
    for card in range(NUM_ACTION_CARDS):
        first = _CONTEXT_SIZE + card * _CARD_SIZE
        out = _view_card(inputs[first : first + _CARD_SIZE])
        out.is_diet = card == DIET_CARD
        for part in range(_FACTS):
            out.facts[part] = _fact(row, _FIRST_FACT + part * NUM_ACTION_CARDS + card)
        for place in range(1, g.num_players):
            eats_first = _view_moves(row).seat_eats_first[place]
            for part in range(_RIVAL_FACTS):
                fact = _fact(row, _RIVAL_FACTS_AT[part] + (place - 1) * NUM_ACTION_CARDS + card)
                out.first[part] += fact * eats_first / 2
                out.later[part] += fact * (1 - eats_first) / 2
                out.by_chance[part] += fact * values[clockwise(g, seat, place)]
                out.most[part] = max(out.most[part], fact)
