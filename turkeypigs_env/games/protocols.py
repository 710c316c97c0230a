"""What the modules of a game provide. `g` always stands for one state record."""

from collections.abc import Mapping, Sequence
from typing import Any, Protocol

import numpy as np

from turkeypigs_env.games.layout import Layout
from turkeypigs_env.jit import Array, Record


class StateModule(Protocol):
    MIN_SEATS: int
    NUM_ACTIONS: int  # The last one is "wait".
    NUM_OUTCOMES: int  # Of the chance event that has the most.
    STATE: np.dtype[Any]  # From `record.state_dtype`.

    @property
    def PHASES(self) -> Sequence[str]: ...


class RulesModule(Protocol):
    """Compiled, apart from `max_decisions`. The rules never draw chance.

    `set_up`, `apply_action` and `apply_outcome` each play on to the next decision, the next chance
    event or the end. While `g.chance_event` is set, only an outcome can come next.
    """

    def set_up(self, g: Record) -> None: ...

    def apply_action(self, g: Record, action: int) -> None:
        """Play a legal action for the seat to act."""

    def outcome_probabilities(self, g: Record, probs: Array) -> None:
        """Fill in the chance of each outcome of the waiting event, as the players know it."""

    def apply_outcome(self, g: Record, outcome: int) -> None:
        """Play an outcome whose odds are above 0.

        A given card or tile is pulled from its pile, so shuffle before drawing from that again.
        """

    def mark_legal(self, g: Record) -> None: ...

    def is_deciding(self, g: Record, seat: int) -> bool:
        """Several seats may be, when moves are made at once. They share one mask."""

    def refresh(self, g: Record) -> None:
        """Work out the derived fields of a state that was set from outside."""

    def max_decisions(self, g: Record) -> int: ...


class ObservationModule(Protocol):
    """Compiled."""

    OBSERVATION: Layout
    SECRETS: Layout

    def observe(self, g: Record, me: int, row: Array) -> None: ...

    def expose_secrets(self, g: Record, row: Array) -> None: ...

    def determinize(self, g: Record, row: Array, me: int) -> bool:
        """Make `g` look like `row` from seat `me`, drawing what is hidden. False if none can."""


class MovesModule(Protocol):
    """The observation mode "moves"."""

    MOVES: Layout

    def probs(self) -> Array:
        """A table for `describe`, which is made on first use."""

    def describe(self, g: Record, me: int, probs: Array, row: Array) -> None:
        """Compiled. Write public facts, uncapped and not yet divided by their units."""


class CompactModule(Protocol):
    """The observation mode "compact". Each part has a namesake in the flat one, or is
    `num_players`. Where that is one-hot, this has the place of its 1, from 1, or else 0."""

    COMPACT: Layout

    def observe_compact(self, g: Record, me: int, row: Array) -> None:
        """Compiled."""


class EventsModule(Protocol):
    def describe_event(self, event: list[int], num_players: int) -> dict[str, Any]:
        """A row that the rules noted, as new JSON data with a `type`."""


class PositionModule(Protocol):
    BY_SEAT: str  # A field with one entry for each seat.

    def snapshot(self, g: Record) -> dict[str, Any]: ...

    def restore(self, g: Record, position: Mapping[str, Any]) -> None: ...


class OptionsModule(Protocol):
    DEFAULTS: dict[str, Any]

    def check_options(self, options: Mapping[str, Any]) -> dict[str, Any]:
        """Return the options in full, in one form for each meaning."""

    def store_options(self, g: Record, options: Mapping[str, Any]) -> None: ...

    def shown_options(self, games: Array) -> dict[str, Any]:
        """The options that observations reveal, read from states that were sampled from them."""


class DrawsModule(Protocol):
    """Compiled. Draws outcomes at the rules' odds, faster than by listing them."""

    def shuffle_hidden(self, g: Record) -> None:
        """Put the face-down pieces of a game that was just set up in a random order."""

    def reshuffle_hidden(self, g: Record) -> None:
        """The same for a game in play, which keeps what is face up."""

    def draw_outcome(self, g: Record) -> int: ...
