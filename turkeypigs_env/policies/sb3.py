"""Stable-Baselines3 models as policies, frozen at the moment they are loaded."""

import copy
import pickle
import zipfile
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np
import torch
from gymnasium import spaces
from stable_baselines3.common.save_util import load_from_zip_file

from turkeypigs_env.games import GAMES
from turkeypigs_env.games.game import Game
from turkeypigs_env.games.setup import Setup
from turkeypigs_env.policies.base import Policy, WrongGameError, hash_of, softmax_weights
from turkeypigs_env.support import checks, files
from turkeypigs_env.support.archives import MAX_BYTES
from turkeypigs_env.support.compiled import Array


class SB3Policy(Policy):
    """Built from a model's parts, because `load` would reseed the global generators."""

    SETTINGS = ("deterministic", "normalize")

    def __init__(
        self,
        setup: Setup,
        name: str,
        source: Any,
        deterministic: bool = False,
        normalize: str | None = None,
    ) -> None:
        super().__init__(setup, name)
        self.deterministic = checks.boolean(deterministic, "deterministic")
        if isinstance(source, Path):
            data, weights = _read_model(source)
        else:
            data, weights = vars(source), source.policy.state_dict()
        _check_made_for(setup.game, name, data)
        if "lstm_actor.weight_ih_l0" in weights:
            raise ValueError(
                f"{name} is recurrent, and policies keep no state between decisions. "
                "The observation holds all that a seat knows, so train one without memory"
            )
        if not all(tensor.isfinite().all() for tensor in weights.values()):
            raise ValueError(f"{name} has weights that are not finite")
        self._normalizer = _normalizer(name, data, normalize)
        with torch.random.fork_rng(devices=[]):
            self._network = data["policy_class"](
                data["observation_space"], data["action_space"], _no_rate, **data["policy_kwargs"]
            )
        self._network.load_state_dict(weights)
        self._network.requires_grad_(False).eval()

    def fingerprint(self) -> str:
        return hash_of([self.deterministic, *(p.numpy() for p in self._network.parameters())])

    def stop_sampling(self) -> None:
        self.deterministic = True

    def weigh(self, observations: Array, masks: Array, draws: Array) -> Array:
        given: Any = observations
        if isinstance(self._network.observation_space, spaces.Dict):
            given = {"observation": observations, "action_mask": masks}
        if self._normalizer is not None:
            given = self._normalizer.normalize_obs(given)
        network, greedy = self._network, True
        inputs = network.obs_to_tensor(given)[0]
        if hasattr(network, "get_distribution"):
            logits = network.get_distribution(inputs).distribution.logits
            greedy = self.deterministic
        elif hasattr(network, "quantile_net"):
            logits = network.quantile_net(inputs).mean(dim=1)
        else:
            logits = network.q_net(inputs)
        return softmax_weights(logits.numpy(), masks, 0.0 if greedy else 1.0)


def _no_rate(_progress: float) -> float:
    return 0.0


def _read_model(path: Path) -> tuple[Mapping[str, Any], Any]:
    try:
        data, parameters, _ = load_from_zip_file(path, device="cpu")
        if not data or "policy" not in parameters:
            raise ValueError("it holds no policy")
    except (ValueError, zipfile.BadZipFile) as error:
        raise ValueError(f"{path} is neither a saved policy nor an SB3 model: {error}") from None
    return data, parameters["policy"]


def _fits(game: Game, data: Mapping[str, Any]) -> bool:
    seen, layout = data["observation_space"], game.observation
    if isinstance(seen, spaces.Dict) and set(seen) == {"observation", "action_mask"}:
        seen = seen["observation"]
    return bool(
        seen == spaces.Box(layout.low, layout.high)
        and data["action_space"] == spaces.Discrete(game.num_actions)
    )


def _check_made_for(game: Game, name: str, data: Mapping[str, Any]) -> None:
    if not _fits(game, data):
        unknown = (
            f"another game or observation version (observations {data['observation_space'].shape}, "
            f"actions {data['action_space']})"
        )
        made_for = next((other.env_name for other in GAMES.values() if _fits(other, data)), unknown)
        raise WrongGameError(name, made_for, game.env_name)


def _normalizer(name: str, data: Mapping[str, Any], path: str | None) -> Any:
    if path is not None:
        return pickle.loads(files.read_bytes(str(path), MAX_BYTES))
    if (live := data.get("_vec_normalize_env")) is not None:
        return copy.deepcopy(live)  # Its copies leave the environment behind.
    last, space = data.get("_last_obs"), data["observation_space"]
    was_wrapped = data.get("_last_original_obs") is not None and isinstance(last, np.ndarray)
    if was_wrapped and (last < space.low).any():
        raise ValueError(
            f"{name} was trained under VecNormalize, and needs its statistics: save them with "
            "env.save('stats.pkl') and use the spec \"model.zip(normalize='stats.pkl')\""
        )
    return None
