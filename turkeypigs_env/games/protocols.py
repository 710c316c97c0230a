"""What the modules of a game provide. `g` always stands for one state record."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from importlib import resources
from typing import Any, Protocol

import numpy as np

from turkeypigs_env.games.layout import Layout
from turkeypigs_env.games.record import MAX_SEATS
from turkeypigs_env.jit import Array, KernelNamespace, Record
from turkeypigs_env.jit.cache import hash_sources


class StateModule(Protocol):
    MIN_SEATS: int
    NUM_ACTIONS: int  # The last one is "wait".
    NUM_OUTCOMES: int  # The most outcomes that any chance event has.
    STATE: np.dtype[Any]  # From `record.state_dtype`.

    @property
    def PHASES(self) -> Sequence[str]: ...


class RulesModule(Protocol):
    """The rules, which never draw random numbers. All but `max_decisions` are compiled.

    `set_up`, `apply_action` and `apply_outcome` each play on to the next decision, the next chance
    event or the end. While `g.chance_event` is set, only an outcome can come next.
    """

    def set_up(self, g: Record) -> None: ...

    def apply_action(self, g: Record, action: int) -> None:
        """Play a legal action for the seat to act."""

    def outcome_probabilities(self, g: Record, probs: Array) -> None:
        """Fill in each outcome's probability for the pending event, given public information."""

    def apply_outcome(self, g: Record, outcome: int) -> None:
        """Play an outcome whose probability is above 0.

        Forcing a card or tile reorders its pile, so shuffle the pile before drawing from it again.
        """

    def mark_legal(self, g: Record) -> None: ...

    def is_deciding(self, g: Record, seat: int) -> bool:
        """Whether the seat has a move to make. Seats that move simultaneously share one mask."""

    def refresh(self, g: Record) -> None:
        """Work out the derived fields of a state that was set from outside."""

    def max_decisions(self, g: Record) -> int: ...


class ObservationModule(Protocol):
    """The observation mode "flat", the hidden information, and determinizing, all compiled."""

    OBSERVATION: Layout
    SECRETS: Layout

    def observe(self, g: Record, me: int, row: Array) -> None: ...

    def expose_secrets(self, g: Record, row: Array) -> None: ...

    def determinize(self, g: Record, row: Array, me: int) -> bool:
        """Sample into `g` a state that seat `me` would see as `row`. Return False if impossible."""


class MovesModule(Protocol):
    """The observation mode "moves". If `describe` needs a lookup array, a function `probs` returns
    it, and is first called on the mode's first use."""

    MOVES: Layout

    def describe(self, g: Record, me: int, probs: Array, row: Array) -> None:
        """Write the public features, before clipping and division by units. This is compiled."""


class CompactModule(Protocol):
    """The observation mode "compact". Each part but `num_players` has a flat part of the same name.
    A one-hot flat part becomes the position of its 1, counted from 1, or 0 if it is all zeros."""

    COMPACT: Layout

    def observe_compact(self, g: Record, me: int, row: Array) -> None:
        """Write seat `me`'s observation into `row`. This is compiled."""


class EventsModule(Protocol):
    def describe_event(self, event: list[int], num_players: int) -> dict[str, Any]:
        """Convert a recorded event row into new JSON data with a `type` field."""


class PositionModule(Protocol):
    """If seats choose in secret, `SECRET_CHOICES` names the optional field with their choices."""

    BY_SEAT: str  # The name of a position field that has one entry for each seat.

    def snapshot(self, g: Record) -> dict[str, Any]: ...

    def restore(self, g: Record, position: Mapping[str, Any]) -> None: ...


class OptionsModule(Protocol):
    DEFAULTS: dict[str, Any]

    def check_options(self, options: Mapping[str, Any]) -> dict[str, Any]:
        """Check the options, and return all of them in a canonical form."""

    def store_options(self, g: Record, options: Mapping[str, Any]) -> None: ...

    def shown_options(self, games: Array) -> dict[str, Any]:
        """The options that observations reveal, read from states that were sampled from them."""


class DrawsModule(Protocol):
    """Compiled sampling that follows `outcome_probabilities`, but is faster than calling it."""

    def shuffle_hidden(self, g: Record) -> None:
        """Put the face-down pieces of a game that was just set up in a random order."""

    def reshuffle_hidden(self, g: Record) -> None:
        """Shuffle the face-down pieces of a game in play, leaving the face-up ones in place."""

    def draw_outcome(self, g: Record) -> int: ...


class _NoOptions:
    def __init__(self) -> None:
        self.DEFAULTS: dict[str, Any] = {}

    def check_options(self, options: Mapping[str, Any]) -> dict[str, Any]:
        return {}

    def store_options(self, g: Record, options: Mapping[str, Any]) -> None:
        pass

    def shown_options(self, games: Array) -> dict[str, Any]:
        return {}


@dataclass(eq=False, repr=False)
class GameModules:
    """All that a game provides. `Game` adds the compiled code that is made from it."""

    name: str
    title: str
    version: int
    package: str  # The package that holds the game's modules, and this object as `GAME`.
    state: StateModule
    rules: RulesModule
    observer: ObservationModule
    position: PositionModule
    options: OptionsModule = field(default_factory=_NoOptions)
    draws: DrawsModule | None = None
    moves: MovesModule | None = None
    compact: CompactModule | None = None
    events: EventsModule | None = None

    def __post_init__(self) -> None:
        sources = hash_sources(resources.files(self.package))
        self.namespace = KernelNamespace(self.name, self.title, sources)
        self.env_name = f"{self.name}_v{self.version}"
        self.player_counts = range(self.state.MIN_SEATS, MAX_SEATS + 1)
        self.num_actions, self.wait = self.state.NUM_ACTIONS, self.state.NUM_ACTIONS - 1
        self.observation = self.observer.OBSERVATION
