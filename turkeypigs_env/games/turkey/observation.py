"""The observation modes "flat" and "compact" of Happy Turkey Day, and determinizing."""

import numpy as np

from turkeypigs_env.games import layout
from turkeypigs_env.games.chance import CHANCE, below, draw
from turkeypigs_env.games.layout import BYTE, Layout, Part, as_count, count_seats, one_hot_index
from turkeypigs_env.games.record import MAX_SEATS, NOTHING, clockwise, steps_to
from turkeypigs_env.games.turkey import draws, rules, state
from turkeypigs_env.games.turkey.state import NUM_ACTION_CARDS, NUM_COOPS, NUM_KINDS
from turkeypigs_env.jit import Array, Record, as_index, clip, inline, jit, jit_noalias, total
from turkeypigs_env.jit.intrinsics import copier

# Units are powers of two, so that counts survive float32 exactly.
CARDS, TOKENS, DECK, POINTS, GAIN = 4, 8, 64, 32, 8
LEAD_LIMIT, POINTS_LIMIT = 16, 128
_SEATS, _KINDS, _CARDS = (MAX_SEATS,), (NUM_KINDS,), (NUM_ACTION_CARDS,)
_COUNT, _LEAD = layout.up_to(state.CARDS_PER_KIND, CARDS), layout.lead(LEAD_LIMIT, CARDS)
_POINTS, _GAIN = layout.point_lead(POINTS_LIMIT, POINTS), layout.point_lead(POINTS_LIMIT, GAIN)

OBSERVATION = Layout(
    [
        Part("phase", (len(state.PHASES),), "one-hot: diet, choose, pick, over"),
        Part("seated", _SEATS, "1 for each seat in play"),
        Part("farmer", _SEATS, "one-hot"),
        Part("hands", (*_SEATS, *_KINDS), "cards of each kind, by seat", **_COUNT),
        Part("fat", _SEATS, "fat tokens", state.MAX_FAT + 128, unit=TOKENS),
        Part("coops", (NUM_COOPS, *_KINDS), "cards of each kind, by coop", **_COUNT),
        Part("unseen", _KINDS, "cards of each kind in the deck", state.CARDS_PER_KIND, unit=TOKENS),
        Part("diet", _KINDS, "one-hot, once named"),
        Part("previous_diet", _KINDS, "one-hot"),
        Part("own_choice", _CARDS, "the observer's secret action card, once chosen"),
        Part("revealed", (*_SEATS, *_CARDS), "each seat's action card at the last reveal"),
        Part("hungry", _SEATS, "1 for seats still waiting for their share of a coop"),
        Part("owed", _SEATS, "cards that the picking seat has yet to take", **_COUNT),
        Part("cards_left", (), "cards in the deck", state.DECK_SIZE, unit=DECK),
        Part("ending_chance", (), "chance of Thanksgiving in the next five cards"),
        Part("points", _SEATS, "each seat's points, scaled", **_POINTS),
        Part("size_lead", _SEATS, "each seat's size less the observer's", **_LEAD),
        Part("fat_lead", _SEATS, "each seat's fat tokens less the observer's", **_LEAD),
        Part("fat_margin", (), "the most tokens of any opponent less the observer's", **_LEAD),
        Part("card_gain", _CARDS, "in `choose`: points each card adds, if alone", **_GAIN),
        Part("card_margin", _CARDS, "size after it, less the fattest opponent's", **_LEAD),
        Part("card_fattest", _CARDS, "1 if it would leave the observer fattest"),
        Part("card_thinnest", _CARDS, "1 if it would leave the observer thinnest"),
        Part("kind_gain", _KINDS, "in `pick`: points for one more of each kind", **_GAIN),
    ]
)
SECRETS = Layout(
    [
        Part("choices", (*_SEATS, *_CARDS), "each seat's secret action card, once chosen"),
        Part(
            "deck",
            (state.DECK_SIZE, len(state.CARD_NAMES)),
            "each card of the deck, top first, one-hot",
        ),
    ]
)
_view, _blank, _blank_secrets = OBSERVATION.view, OBSERVATION.blank, SECRETS.blank
_scale_hand, _scale_coops = copier(NUM_KINDS, CARDS), copier(NUM_COOPS * NUM_KINDS, CARDS)
_scale_unseen = copier(NUM_KINDS, TOKENS)


@inline
def card_effect(g: Record, seat: int, card: int) -> tuple[int, int]:
    """The points and cards that an action card adds, if nobody else picks its coop."""
    if card != state.DIET_CARD:
        points = rules.points_with(g, seat, g.coops[card], 1) - int(g.points[seat])
        return points, total(g.coops[card])
    if g.diet == NOTHING:
        return 0, 0
    return rules.points_for(g, seat, g.diet, 0), -int(g.hands[seat, g.diet])


