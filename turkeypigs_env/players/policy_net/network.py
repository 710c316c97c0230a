"""The network of trained policies. NumPy and torch share one definition of its forward pass."""

from collections.abc import Callable, Mapping
from contextlib import AbstractContextManager
from importlib import resources
from pathlib import Path
from typing import Any

import numpy as np

from turkeypigs_env.games.game import Game
from turkeypigs_env.jit import Array
from turkeypigs_env.players import get_players

GOAL_SCALE = 8.0  # Probabilities differ little between keeps, so they need large weights.
TRUST_SCALE = 4.0
NO_SLOT_LOGIT = -30.0  # The logit of a legal move that got no slot.


def shipped_weights(game: Game, suffix: str = "") -> AbstractContextManager[Path]:
    """Give a real path to the shipped weights, even if the package is in a zip archive."""
    name = f"{get_players(game).game.env_name}{suffix}.npz"
    return resources.as_file(resources.files("turkeypigs_env.players") / "weights" / name)


def layer_sizes(game: Game, width: int) -> dict[str, tuple[int, int]]:
    """Return each layer's input size and output size."""
    features, narrow = get_players(game).features, width // 3 // 8 * 8 + 8
    return {
        "move": (features.move_size, narrow),
        "summary": (features.summary_size, width),
        "pooled": (narrow, width),
        "trunk": (width, width),
        "slot": (narrow, narrow),
        "context": (width, narrow),
        "choice": (narrow, 1),
        "goals": (width, max(features.probs().shape[2], 1)),
        "trust": (width, 1),
        "value": (width, 1),
    }


def forward(
    layer: Callable[[str, Any], Any], relu: Callable[[Any], Any], summary: Any, moves: Any
) -> tuple[Any, Any, Any, Any]:
    """Return the move slots' logits, the dice goals' weights, the advice's weight and the value."""
    embedded = relu(layer("move", moves))
    hidden = relu(layer("summary", summary) + layer("pooled", embedded.sum(1)))
    hidden = hidden + relu(layer("trunk", hidden))
    in_context = relu(layer("slot", embedded) + layer("context", hidden)[:, None])
    goals = layer("goals", hidden) * GOAL_SCALE
    trust = layer("trust", hidden) * TRUST_SCALE
    return layer("choice", in_context)[..., 0], goals, trust, layer("value", hidden)[:, 0]


def compute_features(game: Game, games: Array, indices: Array) -> tuple[Array, Array]:
    """The network's input and the mask, for the seat to act in each of these games."""
    rows = np.empty((len(indices), get_players(game).features.layout.size), np.float32)
    masks = np.empty((len(indices), game.num_actions), np.int8)
    get_players(game).write_features(games, indices, rows, masks)
    return rows, masks


def run_network(game: Game, weights: Mapping[str, Array], rows: Array) -> tuple[Array, Array]:
    """The logits of all actions, and the value, with NumPy alone."""

    def layer(name: str, inputs: Array) -> Array:
        outputs = inputs.reshape(-1, inputs.shape[-1]) @ weights[f"{name}.weight"].T
        outputs += weights[f"{name}.bias"]
        return np.reshape(outputs, (*inputs.shape[:-1], -1))

    features = get_players(game).features
    summary, moves, actions, advice, probs_row = features.unpack(rows)
    slots, goals, trust, values = forward(layer, lambda x: np.maximum(x, 0, out=x), summary, moves)
    logits = np.full((len(rows), game.num_actions), NO_SLOT_LOGIT, np.float32)
    probs = features.probs()
    if probs.size:
        logits[:, : probs.shape[1]] = (probs[probs_row.astype(int)] @ goals[..., None])[..., 0]
    # Empty slots hold -1, so they land on "wait", which no deciding seat may play.
    logits[np.arange(len(rows))[:, None], actions.astype(int)] = slots
    return logits + trust * advice, values
