"""What a game must provide. `g` always stands for one state record."""

import importlib
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Any, Protocol

import numpy as np

from turkeypigs_env.games.compiled import Array, Record
from turkeypigs_env.games.layout import Layout, Part
from turkeypigs_env.games.record import MAX_SEATS

if TYPE_CHECKING:
    from turkeypigs_env.games.kernels import Kernels
    from turkeypigs_env.games.player_kernels import PlayerKernels

MOVE_SLOTS = 6  # How many moves a network weighs one by one.


@dataclass(frozen=True)
class Features:
    """A network's input: a summary of the table, then MOVE_SLOTS moves of `move_size` numbers.

    Saved policies depend on every number, so a change needs a new `version` beside the old.
    """

    version: int
    summary_size: int
    move_size: int
    num_actions: int
    # (g, summary, moves, actions, advice): fills them in, and returns the decision's row of `odds`.
    write: Callable[[Record, Array, Array, Array, Array], int]
    # Rows x actions x outcomes: the first actions are weighed by their exact odds instead.
    odds: Callable[[], Array]

    @cached_property
    def layout(self) -> Layout:
        return Layout(
            [
                Part("summary", (self.summary_size,), "the table"),
                Part("moves", (MOVE_SLOTS, self.move_size), "what each move would do"),
                Part("actions", (MOVE_SLOTS,), "each move's action; NOTHING for an empty slot"),
                Part(
                    "advice", (self.num_actions,), "how far the heuristic rates each below its best"
                ),
                Part("odds_row", (), "the row of `odds` that applies"),
            ]
        )

    def unpack(self, rows: Any) -> tuple[Any, ...]:
        """Views of the parts, from a batch in NumPy or torch."""
        summary, moves, *others, odds_row = (rows[:, at] for at in self.layout.slices.values())
        return summary, moves.reshape(len(rows), MOVE_SLOTS, -1), *others, odds_row[:, 0]


class StateModule(Protocol):
    MIN_SEATS: int
    NUM_ACTIONS: int  # The last one is "wait".
    STATE: np.dtype[Any]  # From `record.state_dtype`.

    @property
    def PHASES(self) -> Sequence[str]: ...


class OptionsModule(Protocol):
    DEFAULTS: dict[str, Any]

    def check_options(self, options: Mapping[str, Any]) -> dict[str, Any]:
        """Return the options in full, in one form for each meaning."""

    def store_options(self, g: Record, options: Mapping[str, Any]) -> None: ...

    def max_decisions(self, g: Record) -> int: ...


class RulesModule(Protocol):
    """Compiled."""

    def start(self, g: Record) -> None: ...

    def apply(self, g: Record, action: int) -> None: ...

    def mark_legal(self, g: Record) -> None: ...

    def is_deciding(self, g: Record, seat: int) -> bool:
        """Several seats may be, when moves are made at once. They share one mask."""

    def refresh(self, g: Record) -> None:
        """Work out the derived fields of a state that was set from outside."""


class ObservationModule(Protocol):
    """Compiled."""

    OBSERVATION: Layout
    SECRETS: Layout

    def observe(self, g: Record, me: int, row: Array) -> None: ...

    def expose_secrets(self, g: Record, row: Array) -> None: ...

    def imagine(self, g: Record, row: Array, me: int) -> bool:
        """Rebuild a state from an observation, or return False if it shows none."""


class PositionModule(Protocol):
    BY_SEAT: str  # A field with one entry for each seat.

    def snapshot(self, g: Record) -> dict[str, Any]: ...

    def restore(self, g: Record, position: Mapping[str, Any]) -> None: ...


class HeuristicModule(Protocol):
    STYLES: dict[str, Any]  # Named tuples of floats; the first is the default.

    def weigh(self, g: Record, style: Any, weights: Array) -> None:
        """Compiled. Fill in a weight for each action of the seat to act."""


class SearchModule(Protocol):
    DEFAULT_BUDGET: int

    def search(self, g: Record, style: Any, budget: int, weights: Array) -> None:
        """Compiled. Like `weigh`."""


@dataclass(frozen=True, eq=False)
class Game:
    name: str
    title: str
    version: int
    package: str  # Holds `text` and `picture`, which are imported only when used.
    state: StateModule
    options: OptionsModule
    rules: RulesModule
    views: ObservationModule
    position: PositionModule
    heuristic: HeuristicModule
    search: SearchModule
    features: Features

    @property
    def player_counts(self) -> range:
        return range(self.state.MIN_SEATS, MAX_SEATS + 1)

    @cached_property
    def num_actions(self) -> int:
        return self.state.NUM_ACTIONS

    @cached_property
    def observation(self) -> Layout:
        return self.views.OBSERVATION

    @cached_property
    def text(self) -> Any:
        return importlib.import_module(f"{self.package}.text")

    @cached_property
    def picture(self) -> Any:
        return importlib.import_module(f"{self.package}.picture")

    @property
    def wait(self) -> int:
        return self.num_actions - 1

    @property
    def env_name(self) -> str:
        return f"{self.name}_v{self.version}"

    @cached_property
    def kernels(self) -> "Kernels":
        from turkeypigs_env.games.kernels import Kernels

        return Kernels(self)

    @cached_property
    def player_kernels(self) -> "PlayerKernels":
        from turkeypigs_env.games.player_kernels import PlayerKernels

        return PlayerKernels(self)

    def __reduce__(self) -> tuple[Any, ...]:
        from turkeypigs_env.games import get_game

        return get_game, (self.name,)
