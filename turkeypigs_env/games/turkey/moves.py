"""The observation mode "moves" of Happy Turkey Day: the table, and what each move would do."""

import numpy as np

from turkeypigs_env.games.layout import Layout, Part, lead, point_lead, up_to
from turkeypigs_env.games.record import MAX_SEATS, NOTHING, clockwise, steps_to
from turkeypigs_env.games.turkey import rules, state, weighing
from turkeypigs_env.games.turkey.observation import card_effect, inspection_risk, next_card_gain
from turkeypigs_env.games.turkey.state import NUM_ACTION_CARDS, NUM_COOPS, NUM_KINDS
from turkeypigs_env.jit import Array, Record, as_index, inline, jit_noalias, total, workspace
from turkeypigs_env.jit.simd import LANES, load, store

_SEATS, _CARDS, _KINDS = (MAX_SEATS,), (NUM_ACTION_CARDS,), (NUM_KINDS,)
_RIVALS = (MAX_SEATS - 1, NUM_ACTION_CARDS)
_HORIZONS = (5, 7, 12, 18)
_KINDS_FROM = np.array([np.roll(range(NUM_KINDS), -first) for first in range(NUM_KINDS)], np.uint8)
_GAIN, _POINT_LEAD, _CLOSE_POINTS = point_lead(64, 8), point_lead(64, 16), point_lead(8, 8)

BOARD = [
    Part("phase", (len(state.PHASES),), "one-hot: diet, choose, pick, over"),
    Part("cards_left", (), "cards in the deck", **up_to(state.DECK_SIZE, 32)),
    Part("ending_chances", (4,), "chance of Thanksgiving in the next 5, 7, 12 and 18 cards"),
    Part("owed", (), "cards that the picking seat has yet to take", **up_to(8, 2)),
    Part("feed", (), "cards in all coops", **up_to(32, 8)),
    Part("inspections", (), "the sum of `card_inspection`", NUM_COOPS),
]
SEAT = [
    Part("seat_taken", _SEATS, "1 for each seat in play"),
    Part("seat_eats_first", _SEATS, "1 if it eats before the observer at a shared coop"),
    Part("seat_after_farmer", _SEATS, "steps from the farmer to it", **up_to(4, 4)),
    Part("seat_hungry", _SEATS, "1 while it waits for its share of a coop"),
    Part("seat_size_lead", _SEATS, "its size less the observer's", **lead(16, 4)),
    Part("seat_size_edge", _SEATS, "the same, up to 2", **lead(2, 2)),
    Part("seat_fat_lead", _SEATS, "its fat tokens less the observer's", **lead(16, 4)),
    Part("seat_fat_margin", _SEATS, "the most tokens of another seat less its own", **lead(16, 4)),
    Part("seat_fat_edge", _SEATS, "the same, up to 3", **lead(3, 2)),
    Part("seat_point_lead", _SEATS, "its points less the observer's", **_POINT_LEAD),
    Part("seat_point_margin", _SEATS, "its points less the best other seat's", **_POINT_LEAD),
    Part("seat_point_edge", _SEATS, "the same, up to 8", **_CLOSE_POINTS),
    Part("seat_tokens", _SEATS, "tokens that it would get from a weighing now", **up_to(2, 2)),
    Part("seat_largest_set", _SEATS, "the most cards that it holds of one kind", **up_to(14, 4)),
    Part("seat_matches", _SEATS, "pairs of a card held and a like one unseen", **up_to(256, 64)),
    Part("seat_kinds", _SEATS, "kinds that it holds", **up_to(NUM_KINDS, 4)),
    Part("seat_diet_cards", _SEATS, "cards that it holds of the diet", **up_to(14, 4)),
    Part("seat_best_gain", _SEATS, "the most points that an action card adds for it", **_GAIN),
]
CARD = [
    Part("card_points", _CARDS, "points that the action card adds, if alone", **_GAIN),
    Part("card_share_points", _CARDS, "points of half the coop, best kind first", **_GAIN),
    Part("card_cards", _CARDS, "cards that it adds, if alone", **lead(8, 2)),
    Part("card_left_over", _CARDS, "cards left after the first share", **up_to(4, 2)),
    Part("card_tokens", _CARDS, "tokens for a diet that fails", **up_to(2, 2)),
    Part("card_shortfall", _CARDS, "the observer's best gain less this one", **_GAIN),
    Part("card_unseen", _CARDS, "pairs of a card in it and a like one unseen", **up_to(64, 16)),
    Part("card_inspection", _CARDS, "share of the deck that would bring the coop a third kind"),
    Part("card_size_margin", _CARDS, "size after it, less the fattest rival's", **lead(8, 4)),
    Part("card_thin_margin", _CARDS, "size after it, less the thinnest rival's", **lead(8, 4)),
    Part("card_fattest", _CARDS, "weighing odds: that the observer is the fattest"),
    Part("card_runner_up", _CARDS, "weighing odds: that it is the runner-up"),
    Part("card_thinnest", _CARDS, "weighing odds: that it is the thinnest"),
    Part("card_dinner", _CARDS, "weighing odds: that it is dinner, were the game to end"),
    Part(
        "card_final_lead",
        _CARDS,
        "its mean lead then over the survivors' present points; -16 as dinner",
        **point_lead(weighing.FINAL_LEAD, 8),
    ),
]
RIVAL = [
    Part("rival_points", _RIVALS, "points that the card adds for each rival, if alone", **_GAIN),
    Part("rival_best", _RIVALS, "1 if no card adds more for that rival"),
    Part("rival_cards", _RIVALS, "cards that it adds", **lead(8, 2)),
    Part("rival_tokens", _RIVALS, "tokens from it and a weighing after it", **up_to(4, 2)),
]
KIND = [
    Part("kind_points", _KINDS, "points for one more, or in `diet` for discarding all", **_GAIN),
    Part("kind_share_points", _KINDS, "in `pick`: points for as many as it may take", **_GAIN),
    Part("kind_held", _KINDS, "cards that the observer holds", **up_to(14, 4)),
    Part("kind_missing", _KINDS, "1 if it holds none"),
    Part("kind_unseen", _KINDS, "cards in the deck", **up_to(14, 8)),
    Part("kind_on_offer", _KINDS, "cards in all coops, or in `pick` in its own", **up_to(8, 2)),
    Part("kind_tokens", _KINDS, "tokens from a weighing after that change", **up_to(2, 2)),
    Part("kind_rivals_missing", _KINDS, "rivals who hold none", **up_to(4, 2)),
    Part("kind_rivals_most", _KINDS, "the most that a rival holds", **up_to(14, 4)),
    Part("kind_fattest_holds", _KINDS, "cards that the fattest rival holds", **up_to(14, 4)),
]
MOVES = Layout([*BOARD, *SEAT, *CARD, *RIVAL, *KIND])

