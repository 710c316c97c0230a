"""The scripts of the test half in Happy Turkey Day, written from the rules alone.

Their numbers are each player's taste. The benchmark rests on them, so none may change, and they
share no code with the training half.
"""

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


def logits(cards: Array, diets: Array, picks: Array) -> Array:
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


def cautious_lean(view: View) -> Array:
    """It rules out failed diets, then catching up with the fattest, and takes a small rich meal."""
    moves = view.moves
    heavy = np.maximum(moves.card_size_margin + 1, 0) * (view.flat.fat_margin < 5)[:, None]
    useful = moves.card_points >= 3
    rules = -100 * moves.card_tokens - 30 * heavy + 20 * useful
    cards = rules + np.where(useful, moves.card_points / np.maximum(moves.card_cards, 1), 0)
    cards += 0.01 * moves.card_points - 1.5 * np.abs(moves.card_cards - 1)
    return logits(FIRM * cards, -moves.kind_held - 9 * moves.kind_missing, moves.kind_points)


def cautious_ledger(view: View) -> Array:
    """It takes the card least likely to bring tokens, until a rival has three tokens more."""
    moves, exposed = view.moves, (view.flat.fat_margin < 3)[:, None]
    risk = 2 * moves.card_fattest + moves.card_runner_up + moves.card_tokens
    cards = np.where(exposed, 0.15 * moves.card_points - 8 * risk, moves.card_points - 3 * risk)
    diets = -np.abs(moves.kind_held - 2) - 9 * moves.kind_missing - 0.1 * moves.kind_unseen
    return logits(3 * cards, diets, moves.kind_points)


def spiteful(view: View, framing: bool) -> Array:
    """It raids the leader's best coop, or stays just thinner so that the leader is dinner."""
    flat, moves = view.flat, view.moves
    victim = softmax((flat.points - 2 * flat.fat - 1e4 * (1 - flat.seated))[:, 1:])[..., None]
    held, wanted = (victim * flat.hands[:, 1:]).sum(1), (victim * moves.rival_points).sum(1)
    if framing:
        room = (victim[..., 0] * flat.size_lead[:, 1:]).sum(1, keepdims=True) - moves.card_cards
        cards = -np.abs(room - 2) - 0.15 * wanted * IS_COOP + 0.4 * moves.card_points
    else:
        cards = 0.35 * wanted * IS_COOP + 0.4 * moves.card_points
        cards -= 2 * np.maximum(moves.card_size_margin + 1, 0) * (flat.fat_margin < 6)[:, None]
    cards -= 4 * moves.card_tokens + 7 * moves.card_fattest * (flat.fat_margin < 4)[:, None]
    diets = np.abs(held - 1.2) + 3 * (held < 0.5)  # The leader's diet must fail or cost it dearly.
    return logits(FIRM * cards, diets, held + 0.5 * moves.kind_share_points)


def counter(view: View, depth: int, sharpness: float) -> Array:
    """It dodges rivals who go for their best coop, or who dodge each other `depth` times first."""
    moves, odds = view.moves, guess(view, 1.0)
    for _ in range(depth):
        company = (odds.sum(1, keepdims=True) - odds + guess(view).mean(1, keepdims=True)) * IS_COOP
        reply = softmax(0.6 * moves.rival_points / (1 + company) - moves.rival_tokens)
        odds = (odds + reply * view.flat.seated[:, 1:, None]) / 2
    sizes = view.flat.size_lead - 1e4 * (1 - view.flat.seated)
    fattest = (sizes[:, 1:] + (odds * moves.rival_cards).sum(-1)).max(1, keepdims=True)
    excess = np.maximum(moves.card_cards + 2 - fattest, 0) * (view.flat.fat_margin < 5)[:, None]
    cards = moves.card_points * (1 - odds * IS_COOP).prod(1) - 2 * odds.sum(1) * IS_COOP
    cards -= 3 * excess + 9 * moves.card_tokens
    diets = moves.kind_rivals_missing - 0.3 * moves.kind_on_offer  # Fewer dieters to guess at.
    return logits(sharpness * cards, diets, moves.kind_share_points - 0.5 * moves.kind_rivals_most)


def track(view: View, odds: Array, bonus: Array, spite: Array | float = 0.0) -> Array:
    """Collect the kinds that are still to come, against rivals who choose by `odds`."""
    moves, (chances, points, cards) = view.moves, meals(view, odds)
    price = np.clip(4 - 0.6 * view.flat.fat_margin, 0, 4)[:, None, None]
    bulk = cards + (moves.card_size_margin - moves.card_cards)[:, None]
    value = (chances * (points - price * np.maximum(bulk + 2, 0))).sum(1) - 8 * moves.card_tokens
    picks = moves.kind_unseen + moves.kind_share_points
    diets = spite - moves.kind_unseen - moves.kind_points**2 / 50
    return logits(FIRM * (value + bonus), diets, picks)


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
    return track(view, odds, -4 * odds.sum(1) * IS_COOP)


def tracker_grudge(view: View) -> Array:
    """It remembers who shared its coops, shuns their likely picks and names diets against them."""
    visited, odds = view.flat.revealed * IS_COOP, guess(view)
    view.memory += (visited[:, :1] * visited[:, 1:]).sum(-1) * view.flat.phase[:, CHOOSE, None]
    grudges = np.minimum(view.memory, 3)[..., None]
    spite = (grudges * np.abs(view.flat.hands[:, 1:] - 1)).sum(1)
    return track(view, odds, -5 * (grudges * odds).sum(1) * IS_COOP, spite)


def planner(view: View, horizon: float, sharpness: float) -> Array:
    """It plays for its best chance of winning, and foresees a weighing every `horizon` cards."""
    flat, moves, odds = view.flat, view.moves, guess(view, 0.15)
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
    ahead = 0.5 + 0.5 * np.tanh((scores[..., :1] - scores[..., 1:]) / (10 + left / 2))
    survival = dinner[..., 1:] * ahead.prod(-1, keepdims=True) / np.maximum(ahead, 1e-9)
    winning = np.log((chances * survival.sum(-1)).sum(1) + 1e-12)
    diets = -np.abs(moves.kind_points) - 4 * moves.kind_missing + moves.kind_rivals_missing
    return logits(sharpness * winning, diets, moves.kind_share_points + 0.2 * moves.kind_unseen)


SCRIPTS: dict[str, Script] = {
    "cautious_lean": Script(cautious_lean),
    "cautious_ledger": Script(cautious_ledger),
    "spiteful_blocker": Script(partial(spiteful, framing=False)),
    "spiteful_framer": Script(partial(spiteful, framing=True)),
    "counter_dodger": Script(partial(counter, depth=0, sharpness=FIRM)),
    "counter_deep": Script(partial(counter, depth=3, sharpness=1.5)),
    "tracker_habits": Script(tracker_habits, RIVALS * HABITS * NUM_ACTION_CARDS),
    "tracker_grudge": Script(tracker_grudge, RIVALS),
    "planner_steady": Script(partial(planner, horizon=10, sharpness=20 * FIRM)),
    "planner_bold": Script(partial(planner, horizon=60, sharpness=20)),
}
