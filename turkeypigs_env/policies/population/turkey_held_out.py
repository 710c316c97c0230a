"""Happy Turkey Day players for the held-out half of the population, written from the rules."""

from functools import partial

import numpy as np

from turkeypigs_env.games.turkey.state import CHOOSE, DIET_CARD, NUM_ACTION_CARDS
from turkeypigs_env.jit import Array
from turkeypigs_env.policies.population.script import Script, View

RIVALS, HABITS = 4, 5
FIRM = 50.0  # A factor on logits that leaves only ties to chance.
IS_COOP = np.arange(NUM_ACTION_CARDS) != DIET_CARD


def softmax(values: Array) -> Array:
    weights = np.exp(values - values.max(-1, keepdims=True))
    return np.asarray(weights / weights.sum(-1, keepdims=True))


def sigmoid(values: Array) -> Array:
    return 0.5 + 0.5 * np.tanh(values / 2)


def logits(view: View, cards: Array, victim: Array | None = None) -> Array:
    """Add the diet and the picks to a rating of the action cards. `victim` weights the rivals."""
    moves = view.moves
    diets = -np.abs(moves.kind_points) - 4 * moves.kind_missing + moves.kind_rivals_missing
    picks = moves.kind_share_points + 0.2 * moves.kind_unseen
    if victim is not None:
        held = (victim[..., None] * view.flat.hands[:, 1:]).sum(1)
        diets, picks = diets + 3 * np.abs(held - 1), picks + 0.5 * held  # Deny it a cheap diet.
    return np.hstack([cards, FIRM * diets, FIRM * picks, np.zeros((len(cards), 1))])


def guess(view: View, sharpness: float = 0.4) -> Array:
    """Each rival's odds of each action card, if it likes points and dislikes tokens."""
    liking = view.moves.rival_points - view.moves.rival_tokens
    return softmax(sharpness * liking) * view.flat.seated[:, 1:, None]


def meals(view: View, odds: Array) -> tuple[Array, Array, Array]:
    """The chances, worth and cards of eating alone, first and late, by action card."""
    moves, visits = view.moves, odds * IS_COOP
    alone = (1 - visits).prod(1)
    first = (1 - visits * moves.seat_eats_first[:, 1:, None]).prod(1)
    whole, left = moves.card_cards, moves.card_left_over
    cards = np.stack([whole, whole - left, 0.8 * np.ceil(left / 2)], 1)
    late = moves.card_points * cards[:, 2] / np.maximum(whole, 1)
    points = np.stack([moves.card_points, moves.card_share_points, late], 1)
    promise = 0.2 * cards * (moves.card_unseen / np.maximum(np.abs(whole), 1))[:, None]
    return np.stack([alone, first - alone, 1 - first], 1), points + promise, cards


def worth(view: View, odds: Array, fear: float = 1.0) -> Array:
    """Each action card's expected points, less a price on the tokens that it may bring."""
    moves, (chances, points, _) = view.moves, meals(view, odds)
    tokens = 2 * moves.card_fattest + moves.card_runner_up + 2 * moves.card_tokens
    tokens += 0.3 * np.maximum(moves.card_size_margin + 2, 0)  # Bulk lasts to later weighings.
    price = 9 * sigmoid(2.5 - 0.6 * view.flat.fat_margin)[:, None]
    dinner = 30 * moves.ending_chances[:, 2:3] * moves.card_dinner
    gain = (chances * points).sum(1) + 2 * moves.card_thinnest
    return np.asarray(gain - fear * (price * tokens + dinner))


def leader(view: View) -> Array:
    standing = view.flat.points - 2 * view.flat.fat - 1e4 * (1 - view.flat.seated)
    return softmax(standing[:, 1:])


def cautious_lean(view: View) -> Array:
    """It keeps two cards below the fattest rival, however few tokens it has."""
    bulk = np.maximum(view.moves.card_size_margin + 2, 0) * (view.flat.cards_left < 55)[:, None]
    return logits(view, FIRM * (worth(view, guess(view, 0), 0.4) - 2.5 * bulk))


def cautious_ledger(view: View) -> Array:
    """It eats freely while a rival has four tokens more, and otherwise shuns every token."""
    exposed = (view.flat.fat_margin < 4)[:, None]
    odds = guess(view, 0)
    return logits(view, 1.5 * np.where(exposed, worth(view, odds, 1.5), worth(view, odds, 0.2)))


def spiteful_blocker(view: View) -> Array:
    """It crowds the coop that the leader wants, and takes the kinds that the leader collects."""
    odds, victim = guess(view), leader(view)
    harm = (victim[..., None] * odds * view.moves.rival_points).sum(1) * IS_COOP
    return logits(view, FIRM * (worth(view, odds) + 0.8 * harm), victim)


def spiteful_framer(view: View) -> Array:
    """It leaves the big meals to the leader and stays thinner, so that the leader is dinner."""
    odds, victim = guess(view), leader(view)
    feast = (victim[..., None] * odds * view.moves.rival_cards).sum(1) * IS_COOP
    room = (victim * view.flat.size_lead[:, 1:]).sum(1, keepdims=True) - view.moves.card_cards
    return logits(view, 2 * (worth(view, odds) - 2 * feast + np.clip(room, -3, 0)), victim)