_blank = MOVES.blank
_new_effects = workspace(
    ("points", np.int32, (MAX_SEATS, LANES)),  # By seat, clockwise from the observer, and card.
    ("cards", np.int32, (MAX_SEATS, LANES)),
    ("best", np.int64, _SEATS),
    ("share", np.int16, _KINDS),
    ("offers", np.uint8, (NUM_COOPS * NUM_KINDS + 1, 2)),  # A coop, and a kind that it holds.
)


@jit_noalias
def describe(g: Record, me: int, _probs: Array, row: Array) -> None:
    o = _blank(row)
    o.phase[g.phase] = 1
    if g.phase == state.OVER:
        return
    o.cards_left, o.owed = g.cards_left, g.owed
    for index, cards in enumerate(_HORIZONS):
        o.ending_chances[index] = rules.ending_chance(g, cards)
    for coop in range(NUM_COOPS):
        o.feed += total(g.coops[coop])
        o.card_inspection[coop] = inspection_risk(g, coop)
        o.inspections += o.card_inspection[coop]
    for place in range(g.num_players):
        _describe_seat(g, me, place, o)
    if g.phase != state.PICK:
        _describe_cards(g, me, o)
    if g.phase == state.DIET or (g.phase == state.PICK and g.to_act == me):
        fattest = rules.fattest(g, me)
        for kind in range(NUM_KINDS):
            _describe_kind(g, me, kind, o)
            o.kind_fattest_holds[kind] = g.hands[fattest, kind]


@inline
def _matches(g: Record, cards: Array) -> int:
    """Count the pairs of one of these cards and a like one in the deck."""
    pairs = 0
    for kind in range(NUM_KINDS):
        pairs += int(cards[kind]) * int(g.unseen[kind])
    return pairs


@jit_noalias
def _describe_seat(g: Record, me: int, place: int, o: Record) -> None:
    seat = clockwise(g, me, place)
    most_fat, most_points = 0, -np.inf
    for other in range(g.num_players):
        if other != seat:
            most_fat, most_points = max(most_fat, g.fat[other]), max(most_points, g.points[other])
    o.seat_taken[place], o.seat_hungry[place] = 1, g.hungry[seat]
    o.seat_eats_first[place] = rules.is_thinner(g, seat, g.sizes[seat], me)
    o.seat_after_farmer[place] = steps_to(g, g.farmer, seat)
    o.seat_size_lead[place] = o.seat_size_edge[place] = g.sizes[seat] - g.sizes[me]
    o.seat_fat_lead[place] = g.fat[seat] - g.fat[me]
    o.seat_fat_margin[place] = o.seat_fat_edge[place] = most_fat - g.fat[seat]
    o.seat_point_lead[place] = (g.points[seat] - g.points[me]) * g.point_scale
    margin = (g.points[seat] - most_points) * g.point_scale
    o.seat_point_margin[place] = o.seat_point_edge[place] = margin
    o.seat_tokens[place] = weighing.tokens_if_weighed(g, seat, g.sizes[seat])
    o.seat_kinds[place] = rules.kinds_in(g.hands[seat])
    largest_set = 0
    for kind in range(NUM_KINDS):
        largest_set = max(largest_set, g.hands[seat, kind])
    o.seat_largest_set[place], o.seat_matches[place] = largest_set, _matches(g, g.hands[seat])
    if g.diet != NOTHING:
        o.seat_diet_cards[place] = g.hands[seat, g.diet]


