"""What other libraries' tools need to work with our environments. Others are left as they were."""

import contextlib
import importlib.util
import inspect
import sys
import traceback
from functools import cache
from typing import Any

import gymnasium

_BEFORE_THE_END = {"score": 0, "won": False}
_OUR_KEYS = {"action_mask", "seat", "opponents", "illegal_action"}


def let_names_through_conversions() -> None:
    """`NumpyToTorch` and its kin garble text and fail on arrays of objects, which our infos hold.

    The hook is on `dict`, as Gymnasium's vector environments copy our infos into plain ones.
    """
    with contextlib.suppress(ImportError, gymnasium.error.DependencyNotInstalled):
        from gymnasium.wrappers.array_conversion import array_conversion

        convert = array_conversion.dispatch(dict)

        def sparing_our_names(value: dict[Any, Any], xp: Any, device: Any = None) -> Any:
            if not value.keys() >= _OUR_KEYS:
                return convert(value, xp, device)
            spared = {key: value[key] for key in ("opponents", "final_obs") if key in value}
            rest = {key: each for key, each in value.items() if key not in spared}
            return convert(rest, xp, device) | spared

        array_conversion.register(dict, sparing_our_names)


def refuse_evaluation_without_masks() -> None:
    """Called when a move was replaced, which must not count as that of a model that takes masks.

    SB3 tells an environment nothing of who steps it, so this looks at the calls that led here.
    """
    for frame, _ in traceback.walk_stack(sys._getframe()):
        if frame.f_globals.get("__name__") == "stable_baselines3.common.evaluation":
            model = frame.f_locals.get("model")
            if model is not None and "action_masks" in inspect.signature(model.predict).parameters:
                raise ValueError(
                    "SB3's plain evaluate_policy and EvalCallback give this model no action masks, "
                    "so random moves would be scored as its own. Use turkeypigs_env.evaluate, or "
                    "evaluate_policy and MaskableEvalCallback from sb3_contrib.common.maskable"
                )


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
