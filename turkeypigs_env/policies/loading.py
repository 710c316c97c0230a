"""From a spec to a policy."""

import ast
import importlib
import os
import re
import sys
import zipfile
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any, Protocol, TypeAlias

from turkeypigs_env.games.setup import DEFAULT_PLAYERS, Setup
from turkeypigs_env.players.network import pretrained_path
from turkeypigs_env.policies.base import Policy, WrongGameError
from turkeypigs_env.policies.scripted import HeuristicPolicy, RandomPolicy, SearchPolicy
from turkeypigs_env.policies.trained import POLICY_FILE, NetworkPolicy, load_network
from turkeypigs_env.policies.user import UserPolicy
from turkeypigs_env.support import checks, extras


class _Acts(Protocol):
    def act(self, observation: Any, action_mask: Any, /) -> Any: ...


class _Predicts(Protocol):
    def predict(self, observation: Any, /) -> Any: ...


PolicySpec: TypeAlias = str | os.PathLike[str] | Callable[..., Any] | _Acts | _Predicts

_SCRIPTED: dict[str, Any] = {
    "random": RandomPolicy,
    "heuristic": HeuristicPolicy,
    "search": SearchPolicy,
}
BUILT_IN = (*_SCRIPTED, "pretrained")
_IMPORTABLE = re.compile(r"[A-Za-z_][\w.]*:[A-Za-z_][\w.]*")
_WITH_SETTINGS = re.compile(r"(.+)\(([^()]*)\)", re.DOTALL)
_WITH_NESTED_SETTINGS = re.compile(r"([^()]+)\((.*)\)", re.DOTALL)
_MAX_SPEC_LENGTH = 4096


def load_policy(
    spec: PolicySpec,
    game: str,
    *,
    seed: int | None = None,
    deterministic: bool = False,
    num_players: int = DEFAULT_PLAYERS,
    **options: Any,
) -> Policy:
    """Turn a spec into a `Policy`. Loading an SB3 file runs its pickled code.

    Args:
        spec: `"random"`, `"heuristic"`, `"search"` or `"pretrained"`, with any settings as in
            `"search(budget=200)"`; the path of a saved policy or SB3 model; an SB3 model; an
            object with `act`, or a function like it; or `"package.module:name"`.
        game: The game's name.
        seed: For the policy's own chance.
        deterministic: Make a trained policy play its likeliest action.
        num_players, options: Those of the games that it will play.

    Examples:
        >>> policy = load_policy("heuristic(style=cautious)", "happy_turkey_day", seed=0)
        >>> step = GameBatch("happy_turkey_day", 8).reset()
        >>> policy.act(step.observations, step.action_masks).shape
        (8,)
    """
    policy = policy_for(Setup.for_call(load_policy, game, num_players, options), spec)
    if checks.boolean(deterministic, "deterministic"):
        policy.stop_sampling()
    if seed is not None:
        policy.reset(seed)
    return policy


def policy_for(setup: Setup, spec: Any) -> Policy:
    if isinstance(spec, os.PathLike):
        return _from_file(setup, str(spec), Path(spec), {})
    if isinstance(spec, str):
        return _from_text(setup, spec.strip())
    return _from_object(setup, None, spec, {})


def runs_no_code(spec: str) -> bool:
    """Whether a spec is built in or one of our own files, and so safe to take from a stranger."""
    head = _split(spec.strip())[0]
    found = _find_file(Path(head))
    return head.lower() in BUILT_IN or not (found is None or _is_sb3(found) or _is_import(head))


def _split(spec: str) -> tuple[str, str]:
    """A spec's head, and the settings in brackets after it."""
    match = _WITH_SETTINGS.fullmatch(spec) or _WITH_NESTED_SETTINGS.fullmatch(spec)
    return (match[1].strip(), match[2]) if match and not os.path.exists(spec) else (spec, "")


def _is_import(head: str) -> bool:
    return bool(_IMPORTABLE.fullmatch(head)) and not os.path.exists(head)


def _find_file(path: Path) -> Path | None:
    given = Path(os.path.expanduser(path))
    return next(filter(os.path.isfile, (given, given / POLICY_FILE, Path(f"{given}.zip"))), None)


def _is_sb3(path: Path) -> bool:
    try:
        with zipfile.ZipFile(path) as archive:
            return "policy.pth" in archive.namelist()
    except (OSError, zipfile.BadZipFile):
        return False


