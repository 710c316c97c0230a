"""Random turkeys, each with rules of thumb of its own, on which the expert learns to read rivals.

A turkey's *traits* are drawn once for a game. It rates each card by a weighted sum of a few facts,
keeps its size under a limit, is more careful when it feels in danger, and may have a fixed rule
for when to diet.
"""

import numpy as np
from numpy.random import Generator

from turkeypigs_env.games.turkey.state import DIET_CARD, NUM_ACTION_CARDS, NUM_COOPS, NUM_KINDS
from turkeypigs_env.policies.population.script import View

Traits = dict[str, np.ndarray]

# For each fact of a card: how often it is heeded, and the usual weight, in points.
WANTS = {
    "points": (0.9, 1.0),
    "points_a_card": (0.12, 1.5),
    "share_points": (0.12, 0.7),
    "cards": (0.3, -0.6),
    "unseen": (0.2, 0.05),
    "largest_set": (0.1, 1.5),
    "final_lead": (0.06, 0.3),
    "thinnest": (0.1, 2.0),
    "unwanted": (0.2, 1.2),
    "unshared_points": (0.15, 1.0),
    "rival_points": (0.12, -0.4),
    "leader_points": (0.05, 0.7),
    "inspection": (0.07, 3.0),
    "favourite_kind": (0.04, 3.0),
    "favourite_card": (0.03, 5.0),
    "step": (0.05, 5.0),
    "copies": (0.03, 4.0),
    "visited": (0.08, -1.5),
}
FEARS = {
    "size": (0.35, 1.2),
    "fattest": (0.3, 7.0),
    "runner_up": (0.15, 3.0),
    "past_limit": (0.25, 10.0),
    "over_limit": (0.45, 4.0),
    "off_limit": (0.06, 2.5),
    "odds_of_tokens": (0.1, 5.0),
    "dinner": (0.08, 15.0),
}
NUM_ALARMS = 8


def draw_traits(count: int, random: Generator) -> Traits:
    def sometimes(share: float, usual: float, *shape: int) -> np.ndarray:
        size = count, *shape
        return (random.random(size) < share) * usual * random.lognormal(0, 0.7, size)

    def among(*values: float) -> np.ndarray:
        return random.choice(values, count)

    traits = {name: sometimes(*habit) for name, habit in (WANTS | FEARS).items()}
    for name in ("cards", "rival_points", "inspection", "step", "copies", "visited"):
        traits[name] *= among(1, 1, 1, -1)
    return traits | {
        "calm_fear": sometimes(0.75, 0.7),
        "alarms": sometimes(0.17, 1.5, NUM_ALARMS),
        "fat_margin": among(-1, 0, 0, 1, 1, 2, 3),
        "late": among(12, 15, 20, 25, 30, 40),
        "yardstick": among(0, 0, 0, 0, 0, 1, 2, 3, 4),  # Whose size its limit is measured from.
        "leeway": among(-2, -1, -1, -1, 0, 0, 0, 1),
        "leeway_by_fat": among(0, 0, 0.5, 1),  # More for each token that it is behind.
        "doubt": among(0.05, 0.05, 0.7, 1.5),
        "carefree": among(2, 3, 4, 5, 99, 99, 99),  # So many tokens behind, it has no fear.
        "kind": among(*range(NUM_KINDS)),
        "card": among(*range(NUM_COOPS)),
        "stride": among(0, 0, 1, 1, 2, 3, 5),
        "model": among(1, 2, 3),
        "diet_bias": random.normal(0, 2, count) * among(0, 0, 1),
        "failed_diet": among(8, 15, 100, 100, 100, 100),
        "diet_rule": among(*[0] * 8, *[1] * 6, 2),  # By its ratings, by a rule, or never.
        "diet_alarms": np.eye(NUM_ALARMS)[random.integers(NUM_ALARMS - 3, size=(count, 2))].sum(1),
        "diet_needs": among(1, 1, 2),
        "diet_least": among(1, 1, 1, 2, 2, 3),
        "diet_most": among(1, 2, 3, 4, 14, 14),
        "temperature": sometimes(0.5, 0.45) + 1e-4,
        "takes_first": among(0, 1, 1),
        "second_best": sometimes(0.06, 0.6),
        "slips": sometimes(0.2, 0.1),
    }


def _limit(view: View, traits: Traits) -> np.ndarray:
    """The most cards that it wants to gain."""
    flat, rows = view.flat, np.arange(len(view.legal))
    leads = np.where(flat.seated > 0, view.moves.seat_size_lead, np.nan)[:, 1:]
    fattest, runner_up = -np.sort(-leads)[:, :2].T
    doomed = leads[rows, np.nanargmax(flat.fat[:, 1:] + leads / 100, axis=1)]
    yardsticks = [fattest, runner_up, doomed, np.nanmean(leads, 1) + 1, np.nanmin(leads, 1) + 2]
    leeway = traits["leeway"] + traits["leeway_by_fat"] * (flat.fat_margin - 1).clip(-1, 6)
    return np.choose(traits["yardstick"], yardsticks) + leeway


