"""The rules of Happy Turkey Day, for 3 to 5 players.

Turkeys eat from five coops, choosing in secret. Whoever has the most fat tokens at Thanksgiving
is eliminated ("dinner"), and the survivor with the most points wins. See docs/happy_turkey_day.md.
"""

from turkeypigs_env.games import record
from turkeypigs_env.games.chance import bring_to_top
from turkeypigs_env.games.record import MAX_SEATS, NOBODY, NOTHING, await_chance, clockwise, note
from turkeypigs_env.games.turkey import state
from turkeypigs_env.games.turkey.state import CARDS_PER_KIND, NUM_COOPS, NUM_KINDS, THANKSGIVING
from turkeypigs_env.jit import Array, Record, as_index, fill, inline, jit, total

_NO_CLAIM = -2 * MAX_SEATS * state.DECK_SIZE


@jit
def set_up(g: Record) -> None:
    for seat in range(g.num_players):
        fill(g.hands[seat], 0)
        g.fat[seat] = g.hungry[seat] = 0
        g.choices[seat] = g.revealed[seat] = NOTHING
        count_hand(g, seat)
    for coop in range(NUM_COOPS):
        fill(g.coops[coop], 0)
    fill(g.unseen, CARDS_PER_KIND)
    g.cards_left = state.DECK_SIZE
    stack_feed(g)
    bury_thanksgiving(g, 0)
    g.farmer = g.owed = 0
    g.diet = g.previous_diet = NOTHING
    begin_deal(g)


@jit
def stack_feed(g: Record) -> None:
    """Put the unseen feed cards into the deck, sorted by kind."""
    place = 0
    for kind in range(NUM_KINDS):
        for _ in range(g.unseen[kind]):
            g.deck[place] = kind
            place += 1


@inline
def bury_thanksgiving(g: Record, place: int) -> None:
    g.deck[g.cards_left - 1] = g.deck[place]
    g.deck[place] = THANKSGIVING


@jit
def apply_action(g: Record, action: int) -> None:
    seat = g.to_act
    if g.phase == state.DIET:
        g.diet = action - state.NAME_DIET
        note(g, state.NAMED_DIET, (seat, g.diet))
        g.phase = state.CHOOSE
    elif g.phase == state.CHOOSE:
        g.choices[seat] = action
        g.to_act = clockwise(g, seat, 1)
        if g.to_act == g.farmer:
            reveal(g)
    else:
        eat(g, seat, g.revealed[seat], action - state.TAKE, 1)
        g.owed -= 1
        share_coops(g)


@inline
def mark_legal(g: Record) -> None:
    fill(g.legal, 0)
    if g.phase == state.DIET:
        for kind in range(NUM_KINDS):
            g.legal[state.NAME_DIET + kind] = kind != g.previous_diet
    elif g.phase == state.CHOOSE:
        for card in range(state.NUM_ACTION_CARDS):
            g.legal[card] = 1
    elif g.phase == state.PICK:
        for kind in range(NUM_KINDS):
            g.legal[state.TAKE + kind] = g.coops[g.revealed[g.to_act], kind] > 0


@inline
def is_deciding(g: Record, seat: int) -> bool:
    if g.phase == state.CHOOSE:
        return bool(g.choices[seat] == NOTHING)
    return bool(g.phase != state.OVER and seat == g.to_act)


# Size and ties


@inline
def claim(g: Record, seat: int, size: int) -> int:
    """Return a sort key by `size`. Ties go to the seat nearest clockwise from the farmer."""
    return size * MAX_SEATS - record.steps_to(g, g.farmer, seat)


@inline
def is_fatter(g: Record, seat: int, size: int, other: int) -> bool:
    """Whether `seat`, holding `size` cards, would count as fatter than `other`."""
    return claim(g, seat, size) > claim(g, other, g.sizes[other])


@inline
def is_thinner(g: Record, seat: int, size: int, other: int) -> bool:
    return claim(g, seat, -size) > claim(g, other, -g.sizes[other])


@inline
def first_by_size(g: Record, direction: int, apart_from: int) -> int:
    strongest = _NO_CLAIM
    for seat in range(g.num_players):
        handicap = _NO_CLAIM * (seat == apart_from)
        strongest = max(strongest, claim(g, seat, direction * g.sizes[seat]) + handicap)
    return clockwise(g, g.farmer, -strongest % MAX_SEATS)  # A claim encodes its seat.


