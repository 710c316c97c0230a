"""A round's secret choices as a one-shot game, whose payoffs are the values after the round.

Smooth fictitious play on sampled choices finds a mixed strategy for each seat, in which better
cards are likelier and none is ruled out. It starts from the payoffs that a network predicts from
the "moves" observation. Real opponents rarely play the solution, so each strategy stays close to
its anchor: the one that is expected of that seat.
"""

import numpy as np

from turkeypigs_env.games.chance import OPPONENTS, draw, pick_weighted
from turkeypigs_env.games.layout import Layout, Part
from turkeypigs_env.games.record import MAX_SEATS, NOTHING, clockwise
from turkeypigs_env.games.turkey import moves, rules, state
from turkeypigs_env.games.turkey.state import NUM_ACTION_CARDS
from turkeypigs_env.jit import Array, Record, clip, inline, jit, workspace
from turkeypigs_env.jit.intrinsics import copy_record
from turkeypigs_env.players.expert import turkey_inputs
from turkeypigs_env.players.expert.network import NUM_VALUES, SetNetwork
from turkeypigs_env.players.expert.turkey_inputs import NETWORK
from turkeypigs_env.players.rows import add_values, copy_values, softmax
from turkeypigs_env.players.scripted import turkey_heuristic as heuristic

_FACTS, _RIVAL_FACTS = len(moves.CARD), len(moves.RIVAL)
_BOARD_SIZE, _SEAT_SIZE = turkey_inputs.BOARD.size, turkey_inputs.SEAT.size
# The context is the value network's board inputs and seat inputs, then the seat's win probability.
CONTEXT_SIZE = _BOARD_SIZE + _SEAT_SIZE + 1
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
PAYOFFS = SetNetwork("payoffs", CONTEXT_SIZE, CARD.size, NUM_ACTION_CARDS, turkey_inputs.NETWORK)

_CARD_SIZE, _view_card, _view_moves = CARD.size, CARD.view, moves.MOVES.view
_FIRST_FACT = moves.MOVES.span(moves.CARD).start
_RIVAL_FACTS_AT = np.array([moves.MOVES.slices[part.name].start for part in moves.RIVAL])
_PER_UNIT, _LIMIT = 1 / moves.MOVES.units, 4
_new_moves = workspace(("moves", np.float32, moves.MOVES.size))
# Temperatures are in units of `spread_at`. RIVAL_TEMPERATURE and UNIFORM_SHARE also shape training.
RIVAL_TEMPERATURE, OWN_TEMPERATURE, UNIFORM_SHARE = 0.16, 0.03, 0.02
GUESS_SAMPLES = 10.0  # The network's predicted payoffs count as this many samples.
# The solution's weight in each strategy. It guards against rivals who think further than expected.
SOLVED_SHARE = 0.2
HEURISTIC_SHARE = 0.3  # The heuristic's weight in the blend of `expect_cheaply`.
_PLAIN_STYLE = heuristic.Style()
_PLACES = NUM_ACTION_CARDS ** np.arange(MAX_SEATS + 1)  # A joint choice is a base-6 number.
# Each seat's draws step by an irrational fraction, which covers [0, 1) more evenly than at random.
_STRIDES = (np.sqrt([2, 3, 5, 7, 11]) % 1 * 2.0**64).astype(np.uint64)
_BY_CARD = (MAX_SEATS, NUM_ACTION_CARDS)
_value, _describe, _guess = NETWORK.value, NETWORK.describe, PAYOFFS.score
_new_trial = workspace(("games", state.STATE, 1))

new_round = workspace(
    ("after", np.float32, (_PLACES[-1], NUM_VALUES)),  # The values after each joint choice...
    ("is_valued", np.int8, _PLACES[-1]),  # ...that has been tried.
    ("valued", np.int64),
    ("before", np.float32, NUM_VALUES),
    ("position", np.float32, NETWORK.size),
    ("inputs", np.float32, (MAX_SEATS, PAYOFFS.size)),
    ("guesses", np.float32, _BY_CARD),
    ("payoffs", np.float64, _BY_CARD),
    ("strategies", np.float64, _BY_CARD),
    ("anchors", np.float64, _BY_CARD),
    ("draws", np.uint64, MAX_SEATS),
)


