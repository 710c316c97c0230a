"""The odds of a weighing that follows the reveal.

They are exact for this round: each rival plays a random action card, other than a diet that would
fail, and everyone eats alone. Seats are counted clockwise from the observer.
"""

import numpy as np

from turkeypigs_env.games.record import MAX_SEATS, NOTHING, clockwise
from turkeypigs_env.games.turkey import rules
from turkeypigs_env.games.turkey.state import (
    DIET_CARD,
    FAILED_DIET_TOKENS,
    FATTEST_TOKENS,
    NUM_ACTION_CARDS,
    RUNNER_UP_TOKENS,
)
from turkeypigs_env.support.compiled import Array, Record, inline, jit, workspace

_BY_CARD = (MAX_SEATS, NUM_ACTION_CARDS)

new_weighing = workspace(
    ("claims", np.int64, _BY_CARD),  # To be the fattest, after that card.
    ("chances", np.float64, _BY_CARD),  # That it is played.
    ("lighter", np.float64, (*_BY_CARD, MAX_SEATS)),  # The chance that each rival ends below it.
    ("pairs", np.float64, (MAX_SEATS, MAX_SEATS)),  # The chance of each fattest and runner-up.
)


@inline
def diet_tokens(g: Record, seat: int, card: int) -> int:
    """The fat tokens that an action card brings at once."""
    fails = card == DIET_CARD and g.diet != NOTHING and g.hands[seat, g.diet] == 0
    return FAILED_DIET_TOKENS if fails else 0


@inline
def tokens_if_weighed(g: Record, seat: int, size: int) -> int:
    """For a seat with `size` cards, while the others stay as they are."""
    fatter = 0
    for other in range(g.num_players):
        fatter += int(other != seat and not rules.is_fatter(g, seat, size, other))
    return FATTEST_TOKENS if fatter == 0 else RUNNER_UP_TOKENS if fatter == 1 else 0


@jit
def prepare(g: Record, me: int, cards: Array, weighing: Record) -> None:
    """`cards` is what each action card adds to each seat's size."""
    for place in range(g.num_players):
        seat = clockwise(g, me, place)
        playable = NUM_ACTION_CARDS if cards[place, DIET_CARD] else DIET_CARD
        for card in range(playable):
            weighing.chances[place, card] = 1 / playable
        for card in range(NUM_ACTION_CARDS):
            weighing.claims[place, card] = rules.claim(g, seat, g.sizes[seat] + cards[place, card])
    for place in range(g.num_players):
        for card in range(NUM_ACTION_CARDS):
            for rival in range(1, g.num_players):
                chance = 0.0
                for played in range(NUM_ACTION_CARDS):
                    is_lighter = weighing.claims[rival, played] < weighing.claims[place, card]
                    chance += weighing.chances[rival, played] * is_lighter
                weighing.lighter[place, card, rival] = chance


@jit
def weigh(g: Record, own_card: int, weighing: Record) -> None:
    """Fill in `pairs`, for this card of the observer's."""
    for second in range(g.num_players):
        for first in range(g.num_players):
            weighing.pairs[first, second] = 0
        for card in range(NUM_ACTION_CARDS):
            played = weighing.chances[second, card] if second else 1.0 * (card == own_card)
            if played == 0:
                continue
            lighter = weighing.lighter[second, card]
            lighter[0] = weighing.claims[0, own_card] < weighing.claims[second, card]
            for first in range(g.num_players):
                chance = played * (1 - lighter[first]) * (first != second)
                for other in range(g.num_players):
                    chance *= 1.0 if (other == first) | (other == second) else lighter[other]
                weighing.pairs[first, second] += chance


@inline
def last_weighing(g: Record, me: int, own_tokens: int, first: int, second: int) -> tuple[bool, int]:
    """Were it the last: whether the observer is dinner, and the best surviving rival's points."""
    most = _fat_after(g, me, 0, first, second) + own_tokens
    own = most
    for place in range(1, g.num_players):
        most = max(most, _fat_after(g, me, place, first, second))
    best = 0
    for place in range(1, g.num_players):
        if _fat_after(g, me, place, first, second) < most:
            best = max(best, int(g.points[clockwise(g, me, place)]))
    return own == most, best


@inline
def _fat_after(g: Record, me: int, place: int, first: int, second: int) -> int:
    tokens = FATTEST_TOKENS * (place == first) + RUNNER_UP_TOKENS * (place == second)
    return int(g.fat[clockwise(g, me, place)] + tokens)
