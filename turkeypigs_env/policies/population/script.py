"""Scripts: players that rate a batch of decisions with NumPy, from the observations alone."""

from collections.abc import Callable
from functools import cached_property
from typing import NamedTuple

from turkeypigs_env.games.encoder import get_encoder
from turkeypigs_env.games.layout import Layout
from turkeypigs_env.games.observations import convert
from turkeypigs_env.games.setup import Setup
from turkeypigs_env.jit import Array


class Parts:
    """Observations whose parts are attributes, in the shapes and units of `observation_parts`."""

    def __init__(self, layout: Layout, rows: Array) -> None:
        self.layout, self.rows = layout, rows

    def __getattr__(self, name: str) -> Array:
        return self.layout.part(self.rows, name)


class View:
    """What a script knows of a batch of its decisions. Every array has a row for each."""

    def __init__(self, setup: Setup, observations: Array, masks: Array, memory: Array) -> None:
        self.setup = setup
        self.flat, self.legal = Parts(setup.game.observation, observations), masks != 0
        self.memory = memory  # Zeros at a game's start. What a script writes there stays.

    @cached_property
    def moves(self) -> Parts:
        encoder = get_encoder(self.setup.game, "moves")
        return Parts(encoder.layout, convert(self.setup, encoder, self.flat.rows))


class Script(NamedTuple):
    rate: Callable[[View], Array]  # Logits: legal actions are drawn from their softmax.
    memory_size: int = 0