@inline
def next_card_gain(g: Record, seat: int, kind: int) -> int:
    return rules.points_for(g, seat, kind, min(g.hands[seat, kind] + 1, state.CARDS_PER_KIND))


@inline
def inspection_risk(g: Record, coop: int) -> float:
    """The share of the deck that would set off an inspection at this coop."""
    risk = 0.0
    for kind in range(NUM_KINDS):  # Without a branch, which the CPU could not predict.
        risk += g.unseen[kind] * (g.coops[coop, kind] == 0) / max(g.cards_left, 1)
    return risk * (rules.kinds_in(g.coops[coop]) >= state.INSPECTION_KINDS - 1)


@jit_noalias
def observe(g: Record, me: int, row: Array) -> None:
    o, me = _blank(row), as_index(me)
    o.phase[g.phase] = 1
    o.farmer[steps_to(g, me, g.farmer)] = 1
    my_size, my_fat, most_fat = g.sizes[me], g.fat[me], 0
    for place in range(g.num_players):
        seat = clockwise(g, me, place)
        o.seated[place] = 1
        _scale_hand(o.hands[place], g.hands[seat])
        o.fat[place] = np.float32(g.fat[seat]) / np.float32(TOKENS)
        _mark(o.revealed[place], g.revealed[seat])
        o.points[place] = clip(g.points[seat] * g.point_scale, POINTS_LIMIT) / POINTS
        o.size_lead[place] = _lead(g.sizes[seat] - my_size)
        o.fat_lead[place] = _lead(g.fat[seat] - my_fat)
        most_fat = max(most_fat, g.fat[seat] if place else 0)
    o.fat_margin = _lead(most_fat - my_fat)
    _scale_coops(o.coops, g.coops)
    _scale_unseen(o.unseen, g.unseen)
    _mark(o.diet, g.diet)
    _mark(o.previous_diet, g.previous_diet)
    _mark(o.own_choice, g.choices[me])
    o.cards_left = g.cards_left / DECK
    o.ending_chance = rules.ending_chance(g, NUM_COOPS)
    if g.phase == state.CHOOSE:
        _observe_cards(g, me, o)
    elif g.phase == state.PICK:
        _observe_picking(g, me, o)


@inline
def _mark(one_hot: Array, index: int) -> None:
    one_hot[max(index, 0)] = index != NOTHING  # Without a branch, which is hard to predict.


@inline
def _lead(difference: int) -> np.float32:
    return np.float32(clip(difference, LEAD_LIMIT)) / np.float32(CARDS)


@inline
def _gain(g: Record, points: int) -> float:
    return clip(points * g.point_scale, POINTS_LIMIT) / GAIN


@inline
def _observe_cards(g: Record, me: int, o: Record) -> None:
    fattest, thinnest = rules.fattest(g, me), rules.thinnest(g, me)
    for card in range(NUM_ACTION_CARDS):
        points, cards = card_effect(g, me, card)
        size = g.sizes[me] + cards
        o.card_gain[card], o.card_margin[card] = _gain(g, points), _lead(size - g.sizes[fattest])
        o.card_fattest[card] = rules.is_fatter(g, me, size, fattest)
        o.card_thinnest[card] = rules.is_thinner(g, me, size, thinnest)


@inline
def _observe_picking(g: Record, me: int, o: Record) -> None:
    o.owed[steps_to(g, me, g.to_act)] = g.owed / CARDS
    for place in range(g.num_players):
        o.hungry[place] = g.hungry[clockwise(g, me, place)]
    for kind in range(NUM_KINDS):
        o.kind_gain[kind] = _gain(g, next_card_gain(g, me, kind))


@jit
def expose_secrets(g: Record, row: Array) -> None:
    secrets = _blank_secrets(row)
    for seat in range(g.num_players):
        if g.choices[seat] != NOTHING:
            secrets.choices[seat, g.choices[seat]] = 1
    for depth in range(g.cards_left):
        secrets.deck[depth, g.deck[g.cards_left - 1 - depth]] = 1


