"""Scripts: players that rate a batch of decisions with NumPy, from the observations alone."""

from collections.abc import Callable
from functools import cached_property
from typing import NamedTuple

import numpy as np

from turkeypigs_env.games.encoder import get_encoder
from turkeypigs_env.games.layout import Layout
from turkeypigs_env.games.observations import convert
from turkeypigs_env.games.record import MAX_SEATS
from turkeypigs_env.games.setup import Setup
from turkeypigs_env.jit import Array
from turkeypigs_env.policies.base import Identity, Policy, sample_actions, softmax_weights


class Parts:
    """Observations whose parts are attributes, in the shapes and units of `observation_parts`."""

    def __init__(self, layout: Layout, rows: Array) -> None:
        self.layout, self.rows = layout, rows

    def __getattr__(self, name: str) -> Array:
        return self.layout.part(self.rows, name)


class View:
    """What a script knows of a batch of its decisions. Every array has a row for each."""

    def __init__(self, setup: Setup, observations: Array, masks: Array, memory: Array) -> None:
        self._setup = setup
        self.flat, self.legal = Parts(setup.game.observation, observations), masks != 0
        self.memory = memory  # Zeros at a game's start. What a script writes there stays.

    @cached_property
    def moves(self) -> Parts:
        encoder = get_encoder(self._setup.game, "moves")
        return Parts(encoder.layout, convert(self._setup, encoder, self.flat.rows))


class Script(NamedTuple):
    rate: Callable[[View], Array]  # Logits: legal actions are drawn from their softmax.
    memory_size: int = 0


class ScriptPolicy(Policy):
    def __init__(self, setup: Setup, name: str, player: str, script: Script) -> None:
        super().__init__(setup, name)
        self.player, self.script = player, script
        self.has_memory = script.memory_size > 0
        self.has_exact_probabilities = not self.has_memory
        self.forget_games()

    def identity(self) -> Identity:
        return {"spec": f"population({self.player})"}

    def _weights(self, observations: Array, masks: Array, memory: Array) -> Array:
        logits = self.script.rate(View(self.setup, observations, masks, memory))
        return softmax_weights(logits, masks, 1.0)

    def action_weights(self, observations: Array, masks: Array, draws: Array) -> Array:
        return self._weights(observations, masks, np.zeros((len(masks), 0)))

    def forget_games(self) -> None:
        self._memory = np.zeros((0, MAX_SEATS, self.script.memory_size))

    def begin_games(self, games: Array, indices: Array, held: Array) -> None:
        self._memory[indices[indices < len(self._memory)]] = 0

    def decide_at(self, games: Array, chosen: Array, draws: Array) -> Array:
        if len(self._memory) != len(games):
            self._memory = np.zeros((len(games), *self._memory.shape[1:]))
        places = chosen, games["to_act"][chosen]
        memory = self._memory[places]
        weights = self._weights(*self.observe_at(games, chosen), memory)
        self._memory[places] = memory
        return sample_actions(weights, draws)
