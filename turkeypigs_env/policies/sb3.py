"""Stable-Baselines3 models as policies, frozen at the moment they are loaded."""

import sys
from collections.abc import Mapping
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
import torch
from gymnasium import ObservationWrapper, spaces
from sb3_contrib.ars.policies import ARSPolicy

from turkeypigs_env.games import GAMES
from turkeypigs_env.games.encoder import FLAT, MOVES, Encoder, encoders_of
from turkeypigs_env.games.game import Game
from turkeypigs_env.games.observation_function import ObservationFunction
from turkeypigs_env.games.observations import ROUNDING, observed_again, shows_the_end
from turkeypigs_env.games.setup import Setup
from turkeypigs_env.jit import Array
from turkeypigs_env.policies import base
from turkeypigs_env.policies.base import Identity, PolicyWithNotes, WrongGameError, softmax_weights
from turkeypigs_env.policies.normalization import find_normalizer
from turkeypigs_env.policies.sb3_files import read_model
from turkeypigs_env.support import checks, files, user_code

_ROWS_CHECKED = 256


class SB3Policy(PolicyWithNotes):
    """An SB3 model, rebuilt from its parts because SB3's `load` reseeds the global generators."""

    is_sb3 = True

    def __init__(
        self,
        setup: Setup,
        name: str,
        source: Any,
        deterministic: bool = False,
        normalize: str | bool | None = None,
    ) -> None:
        super().__init__(setup, name)
        self.deterministic = checks.boolean(deterministic, "deterministic")
        if isinstance(source, Path):
            data, weights = read_model(source)
        else:
            data, weights = vars(source), source.policy.state_dict()
        # torch.compile adds this prefix to the names of the layers.
        weights = {key.replace("_orig_mod.", ""): tensor for key, tensor in weights.items()}
        function = self.observation_function = _function_of(setup.game, name, data)
        if function is None:
            self.observation_mode = _mode_made_for(setup.game, name, data)
        if not all(tensor.isfinite().all() for tensor in weights.values()):
            raise ValueError(f"{name} has weights that are not finite")
        self._normalizer = find_normalizer(name, data, normalize, function)
        if normalize is not False and function is None:
            _check_observations_unaltered(
                setup, name, self._encoder, data, self._normalizer is not None
            )
        elif normalize is not False and _has_observation_wrapper(data.get("env")):
            raise altered_observations(name)
        self._network = _rebuilt(name, data, weights)

    @cached_property
    def notes_dtype(self) -> Any:
        """A recurrent model's notes are the states of its LSTM."""
        lstm = getattr(self._network, "lstm_actor", None)
        return lstm and np.dtype((np.float32, (2, lstm.num_layers, lstm.hidden_size)))

    def with_setup(self, setup: Setup) -> base.Policy:
        # Every table gets its policies through this, perhaps long after they were loaded.
        if self.observation_function is not None:
            self.observation_function.check_unchanged()
        return super().with_setup(setup)

    def weights_hash(self) -> str:
        return files.hash_of([self.deterministic, *(p.numpy() for p in self._network.parameters())])

    def identity(self) -> Identity:
        parts = {"weights": self.weights_hash()}
        if self._normalizer is not None:
            parts["statistics"] = files.hash_of(self._normalizer.statistics())
        if self.observation_function is not None:
            parts["observation function"] = files.hash_of([self.observation_function.outputs])
        for kind in {type(layer) for layer in self._network.modules()}:
            if user_code.is_users_class(kind):
                if (file := getattr(sys.modules.get(kind.__module__), "__file__", None)) is None:
                    return None
                parts[f"code of {kind.__name__}"] = files.hash_file(file)
        return parts

    def bare_network(self) -> Any:
        """Return the model's torch policy, for use on observations that are not normalised."""
        if self._normalizer is not None and self._normalizer.moments():
            raise ValueError(f"the network of {self.name} cannot play without its VecNormalize")
        return self._network

    def stop_sampling(self) -> None:
        self.deterministic = True

    @torch.inference_mode()
    def _weights(self, observations: Array, masks: Array, notes: Array | None) -> Array:
        if self.observation_function is not None:
            observations = self.observation_function(observations)
        network, normalizer = self._network, self._normalizer and self._normalizer.wrapper
        inputs, greedy = as_inputs(network, observations, masks, normalizer), True
        if notes is not None:
            before = tuple(torch.from_numpy(np.moveaxis(notes, 0, 2).copy()))
            actions, after = network.get_distribution(inputs, before, torch.zeros(len(notes)))
            notes[:] = np.moveaxis(torch.stack(after).numpy(), 2, 0)
            logits, greedy = logits_of(actions), self.deterministic
        elif hasattr(network, "get_distribution"):
            logits, greedy = logits_of(network.get_distribution(inputs)), self.deterministic
        elif hasattr(network, "quantile_net"):
            logits = network.quantile_net(inputs).mean(dim=1)
        elif isinstance(network, ARSPolicy):
            logits = network.action_net(network.features_extractor(inputs.float()))
        else:
            logits = network.q_net(inputs)
        return softmax_weights(logits.numpy(), masks, 0.0 if greedy else 1.0)


def as_inputs(network: Any, observations: Array, masks: Array, normalizer: Any) -> Any:
    """Turn a batch into what an SB3 policy takes. `normalizer` is its VecNormalize, or None."""
    given: Any = observations
    if isinstance(network.observation_space, spaces.Dict):
        given = {"observation": observations, "action_mask": masks}
    if normalizer is not None:
        given = normalizer.normalize_obs(given)
    return network.obs_to_tensor(given)[0]


