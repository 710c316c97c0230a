"""What a weighing right after the reveal would bring, for the observation mode "moves".

Its probabilities are exact if each rival plays a random action card, other than a diet that would
fail, and everyone eats alone. Places count the seats clockwise from the observer, and lanes stand
for action cards. Saved models depend on how each sum is rounded, so keep its order and its types.
"""

import numpy as np

from turkeypigs_env.games.record import MAX_SEATS, NOTHING, clockwise
from turkeypigs_env.games.turkey import rules, state
from turkeypigs_env.games.turkey.state import DIET_CARD, NUM_ACTION_CARDS
from turkeypigs_env.jit import Record, as_index, inline, jit_noalias, workspace
from turkeypigs_env.jit.simd import LANES, Lanes, any_of, as_float32, load, maximum, store, where

FINAL_LEAD = 16  # The largest lead that is shown. Being dinner counts as that far behind.
_CARDS = np.arange(LANES, dtype=np.int32)
_BY_CARD = (MAX_SEATS, LANES)

_new_weighing = workspace(
    ("claims", np.int32, _BY_CARD),  # Each seat's `rules.claim` after playing each card.
    ("probs", np.float32, _BY_CARD),  # The probability that each seat plays each card.
    # By seat, rival and the seat's card: the probability that the rival ends up lighter.
    ("lighter", np.float32, (MAX_SEATS, *_BY_CARD)),
    ("chances", np.float64, LANES),
)


@inline
def diet_tokens(g: Record, seat: int) -> Lanes:
    """The fat tokens that each action card brings at once."""
    fails = g.diet != NOTHING and g.hands[seat, g.diet] == 0
    return where(load(_CARDS) == DIET_CARD, state.FAILED_DIET_TOKENS * fails, 0)


@inline
def tokens_if_weighed(g: Record, seat: int, size: Lanes) -> Lanes:
    """Return the fat tokens that a weighing would give the seat if it alone changed to `size`."""
    fatter = 0 * size + g.num_players - 1
    for step in range(1, g.num_players):
        fatter = fatter - rules.is_fatter(g, seat, size, clockwise(g, seat, step))
    return state.FATTEST_TOKENS * (fatter == 0) + state.RUNNER_UP_TOKENS * (fatter == 1)


@jit_noalias
def describe_weighing(g: Record, me: int, effects: Record, o: Record) -> None:
    """`effects` has the `points` and `cards` that each action card adds, by place."""
    weighing, players = _new_weighing(), as_index(g.num_players)
    _compare_seats(g, me, effects, weighing)
    own_points, own_tokens = g.points[me] + load(effects.points[0]), diet_tokens(g, me)
    fattest = runner_up = dinner = mean_lead = as_float32(0 * own_points)
    for first in range(players):
        for second in range(players):
            if first == second:
                continue
            chances = _only_one_fatter(players, first, second, weighing)
            if not any_of(chances > 0):
                continue
            chance = _by_own_card(chances, first, second, weighing)
            if not any_of(chance > 0):
                continue
            is_dinner, rival = _last_weighing(g, me, own_tokens, first, second)
            lead = where(is_dinner, -FINAL_LEAD, (own_points - rival) * g.point_scale)
            lead = where(lead > FINAL_LEAD, FINAL_LEAD, maximum(lead, -FINAL_LEAD))
            fattest = fattest + chance * int(first == 0)
            runner_up = runner_up + chance * int(second == 0)
            dinner = dinner + where(is_dinner, chance, 0)
            mean_lead = as_float32(mean_lead + chance * lead)
    thinnest = 1.0 - load(weighing.lighter[0, 1])
    for place in range(2, players):
        thinnest = thinnest * (1.0 - load(weighing.lighter[0, place]))
    store(o.card_fattest, fattest)
    store(o.card_runner_up, runner_up)
    store(o.card_thinnest, thinnest)
    store(o.card_dinner, dinner)
    store(o.card_final_lead, mean_lead)


@inline
def _compare_seats(g: Record, me: int, effects: Record, weighing: Record) -> None:
    players = as_index(g.num_players)
    for place in range(players):
        seat, cards = clockwise(g, me, place), effects.cards[place]
        playable = DIET_CARD + int(cards[DIET_CARD] != 0)
        store(weighing.probs[place], where(load(_CARDS) < playable, np.float32(1 / playable), 0))
        store(weighing.claims[place], rules.claim(g, seat, g.sizes[seat] + load(cards)))
    for place in range(players):
        claims = load(weighing.claims[place])
        for rival in range(1, players):
            lighter = as_float32(0 * claims)
            for played in range(NUM_ACTION_CARDS):
                is_lighter = weighing.claims[rival, played] < claims
                lighter = lighter + where(is_lighter, weighing.probs[rival, played], 0)
            store(weighing.lighter[place, rival], lighter)
        # So that products can run over all rivals, one counts as lighter than itself. The
        # observer's rows stay 0, as `_by_own_card` compares its claims.
        store(weighing.lighter[place, place], 0 * claims + int(place > 0))


@inline
def _only_one_fatter(players: int, first: int, second: int, weighing: Record) -> Lanes:
    """By the card of `second`, the probability that no rival but `first` ends up fatter."""
    chances = 1.0 - load(weighing.lighter[second, first])
    for rival in range(1, players):
        if rival != first:
            chances = chances * load(weighing.lighter[second, rival])
    return chances


@inline
def _by_own_card(chances: Lanes, first: int, second: int, weighing: Record) -> Lanes:
    """By own card, the probability that `first` is the fattest and `second` the runner-up."""
    if second == 0:
        return as_float32(chances)
    store(weighing.chances, load(weighing.probs[second]) * chances)
    side = 1 if first == 0 else -1  # The observer's claim must lie on that side of the second's.
    own = side * load(weighing.claims[0])
    pair = as_float32(0 * own)
    for card in range(NUM_ACTION_CARDS):
        fits = own > side * weighing.claims[second, card]
        pair = as_float32(pair + where(fits, weighing.chances[card], 0))
    return pair


@inline
def _last_weighing(
    g: Record, me: int, own_tokens: Lanes, first: int, second: int
) -> tuple[Lanes, Lanes]:
    """Return whether this weighing would eliminate `me`, and the best surviving rival's points."""
    own, rivals = _fat_after(g, me, 0, first, second) + own_tokens, 0
    for place in range(1, g.num_players):
        rivals = max(rivals, _fat_after(g, me, place, first, second))
    most, best = maximum(own, rivals), 0 * own
    for place in range(1, g.num_players):
        points = g.points[clockwise(g, me, place)]
        points_left = where(_fat_after(g, me, place, first, second) < most, points, 0)
        best = maximum(best, points_left)
    return own == most, best


@inline
def _fat_after(g: Record, me: int, place: int, first: int, second: int) -> int:
    tokens = state.FATTEST_TOKENS * (place == first) + state.RUNNER_UP_TOKENS * (place == second)
    return int(g.fat[clockwise(g, me, place)] + tokens)
