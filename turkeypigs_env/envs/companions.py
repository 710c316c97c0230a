"""What Gymnasium's companions need of our infos. Each is told through a hook of its own."""

import contextlib
import importlib.util
import sys
from collections.abc import Iterable
from functools import cache
from typing import Any

import gymnasium
import numpy as np

_BEFORE_THE_END = {"score": 0, "won": False}


def let_names_through_conversions() -> None:
    """`NumpyToTorch` and its kin garble text, and fail on arrays of objects. Now both pass."""
    with contextlib.suppress(ImportError, gymnasium.error.DependencyNotInstalled):
        from gymnasium.wrappers.array_conversion import array_conversion

        convert = array_conversion.dispatch(Iterable)

        def unless_objects(value: Any, xp: Any, device: Any = None) -> Any:
            is_numbers = isinstance(value, np.ndarray) and value.dtype != object
            return convert(value, xp, device) if is_numbers else value

        for kind in (str, np.ndarray):
            array_conversion.register(kind, unless_objects)


class RecordableInfo(dict[str, Any]):
    """An info that JAX, with which Minari stacks them, sees with the same keys at every step."""


def _flatten(info: RecordableInfo) -> tuple[list[Any], tuple[str, ...]]:
    whole = _BEFORE_THE_END | info
    return [whole[key] for key in sorted(whole)], tuple(sorted(whole))


@cache
def _tell_jax() -> None:
    if importlib.util.find_spec("jax") is not None:
        from jax.tree_util import register_pytree_node

        register_pytree_node(
            RecordableInfo,
            _flatten,
            lambda keys, values: RecordableInfo(zip(keys, values, strict=True)),
        )


def for_recording(info: dict[str, Any]) -> dict[str, Any]:
    """Programs take `"won" in info` for the end, so earlier infos cannot simply have that key."""
    if "minari" not in sys.modules:
        return info
    _tell_jax()
    return RecordableInfo(info)