def _facts(view: View, traits: Traits) -> Traits:
    flat, moves, rows = view.flat, view.moves, np.arange(len(view.legal))
    cards, points, last = moves.card_cards, moves.card_points, flat.revealed
    wanted, excess = moves.rival_best.sum(1), cards - _limit(view, traits)[:, None]
    leads = np.where(flat.seated > 0, flat.points, -np.inf)[:, 1:]
    sizes = np.sort(np.where(flat.seated > 0, moves.seat_size_lead, -99)[:, 1:], axis=1)
    model = np.minimum(traits["model"], flat.seated.sum(1).astype(int) - 1)
    turned = (np.arange(NUM_ACTION_CARDS) - traits["stride"][:, None]) % NUM_ACTION_CARDS
    return {
        "points": points,
        "points_a_card": points / np.maximum(abs(cards), 1),
        "share_points": moves.card_share_points,
        "cards": cards,
        "unseen": moves.card_unseen,
        "largest_set": np.pad(flat.coops[rows, :, flat.hands[:, 0].argmax(1)], ((0, 0), (0, 1))),
        "final_lead": moves.card_final_lead,
        "thinnest": flat.card_thinnest,
        "unwanted": -wanted,
        "unshared_points": points / (1 + wanted) - points / 2,
        "rival_points": moves.rival_points.max(1).clip(0),
        "leader_points": moves.rival_points[rows, leads.argmax(1)].clip(0),
        "inspection": moves.card_inspection,
        "favourite_kind": np.pad(flat.coops[rows, :, traits["kind"]], ((0, 0), (0, 1))),
        "favourite_card": np.eye(NUM_ACTION_CARDS)[traits["card"]],
        "step": np.take_along_axis(last[:, 0], turned, axis=1),
        "copies": last[rows, model],
        "visited": last[:, 1:].sum(1),
        "size": cards,
        "fattest": flat.card_fattest,
        "runner_up": cards >= sizes[:, -2, None],
        "past_limit": (1 + np.tanh((excess - 0.5) / traits["doubt"][:, None])) / 2,
        "over_limit": excess.clip(0),
        "off_limit": abs(excess),
        "odds_of_tokens": 2 * moves.card_fattest + moves.card_runner_up,
        "dinner": moves.card_dinner,
    }


def _alarms(view: View, traits: Traits) -> np.ndarray:
    flat, tokens = view.flat, view.moves.seat_tokens[:, 0]
    at_risk, is_late = flat.fat_margin <= traits["fat_margin"], flat.cards_left < traits["late"]
    sure = [tokens == 2, tokens > 0, at_risk, is_late, at_risk & (flat.fat[:, 0] > 0)]
    graded = [at_risk & is_late, 1 - flat.cards_left / 64, (3 - flat.fat_margin).clip(0, 6) / 3]
    return np.column_stack([*sure, *graded])


def choose(view: View, traits: Traits, random: Generator) -> np.ndarray:
    """Return each turkey's secret choice. `traits` has a row for each decision."""
    facts, alarms, count = _facts(view, traits), _alarms(view, traits), len(view.legal)
    fear = traits["calm_fear"] + (alarms * traits["alarms"]).sum(1)
    fear *= view.flat.fat_margin < traits["carefree"]
    ratings = sum(traits[name][:, None] * facts[name] for name in WANTS)
    ratings -= fear[:, None] * sum(traits[name][:, None] * facts[name] for name in FEARS)
    held = view.moves.seat_diet_cards[:, 0]
    ratings[:, DIET_CARD] += traits["diet_bias"] - traits["failed_diet"] * (held == 0)
    diets = (alarms * traits["diet_alarms"]).sum(1) >= traits["diet_needs"]
    diets &= (held >= traits["diet_least"]) & (held < traits["diet_least"] + traits["diet_most"])
    by_rule = np.where(diets & (traits["diet_rule"] == 1), 1000, -1000)
    ratings[:, DIET_CARD] += by_rule * (traits["diet_rule"] > 0)
    ratings -= 0.002 * traits["takes_first"][:, None] * np.arange(NUM_ACTION_CARDS)
    ratings += traits["temperature"][:, None] * random.gumbel(size=ratings.shape)
    best, second = np.argsort(-ratings)[:, :2].T
    is_sane = (best != DIET_CARD) & (second != DIET_CARD)
    cards = np.where(is_sane & (random.random(count) < traits["second_best"]), second, best)
    slips = random.random(count) < traits["slips"]
    return np.where(slips, random.integers(NUM_COOPS, size=count), cards)