@inline
def fattest(g: Record, apart_from: int) -> int:
    return first_by_size(g, 1, apart_from)


@inline
def thinnest(g: Record, apart_from: int) -> int:
    return first_by_size(g, -1, apart_from)


@jit
def weigh_turkeys(g: Record) -> tuple[int, int]:
    first = fattest(g, NOBODY)
    second = fattest(g, first)
    g.fat[first] += state.FATTEST_TOKENS
    g.fat[second] += state.RUNNER_UP_TOKENS
    return first, second


# The deal


@inline
def kinds_in(cards: Array) -> int:
    kinds = 0
    for kind in range(NUM_KINDS):
        kinds += 1 if cards[kind] > 0 else 0
    return kinds


@inline
def ending_chance(g: Record, cards: int) -> float:
    """Return the probability that Thanksgiving is among the next `cards` cards."""
    places = min(g.cards_left, state.BOTTOM_CARDS)
    return float(min(1.0, max(0, places - (g.cards_left - cards)) / max(places, 1)))


@inline
def begin_deal(g: Record) -> None:
    g.phase = state.DIET
    g.to_act = g.farmer
    await_chance(g, state.DEAL, 0)


@jit
def outcome_probabilities(g: Record, probs: Array) -> None:
    probs[THANKSGIVING] = ending_chance(g, 1)
    for kind in range(NUM_KINDS):
        probs[kind] = (1 - probs[THANKSGIVING]) * g.unseen[kind] / max(g.cards_left - 1, 1)


@inline
def apply_outcome(g: Record, card: int) -> None:
    """Deal this card to the coop that is next."""
    coop = as_index(g.chance_subject)
    g.chance_event = record.NO_CHANCE
    bring_to_top(g.deck, g.cards_left, card)
    g.cards_left -= 1
    if card == THANKSGIVING:
        end_game(g)
        return
    g.unseen[card] -= 1
    g.coops[coop, card] += 1
    if kinds_in(g.coops[coop]) == state.INSPECTION_KINDS:
        inspect(g, coop)
        await_chance(g, state.DEAL, coop)
    elif coop + 1 < NUM_COOPS:
        await_chance(g, state.DEAL, coop + 1)


@jit
def inspect(g: Record, coop: int) -> None:
    first, second = weigh_turkeys(g)
    eater = thinnest(g, NOBODY)
    note(g, state.INSPECTED, (coop, first, second, eater))
    eat(g, eater, coop, NOTHING, 1)


# The reveal


@jit
def reveal(g: Record) -> None:
    event = note(g, state.REVEALED, (NOTHING,))
    for seat in range(g.num_players):
        g.revealed[seat] = g.events[event, 1 + seat] = g.choices[seat]
        g.choices[seat] = NOTHING
    for seat in range(g.num_players):
        card = g.revealed[seat]
        visitors = 0
        for other in range(g.num_players):
            visitors += 1 if g.revealed[other] == card else 0
        if card == state.DIET_CARD:
            go_on_diet(g, seat)
        elif visitors == 1:
            eat(g, seat, card, NOTHING, CARDS_PER_KIND)
        else:
            g.hungry[seat] = 1
    share_coops(g)


@jit
def go_on_diet(g: Record, seat: int) -> None:
    note(g, state.DIETED, (seat, g.diet, 0 + g.hands[seat, g.diet]))
    if g.hands[seat, g.diet] == 0:
        g.fat[seat] += state.FAILED_DIET_TOKENS
    g.hands[seat, g.diet] = 0
    count_hand(g, seat)


@jit
def next_eater(g: Record) -> int:
    """Return a seat in mid-pick, or else the thinnest hungry one at the leftmost shared coop."""
    if g.owed > 0:
        return int(g.to_act)
    found = NOBODY
    for seat in range(g.num_players):
        if g.hungry[seat] and (
            found == NOBODY
            or g.revealed[seat] < g.revealed[found]
            or (g.revealed[seat] == g.revealed[found] and is_thinner(g, seat, g.sizes[seat], found))
        ):
            found = seat
    return found