def logits_of(actions: Any) -> Any:
    """Return the logits of an SB3 distribution."""
    return (actions if hasattr(actions, "logits") else actions.distribution).logits


def altered_observations(name: str) -> ValueError:
    return ValueError(
        f"{name} learns from observations that a wrapper has changed, but at other tables it would "
        "be shown plain ones. Make that change with observation=function, or wrap the model in a "
        "bot of your own that makes it"
    )


def _check_observations_unaltered(
    setup: Setup, name: str, encoder: Encoder, data: Mapping[str, Any], is_normalized: bool
) -> None:
    """Raise if a wrapper altered the last training observations, which SB3 keeps and saves."""
    last = data.get("_last_original_obs" if is_normalized else "_last_obs")
    if last is None or data.get("_last_obs") is None:
        return
    layout = encoder.layout
    rows = np.array(last["observation"] if isinstance(last, Mapping) else last, np.float32)
    rows = rows[:_ROWS_CHECKED]
    is_ours = ((rows >= layout.low) & (rows <= layout.high)).all(axis=1)
    if encoder.mode == FLAT and is_ours.all():
        # Re-encoding must give the same row, apart from points, as the scoring rules are unknown.
        is_same = np.abs(observed_again(setup, rows) - rows) <= ROUNDING
        is_over = shows_the_end(setup.game, rows)
        is_ours = (is_same | layout.holds_points).all(axis=1) | is_over
    elif encoder.mode == MOVES:
        is_ours &= rows[:, layout.slices["phase"]].max(axis=1) == 1
    if not is_ours.all():
        raise altered_observations(name)


def _no_rate(_progress: float) -> float:
    return 0.0


def _rebuilt(name: str, data: Mapping[str, Any], weights: Mapping[str, Any]) -> Any:
    kind, advice = data["policy_class"], "wrap the model in a bot of your own"
    try:
        is_ars = issubclass(kind, ARSPolicy)
        arguments = [data["observation_space"], data["action_space"], *[_no_rate] * (not is_ars)]
        with torch.random.fork_rng(devices=[]):
            network = kind(*arguments, **data["policy_kwargs"])
            network.load_state_dict(weights)
    except Exception as error:
        reason = user_code.describe(error)
        raise ValueError(
            f"{name} cannot be rebuilt from its policy_class and policy_kwargs ({reason}); {advice}"
        ) from error
    raters = ("get_distribution", "quantile_net", "q_net")
    if not is_ars and not any(hasattr(network, rater) for rater in raters):
        raise ValueError(f"{name} has a {kind.__name__}, which rates no actions; {advice}")
    return network.requires_grad_(False).eval()


def _has_observation_wrapper(env: Any) -> bool:
    if env is None or getattr(env, "closed", False):
        return False
    adds_the_mask = isinstance(env.observation_space, spaces.Dict)  # That wrapper is allowed.
    return not adds_the_mask and any(env.env_is_wrapped(ObservationWrapper))


def _without_mask(seen: Any) -> Any:
    is_masked = isinstance(seen, spaces.Dict) and set(seen) == {"observation", "action_mask"}
    return seen["observation"] if is_masked else seen


def _function_of(game: Game, name: str, data: Mapping[str, Any]) -> ObservationFunction | None:
    """Return the function that a model's observation space holds, once it is known to work."""
    space = _without_mask(data["observation_space"])
    if not hasattr(space, "observation_function"):
        return None
    if (env := data.get("env")) is not None and _without_mask(env.observation_space) == space:
        space = _without_mask(env.observation_space)  # A loaded model goes on with this function.
    function: ObservationFunction = space.observation_function
    if function.env_name != game.env_name:
        raise WrongGameError(name, function.env_name, game.env_name)
    if data["action_space"] != spaces.Discrete(game.num_actions):
        raise ValueError(f"{name} was trained under a wrapper that changes the actions")
    try:
        function.check_unchanged()
    except ValueError as error:
        raise ValueError(
            f"{name} cannot be shown the observations that it learnt from: {error}. If you have "
            "the function, you can give SB3's load an environment with it, and pass that model"
        ) from error
    return function


def mode_of_spaces(game: Game, observation_space: Any, action_space: Any) -> str | None:
    """The game's observation mode that has these spaces, if any has."""
    for mode, encoder in encoders_of(game).items():
        box = spaces.Box(encoder.layout.low, encoder.layout.high, dtype=encoder.layout.dtype)
        if observation_space == box and action_space == spaces.Discrete(game.num_actions):
            return mode
    return None


def _mode_made_for(game: Game, name: str, data: Mapping[str, Any]) -> str:
    seen, actions = _without_mask(data["observation_space"]), data["action_space"]
    if mode := mode_of_spaces(game, seen, actions):
        return mode
    made_for = f"another game or observation version (observations {seen.shape}, actions {actions})"
    if actions == spaces.Discrete(game.num_actions):
        raise ValueError(
            f"{name} was made for {made_for}, perhaps under a wrapper that stacks or changes "
            "observations. An observation holds all that a seat knows, and observation=function "
            "can change it. Or wrap the model in a bot that makes the same change"
        )
    others = (other.env_name for other in GAMES.values() if mode_of_spaces(other, seen, actions))
    raise WrongGameError(name, next(others, made_for), game.env_name)