def _from_text(setup: Setup, spec: str) -> Policy:
    if len(spec) > _MAX_SPEC_LENGTH:
        raise ValueError(f"a policy spec has at most {_MAX_SPEC_LENGTH} characters")
    head, written = _split(spec)
    if head.lower() in _SCRIPTED:
        kind = _SCRIPTED[head.lower()]
        policy: Policy = kind(setup, spec, **_settings(spec, written, kind.SETTINGS))
        return policy
    if head.lower() == "pretrained":
        settings = _settings(spec, written, NetworkPolicy.SETTINGS)
        return load_network(setup, spec, pretrained_path(setup.game), **settings)
    settings = _settings(spec, written, None)
    if _is_import(head):
        return _from_object(setup, spec, _import(head), settings)
    return _from_file(setup, spec, Path(head), settings)


def _settings(spec: str, written: str, allowed: tuple[str, ...] | None) -> dict[str, Any]:
    """Read "budget=200, style=greedy". Bare words are text; nothing is run."""

    def value(node: ast.expr) -> Any:
        if isinstance(node, ast.Name):
            return {"true": True, "false": False}.get(node.id.lower(), node.id)
        return ast.literal_eval(node)

    try:
        call: Any = ast.parse(f"settings({written})", mode="eval").body
        unnamed = [value(node) for node in call.args]
        named = {keyword.arg: value(keyword.value) for keyword in call.keywords}
        settings = dict(zip((allowed or ())[: len(unnamed)], unnamed, strict=True))
        if len(named) != len(call.keywords) or None in named or named.keys() & settings:
            raise ValueError
    except (SyntaxError, ValueError, TypeError, RecursionError):
        raise ValueError(
            f"cannot read the settings of {spec!r}; write each once, as in search(budget=200)"
        ) from None
    settings |= named
    return settings if allowed is None else dict(checks.mapping(settings, spec, allowed))


def _import(name: str) -> Any:
    module, _, attribute = name.partition(":")
    # As with `python -m`, modules in the working folder can be named, but only as a last resort.
    if str(Path.cwd()) not in sys.path:
        sys.path.append(str(Path.cwd()))
    try:
        found = importlib.import_module(module)
        for part in attribute.split("."):
            found = getattr(found, part)
    except Exception as error:
        raise ValueError(
            f"cannot load the policy {name}: {type(error).__name__}: {error}"
        ) from error
    return found


def _from_file(setup: Setup, name: str, path: Path, settings: Mapping[str, Any]) -> Policy:
    found = _find_file(path)
    if found is None:
        raise ValueError(
            f"there is no policy or file {checks.shown(name)}{checks.suggestion(path, BUILT_IN)}; "
            f"a policy is one of {', '.join(BUILT_IN)}, a saved file, or package.module:name"
        )
    if _is_sb3(found):
        return _from_sb3(setup, name, found, settings)
    return load_network(
        setup, name, found, **checks.mapping(settings, name, NetworkPolicy.SETTINGS)
    )


def _from_sb3(setup: Setup, name: str, source: Any, settings: Mapping[str, Any]) -> Policy:
    extras.require("train", "an SB3 model", "stable_baselines3", "sb3_contrib")
    from turkeypigs_env.policies.sb3 import SB3Policy

    return SB3Policy(setup, name, source, **checks.mapping(settings, name, SB3Policy.SETTINGS))


def _from_object(setup: Setup, name: str | None, spec: Any, settings: Mapping[str, Any]) -> Policy:
    if isinstance(spec, type):
        name = name or spec.__name__
        try:
            spec = spec(**settings)
        except Exception as error:
            raise ValueError(f"cannot make the policy {name}: {error!r}") from error
        settings = {}
    if isinstance(spec, Policy):
        if spec.setup.game is not setup.game:
            raise WrongGameError(spec.name, spec.setup.game.env_name, setup.game.env_name)
        return spec.under(setup)
    name = name or str(getattr(spec, "__name__", type(spec).__name__))
    if hasattr(spec, "policy_class") and hasattr(spec, "predict"):
        return _from_sb3(setup, name, spec, settings)
    checks.mapping(settings, name, ())
    if not callable(getattr(spec, "act", spec)):
        raise ValueError(
            f"{checks.shown(spec)} is no policy; give one of {', '.join(BUILT_IN)}, a path, an SB3 "
            "model, a function of (observation, action_mask), or an object with such an `act`"
        )
    return UserPolicy(setup, name, spec)