@jit
def determinize(g: Record, row: Array, me: int) -> bool:
    o = _view(row)
    g.num_players = count_seats(o.seated)
    g.phase = one_hot_index(o.phase)
    farmer = one_hot_index(o.farmer)
    if g.num_players < state.MIN_SEATS or not state.DIET <= g.phase < state.OVER:
        return False
    if not (0 <= farmer < g.num_players and me < g.num_players):
        return False
    g.to_act = g.farmer = clockwise(g, me, farmer)
    g.diet = NOTHING if g.phase == state.DIET else one_hot_index(o.diet)
    g.previous_diet = one_hot_index(o.previous_diet)
    g.owed = 0
    for place in range(g.num_players):
        seat = clockwise(g, me, place)
        for kind in range(NUM_KINDS):
            g.hands[seat, kind] = as_count(o.hands[place, kind], CARDS)
        g.fat[seat] = as_count(o.fat[place], TOKENS)
        g.choices[seat] = NOTHING
        g.revealed[seat] = one_hot_index(o.revealed[place])
        g.hungry[seat] = as_count(o.hungry[place], 1)
        if as_count(o.owed[place], CARDS) > 0:
            g.to_act, g.owed = seat, as_count(o.owed[place], CARDS)
    for kind in range(NUM_KINDS):
        g.unseen[kind] = as_count(o.unseen[kind], TOKENS)
        for coop in range(NUM_COOPS):
            g.coops[coop, kind] = as_count(o.coops[coop, kind], CARDS)
    g.cards_left = total(g.unseen) + 1
    if not _is_sound(g):
        return False
    rules.refresh(g)
    draws.shuffle_hidden(g)
    if g.phase == state.CHOOSE:
        _determinize_choices(g, me, one_hot_index(o.own_choice))
    return True


@jit
def cards_in_game(g: Record, kind: int) -> int:
    cards = int(g.unseen[kind])
    for coop in range(NUM_COOPS):
        cards += int(g.coops[coop, kind])
    for seat in range(g.num_players):
        cards += int(g.hands[seat, kind])
    return cards


@jit
def _is_sound(g: Record) -> bool:
    """Whether the rules can run on `g` without reading past an array."""
    for kind in range(NUM_KINDS):
        if cards_in_game(g, kind) > state.CARDS_PER_KIND:
            return False
    for seat in range(g.num_players):
        eating = g.hungry[seat] or (g.owed > 0 and seat == g.to_act)
        if eating and not (g.phase == state.PICK and 0 <= g.revealed[seat] < NUM_COOPS):
            return False
    return bool(
        (g.diet == NOTHING) == (g.phase == state.DIET) and (g.owed > 0) == (g.phase == state.PICK)
    )


@jit
def _determinize_choices(g: Record, me: int, own_choice: int) -> None:
    """Draw random secret choices for the seats that chose before the observer."""
    for step in range(steps_to(g, g.farmer, me)):
        g.choices[clockwise(g, g.farmer, step)] = below(draw(g, CHANCE), NUM_ACTION_CARDS)
    g.to_act = me
    if own_choice != NOTHING and clockwise(g, me, 1) != g.farmer:
        g.choices[me] = own_choice
        g.to_act = clockwise(g, me, 1)


# The mode "compact" has a byte for each public number.
COMPACT = Layout(
    [
        Part("phase", (), "1 diet, 2 choose, 3 pick, 4 over", len(state.PHASES)),
        Part("num_players", (), "the seats in play", MAX_SEATS),
        Part("farmer", (), "a seat", MAX_SEATS),
        Part("hands", (*_SEATS, *_KINDS), "cards of each kind, by seat", state.CARDS_PER_KIND),
        Part("fat", _SEATS, "fat tokens, at most 255", BYTE),
        Part("coops", (NUM_COOPS, *_KINDS), "cards of each kind, by coop", state.CARDS_PER_KIND),
        Part("unseen", _KINDS, "cards of each kind in the deck", state.CARDS_PER_KIND),
        Part("diet", (), "a kind, once named", NUM_KINDS),
        Part("previous_diet", (), "a kind", NUM_KINDS),
        Part("own_choice", (), "the observer's secret action card, once chosen", NUM_ACTION_CARDS),
        Part("revealed", _SEATS, "each seat's action card at the last reveal", NUM_ACTION_CARDS),
        Part("hungry", _SEATS, "1 for seats still waiting for their share of a coop"),
        Part("owed", _SEATS, "cards that the picking seat has yet to take", state.CARDS_PER_KIND),
    ],
    np.uint8,
)
_blank_compact = COMPACT.blank
_copy_kinds, _copy_coops = copier(NUM_KINDS), copier(NUM_COOPS * NUM_KINDS)


@jit_noalias
def observe_compact(g: Record, me: int, row: Array) -> None:
    o, me = _blank_compact(row), as_index(me)
    o.phase, o.num_players, o.farmer = g.phase + 1, g.num_players, steps_to(g, me, g.farmer) + 1
    for place in range(g.num_players):
        seat = clockwise(g, me, place)
        _copy_kinds(o.hands[place], g.hands[seat])
        o.fat[place] = min(g.fat[seat], BYTE)
        o.revealed[place], o.hungry[place] = g.revealed[seat] + 1, g.hungry[seat]
    _copy_coops(o.coops, g.coops)
    _copy_kinds(o.unseen, g.unseen)
    o.diet, o.previous_diet, o.own_choice = g.diet + 1, g.previous_diet + 1, g.choices[me] + 1
    o.owed[steps_to(g, me, g.to_act)] = g.owed