@inline
def spread_at(chance: float) -> float:
    """Estimate how far a choice can move a win probability. Predicted payoffs use this unit."""
    return float(np.sqrt(max(chance * (1 - chance), 0.0)) + 0.01) / 4


@inline
def _fact(row: Array, index: int) -> float:
    return clip(row[index] * _PER_UNIT[index], _LIMIT)


@jit
def _describe_payoffs(g: Record, seat: int, position: Array, values: Array, inputs: Array) -> None:
    """Fill blank inputs. `position` and `values` are the value network's inputs and outputs."""
    for index in range(_BOARD_SIZE + _SEAT_SIZE):
        inputs[index] = position[index + seat * _SEAT_SIZE * (index >= _BOARD_SIZE)]
    inputs[CONTEXT_SIZE - 1] = 2 * values[seat]
    row = _new_moves().moves[:]
    moves.describe(g, seat, row[:0], row)
    for card in range(NUM_ACTION_CARDS):
        first = CONTEXT_SIZE + card * _CARD_SIZE
        out = _view_card(inputs[first : first + _CARD_SIZE])
        out.is_diet = card == state.DIET_CARD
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


@jit
def pick_quickly(g: Record, kind: int, wanted: bool) -> None:
    """Take the card that scores best, now and with two more like it.

    Unless `kind` is NOTHING, that kind is preferred if `wanted`, and avoided otherwise.
    """
    seat, best, most = g.to_act, 0, -np.inf
    for each in range(state.NUM_KINDS):
        if g.coops[g.revealed[seat], each]:
            held = g.hands[seat, each]
            worth = rules.points_for(g, seat, each, min(held + 3, state.CARDS_PER_KIND)) / 4
            worth += rules.points_for(g, seat, each, held + 1)
            worth += g.most_points[each] / (2 + abs(heuristic.lead_in(g, seat, each)))
            if each == kind:
                worth = 1e9 if wanted else -1e9
            if worth > most:
                best, most = each, worth
    rules.apply_action(g, state.TAKE + best)


@jit
def finish_round(g: Record) -> None:
    while g.phase == state.PICK:
        pick_quickly(g, NOTHING, False)


@jit
def play_choices(g: Record, choices: int) -> None:
    for seat in range(g.num_players):
        g.choices[seat], choices = choices % NUM_ACTION_CARDS, choices // NUM_ACTION_CARDS
    rules.reveal(g)
    finish_round(g)


@jit
def value_choices(g: Record, net: Array, round_: Record, choices: int) -> int:
    """Make sure that `round_.after` holds the values after `choices`, and return `choices`."""
    if not round_.is_valued[choices]:
        after = _new_trial().games[0]
        copy_record(after, g)
        play_choices(after, choices)
        _value(after, net, round_.after[choices])
        round_.is_valued[choices] = True
        round_.valued += 1
    return choices


