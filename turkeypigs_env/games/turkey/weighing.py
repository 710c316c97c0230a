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

_BY_CARD, _OWN_CARDS = (MAX_SEATS, NUM_ACTION_CARDS), (NUM_ACTION_CARDS,)

new_weighing = workspace(
    ("claims", np.int32, _BY_CARD),  # To be the fattest, after that card.
    ("chances", np.float32, _BY_CARD),  # That it is played.
    ("lighter", np.float32, (MAX_SEATS,)),  # The chance that each rival ends below some claim.
    ("thinnest", np.float32, _OWN_CARDS),  # The chance of that, by the observer's card.
    ("pairs", np.float32, (MAX_SEATS, MAX_SEATS, *_OWN_CARDS)),  # Each fattest and runner-up's.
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
def weigh(g: Record, me: int, cards: Array, odds: Record) -> None:
    """Fill in a new weighing. `cards` is what each action card adds to each seat's size."""
    for place in range(g.num_players):
        seat = clockwise(g, me, place)
        playable = NUM_ACTION_CARDS if cards[place, DIET_CARD] else DIET_CARD
        for card in range(NUM_ACTION_CARDS):
            odds.chances[place, card] = (card < playable) / playable
            odds.claims[place, card] = rules.claim(g, seat, g.sizes[seat] + cards[place, card])
    for second in range(g.num_players):
        for card in range(NUM_ACTION_CARDS):
            _add_runner_up(g.num_players, second, card, odds)


@inline
def _add_runner_up(players: int, second: int, card: int, odds: Record) -> None:
    """Count the cases in which `second` plays this card, and exactly one seat ends above it."""
    claim, all_lighter, all_heavier = odds.claims[second, card], 1.0, 1.0
    for rival in range(1, players):
        lighter = np.float32(0)
        for played in range(NUM_ACTION_CARDS):
            lighter += odds.chances[rival, played] * (odds.claims[rival, played] < claim)
        odds.lighter[rival] = 1 if rival == second else lighter
        all_lighter *= odds.lighter[rival]
        all_heavier *= 1 - odds.lighter[rival]
    for first in range(players):
        chance = 1 - odds.lighter[first] if first else all_lighter
        for other in range(1, players if first else 0):
            chance *= 1 if other == first else odds.lighter[other]
        if second == 0:
            odds.pairs[first, 0, card] = chance if first else 0
            odds.thinnest[card] = all_heavier
        elif chance > 0:
            for own in range(NUM_ACTION_CARDS):
                fits = (odds.claims[0, own] > claim) == (first == 0)
                odds.pairs[first, second, own] += odds.chances[second, card] * chance * fits


@inline
def last_weighing(g: Record, me: int, own_tokens: int, first: int, second: int) -> tuple[bool, int]:
    """Were it the last: whether the observer is dinner, and the best surviving rival's points."""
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
    tokens = FATTEST_TOKENS * (place == first) + RUNNER_UP_TOKENS * (place == second)
    return int(g.fat[clockwise(g, me, place)] + tokens)
