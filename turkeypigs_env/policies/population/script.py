"""Scripts: players that rate a batch of decisions with NumPy, from the observations alone."""

from collections.abc import Callable
from functools import cache, cached_property, partial
from typing import NamedTuple

import numpy as np

from turkeypigs_env.games.encoder import get_encoder
from turkeypigs_env.games.game import Game
from turkeypigs_env.games.layout import Layout
from turkeypigs_env.games.observations import convert
from turkeypigs_env.games.setup import Setup
from turkeypigs_env.jit import Array
from turkeypigs_env.players import shipped_weights
from turkeypigs_env.support.archives import read_archive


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


# The family `plain` of both test halves: small networks on "moves" that only played themselves.

_FORMAT = 0
_SHARPNESS = 2.0  # A factor on the logits, so that they sample less freely than in training.


@cache
def _weights_of(game: Game, player: str) -> dict[str, Array]:
    with shipped_weights(game, f"_{player}") as path:
        weights = read_archive(path, "plain network", _FORMAT)[1]
    return {name: array.astype(np.float32) for name, array in weights.items()}


def _rate_by_network(player: str, view: View) -> Array:
    weights, hidden = _weights_of(view.setup.game, player), view.moves.rows
    for layer in ("trunk.0", "trunk.2"):
        hidden = hidden @ weights[f"{layer}.weight"].T + weights[f"{layer}.bias"]
        hidden = hidden * (1 + np.tanh(hidden / 2)) / 2  # SiLU, in a form that cannot overflow.
    return np.asarray(_SHARPNESS * (hidden @ weights["actor.weight"].T + weights["actor.bias"]))


PLAIN = {name: Script(partial(_rate_by_network, name)) for name in ("plain_novice", "plain_adept")}
