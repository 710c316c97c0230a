"""The `Dialect` of The Three Little Pigs."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from turkeypigs_env.display.pigs.text import tile_name
from turkeypigs_env.games.events import Event
from turkeypigs_env.games.pigs import rules
from turkeypigs_env.games.pigs.state import (
    BUY,
    DICE_ROLL,
    END_TURN,
    FACE_BITS,
    FACES,
    HOUSE,
    MATERIALS,
    MAX_ROLLS,
    NEW_HOUSE,
    NUM_DICE,
    NUM_STACKS,
    STACK_SIZE,
    TILE_REVEAL,
    TILES,
    WOLF_SPIN,
)
from turkeypigs_env.games.record import NOTHING
from turkeypigs_env.support.compiled import Record


def max_chance_nodes(g: Record) -> int:
    return int(g.max_turns) * (MAX_ROLLS + 1) + NUM_STACKS * STACK_SIZE


def outcome_name(g: Record, outcome: int) -> str:
    if g.chance_event == DICE_ROLL:
        return "roll " + ", ".join(FACES[rules.face_of(outcome, die)] for die in range(NUM_DICE))
    if g.chance_event == WOLF_SPIN:
        return f"spin {MATERIALS[outcome]}"
    return f"turn up a {tile_name(g.chance_subject, outcome)}"


def sort_hidden(position: dict[str, Any]) -> dict[str, Any]:
    stacks = {tile: pots[:1] + sorted(pots[1:]) for tile, pots in position["stacks"].items()}
    return position | {"stacks": stacks}


def split_secrets(position: dict[str, Any]) -> tuple[dict[str, Any], list[int]]:
    return position, []


def next_step(g: Record, events: Sequence[Event], now: Record) -> int:
    if g.chance_event == TILE_REVEAL:  # The tile is bought next from that stack, or is still there.
        tile = TILES[g.chance_subject]
        bought = (each["pots"] for each in events if each["type"] == "buy" and each["tile"] == tile)
        return int(next(bought, now.top_pots[g.chance_subject]))
    event = events[0]
    if g.chance_event == DICE_ROLL:
        return sum(FACES.index(face) << FACE_BITS * die for die, face in enumerate(event["dice"]))
    if g.chance_event == WOLF_SPIN:
        return MATERIALS.index(event["spin"])
    return _action_told_by(g, event)


def _action_told_by(g: Record, event: Event) -> int:
    if event["type"] == "roll":
        return sum(1 << die for die in event["kept"])
    if event["type"] == "buy":
        return int(BUY) + TILES.index(event["tile"])
    if event["type"] == "place":
        return int(NEW_HOUSE if event["new"] else HOUSE + event["house"])
    if event["type"] == "blow":
        blows = {rules.wolf_target(g, a): a for a in np.flatnonzero(g.legal).tolist() if a >= HOUSE}
        return int(blows[event["victim"], NOTHING if event["house"] is None else event["house"]])
    return int(END_TURN)
