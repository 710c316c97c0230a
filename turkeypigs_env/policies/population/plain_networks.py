"""The family `plain`: small networks on "moves" that have only ever played themselves."""

from functools import cache, partial

import numpy as np

from turkeypigs_env.games.game import Game
from turkeypigs_env.jit import Array
from turkeypigs_env.players import shipped_weights
from turkeypigs_env.policies.population.script import Script, View
from turkeypigs_env.support.archives import read_archive

_FORMAT = 0
_SHARPNESS = 2.0  # A factor on the logits, so that they sample less freely than in training.


@cache
def _weights_of(game: Game, player: str) -> dict[str, Array]:
    with shipped_weights(game, f"_{player}") as path:
        weights = read_archive(path, "plain network", _FORMAT)[1]
    return {name: array.astype(np.float32) for name, array in weights.items()}


def rate(player: str, view: View) -> Array:
    weights, hidden = _weights_of(view.setup.game, player), view.moves.rows
    for layer in ("trunk.0", "trunk.2"):
        hidden = hidden @ weights[f"{layer}.weight"].T + weights[f"{layer}.bias"]
        hidden = hidden * (1 + np.tanh(hidden / 2)) / 2  # SiLU, in a form that cannot overflow.
    return np.asarray(_SHARPNESS * (hidden @ weights["actor.weight"].T + weights["actor.bias"]))


SCRIPTS = {name: Script(partial(rate, name)) for name in ("plain_novice", "plain_adept")}
