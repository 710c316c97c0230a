"""A scripted turkey. It trades points against the risk of elimination, and randomises its choices.

It reads only public fields of the state.
"""

from typing import NamedTuple

import numpy as np

from turkeypigs_env.games.chance import pick_weighted
from turkeypigs_env.games.record import NOBODY, clockwise
from turkeypigs_env.games.turkey import rules, state
from turkeypigs_env.games.turkey.observation import card_effect, next_card_gain
from turkeypigs_env.jit import Array, Record, inline, jit, s_curve, workspace
from turkeypigs_env.jit.simd import LANES, load, maximum, store
from turkeypigs_env.players.rows import rivals


class Style(NamedTuple):
    sharpness: float = 100.0  # The inverse temperature: higher values play less randomly.
    caution: float = 5.8  # Weight of surviving, against outscoring the others.
    crowding: float = 0.6  # How likely the others are thought to come to a rich coop.
    growth: float = 0.4  # Cards that the others are expected to gain this round.
    size_doubt: float = 1.9  # Uncertainty about sizes, in cards.
    weighings: float = 0.025  # Inspections expected for each round left.
    fat_doubt: float = 0.21  # Uncertainty about the final fat tokens...
    fat_doubt_per_round: float = 0.83  # ...which grows with the rounds left.
    point_doubt: float = 15.0  # The same for the final points.
    point_doubt_per_round: float = 2.2
    card_cost: float = 0.17  # Points that each card held costs, for each ten rounds left.
    thin_bonus: float = 3.4  # Points for being the thinnest, who is fed at each inspection.


STYLES = {
    "balanced": Style(),
    "cautious": Style(caution=14.0, weighings=0.1, card_cost=1.0),
    "greedy": Style(caution=1.5, card_cost=0.0, thin_bonus=0.0),
    "maverick": Style(sharpness=60.0, crowding=3.0, point_doubt=8.0, thin_bonus=8.0),
}

CARDS_PER_ROUND = 6
ROUGHLY = 0.3
_NEGLIGIBLE = 12.0
# The uncertainty of a lead in one kind, and its growth with each card of that kind in the deck.
_MOST_DOUBT, _MOST_DOUBT_PER_CARD = 0.4, 0.7

_new_outlook = workspace(
    ("rounds", np.float64),  # The expected number of rounds after this one.
    ("weighings", np.float64),
    ("first", np.int64),  # The fattest opponent.
    ("second", np.int64),
    ("thinnest", np.int64),
    ("other_fat", np.float64),  # The most tokens among the remaining opponents.
    ("rival_points", np.float64),  # The points of the best opponent who is likely to survive.
    ("counts_majorities", np.bool_),
)
# What each of several moves would gain, and then how it would turn out.
_new_moves = workspace(
    *((name, np.float64, LANES) for name in ("points", "cards", "tokens")),
    *((name, np.float64, LANES) for name in ("survives", "leads", "prospects")),
)


@inline
def has_majority_points(g: Record) -> bool:
    any_points = 0
    for kind in range(state.NUM_KINDS):
        any_points |= int(g.most_points[kind])
    return any_points != 0


@inline
def lead_in(g: Record, seat: int, kind: int) -> int:
    """Return how many more cards of a kind the seat holds than any rival."""
    return int(g.hands[seat, kind] - rivals(g, seat, g.hands[:, kind])[0])


@inline
def count_fatter(g: Record, seat: int) -> int:
    fatter = 0
    for other in range(g.num_players):
        fatter += int(rules.is_fatter(g, other, g.sizes[other], seat))
    return fatter


@jit
def majority_gain(g: Record, me: int, kind: int, cards: int) -> float:
    """Return the expected change in a kind's majority points from gaining `cards` cards of it."""
    lead = lead_in(g, me, kind) - 0.5
    doubt = _MOST_DOUBT + _MOST_DOUBT_PER_CARD * g.unseen[kind]
    return float(g.most_points[kind] * (s_curve((lead + cards) / doubt) - s_curve(lead / doubt)))


