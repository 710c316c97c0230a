"""Trained policy networks and their files, which hold no pickle and need only NumPy to run."""

import warnings
from collections.abc import Mapping
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np

from turkeypigs_env.games.game import Game
from turkeypigs_env.games.setup import Setup
from turkeypigs_env.jit import Array
from turkeypigs_env.players import compute_features, get_players, shipped_weights
from turkeypigs_env.players.kernels import CompiledPlayer
from turkeypigs_env.players.policy_net import network
from turkeypigs_env.policies import base
from turkeypigs_env.policies.base import Identity, Policy, WrongGameError
from turkeypigs_env.support import checks
from turkeypigs_env.support.archives import archive_bytes, as_file_error, read_archive
from turkeypigs_env.support.files import hash_of

POLICY_FORMAT = 0
POLICY_FILE = "policy.npz"  # In the folder of a training run.
MAX_TEMPERATURE = 100


class NetworkPolicy(Policy):
    has_exact_probabilities = True

    def __init__(
        self,
        setup: Setup,
        name: str,
        weights: Mapping[str, Array],
        temperature: float = 1.0,
        about: Mapping[str, Any] | None = None,
    ) -> None:
        super().__init__(setup, name)
        self.weights = weights
        self.temperature = checks.number(temperature, "temperature", 0, MAX_TEMPERATURE)
        self.about = dict(about or {})  # Its environment, options and recipe, if from a file.
        self._warn_of_other_rules(setup)

    def _warn_of_other_rules(self, setup: Setup) -> None:
        trained_on = self.about.get("options", {})
        changed = [key for key, value in trained_on.items() if setup.options.get(key) != value]
        if setup.num_players not in self.about.get("players", setup.game.player_counts):
            changed.append("num_players")
        if changed:
            warnings.warn(
                f"{self.name} was trained under other rule options ({', '.join(changed)}), "
                "so it may play these poorly",
                stacklevel=2,
            )

    def with_setup(self, setup: Setup) -> Policy:
        if setup.keywords != self.setup.keywords:
            self._warn_of_other_rules(setup)
        return super().with_setup(setup)

    def identity(self) -> Identity:
        return {"weights": hash_of([self.temperature, *self.weights.values()])}

    def stop_sampling(self) -> None:
        self.temperature = 0.0

    def _action_weights_at(self, games: Array, chosen: Array) -> Array:
        rows, masks = compute_features(self.setup.game, games, chosen)
        logits, _ = network.run_network(get_players(self.setup.game).features, self.weights, rows)
        return base.softmax_weights(logits, masks, self.temperature)

    def action_weights(self, observations: Array, masks: Array, draws: Array) -> Array:
        games = self.determinize(observations, masks, draws)
        return self._action_weights_at(games, np.arange(len(games)))

    def decide_at(self, games: Array, chosen: Array, draws: Array) -> Array:
        # The features read only public fields, so there is no need to build an observation first.
        return base.sample_actions(self._action_weights_at(games, chosen), draws)

    def compiled(self, is_single: bool) -> tuple[CompiledPlayer, Any] | None:
        is_narrow = len(self.weights["trunk.bias"]) <= network.MAX_WIDTH
        if not (is_single and is_narrow and self.temperature >= network.MIN_TEMPERATURE):
            return None
        players = get_players(self.setup.game)
        style = network.Network(players.features.probs(), self.temperature, *self._layers)
        return players.network, style

    @cached_property
    def _layers(self) -> list[Array]:
        return network.layers_of(self.weights)

    def __getstate__(self) -> dict[str, Any]:
        return {name: value for name, value in vars(self).items() if name != "_layers"}

    def to_bytes(self, players: list[int], recipe: Mapping[str, Any]) -> bytes:
        about = {
            "kind": "policy",
            "format": POLICY_FORMAT,
            "environment": self.setup.game.env_name,
            "features": get_players(self.setup.game).features.version,
            "players": players,
            "options": self.setup.options,
            "temperature": self.temperature,
            "recipe": recipe,
        }
        return archive_bytes(about, self.weights)


def weight_shapes(game: Game, width: int) -> dict[str, tuple[int, ...]]:
    """Return each parameter's shape by name, in the order of the network's parameters."""
    shapes: dict[str, tuple[int, ...]] = {}
    for name, (inputs, outputs) in network.layer_sizes(get_players(game).features, width).items():
        shapes |= {f"{name}.weight": (outputs, inputs), f"{name}.bias": (outputs,)}
    return shapes


def check_weights(game: Game, weights: Mapping[str, Array], source: object) -> None:
    expected = weight_shapes(game, np.size(weights.get("trunk.bias", ())))
    if {name: array.shape for name, array in weights.items()} != expected:
        raise ValueError(f"{source} does not hold the layers of a network for {game.env_name}")
    check_finite(weights, source)


def check_finite(weights: Mapping[str, Array], source: object) -> None:
    if not all(a.dtype == np.float32 and np.isfinite(a).all() for a in weights.values()):
        raise ValueError(f"{source} holds weights that are not finite float32 numbers")


def load_network(
    setup: Setup, name: str, path: Path, temperature: float | None = None
) -> NetworkPolicy:
    about, weights = read_archive(path, "policy", POLICY_FORMAT)
    game = setup.game
    with as_file_error(path, "a policy"):
        checks.typed(about.get("environment"), "environment", str)
        checks.integer(about.get("features"), "features", 0)
        checks.typed(about.get("options", {}), "options", dict)
        checks.integers(checks.typed(about.get("players", []), "players", list), "players", 1, 100)
        checks.number(about.get("temperature", 1.0), "temperature", 0, MAX_TEMPERATURE)
    if about["environment"] != game.env_name:
        raise WrongGameError(name, about["environment"][:100], game.env_name)
    newest = get_players(game).features.version
    checks.format_version(about.get("features"), f"the input of {name}", newest)
    check_weights(game, weights, path)
    temperature = about.get("temperature", 1.0) if temperature is None else temperature
    return NetworkPolicy(setup, name, weights, temperature, about)


def load_pretrained(setup: Setup, name: str, temperature: float | None = None) -> NetworkPolicy:
    with shipped_weights(setup.game) as path:
        return load_network(setup, name, path, temperature)
