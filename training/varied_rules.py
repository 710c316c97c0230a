"""The rules under which the expert trains, and some that it never meets."""

from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.random import Generator

from turkeypigs_env.games.pigs.state import MAX_POTS, STACK_SIZE, TILES
from turkeypigs_env.games.turkey.state import CARDS_PER_KIND, KINDS

CARDS = np.arange(CARDS_PER_KIND + 1)
DEFAULT_SHARE = 0.3

# The families of a row of the scoring table. Six cards are worth about 20 points.
ROWS: dict[str, Callable[[Generator], Any]] = {
    "rising": lambda random: 20 * (CARDS / 6) ** random.uniform(1.2, 2.2),
    "level": lambda random: CARDS * random.integers(1, 6),
    "flattening": lambda random: 20 * (CARDS / 6) ** random.uniform(0.3, 0.9),
    "capped": lambda random: (
        20 * (CARDS.clip(0, random.integers(3, 9)) / 5) ** random.uniform(1, 2)
    ),
    "steps": lambda random: CARDS // (size := random.integers(2, 5)) * size * 3,
    "uneven": lambda random: np.cumsum(random.exponential(3, len(CARDS)) * (CARDS > 0)),
    "peaked": lambda random: 4 * ((peak := random.integers(2, 7)) - abs(CARDS - peak)).clip(-3),
    "harmful": lambda random: -CARDS * random.uniform(0, 2),
}
ROW_SHARES = [0.3, 0.15, 0.1, 0.15, 0.1, 0.1, 0.06, 0.04]

# No family above rises and falls by turns, or has a debt for holding none. No random pots go
# by part or by material.
UNSEEN: dict[str, dict[str, dict[str, Any]]] = {
    "happy_turkey_day": {
        "even counts": {"scoring": dict.fromkeys(KINDS, (CARDS * (4 - 3 * (CARDS % 2))).tolist())},
        "balanced diet": {
            "scoring": {**dict.fromkeys(KINDS, (-6, 1, 3, 6, 8, 9)), "most": {"cake": 6, "corn": 4}}
        },
    },
    "three_little_pigs": {
        "roof gardens": {
            "flowerpots": {tile: [3 * ("roof" in tile)] * STACK_SIZE for tile in TILES},
            "split_dice": True,
            "wolf_target": "house",
        },
        "straw in bloom": {
            "flowerpots": {tile: [3, 3, 2, 2] if "straw" in tile else [0] * 4 for tile in TILES},
            "bonus_cards": True,
        },
    },
}


def turkey_rules(random: Generator) -> dict[str, Any]:
    families = random.choice(list(ROWS), len(KINDS), p=ROW_SHARES)
    if random.random() < 0.5 and families[0] != "harmful":
        families[:] = families[0]
    scale = random.uniform(0.4, 1.5)
    rows = [ROWS[family](random) * scale * random.uniform(0.6, 1.4) for family in families]
    if random.random() < 0.2 and families[0] != "harmful":
        rows = rows[:1] * len(KINDS)
    scoring = dict(zip(KINDS, np.rint(rows).astype(int).tolist(), strict=True))
    if random.random() < 0.35:
        scoring["full_set"] = round(random.uniform(-2, 20) * scale)
    if random.random() < 0.35:
        points = random.uniform(-3, 15, random.choice([1, len(KINDS)])) * scale
        scoring["most"] = dict(zip(KINDS, np.resize(points, 5).astype(int).tolist(), strict=True))
    return {"scoring": scoring}


def pigs_rules(random: Generator) -> dict[str, Any]:
    pots = random.binomial(MAX_POTS, random.beta(1.2, 3), (len(TILES), STACK_SIZE)).tolist()
    return {
        "flowerpots": dict(zip(TILES, pots, strict=True)) if random.random() < 0.7 else None,
        "bonus_cards": random.random() < 0.45,
        "split_dice": random.random() < 0.45,
        "wolf_target": "house" if random.random() < 0.45 else "player",
        "max_turns": int(random.integers(8, 120)) if random.random() < 0.07 else 300,
    }


def draw_rules(game: str, random: Generator) -> dict[str, Any]:
    """The options of a game, with `num_players`."""
    if game == "happy_turkey_day":
        players, vary, usual = [3, 4, 4, 5], turkey_rules, {}
    else:  # Early networks may never end a game.
        players, vary, usual = [2, 3, 4, 4, 4, 5], pigs_rules, {"max_turns": 300}
    options = usual if random.random() < DEFAULT_SHARE else vary(random)
    return {"num_players": int(random.choice(players)), **options}