@inline
def with_card(choices: int, seat: int, card: int) -> int:
    return int(choices + (card - choices // _PLACES[seat] % NUM_ACTION_CARDS) * _PLACES[seat])


@jit
def draw_choices(g: Record, round_: Record) -> int:
    choices = 0
    for seat in range(g.num_players):
        round_.draws[seat] = np.add(round_.draws[seat], _STRIDES[seat])
        choices += _PLACES[seat] * pick_weighted(round_.strategies[seat], round_.draws[seat])
    return int(choices)


@inline
def _respond(round_: Record, seat: int) -> None:
    temperature = RIVAL_TEMPERATURE * spread_at(round_.before[seat])
    softmax(round_.payoffs[seat], temperature, UNIFORM_SHARE, round_.strategies[seat])


@jit
def guess(g: Record, net: Array, round_: Record) -> None:
    """Initialise `round_` with the predicted payoffs, and the strategies that respond to them."""
    _describe(g, round_.position[:])
    _value(g, net, round_.before[:])
    for seat in range(g.num_players):
        chance, guesses = round_.before[seat], round_.guesses[seat]
        _describe_payoffs(g, seat, round_.position[:], round_.before[:], round_.inputs[seat])
        _guess(net, round_.inputs[seat], NUM_ACTION_CARDS, guesses, net[:0])
        for card in range(NUM_ACTION_CARDS):
            round_.payoffs[seat, card] = guesses[card] * spread_at(chance)
        _respond(round_, seat)
        mean = 0.0  # The network predicts only the differences between cards.
        for card in range(NUM_ACTION_CARDS):
            mean += round_.strategies[seat, card] * round_.payoffs[seat, card]
        for card in range(NUM_ACTION_CARDS):
            round_.payoffs[seat, card] += chance - mean
        round_.draws[seat] = draw(g, OPPONENTS)


@inline
def guess_by_heuristic(g: Record, seat: int, strategy: Array) -> None:
    heuristic.guess_card(g, seat, _PLAIN_STYLE, strategy, heuristic.has_majority_points(g))


@jit
def expect_cheaply(g: Record, round_: Record) -> None:
    """Expect of each seat a blend of the guessed strategy and a loose form of the heuristic."""
    for seat in range(g.num_players):
        strategy, loose = round_.strategies[seat], round_.anchors[seat]
        guess_by_heuristic(g, seat, loose)
        for card in range(NUM_ACTION_CARDS):
            strategy[card] += HEURISTIC_SHARE * (loose[card] - strategy[card])


@inline
def _pull_to_anchor(round_: Record, seat: int) -> None:
    strategy, anchor = round_.strategies[seat], round_.anchors[seat]
    for card in range(NUM_ACTION_CARDS):
        strategy[card] = SOLVED_SHARE * strategy[card] + (1 - SOLVED_SHARE) * anchor[card]


@jit
def solve(g: Record, net: Array, round_: Record, budget: int) -> None:
    """Refine the expected strategies by fictitious play. Later samples get more weight."""
    for seat in range(g.num_players):
        copy_values(round_.anchors[seat], round_.strategies[seat])
    for sample in range(budget):
        if round_.valued + g.num_players * NUM_ACTION_CARDS > budget:
            break
        choices, weight = draw_choices(g, round_), 2 / (sample + 2 * GUESS_SAMPLES + 2)
        for seat in range(g.num_players):
            for card in range(NUM_ACTION_CARDS):
                changed = value_choices(g, net, round_, with_card(choices, seat, card))
                payoff = round_.after[changed, seat]
                round_.payoffs[seat, card] += weight * (payoff - round_.payoffs[seat, card])
            _respond(round_, seat)
            _pull_to_anchor(round_, seat)


@jit
def value_cards(
    g: Record, net: Array, round_: Record, budget: int, prior: float, values: Array
) -> None:
    """Add everyone's values after each card of seat 0, against the others' strategies."""
    own, samples = round_.before[0], prior
    for card in range(NUM_ACTION_CARDS):  # The payoffs so far count as `prior` samples.
        chance = min(max(round_.payoffs[0, card], 0.0), 1.0)
        add_values(values[card], samples * (1 - chance) / max(1 - own, 1e-6), round_.before[:])
        values[card, 0] = samples * chance
    while samples < budget and round_.valued + NUM_ACTION_CARDS <= budget:
        choices, samples = draw_choices(g, round_), samples + 1
        for card in range(NUM_ACTION_CARDS):
            changed = value_choices(g, net, round_, with_card(choices, 0, card))
            add_values(values[card], 1.0, round_.after[changed])
    for card in range(NUM_ACTION_CARDS):
        for place in range(NUM_VALUES):
            values[card, place] /= samples