def counter(view: View, depth: int, sharpness: float) -> Array:
    """It answers rivals who go for their best coop, or who dodge each other `depth` times first."""
    odds = guess(view, 1.0)
    for _ in range(depth):
        company = (odds.sum(1, keepdims=True) - odds + guess(view).mean(1, keepdims=True)) * IS_COOP
        reply = softmax(0.6 * view.moves.rival_points / (1 + company) - view.moves.rival_tokens)
        odds = (odds + reply * view.flat.seated[:, 1:, None]) / 2
    return logits(view, sharpness * worth(view, odds))


def tracker_habits(view: View) -> Array:
    """It learns which of five habits explains each rival's choices, and answers those habits."""
    moves, choosing = view.moves, view.flat.phase[:, CHOOSE] > 0
    points, cards, tokens = moves.rival_points, moves.rival_cards, moves.rival_tokens
    habits = [0 * points, points, 1.5 * cards, 0.5 * points - 2 * tokens, -np.abs(cards - 1)]
    forecasts = 0.85 * softmax(np.stack(habits, 2)) + 0.15 / NUM_ACTION_CARDS
    # Each habit's log-odds, were each card to be revealed, so the reveal need only select one.
    stored = view.memory.reshape(forecasts.shape)
    evidence = (stored * view.flat.revealed[:, 1:, None]).sum(-1)
    updated = evidence[..., None] + np.log(forecasts)
    view.memory[choosing] = updated.reshape(view.memory.shape)[choosing]
    odds = (softmax(evidence)[..., None] * forecasts).sum(2) * view.flat.seated[:, 1:, None]
    return logits(view, FIRM * worth(view, odds))


def tracker_grudge(view: View) -> Array:
    """It remembers who shared its coops, and crowds the worst of them when it would eat first."""
    visited, odds = view.flat.revealed * IS_COOP, guess(view)
    view.memory += (visited[:, :1] * visited[:, 1:]).sum(-1) * view.flat.phase[:, CHOOSE, None]
    victim = softmax(3 * view.memory) * (view.memory > 0)
    beatable = victim * (1 - view.moves.seat_eats_first[:, 1:])
    harm = (beatable[..., None] * odds * view.moves.rival_points).sum(1) * IS_COOP
    return logits(view, 3 * (worth(view, odds) + harm), victim)


def planner(view: View, horizon: float, sharpness: float) -> Array:
    """It plays for its best chance of winning, and foresees a weighing every `horizon` cards."""
    flat, odds = view.flat, guess(view, 0.15)
    chances, points, cards = meals(view, odds)
    # From here on, the axes are decision, meal, action card and seat.
    own, left = np.arange(RIVALS + 1) == 0, flat.cards_left[:, None, None, None]
    sizes, scores = flat.size_lead - 1e4 * (1 - flat.seated), flat.points - 1e4 * (1 - flat.seated)
    sizes[:, 1:] += 0.4 * (odds * view.moves.rival_cards).sum(-1)
    scores[:, 1:] += 0.5 * (odds * view.moves.rival_points).sum(-1)
    sizes = sizes[:, None, None] + own * cards[..., None]
    weighing = 2 * np.tanh(2 * softmax(sizes / (1.2 + left / 15)))
    fat = (flat.fat - 1e4 * (1 - flat.seated))[:, None, None] + (1 + left / horizon) * weighing
    fat += own * (view.moves.card_tokens[:, None, :, None] + 0.5)  # A tie is dinner too.
    dinner = softmax(fat / (0.4 + left / 40))
    refill = own * left / 12 * softmax(np.where(flat.seated[:, None, None], -sizes, -1e4))
    scores = scores[:, None, None] + own * points[..., None] + 5 * refill  # From inspections.
    ahead = sigmoid((scores[..., :1] - scores[..., 1:]) / (5 + left / 4))
    survival = dinner[..., 1:] * ahead.prod(-1, keepdims=True) / np.maximum(ahead, 1e-9)
    winning = np.log((chances * survival.sum(-1)).sum(1) + 1e-12)
    return logits(view, sharpness * (winning + 0.07 * worth(view, odds)))


SCRIPTS: dict[str, Script] = {
    "cautious_lean": Script(cautious_lean),
    "cautious_ledger": Script(cautious_ledger),
    "spiteful_blocker": Script(spiteful_blocker),
    "spiteful_framer": Script(spiteful_framer),
    "counter_dodger": Script(partial(counter, depth=0, sharpness=FIRM)),
    "counter_deep": Script(partial(counter, depth=3, sharpness=1.5)),
    "tracker_habits": Script(tracker_habits, RIVALS * HABITS * NUM_ACTION_CARDS),
    "tracker_grudge": Script(tracker_grudge, RIVALS),
    "planner_steady": Script(partial(planner, horizon=10, sharpness=20 * FIRM)),
    "planner_bold": Script(partial(planner, horizon=60, sharpness=10)),
}