@jit
def look_around(g: Record, me: int, style: Style, outlook: Record) -> None:
    goes_on = 1 - rules.ending_chance(g, state.NUM_COOPS)
    outlook.rounds = max(0.0, g.cards_left / CARDS_PER_ROUND - 1) * goes_on
    outlook.weighings = 1 + style.weighings * outlook.rounds
    first, second = rules.fattest(g, me), NOBODY
    for step in range(1, g.num_players):  # Go clockwise from `me`, as an observation does.
        seat = clockwise(g, me, step)
        if seat != first and (second == NOBODY or g.sizes[seat] > g.sizes[second]):
            second = seat
    outlook.first, outlook.second, outlook.thinnest = first, second, rules.thinnest(g, me)
    doomed, most_fat = NOBODY, -1.0
    outlook.other_fat = 0
    for step in range(1, g.num_players):
        seat = clockwise(g, me, step)
        tokens = 2 if seat == first else 1 if seat == second else 0
        if g.fat[seat] + tokens * outlook.weighings > most_fat:
            doomed, most_fat = seat, g.fat[seat] + tokens * outlook.weighings
        if tokens == 0:
            outlook.other_fat = max(outlook.other_fat, g.fat[seat])
    outlook.rival_points = -np.inf
    for seat in range(g.num_players):
        if seat not in (me, doomed):
            outlook.rival_points = max(outlook.rival_points, g.points[seat])


@jit
def _foresee(g: Record, me: int, style: Style, outlook: Record, moves: Record, count: int) -> None:
    """Give each of the first moves its prospect: the log of a rough win probability after it."""
    cards = load(moves.cards)
    size = g.sizes[me] + cards - style.growth
    above_first = s_curve((size - g.sizes[outlook.first]) / style.size_doubt)
    above_second = s_curve((size - g.sizes[outlook.second]) / style.size_doubt)
    my_fat = g.fat[me] + load(moves.tokens) + outlook.weighings * (above_first + above_second)
    first_fat = g.fat[outlook.first] + outlook.weighings * (2 - above_first)
    second_fat = g.fat[outlook.second] + outlook.weighings * (1 - above_second)
    their_fat = maximum(maximum(first_fat, second_fat), outlook.other_fat)
    fat_doubt = style.fat_doubt + style.fat_doubt_per_round * outlook.rounds
    store(moves.survives, s_curve((their_fat - my_fat - 0.5) / fat_doubt) + 1e-9)

    lead = (g.points[me] + load(moves.points) - outlook.rival_points) * g.point_scale
    lead = lead - style.card_cost * cards * outlook.rounds / 10
    thin = s_curve((g.sizes[outlook.thinnest] - size) / style.size_doubt)
    lead = lead + style.thin_bonus * thin * min(outlook.rounds, 1.0)
    point_doubt = style.point_doubt + style.point_doubt_per_round * outlook.rounds
    store(moves.leads, s_curve(lead / point_doubt) + 1e-9)
    for move in range(count):
        survives, leads = np.log(moves.survives[move]), np.log(moves.leads[move])
        moves.prospects[move] = style.caution * survives + leads


@inline
def _note_diet(g: Record, me: int, outlook: Record, kind: int, moves: Record, move: int) -> None:
    held = int(g.hands[me, kind])
    moves.points[move], moves.cards[move] = rules.points_for(g, me, kind, 0), -held
    moves.tokens[move] = state.FAILED_DIET_TOKENS * (held == 0)
    if outlook.counts_majorities:
        moves.points[move] += majority_gain(g, me, kind, -held)


