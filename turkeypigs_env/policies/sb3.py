"""Stable-Baselines3 models as policies, frozen at the moment they are loaded."""

import io
import json
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import torch
from gymnasium import spaces
from sb3_contrib.ars.policies import ARSPolicy
from stable_baselines3.common.save_util import json_to_data

from turkeypigs_env.games import GAMES
from turkeypigs_env.games.game import Game
from turkeypigs_env.games.setup import Setup
from turkeypigs_env.policies.base import Policy, WrongGameError, hash_of, softmax_weights
from turkeypigs_env.policies.contents import hash_contents
from turkeypigs_env.policies.normalization import find_normalizer
from turkeypigs_env.support import checks, files, user_code
from turkeypigs_env.support.archives import blaming, checked_zip
from turkeypigs_env.support.compiled import Array

MAX_MODEL_BYTES = 2_000_000_000
_NEEDED = ("policy_class", "policy_kwargs", "observation_space", "action_space")
_CLUES = ("_last_obs", "_last_original_obs", "num_timesteps", "buffer_size")  # To VecNormalize.


class SB3Policy(Policy):
    """Built from a model's parts, because `load` would reseed the global generators."""

    SETTINGS = ("deterministic", "normalize")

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
            data, weights = _read_model(source)
        else:
            data, weights = vars(source), source.policy.state_dict()
        # torch.compile puts its own name before those of the layers.
        weights = {key.replace("_orig_mod.", ""): tensor for key, tensor in weights.items()}
        _check_made_for(setup.game, name, data)
        if "lstm_actor.weight_ih_l0" in weights:
            raise ValueError(
                f"{name} is recurrent, and policies keep no state between decisions. "
                "The observation holds all that a seat knows, so train one without memory"
            )
        if not all(tensor.isfinite().all() for tensor in weights.values()):
            raise ValueError(f"{name} has weights that are not finite")
        self._normalizer = find_normalizer(name, data, normalize)
        self._network = _rebuilt(name, data, weights)

    def fingerprint(self) -> str:
        return hash_of([self.deterministic, *(p.numpy() for p in self._network.parameters())])

    def contents_hash(self) -> str:
        return hash_contents([self._network, self._normalizer and self._normalizer.statistics()])

    def stop_sampling(self) -> None:
        self.deterministic = True

    def weigh(self, observations: Array, masks: Array, draws: Array) -> Array:
        given: Any = observations
        if isinstance(self._network.observation_space, spaces.Dict):
            given = {"observation": observations, "action_mask": masks}
        if self._normalizer is not None:
            given = self._normalizer.wrapper.normalize_obs(given)
        network, greedy = self._network, True
        inputs = network.obs_to_tensor(given)[0]
        if hasattr(network, "get_distribution"):
            logits = network.get_distribution(inputs).distribution.logits
            greedy = self.deterministic
        elif hasattr(network, "quantile_net"):
            logits = network.quantile_net(inputs).mean(dim=1)
        elif isinstance(network, ARSPolicy):
            logits = network.action_net(network.features_extractor(inputs.float()))
        else:
            logits = network.q_net(inputs)
        return softmax_weights(logits.numpy(), masks, 0.0 if greedy else 1.0)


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
    if not (
        is_ars or any(hasattr(network, a) for a in ("get_distribution", "quantile_net", "q_net"))
    ):
        raise ValueError(f"{name} has a {kind.__name__}, which rates no actions; {advice}")
    return network.requires_grad_(False).eval()


def _read_model(path: Path) -> tuple[Mapping[str, Any], Any]:
    """Only what play needs, so that a schedule from a module that is absent does no harm."""
    user_code.allow_imports_from(Path.cwd())
    contents = files.read_bytes(path, MAX_MODEL_BYTES)
    with blaming(path, "an SB3 model's"):
        archive = checked_zip(contents, MAX_MODEL_BYTES)
        saved = files.parse_json(archive.read("data").decode())
        wanted = {key: saved[key] for key in (*_NEEDED, *saved.keys() & _CLUES)}
        weights = torch.load(io.BytesIO(archive.read("policy.pth")), "cpu", weights_only=True)
        for key, tensor in weights.items():
            checks.typed(tensor, key, torch.Tensor)
    try:
        data = json_to_data(json.dumps(wanted))
        if missing := [key for key in _NEEDED if key not in data]:  # SB3 has warned, and gone on.
            raise ImportError(f"its {missing[0]} names something that is gone")
    except user_code.FAILURES as error:
        raise ValueError(
            f"{path} needs code that cannot be loaded: {user_code.describe(error)}. If that is "
            "your own module, work in its folder or add that to PYTHONPATH"
        ) from error
    with blaming(path, "an SB3 model's"):
        for key in ("observation_space", "action_space"):
            checks.typed(data[key], key, spaces.Space)
    return data, weights


def _observations(data: Mapping[str, Any]) -> Any:
    seen = data["observation_space"]
    is_masked = isinstance(seen, spaces.Dict) and set(seen) == {"observation", "action_mask"}
    return seen["observation"] if is_masked else seen


def _fits(game: Game, data: Mapping[str, Any]) -> bool:
    return bool(
        _observations(data) == spaces.Box(game.observation.low, game.observation.high)
        and data["action_space"] == spaces.Discrete(game.num_actions)
    )


def _check_made_for(game: Game, name: str, data: Mapping[str, Any]) -> None:
    if _fits(game, data):
        return
    shapes = f"observations {_observations(data).shape}, actions {data['action_space']}"
    made_for = f"another game or observation version ({shapes})"
    if data["action_space"] == spaces.Discrete(game.num_actions):
        raise ValueError(
            f"{name} was made for {made_for}, perhaps under a wrapper that stacks or changes "
            "observations. Train without that, as an observation holds all that a seat knows, or "
            "wrap the model in a bot that makes the same change"
        )
    made_for = next((other.env_name for other in GAMES.values() if _fits(other, data)), made_for)
    raise WrongGameError(name, made_for, game.env_name)
