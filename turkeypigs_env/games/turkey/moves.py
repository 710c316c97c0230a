"""The observation mode "moves" of Happy Turkey Day: the table, and what each move would do."""

from functools import cache
from typing import Any

import numpy as np

from turkeypigs_env.games.layout import Layout, Part, lead, up_to
from turkeypigs_env.games.record import MAX_SEATS, NOTHING, clockwise, steps_to
from turkeypigs_env.games.turkey import rules, state
from turkeypigs_env.games.turkey.observation import card_effect, inspection_risk, next_card_gain
from turkeypigs_env.games.turkey.state import NUM_ACTION_CARDS, NUM_COOPS, NUM_KINDS
from turkeypigs_env.jit import Array, Record, clip, inline, jit, total, workspace

_SEATS, _CARDS, _KINDS = (MAX_SEATS,), (NUM_ACTION_CARDS,), (NUM_KINDS,)
_RIVALS = (MAX_SEATS - 1, NUM_ACTION_CARDS)
_HORIZONS = (5, 7, 12, 18)
_FINAL_LEAD = 16
_GAIN: dict[str, Any] = {**lead(64, 8), "is_points": True}
_POINT_LEAD: dict[str, Any] = {**lead(64, 16), "is_points": True}
_CLOSE_POINTS: dict[str, Any] = {**lead(8, 8), "is_points": True}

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
        **lead(_FINAL_LEAD, 8),
        is_points=True,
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
    ("points", np.int64, (*_SEATS, *_CARDS)),  # By seat, clockwise from the observer.
    ("cards", np.int64, (*_SEATS, *_CARDS)),
    ("best", np.int64, _SEATS),
    ("share", np.int16, _KINDS),
)
_BY_CARD, _OWN_CARDS = (MAX_SEATS, NUM_ACTION_CARDS), (NUM_ACTION_CARDS,)

new_weighing = workspace(
    ("claims", np.int32, _BY_CARD),  # Each seat's `rules.claim` after playing each card.
    ("probs", np.float32, _BY_CARD),  # The probability that each seat plays each card.
    ("lighter", np.float32, (MAX_SEATS,)),  # Each rival's probability of ending below a claim.
    ("thinnest", np.float32, _OWN_CARDS),  # The probability of being thinnest, by own card.
    ("pairs", np.float32, (MAX_SEATS, MAX_SEATS, *_OWN_CARDS)),  # By fattest and runner-up.
)


@cache
def probs() -> Array:
    """Return an empty array, as this game needs no lookup array."""
    return np.zeros(0, np.float32)


@jit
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
        for kind in range(NUM_KINDS):
            _describe_kind(g, me, kind, o)


@jit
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
    o.seat_tokens[place] = tokens_if_weighed(g, seat, g.sizes[seat])
    o.seat_kinds[place] = rules.kinds_in(g.hands[seat])
    for kind in range(NUM_KINDS):
        o.seat_largest_set[place] = max(o.seat_largest_set[place], g.hands[seat, kind])
        o.seat_matches[place] += g.hands[seat, kind] * g.unseen[kind]
    if g.diet != NOTHING:
        o.seat_diet_cards[place] = g.hands[seat, g.diet]


@jit
def _describe_cards(g: Record, me: int, o: Record) -> None:
    effects = _new_effects()
    for place in range(g.num_players):
        for card in range(NUM_ACTION_CARDS):
            points, effects.cards[place, card] = card_effect(g, clockwise(g, me, place), card)
            effects.points[place, card] = points
            effects.best[place] = max(effects.best[place], points) if card else points
        o.seat_best_gain[place] = effects.best[place] * g.point_scale
    _describe_weighing(g, me, effects, o)
    fattest, thinnest = g.sizes[rules.fattest(g, me)], g.sizes[rules.thinnest(g, me)]
    for card in range(NUM_ACTION_CARDS):
        points, cards = effects.points[0, card], effects.cards[0, card]
        o.card_points[card], o.card_cards[card] = points * g.point_scale, cards
        o.card_shortfall[card] = (effects.best[0] - points) * g.point_scale
        o.card_tokens[card] = diet_tokens(g, me, card)
        o.card_size_margin[card] = g.sizes[me] + cards - fattest
        o.card_thin_margin[card] = g.sizes[me] + cards - thinnest
        _describe_rivals(g, me, card, effects, o)
    for coop in range(NUM_COOPS):
        _describe_sharing(g, me, coop, effects.share, o)


@inline
def _describe_rivals(g: Record, me: int, card: int, effects: Record, o: Record) -> None:
    for place in range(1, g.num_players):
        seat, cards = clockwise(g, me, place), effects.cards[place, card]
        o.rival_points[place - 1, card] = effects.points[place, card] * g.point_scale
        o.rival_best[place - 1, card] = effects.points[place, card] == effects.best[place]
        o.rival_cards[place - 1, card] = cards
        tokens = tokens_if_weighed(g, seat, g.sizes[seat] + cards)
        o.rival_tokens[place - 1, card] = tokens + diet_tokens(g, seat, card)


@inline
def _describe_sharing(g: Record, me: int, coop: int, share: Array, o: Record) -> None:
    cards = total(g.coops[coop])
    best = -np.inf if cards else 0.0
    for first in range(NUM_KINDS):
        if g.coops[coop, first] == 0:
            continue
        o.card_unseen[coop] += g.coops[coop, first] * g.unseen[first]
        owed = rules.half_rounded_up(cards)
        for step in range(NUM_KINDS):
            kind = (first + step) % NUM_KINDS
            share[kind] = min(g.coops[coop, kind], owed)
            owed -= int(share[kind])
        best = max(best, rules.points_with(g, me, share, 1) - g.points[me])
    o.card_share_points[coop] = best * g.point_scale
    o.card_left_over[coop] = cards - rules.half_rounded_up(cards)


