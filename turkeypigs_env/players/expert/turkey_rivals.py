"""The expert's model of its rivals."""

import numpy as np

from turkeypigs_env.games.layout import Layout, Part
from turkeypigs_env.games.record import MAX_SEATS, NOBODY, NOTHING, clockwise
from turkeypigs_env.games.turkey import rules
from turkeypigs_env.games.turkey.observation import card_effect
from turkeypigs_env.games.turkey.state import DIET_CARD, NUM_ACTION_CARDS, NUM_COOPS, NUM_KINDS
from turkeypigs_env.jit import Array, Record, inline, jit, workspace
from turkeypigs_env.players.expert import turkey_choices as secret
from turkeypigs_env.players.expert.network import SetNetwork
from turkeypigs_env.players.scripted import turkey_heuristic as heuristic

_CARDS = (NUM_ACTION_CARDS,)
CUES = Layout(
    [
        Part("guessed", (), "its probability under the payoff network's guess"),
        Part("by_heuristic", (), "its probability under a loose form of the heuristic"),
        Part("ranks", (4, 2), "coops that are ahead, and tied but earlier, by four measures"),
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
RIVALS = SetNetwork("rivals", _CONTEXT_SIZE, _ITEM_SIZE, NUM_ACTION_CARDS, secret.PAYOFFS)
_PLAIN_STYLE = heuristic.Style()
_new_work = workspace(
    ("by_heuristic", np.float64, _CARDS), ("measures", np.float64, (4, NUM_ACTION_CARDS))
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
    heuristic.guess_card(
        g, seat, _PLAIN_STYLE, work.by_heuristic[:], heuristic.has_majority_points(g)
    )
    for step in range(1, g.num_players):
        other = clockwise(g, seat, step)
        leader = other if leader == NOBODY or g.points[other] > g.points[leader] else leader
    for kind in range(NUM_KINDS):
        favourite = kind if g.hands[seat, kind] > g.hands[seat, favourite] else favourite
    for coop in range(NUM_COOPS):
        points, cards = card_effect(g, seat, coop)
        for measure, amount in enumerate(
            (points / 1, points / max(cards, 1), cards / 1, -cards / 1)
        ):
            work.measures[measure, coop] = amount
    for index in range(_CONTEXT_SIZE):
        inputs[index] = round_.inputs[seat, index]
    for card in range(NUM_ACTION_CARDS):
        first = _CONTEXT_SIZE + card * _ITEM_SIZE
        for index in range(_CARD_SIZE):
            inputs[first + index] = round_.inputs[seat, _CONTEXT_SIZE + card * _CARD_SIZE + index]
        out = _view_cues(inputs[first + _CARD_SIZE : first + _ITEM_SIZE])
        out.guessed, out.by_heuristic = (
            2 * round_.strategies[seat, card],
            2 * work.by_heuristic[card],
        )
        out.card[card] = 1
        if card != DIET_CARD:
            _rank_coop(work.measures, card, out.ranks)
            out.best_held = g.coops[card, favourite]
            for kind in range(NUM_KINDS):
                out.kinds[kind] = g.coops[card, kind]
        if g.revealed[seat] != NOTHING:
            out.step[(card - g.revealed[seat]) % NUM_ACTION_CARDS] = 1
        for step in range(1, g.num_players):
            out.copies[step - 1] = g.revealed[clockwise(g, seat, step)] == card
        out.follows[0] = g.revealed[leader] == card
        out.follows[1] = g.revealed[rules.fattest(g, seat)] == card