@jit
def rate_cards(g: Record, me: int, style: Style, outlook: Record, ratings: Array) -> None:
    alone, crowded, on_offer = _new_moves(), _new_moves(), 1
    eats_first = rules.is_thinner(g, me, g.sizes[me], outlook.second)
    for coop in range(state.NUM_COOPS):
        sure_points, cards = card_effect(g, me, coop)
        points = float(sure_points)
        for kind in range(state.NUM_KINDS if outlook.counts_majorities else 0):
            points += majority_gain(g, me, kind, int(g.coops[coop, kind]))
        share = rules.half_rounded_up(cards)
        if not eats_first:
            share = rules.half_rounded_up(cards - share)
        alone.points[coop], alone.cards[coop] = points, cards
        crowded.points[coop], crowded.cards[coop] = points * share / max(cards, 1), share
        on_offer += cards
    _note_diet(g, me, outlook, g.diet, alone, state.DIET_CARD)
    _foresee(g, me, style, outlook, alone, state.NUM_ACTION_CARDS)
    _foresee(g, me, style, outlook, crowded, state.NUM_COOPS)
    for coop in range(state.NUM_COOPS):
        visitors = style.crowding * (g.num_players - 1) * alone.cards[coop] / on_offer
        shared = visitors / (1 + visitors)
        ratings[coop] = (1 - shared) * alone.prospects[coop] + shared * crowded.prospects[coop]
    ratings[state.DIET_CARD] = alone.prospects[state.DIET_CARD]


@jit
def rate(g: Record, style: Style, ratings: Array, counts_majorities: bool) -> None:
    """Rate the actions of this phase; higher is better."""
    me = g.to_act
    if g.phase not in (state.DIET, state.CHOOSE):
        for kind in range(state.NUM_KINDS):
            majority = majority_gain(g, me, kind, 1) if counts_majorities else 0.0
            gain = next_card_gain(g, me, kind) + majority
            ratings[state.TAKE + kind] = gain * g.point_scale + g.unseen[kind] / 32
        return
    outlook = _new_outlook()
    outlook.counts_majorities = counts_majorities
    look_around(g, me, style, outlook)
    if g.phase == state.CHOOSE:
        rate_cards(g, me, style, outlook, ratings)
    else:  # Name the diet that suits us best, preferring a kind that the fattest rival lacks.
        diets = _new_moves()
        for kind in range(state.NUM_KINDS):
            _note_diet(g, me, outlook, kind, diets, kind)
        _foresee(g, me, style, outlook, diets, state.NUM_KINDS)
        for kind in range(state.NUM_KINDS):
            denied = 0.1 if g.hands[outlook.first, kind] == 0 else 0.0
            ratings[state.NAME_DIET + kind] = diets.prospects[kind] + denied


@inline
def _soften(ratings: Array, sharpness: float) -> None:
    """Turn ratings into probabilities with a softmax, in place."""
    best, whole = -np.inf, 0.0
    for action in range(len(ratings)):
        best = max(best, ratings[action])
    for action in range(len(ratings)):
        gap = sharpness * (ratings[action] - best)
        ratings[action] = np.exp(gap) if gap > -_NEGLIGIBLE else 0.0
        whole += ratings[action]
    for action in range(len(ratings)):
        ratings[action] /= whole


@jit
def guess_card(g: Record, seat: int, style: Style, probs: Array, counts_majorities: bool) -> None:
    """Write each action card's probability for a seat that only roughly follows this style."""
    outlook = _new_outlook()
    outlook.counts_majorities = counts_majorities
    look_around(g, seat, style, outlook)
    rate_cards(g, seat, style, outlook, probs)
    _soften(probs, style.sharpness * ROUGHLY)


@jit
def action_weights(g: Record, style: Style, weights: Array) -> None:
    rate(g, style, weights, has_majority_points(g))
    for action in range(state.NUM_ACTIONS):
        weights[action] = weights[action] if g.legal[action] else -np.inf
    _soften(weights, style.sharpness)


new_notes = workspace(("weights", np.float64, state.NUM_ACTIONS))


@inline
def choose(g: Record, style: Style, notes: Record, bits: np.uint64) -> int:
    action_weights(g, style, notes.weights)
    return pick_weighted(notes.weights, bits)


@jit
def simulate_move(
    g: Record, style: Style, is_guess: bool, counts_majorities: bool, bits: np.uint64
) -> int:
    """Draw a move in a simulated game. If `is_guess`, a secret choice follows `guess_card`."""
    notes = new_notes()
    if is_guess and g.phase == state.CHOOSE:
        probs = notes.weights[: state.NUM_ACTION_CARDS]
        guess_card(g, g.to_act, style, probs, counts_majorities)
        return pick_weighted(probs, bits)
    rules.mark_legal(g)
    return choose(g, style, notes, bits)
