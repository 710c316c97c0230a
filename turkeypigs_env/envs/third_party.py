"""What other libraries need of our environments: ids in their registries, and some hooks.

The hooks are for Gymnasium's array wrappers, SB3 and Minari. They affect only our environments.
"""

import contextlib
import importlib.util
import inspect
import sys
import traceback
from functools import cache
from typing import Any

import gymnasium
import numpy as np
import pettingzoo

from turkeypigs_env.games import GAMES
from turkeypigs_env.games.game import Game
from turkeypigs_env.games.record import MAX_SEATS

_BEFORE_THE_END = {
    "score": 0,
    "won": False,
    "scores": np.zeros(MAX_SEATS, np.int64),
    "eliminated": np.zeros(MAX_SEATS, bool),
}
_OUR_KEYS = {"action_mask", "seat", "opponents", "illegal_action"}


def register_game(game: Game) -> None:
    """Make a game known by its name, in every interface and command."""
    GAMES[game.name] = game
    keywords = {"game": game.name}
    gymnasium.register(
        f"turkeypigs/{game.name.title().replace('_', '')}-v{game.version}",
        entry_point="turkeypigs_env.envs.single:GameEnv",
        vector_entry_point="turkeypigs_env.envs.vector:GameVectorEnv",
        kwargs=keywords,
        # Wrappers would hide action_masks(); the environment checks the order of calls itself.
        order_enforce=False,
        disable_env_checker=True,
    )
    if not hasattr(pettingzoo, "register"):  # Version 1.26 has no registry.
        return
    name = f"turkeypigs/{game.name}-v{game.version}"
    pettingzoo.register("aec", name, "turkeypigs_env.envs.aec:GameAECEnv", kwargs=keywords)
    pettingzoo.register(
        "parallel", name, "turkeypigs_env.envs.parallel:GameParallelEnv", kwargs=keywords
    )


def register_all() -> None:
    exempt_names_from_array_conversion()
    for game in GAMES.values():
        register_game(game)


def exempt_names_from_array_conversion() -> None:
    """Stop wrappers like `NumpyToTorch` from garbling our infos' text or failing on their objects.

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
    """Raise if SB3 is evaluating a maskable model without masks. Call it after an illegal action.

    The random replacement must not be scored as the model's own move. SB3 does not tell an
    environment who is stepping it, so this inspects the call stack.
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
    """An info whose keys look the same at every step to JAX, which Minari uses to stack infos."""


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
    """Wrap the info, if Minari is imported, so that Minari sees the same keys at every step.

    Earlier infos cannot simply have the final keys, as programs detect the end by `"won" in info`.
    """
    if "minari" not in sys.modules:
        return info
    _tell_jax()
    return RecordableInfo(info)