@inline
def half_rounded_up(cards: int) -> int:
    return (cards + 1) // 2


@jit
def share_coops(g: Record) -> None:
    """Feed hungry seats until one has a real choice of cards. If all have eaten, end the round."""
    seat = next_eater(g)
    while seat != NOBODY:
        coop = g.revealed[seat]
        cards = total(g.coops[coop])
        if g.hungry[seat]:
            g.hungry[seat] = 0
            g.owed = half_rounded_up(cards)
        if kinds_in(g.coops[coop]) > 1 and cards > g.owed:
            g.phase = state.PICK
            g.to_act = seat
            return
        eat(g, seat, coop, NOTHING, g.owed)
        g.owed = 0
        seat = next_eater(g)
    g.previous_diet = g.diet
    g.diet = NOTHING
    g.farmer = clockwise(g, g.farmer, 1)
    begin_deal(g)


@jit
def eat(g: Record, seat: int, coop: int, only_kind: int, most: int) -> None:
    """Move up to `most` cards of `only_kind` (of each kind, if NOTHING) from coop to hand."""
    seat, coop = as_index(seat), as_index(coop)
    event = note(g, state.ATE, (seat, 0 + coop))
    for kind in range(NUM_KINDS):
        cards = min(g.coops[coop, kind], most) * ((only_kind == kind) | (only_kind == NOTHING))
        g.coops[coop, kind] -= cards
        g.hands[seat, kind] += cards
        g.events[event, 3 + kind] = cards
    count_hand(g, seat)


# Scoring


@inline
def points_with(g: Record, seat: int, extra: Array, times: int) -> int:
    """What the seat's hand would score with `times` the `extra` cards added."""
    points = 0
    full_sets = CARDS_PER_KIND
    for kind in range(NUM_KINDS):
        cards = as_index(g.hands[seat, kind] + times * extra[kind])
        points += int(g.kind_points[kind, cards])
        full_sets = min(full_sets, cards)
    return points + full_sets * int(g.full_set_points)


@inline
def points_for(g: Record, seat: int, kind: int, cards: int) -> int:
    """The change in the seat's points if it held `cards` of one kind."""
    held = g.hands[seat, kind]
    change = int(g.kind_points[kind, cards]) - int(g.kind_points[kind, held])
    if g.full_set_points:
        others = CARDS_PER_KIND
        for other in range(NUM_KINDS):
            if other != kind:
                others = min(others, g.hands[seat, other])
        change += int(g.full_set_points) * int(min(others, cards) - min(others, held))
    return change


@inline
def count_hand(g: Record, seat: int) -> None:
    g.sizes[seat] = total(g.hands[seat])
    g.points[seat] = points_with(g, seat, g.hands[seat], 0)


@jit
def end_game(g: Record) -> None:
    note(g, state.ENDED, weigh_turkeys(g))
    most_fat = 0
    for seat in range(g.num_players):
        most_fat = max(most_fat, g.fat[seat])
    for seat in range(g.num_players):
        if g.fat[seat] == most_fat:
            g.eliminated[seat] = 1
            g.points[seat] = 0
    for kind in range(NUM_KINDS):
        award_most(g, kind)
    for seat in range(g.num_players):
        g.won[seat] = not g.eliminated[seat]
        for other in range(g.num_players):
            if not g.eliminated[other] and g.points[other] > g.points[seat]:
                g.won[seat] = 0
    g.phase = state.OVER
    g.ending = record.FINISHED


@jit
def award_most(g: Record, kind: int) -> None:
    holder, most = NOBODY, 0
    for seat in range(g.num_players):
        if not g.eliminated[seat] and g.hands[seat, kind] >= most:
            holder = seat if g.hands[seat, kind] > most else NOBODY
            most = g.hands[seat, kind]
    if holder != NOBODY:
        g.points[holder] += g.most_points[kind]


@jit
def refresh(g: Record) -> None:
    for seat in range(g.num_players):
        count_hand(g, seat)


def max_decisions(g: Record) -> int:
    rounds = state.DECK_SIZE // NUM_COOPS + 2
    return int(rounds * (1 + g.num_players) + state.DECK_SIZE)