@jit
def _describe_weighing(g: Record, me: int, effects: Record, o: Record) -> None:
    weighing, failed_diet = new_weighing(), diet_tokens(g, me, state.DIET_CARD)
    weigh(g, me, effects.cards, weighing)
    for first in range(g.num_players):
        for second in range(g.num_players):
            if first == second:
                continue
            is_dinner, rival = last_weighing(g, me, 0, first, second)
            for card in range(NUM_ACTION_CARDS):
                if card == state.DIET_CARD and failed_diet:
                    is_dinner, rival = last_weighing(g, me, failed_diet, first, second)
                chance = weighing.pairs[first, second, card]
                ahead = (g.points[me] + effects.points[0, card] - rival) * g.point_scale
                final_lead = -_FINAL_LEAD if is_dinner else clip(ahead, _FINAL_LEAD)
                o.card_fattest[card] += chance * (first == 0)
                o.card_runner_up[card] += chance * (second == 0)
                o.card_dinner[card] += chance * is_dinner
                o.card_final_lead[card] += chance * final_lead
    for card in range(NUM_ACTION_CARDS):
        o.card_thinnest[card] = weighing.thinnest[card]


@jit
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
    o.kind_tokens[kind] = tokens_if_weighed(g, me, g.sizes[me] + cards)
    o.kind_held[kind], o.kind_missing[kind], o.kind_unseen[kind] = held, held == 0, g.unseen[kind]
    o.kind_fattest_holds[kind] = g.hands[rules.fattest(g, me), kind]
    for place in range(1, g.num_players):
        theirs = g.hands[clockwise(g, me, place), kind]
        o.kind_rivals_missing[kind] += theirs == 0
        o.kind_rivals_most[kind] = max(o.kind_rivals_most[kind], theirs)


# The probabilities of a weighing right after the reveal. They are exact if each rival plays
# a random action card, other than a diet that would fail, and everyone eats alone. Seats are
# counted clockwise from the observer.


@inline
def diet_tokens(g: Record, seat: int, card: int) -> int:
    """The fat tokens that an action card brings at once."""
    fails = card == state.DIET_CARD and g.diet != NOTHING and g.hands[seat, g.diet] == 0
    return state.FAILED_DIET_TOKENS if fails else 0


@inline
def tokens_if_weighed(g: Record, seat: int, size: int) -> int:
    """Return the fat tokens that a weighing would give the seat if it alone changed to `size`."""
    fatter = 0
    for other in range(g.num_players):
        fatter += int(other != seat and not rules.is_fatter(g, seat, size, other))
    return state.FATTEST_TOKENS if fatter == 0 else state.RUNNER_UP_TOKENS if fatter == 1 else 0


@jit
def weigh(g: Record, me: int, cards: Array, weighing: Record) -> None:
    """Fill in a zeroed `weighing`. `cards` is what each action card adds to each seat's size."""
    for place in range(g.num_players):
        seat = clockwise(g, me, place)
        playable = NUM_ACTION_CARDS if cards[place, state.DIET_CARD] else state.DIET_CARD
        for card in range(NUM_ACTION_CARDS):
            weighing.probs[place, card] = (card < playable) / playable
            weighing.claims[place, card] = rules.claim(g, seat, g.sizes[seat] + cards[place, card])
    for second in range(g.num_players):
        for card in range(NUM_ACTION_CARDS):
            _add_runner_up(g.num_players, second, card, weighing)


@inline
def _add_runner_up(players: int, second: int, card: int, weighing: Record) -> None:
    """Add the probability that `second` plays this card and exactly one seat ends up fatter."""
    claim, all_lighter, all_heavier = weighing.claims[second, card], 1.0, 1.0
    for rival in range(1, players):
        lighter = np.float32(0)
        for played in range(NUM_ACTION_CARDS):
            lighter += weighing.probs[rival, played] * (weighing.claims[rival, played] < claim)
        weighing.lighter[rival] = 1 if rival == second else lighter
        all_lighter *= weighing.lighter[rival]
        all_heavier *= 1 - weighing.lighter[rival]
    for first in range(players):
        chance = 1 - weighing.lighter[first] if first else all_lighter
        for other in range(1, players if first else 0):
            chance *= 1 if other == first else weighing.lighter[other]
        if second == 0:
            weighing.pairs[first, 0, card] = chance if first else 0
            weighing.thinnest[card] = all_heavier
        elif chance > 0:
            for own in range(NUM_ACTION_CARDS):
                fits = (weighing.claims[0, own] > claim) == (first == 0)
                weighing.pairs[first, second, own] += weighing.probs[second, card] * chance * fits


@inline
def last_weighing(g: Record, me: int, own_tokens: int, first: int, second: int) -> tuple[bool, int]:
    """Return whether this weighing would eliminate `me`, and the best surviving rival's points."""
    most = own = _fat_after(g, me, 0, first, second) + own_tokens
    for place in range(1, g.num_players):
        most = max(most, _fat_after(g, me, place, first, second))
    best = 0
    for place in range(1, g.num_players):
        survives = _fat_after(g, me, place, first, second) < most
        best = max(best, int(g.points[clockwise(g, me, place)]) * survives)
    return own == most, best


@inline
def _fat_after(g: Record, me: int, place: int, first: int, second: int) -> int:
    tokens = state.FATTEST_TOKENS * (place == first) + state.RUNNER_UP_TOKENS * (place == second)
    return int(g.fat[clockwise(g, me, place)] + tokens)
