"""Recovering a model's `VecNormalize`. SB3's `model.save` keeps only clues that there was one."""

import pickle
from collections.abc import Mapping
from typing import Any

import cloudpickle
import numpy as np
from stable_baselines3.common.vec_env import VecNormalize

from turkeypigs_env.games.observation_function import ObservationFunction
from turkeypigs_env.support import checks, files
from turkeypigs_env.support.archives import MAX_BYTES, as_file_error

# The files that we write hold the statistics, with the step at which they were taken, as an
# attribute that SB3's `load` keeps. In format 1 they were an entry of the archive.
CARRIED_STATISTICS, SAVED_STATISTICS = "turkeypigs_statistics", "vec_normalize.pkl"
_MIN_KNOWN_SHARE = 0.1
_ADVICE = (
    "save its statistics with env.save('stats.pkl'), and use the spec "
    "\"model.zip(normalize='stats.pkl')\""
)


class Normalizer:
    """A VecNormalize with its pickle, as an unpickled one cannot be pickled or copied again."""

    def __init__(self, pickled: bytes) -> None:
        self._pickled = pickled
        self.wrapper = checks.typed(pickle.loads(pickled), "it", VecNormalize)

    def __reduce__(self) -> tuple[Any, ...]:
        return Normalizer, (self._pickled,)

    def moments(self) -> list[Any]:
        return list(_by_key(self.wrapper.obs_rms).values()) if self.wrapper.norm_obs else []

    def statistics(self) -> Any:
        numbers = [number for each in self.moments() for number in (each.mean, each.var)]
        return [*numbers, self.wrapper.clip_obs, self.wrapper.epsilon]


def _by_key(value: Any) -> Mapping[str, Any]:
    return value if isinstance(value, Mapping) else {"observation": value}


def _shapes(space: Any) -> dict[str, Any]:
    return {key: each.shape for key, each in _by_key(space).items()}


def find_normalizer(
    name: str, model: Mapping[str, Any], given: Any, function: ObservationFunction | None
) -> Normalizer | None:
    """Find the VecNormalize for an SB3 model's attributes. `given` is the `normalize` setting."""
    if given is False:
        return None
    if given is not None:
        pickled = files.read_bytes(str(given), MAX_BYTES)
        with as_file_error(given, "a VecNormalize"):
            normalizer = Normalizer(pickled)
    elif (live := model.get("_vec_normalize_env")) is not None:
        normalizer = Normalizer(cloudpickle.dumps(live))
    elif SAVED_STATISTICS in model:
        with as_file_error(name, "an SB3 model's"):
            normalizer = Normalizer(model[SAVED_STATISTICS])
    elif (carried := model.get(CARRIED_STATISTICS)) and carried[0] == model["num_timesteps"]:
        normalizer = Normalizer(carried[1])
    else:
        _check_needs_none(name, model, function)
        return None
    if _shapes(normalizer.wrapper.observation_space) != _shapes(model["observation_space"]):
        raise ValueError(f"the VecNormalize statistics of {name} are of other observations")
    # `imitate` counts no steps, but leaves its last observations.
    is_trained = model.get("num_timesteps") or model.get("_last_original_obs") is not None
    for each in normalizer.moments():
        if not np.isfinite([each.mean, each.var]).all():
            raise ValueError(f"the VecNormalize statistics of {name} are not finite")
        if each.count < 1 and is_trained:
            raise ValueError(f"{name} is trained, but its VecNormalize is new and empty; {_ADVICE}")
    return normalizer


def _check_needs_none(
    name: str, model: Mapping[str, Any], function: ObservationFunction | None
) -> None:
    # SB3 sets `_last_original_obs` under VecNormalize, and always if there is a replay buffer.
    original, last = model.get("_last_original_obs"), model.get("_last_obs")
    if original is None:
        return
    if last is None:  # SB3 clears `_last_obs` when a model is given an environment.
        if "buffer_size" not in model:
            raise ValueError(
                f"{name} was trained under VecNormalize, and has since been given an environment "
                f"without it. If that normalised observations, {_ADVICE}; if not, save the model "
                'and use the spec "model.zip(normalize=False)"'
            )
        return
    if function is not None:
        # A function's outputs have no bounds to test. But many of them recur from one observation
        # to the next, whereas normalised values almost never equal an output that we know.
        seen, raw = _by_key(last)["observation"], _by_key(original)["observation"]
        is_known = np.isin(seen[seen != 0], np.append(function.outputs, raw))
        if model.get("env") is None and is_known.sum() < _MIN_KNOWN_SHARE * len(is_known):
            raise ValueError(
                f"{name} may have been trained under VecNormalize. If so, {_ADVICE}; if not, use "
                '"model.zip(normalize=False)"'
            )
        return
    for key, space in _by_key(model["observation_space"]).items():
        seen, raw = _by_key(last)[key], _by_key(original)[key]
        has_lost_its_ones = (raw == 1).any() and not (seen == 1).any()
        if has_lost_its_ones or (seen < getattr(space, "low", 0)).any():
            raise ValueError(f"{name} was trained under VecNormalize, so it needs that: {_ADVICE}")
