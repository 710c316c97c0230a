"""A game: its modules, and the compiled code that is made from them."""

import pkgutil
from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property
from importlib import resources
from typing import Any

from turkeypigs_env.games.kernels import Dealer, Kernels, Stepper
from turkeypigs_env.games.protocols import (
    CompactModule,
    DrawsModule,
    EventsModule,
    MovesModule,
    ObservationModule,
    OptionsModule,
    PositionModule,
    RulesModule,
    StateModule,
)
from turkeypigs_env.games.record import MAX_SEATS
from turkeypigs_env.jit import Array, KernelNamespace, Record
from turkeypigs_env.jit.cache import hash_sources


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
class Game:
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
        self.dealer = Dealer(self.namespace, self.state, self.rules, self.draws)
        self.env_name = f"{self.name}_v{self.version}"
        self.player_counts = range(self.state.MIN_SEATS, MAX_SEATS + 1)
        self.num_actions, self.wait = self.state.NUM_ACTIONS, self.state.NUM_ACTIONS - 1
        self.observation = self.observer.OBSERVATION

    @cached_property
    def kernels(self) -> Kernels:
        return Kernels(self.namespace, self.state, self.rules, self.observer, self.dealer)

    @cached_property
    def stepper(self) -> Stepper:
        return Stepper(self.namespace, self.state, self.rules)

    def __reduce__(self) -> tuple[Any, ...]:
        return pkgutil.resolve_name, (f"{self.package}:GAME",)
