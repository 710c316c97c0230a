"""Happy Turkey Day's `Dialect`."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from turkeypigs_env.display.turkey.text import card_name
from turkeypigs_env.games.events import Event
from turkeypigs_env.games.turkey.state import (
    CARD_NAMES,
    CHOOSE,
    DEAL,
    DECK_SIZE,
    DIET,
    KINDS,
    NAME_DIET,
    TAKE,
)
from turkeypigs_env.support.compiled import Record


def max_chance_nodes(g: Record) -> int:
    return DECK_SIZE


def outcome_name(g: Record, outcome: int) -> str:
    return f"deal {CARD_NAMES[outcome]} to {card_name(g.chance_subject)}"


def sort_hidden(position: dict[str, Any]) -> dict[str, Any]:
    return position | {"deck": sorted(position["deck"], key=CARD_NAMES.index)}


def split_secrets(position: dict[str, Any]) -> tuple[dict[str, Any], list[int]]:
    choices, farmer = position["choices"], position["farmer"]
    made = [card for card in choices[farmer:] + choices[:farmer] if card is not None]
    return position | {"choices": [None] * len(choices)}, made


def next_step(g: Record, events: Sequence[Event], now: Record) -> int:
    if g.chance_event == DEAL:  # No event tells a card, but every seat sees the coops each round.
        coop = g.chance_subject
        is_inspected = events and events[0]["type"] == "inspection" and events[0]["coop"] == coop
        return int(
            np.argmax((events[1]["cards"] if is_inspected else now.coops[coop]) - g.coops[coop])
        )
    if g.phase == DIET:
        return NAME_DIET + KINDS.index(events[0]["kind"])
    if g.phase == CHOOSE:
        return int(events[0]["choices"][g.to_act])
    return TAKE + int(np.argmax(events[0]["cards"]))