@jit_noalias
def _describe_cards(g: Record, me: int, o: Record) -> None:
    effects = _new_effects()
    for place in range(g.num_players):
        for card in range(NUM_ACTION_CARDS):
            points, effects.cards[place, card] = card_effect(g, clockwise(g, me, place), card)
            effects.points[place, card] = points
            effects.best[place] = max(effects.best[place], points) if card else points
        o.seat_best_gain[place] = effects.best[place] * g.point_scale
    weighing.describe_weighing(g, me, effects, o)
    points, cards = load(effects.points[0]), load(effects.cards[0])
    store(o.card_points, points * g.point_scale)
    store(o.card_cards, cards)
    store(o.card_shortfall, (effects.best[0] - points) * g.point_scale)
    store(o.card_tokens, weighing.diet_tokens(g, me))
    store(o.card_size_margin, g.sizes[me] + cards - g.sizes[rules.fattest(g, me)])
    store(o.card_thin_margin, g.sizes[me] + cards - g.sizes[rules.thinnest(g, me)])
    for place in range(1, g.num_players):
        _describe_rival(g, clockwise(g, me, place), place, effects, o)
    _describe_sharing(g, me, effects, o)


@inline
def _describe_rival(g: Record, seat: int, place: int, effects: Record, o: Record) -> None:
    points, cards = load(effects.points[place]), load(effects.cards[place])
    store(o.rival_points[place - 1], points * g.point_scale)
    store(o.rival_best[place - 1], points == effects.best[place])
    store(o.rival_cards[place - 1], cards)
    tokens = weighing.tokens_if_weighed(g, seat, g.sizes[seat] + cards)
    store(o.rival_tokens[place - 1], tokens + weighing.diet_tokens(g, seat))


@inline
def _describe_sharing(g: Record, me: int, effects: Record, o: Record) -> None:
    count = 0
    for coop in range(NUM_COOPS):
        cards = effects.cards[0, coop]
        for kind in range(NUM_KINDS):  # Without a branch, which the CPU could not predict.
            effects.offers[as_index(count), 0], effects.offers[as_index(count), 1] = coop, kind
            count += g.coops[coop, kind] != 0
        o.card_unseen[coop] = _matches(g, g.coops[coop])
        o.card_share_points[coop] = -np.inf if cards else 0.0
        o.card_left_over[coop] = cards - rules.half_rounded_up(cards)
    for offer in range(count):
        coop, first = effects.offers[offer, 0], effects.offers[offer, 1]
        owed = rules.half_rounded_up(effects.cards[0, coop])
        for step in range(NUM_KINDS):
            kind = _KINDS_FROM[first, step]
            effects.share[kind] = share = min(g.coops[coop, kind], owed)
            owed -= share
        points = (rules.points_with(g, me, effects.share, 1) - g.points[me]) * g.point_scale
        o.card_share_points[coop] = max(o.card_share_points[coop], points)


@jit_noalias
def _describe_kind(g: Record, me: int, kind: int, o: Record) -> None:
    held = int(g.hands[me, kind])
    if g.phase == state.PICK:
        o.kind_on_offer[kind] = on_offer = g.coops[g.revealed[me], kind]
        most = min(held + min(on_offer, g.owed), state.CARDS_PER_KIND)
        o.kind_share_points[kind] = rules.points_for(g, me, kind, most) * g.point_scale
        points, cards = next_card_gain(g, me, kind), 1
    else:
        for coop in range(NUM_COOPS):
            o.kind_on_offer[kind] += g.coops[coop, kind]
        points, cards = rules.points_for(g, me, kind, 0), -held
    o.kind_points[kind] = points * g.point_scale
    o.kind_tokens[kind] = weighing.tokens_if_weighed(g, me, g.sizes[me] + cards)
    o.kind_held[kind], o.kind_missing[kind], o.kind_unseen[kind] = held, held == 0, g.unseen[kind]
    for place in range(1, g.num_players):
        theirs = g.hands[clockwise(g, me, place), kind]
        o.kind_rivals_missing[kind] += theirs == 0
        o.kind_rivals_most[kind] = max(o.kind_rivals_most[kind], theirs)
