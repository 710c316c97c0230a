"""The expert's model of its rivals: a belief about which type of player each one is.

A network gives each type's strategy in a seat, and a prior over the types from the table alone.
With memory, Bayes' rule then weighs every reveal of the game. training/train_rivals.py fits it all.
"""

import numpy as np

from turkeypigs_env.games.layout import Layout, Part
from turkeypigs_env.games.record import MAX_SEATS, NOBODY, NOTHING, clockwise
from turkeypigs_env.games.turkey import rules, state
from turkeypigs_env.games.turkey.observation import card_effect
from turkeypigs_env.games.turkey.state import NUM_ACTION_CARDS, NUM_COOPS, NUM_KINDS
from turkeypigs_env.jit import Array, Record, fill, inline, jit, record_dtype, workspace
from turkeypigs_env.jit.intrinsics import copy_record
from turkeypigs_env.players.expert import turkey_choices as secret
from turkeypigs_env.players.expert.network import WIDTH, SetNetwork, dense
from turkeypigs_env.players.rows import add_values, copy_values, softmax

_CARDS = (NUM_ACTION_CARDS,)
_MEASURES = 4  # Of a coop: its points, its points a card, the most cards, and the fewest.
CUES = Layout(
    [
        Part("guessed", (), "its probability under the payoff network's guess"),
        Part("by_heuristic", (), "its probability under a loose form of the heuristic"),
        Part(
            "ranks",
            (_MEASURES, 2),
            "the coops ahead of it, and those tied but earlier, by each measure",
        ),
        Part("kinds", (NUM_KINDS,), "the cards of each kind in the coop"),
        Part("best_held", (), "those of the kind that the seat holds most of"),
        Part("card", _CARDS, "one-hot"),
        Part("step", _CARDS, "one-hot: how far it lies after the seat's last card"),
        Part("copies", (MAX_SEATS - 1,), "1 if the seat so far clockwise played it last"),
        Part("follows", (2,), "1 if the rival with the most points, or the fattest, played it"),
    ]
)
_CONTEXT_SIZE, _CARD_SIZE = secret.CONTEXT_SIZE, secret.CARD.size
_ITEM_SIZE, _view_cues = _CARD_SIZE + CUES.size, CUES.view
NUM_TYPES = 2 * WIDTH
BLIND_SHARE = 0.006  # Every type plays at random this often, so no reveal rules a type out.
TABLE_OF_ONE_TYPE = 1.0  # The prior odds that all rivals are of one type.
# "types" and "prior" each hold a square block of weights for every WIDTH types.
RIVALS = SetNetwork(
    "rivals",
    _CONTEXT_SIZE,
    _ITEM_SIZE,
    NUM_ACTION_CARDS,
    secret.PAYOFFS,
    types=NUM_TYPES,
    prior=NUM_TYPES,
)
_TYPES, _PRIOR, _score = RIVALS.end - 2 * NUM_TYPES, RIVALS.end - NUM_TYPES, RIVALS.score
_BY_TYPE = (MAX_SEATS, NUM_TYPES)
NOTES = record_dtype(
    [
        ("chose_in", state.STATE, 1),  # The game at the expert's last secret choice...
        ("awaits_reveal", np.int8),  # ...until it has seen what the rivals chose there.
        ("evidence", np.float64, _BY_TYPE),  # The log-likelihood of all of a seat's choices.
    ]
)
_new_reading = workspace(
    ("priors", np.float64, _BY_TYPE),
    ("strategies", np.float64, (*_BY_TYPE, NUM_ACTION_CARDS)),
    ("fits", np.float64, _BY_TYPE),  # The likelihood of a seat's choices, over its prior mean.
)
_new_layers = workspace(
    ("inputs", np.float32, RIVALS.size),
    ("unused", np.float32, _CARDS),
    ("last", np.float32, (NUM_ACTION_CARDS + 1, WIDTH)),
    ("zeros", np.float32, WIDTH),
    ("logits", np.float32, (NUM_ACTION_CARDS + 1, NUM_TYPES)),
)
_new_work = workspace(
    ("by_heuristic", np.float64, _CARDS), ("measures", np.float64, (_MEASURES, NUM_COOPS))
)


@inline
def _rank_coop(measures: Array, coop: int, ranks: Array) -> None:
    for measure in range(len(measures)):
        for other in range(NUM_COOPS):
            lead = measures[measure, other] - measures[measure, coop]
            ranks[measure, 0] += (lead > 0) / 2
            ranks[measure, 1] += (lead == 0 and other < coop) / 2


