"""An adapter for each game, with what OpenSpiel needs beyond the game's rules."""

from collections.abc import Sequence
from typing import Any, Protocol

import numpy as np

from turkeypigs_env.display.pigs_text import tile_name
from turkeypigs_env.display.turkey_text import card_name
from turkeypigs_env.games import GAMES
from turkeypigs_env.games.events import Event
from turkeypigs_env.games.game import Game
from turkeypigs_env.games.pigs import rules
from turkeypigs_env.games.pigs import state as pigs
from turkeypigs_env.games.record import NOTHING
from turkeypigs_env.games.turkey import state as turkey
from turkeypigs_env.jit import Record


class GameAdapter(Protocol):
    def max_chance_nodes(self, g: Record) -> int: ...

    def outcome_name(self, g: Record, outcome: int) -> str: ...

    def sort_hidden(self, position: dict[str, Any]) -> dict[str, Any]:
        """The position without the order of its face-down pieces, which chance nodes replace."""

    def split_secrets(self, position: dict[str, Any]) -> tuple[dict[str, Any], list[int]]:
        """Return the position before any secret choices, and those choices in the order made."""
        return position, []

    def next_step(self, g: Record, events: Sequence[Event], now: Record) -> int:
        """The action or outcome that came next in `g`, given the events from there until `now`.

        `now` is the state at a seat's decision. That seat had no decision between `g` and `now`.
        """


class TurkeyAdapter(GameAdapter):
    def max_chance_nodes(self, g: Record) -> int:
        return turkey.DECK_SIZE

    def outcome_name(self, g: Record, outcome: int) -> str:
        return f"deal {turkey.CARD_NAMES[outcome]} to {card_name(g.chance_subject)}"

    def sort_hidden(self, position: dict[str, Any]) -> dict[str, Any]:
        return position | {"deck": sorted(position["deck"], key=turkey.CARD_NAMES.index)}

    def split_secrets(self, position: dict[str, Any]) -> tuple[dict[str, Any], list[int]]:
        choices, farmer = position["choices"], position["farmer"]
        made = [card for card in choices[farmer:] + choices[:farmer] if card is not None]
        return position | {"choices": [None] * len(choices)}, made

    def next_step(self, g: Record, events: Sequence[Event], now: Record) -> int:
        if g.chance_event == turkey.DEAL:
            # No event names a dealt card, so infer it from the coop, which is public each round.
            coop, event = g.chance_subject, events[0] if events else {}
            is_inspected = event.get("type") == "inspection" and event["coop"] == coop
            after = events[1]["cards"] if is_inspected else now.coops[coop]
            return int(np.argmax(after - g.coops[coop]))
        if g.phase == turkey.DIET:
            return turkey.NAME_DIET + turkey.KINDS.index(events[0]["kind"])
        if g.phase == turkey.CHOOSE:
            return int(events[0]["choices"][g.to_act])
        return turkey.TAKE + int(np.argmax(events[0]["cards"]))


class PigsAdapter(GameAdapter):
    def max_chance_nodes(self, g: Record) -> int:
        return int(g.max_turns) * (pigs.MAX_ROLLS + 1) + pigs.NUM_STACKS * pigs.STACK_SIZE

    def outcome_name(self, g: Record, outcome: int) -> str:
        if g.chance_event == pigs.DICE_ROLL:
            faces = (pigs.FACES[rules.face_of(outcome, die)] for die in range(pigs.NUM_DICE))
            return f"roll {', '.join(faces)}"
        if g.chance_event == pigs.WOLF_SPIN:
            return f"spin {pigs.MATERIALS[outcome]}"
        return f"turn up a {tile_name(g.chance_subject, outcome)}"

    def sort_hidden(self, position: dict[str, Any]) -> dict[str, Any]:
        stacks = {tile: pots[:1] + sorted(pots[1:]) for tile, pots in position["stacks"].items()}
        return position | {"stacks": stacks}

    def next_step(self, g: Record, events: Sequence[Event], now: Record) -> int:
        if g.chance_event == pigs.TILE_REVEAL:
            # The revealed tile is the next one bought from that stack, or else is still on top.
            tile = pigs.TILES[g.chance_subject]
            bought = (
                each["pots"] for each in events if each["type"] == "buy" and each["tile"] == tile
            )
            return int(next(bought, now.top_pots[g.chance_subject]))
        event = events[0]
        if g.chance_event == pigs.DICE_ROLL:
            faces = map(pigs.FACES.index, event["dice"])
            return sum(face << pigs.FACE_BITS * die for die, face in enumerate(faces))
        if g.chance_event == pigs.WOLF_SPIN:
            return pigs.MATERIALS.index(event["spin"])
        return self._action_told_by(g, event)

    def _action_told_by(self, g: Record, event: Event) -> int:
        if event["type"] == "roll":
            return sum(1 << die for die in event["kept"])
        if event["type"] == "buy":
            return int(pigs.BUY) + pigs.TILES.index(event["tile"])
        if event["type"] == "place":
            return int(pigs.NEW_HOUSE if event["new"] else pigs.HOUSE + event["house"])
        if event["type"] == "blow":
            blows = [action for action in np.flatnonzero(g.legal).tolist() if action >= pigs.HOUSE]
            by_target = {rules.wolf_target(g, action): action for action in blows}
            house = NOTHING if event["house"] is None else event["house"]
            return int(by_target[event["victim"], house])
        return int(pigs.END_TURN)


ADAPTERS: dict[Game, GameAdapter] = {
    GAMES["happy_turkey_day"]: TurkeyAdapter(),
    GAMES["three_little_pigs"]: PigsAdapter(),
}