@jit
def describe(g: Record, round_: Record, seat: int, inputs: Array) -> None:
    """Fill blank inputs with the payoff network's, and with the cues that simple players follow."""
    work, leader, favourite = _new_work(), NOBODY, 0
    secret.guess_by_heuristic(g, seat, work.by_heuristic[:])
    for step in range(1, g.num_players):
        other = clockwise(g, seat, step)
        leader = other if leader == NOBODY or g.points[other] > g.points[leader] else leader
    for kind in range(NUM_KINDS):
        favourite = kind if g.hands[seat, kind] > g.hands[seat, favourite] else favourite
    for coop in range(NUM_COOPS):
        points, cards = card_effect(g, seat, coop)
        work.measures[0, coop], work.measures[1, coop] = points, points / max(cards, 1)
        work.measures[2, coop], work.measures[3, coop] = cards, -cards
    copy_values(inputs, round_.inputs[seat, :_CONTEXT_SIZE])
    for card in range(NUM_ACTION_CARDS):
        first = _CONTEXT_SIZE + card * _ITEM_SIZE
        for index in range(_CARD_SIZE):
            inputs[first + index] = round_.inputs[seat, _CONTEXT_SIZE + card * _CARD_SIZE + index]
        out = _view_cues(inputs[first + _CARD_SIZE : first + _ITEM_SIZE])
        out.guessed = 2 * round_.strategies[seat, card]
        out.by_heuristic = 2 * work.by_heuristic[card]
        out.card[card] = 1
        if card != state.DIET_CARD:
            _rank_coop(work.measures, card, out.ranks)
            out.best_held = g.coops[card, favourite]
            copy_values(out.kinds, g.coops[card])
        if g.revealed[seat] != NOTHING:
            out.step[(card - g.revealed[seat]) % NUM_ACTION_CARDS] = 1
        for step in range(1, g.num_players):
            out.copies[step - 1] = g.revealed[clockwise(g, seat, step)] == card
        out.follows[0] = g.revealed[leader] == card
        out.follows[1] = g.revealed[rules.fattest(g, seat)] == card


@jit
def _read_seat(g: Record, net: Array, round_: Record, seat: int, reading: Record) -> None:
    """Write how each type would play in this seat, and how likely it is from the table alone."""
    work = _new_layers()
    describe(g, round_, seat, work.inputs[:])
    _score(net, work.inputs[:], NUM_ACTION_CARDS, work.unused[:], work.last[:])
    for row in range(NUM_ACTION_CARDS + 1):
        weights = net[_TYPES if row < NUM_ACTION_CARDS else _PRIOR :]
        for first in range(0, NUM_TYPES, WIDTH):
            dense(work.logits[row][first:], work.zeros[:], weights[first:], work.last[row], False)
    by_card, priors = work.logits[:NUM_ACTION_CARDS], work.logits[NUM_ACTION_CARDS, :]
    softmax(priors, 1.0, 0.0, reading.priors[seat])
    for type_ in range(NUM_TYPES):
        softmax(by_card[:, type_], 1.0, BLIND_SHARE, reading.strategies[seat, type_])


@jit
def expect(g: Record, net: Array, notes: Record, round_: Record) -> None:
    """Replace the rivals' guessed strategies in `round_` by their means under the belief."""
    reading = _new_reading()
    for seat in range(1, g.num_players):
        _read_seat(g, net, round_, seat, reading)
        mean = 0.0
        for type_ in range(NUM_TYPES):
            reading.fits[seat, type_] = np.exp(notes.evidence[seat, type_])
            mean += reading.priors[seat, type_] * reading.fits[seat, type_]
        for type_ in range(NUM_TYPES):
            reading.fits[seat, type_] /= mean
    for seat in range(1, g.num_players):
        strategy, whole = round_.strategies[seat], 0.0
        fill(strategy, 0)
        for type_ in range(NUM_TYPES):
            shared = TABLE_OF_ONE_TYPE  # If the rivals are alike, the others' choices count too.
            for other in range(1, g.num_players):
                shared *= reading.fits[other, type_] if other != seat else 1.0
            belief = reading.priors[seat, type_] * reading.fits[seat, type_] * (1 + shared)
            whole += belief
            add_values(strategy, belief, reading.strategies[seat, type_])
        for card in range(NUM_ACTION_CARDS):
            strategy[card] /= whole


@inline
def _shows_reveal_of(g: Record, chose_in: Record) -> bool:
    """Whether `g.revealed` is of that round. A policy that gives hints may miss whole rounds."""
    farmer = clockwise(g, chose_in.farmer, int(g.phase != state.PICK))
    dealt = chose_in.cards_left - g.cards_left
    return bool(g.farmer == farmer and 0 <= dealt < NUM_COOPS * g.num_players)


@jit
def take_notes(g: Record, net: Array, notes: Record) -> None:
    """Weigh the last reveal as evidence, and remember a secret choice that is due now."""
    before = notes.chose_in[0]
    if notes.awaits_reveal and _shows_reveal_of(g, before):
        round_, reading = secret.new_round(), _new_reading()
        secret.guess(before, net, round_)
        for seat in range(1, g.num_players):
            _read_seat(before, net, round_, seat, reading)
            likelihoods = reading.strategies[seat, :, g.revealed[seat]]
            for type_ in range(NUM_TYPES):
                notes.evidence[seat, type_] += np.log(likelihoods[type_])
    notes.awaits_reveal = g.phase == state.CHOOSE
    copy_record(before, g)
