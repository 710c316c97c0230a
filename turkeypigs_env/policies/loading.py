"""From a spec to a policy."""

import contextlib
import copy
import functools
import importlib
import inspect
import operator
import os
import re
import zipfile
from collections.abc import Callable, Iterator, Mapping
from pathlib import Path
from typing import Any, Literal, Protocol, TypeAlias

from turkeypigs_env.games.setup import DEFAULT_PLAYERS, Setup
from turkeypigs_env.players.network import shipped_weights
from turkeypigs_env.policies import bot_files
from turkeypigs_env.policies.base import Policy, WrongGameError
from turkeypigs_env.policies.expert import Expert
from turkeypigs_env.policies.per_game import PerGamePolicy, is_per_game, openspiel_entrant
from turkeypigs_env.policies.scripted import HeuristicPolicy, RandomPolicy, SearchPolicy
from turkeypigs_env.policies.spec_text import read_settings, split
from turkeypigs_env.policies.trained import POLICY_FILE, NetworkPolicy, load_network
from turkeypigs_env.policies.user import UserPolicy, is_factory
from turkeypigs_env.support import checks, extras, user_code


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
BUILT_IN = (*_SCRIPTED, "pretrained", "expert")
_IMPORTABLE = re.compile(r"[A-Za-z_][\w.]*:[A-Za-z_][\w.]*")
_PYTHON_FILE = re.compile(r"(?P<file>.+\.py)\s*(:\s*(?P<name>[^\W\d][\w.]*))?", re.IGNORECASE)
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
        spec: `"random"`, `"heuristic"`, `"search"`, `"pretrained"` or `"expert"`, with any
            settings as in `"search(budget=200)"`; the path of a saved policy or SB3 model; an SB3
            model; an object with `act`, a function like it, or a `per_game` bot;
            `"bots/a.py:name"`, or just the file if it has one bot; or `"package.module:name"`.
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


def kind_of(spec: str) -> Literal["built-in", "python", "module", "sb3", "data", None]:
    """What a spec's text names, if anything. Only "built-in" and "data" run no code."""
    head = split(spec.strip())[0]
    python = _PYTHON_FILE.fullmatch(head)
    if head.lower() in BUILT_IN:
        return "built-in"
    if python and os.path.isfile(os.path.expanduser(python["file"])):
        return "python"
    if _is_import(head):
        return "module"
    if (found := _find_file(Path(head))) is None:
        return None
    return "python" if _is_python(found) else "sb3" if _is_sb3(found) else "data"


def _is_import(head: str) -> bool:
    return bool(_IMPORTABLE.fullmatch(head)) and not os.path.exists(head)


def _find_file(path: Path) -> Path | None:
    given = Path(os.path.expanduser(path))
    zipped = given if _is_ours(given) else Path(f"{given}.zip")
    return next(filter(os.path.isfile, (given, given / POLICY_FILE, zipped)), None)


def _is_ours(path: Path) -> bool:
    """Such a file is promised to hold no code, so it is never read as anything else."""
    return path.suffix.lower() == ".npz"


def _entries(path: Path) -> list[str]:
    try:
        with zipfile.ZipFile(path) as archive:
            return archive.namelist()
    except Exception:  # No zip archive, or a damaged one: reading it will say which.
        return []


def _is_sb3(path: Path) -> bool:
    return not _is_ours(path) and "policy.pth" in _entries(path)


def _is_python(path: Path) -> bool:
    return path.suffix.lower() == ".py"


def _from_text(setup: Setup, spec: str) -> Policy:
    if len(spec) > _MAX_SPEC_LENGTH:
        raise ValueError(f"a policy spec has at most {_MAX_SPEC_LENGTH} characters")
    head, written = split(spec)
    if head.lower() in _SCRIPTED:
        kind = _SCRIPTED[head.lower()]
        policy: Policy = kind(setup, spec, **read_settings(spec, written, kind.SETTINGS))
        return policy
    if head.lower() == "pretrained":
        settings = read_settings(spec, written, NetworkPolicy.SETTINGS)
        with shipped_weights(setup.game) as path:
            return load_network(setup, spec, path, **settings)
    if head.lower() == "expert":
        return Expert(setup, spec, **read_settings(spec, written, Expert.SETTINGS))
    settings = read_settings(spec, written, None)
    python = _PYTHON_FILE.fullmatch(head)
    if python and os.path.isfile(file := os.path.expanduser(python["file"])):
        return _from_python(setup, spec, Path(file), python["name"], settings)
    if _is_import(head):
        module, _, attribute = head.partition(":")
        user_code.allow_imports_from(Path.cwd())  # As with `python -m`.
        with _loading(head, f". There is no file {module}" if python else ""):
            found = operator.attrgetter(attribute)(importlib.import_module(module))
        return _from_object(setup, spec, found, settings)
    return _from_file(setup, spec, Path(head), settings)


@contextlib.contextmanager
def _loading(name: str, hint: str = "") -> Iterator[None]:
    try:
        yield
    except user_code.FAILURES as error:
        reason = user_code.describe(error)
        raise ValueError(f"cannot load the policy {name}: {reason}{hint}") from error


def _from_python(
    setup: Setup, name: str, path: Path, attribute: str | None, settings: Mapping[str, Any]
) -> Policy:
    folder = bot_files.BotFolder(path)
    with folder.in_force():
        with _loading(name):
            module = importlib.import_module(folder.module_name)
        try:
            found = operator.attrgetter(attribute)(module) if attribute else None
        except AttributeError:
            guess = checks.suggestion(attribute, vars(module))
            raise ValueError(f"{path} has nothing called {attribute!r}{guess}") from None
        found = found if attribute else bot_files.only_bot_in(module, path)
        return bot_files.FileBot(folder, _from_object(setup, name, found, settings), name)


def _from_file(setup: Setup, name: str, path: Path, settings: Mapping[str, Any]) -> Policy:
    found = _find_file(path)
    if found is None:
        raise ValueError(
            f"there is no policy or file {checks.shown(name)}{checks.suggestion(path, BUILT_IN)}; "
            f"a policy is one of {', '.join(BUILT_IN)}, a saved file, bot.py:name or "
            "package.module:name"
        )
    if _is_python(found):
        return _from_python(setup, name, found, None, settings)
    if any(entry.endswith("/data.pkl") for entry in _entries(found)):  # From torch.save.
        raise _only_a_network(name)
    if _is_sb3(found):
        return _from_sb3(setup, name, found, settings)
    return load_network(
        setup, name, found, **checks.mapping(settings, name, NetworkPolicy.SETTINGS)
    )


def _only_a_network(name: str) -> ValueError:
    return ValueError(
        f"{name} is only a network, which cannot tell whether its observations were normalised. "
        "Give the SB3 model itself or the .zip from model.save, or wrap it in a bot of your own"
    )


def _from_sb3(setup: Setup, name: str, source: Any, settings: Mapping[str, Any]) -> Policy:
    extras.require("train", "an SB3 model", "stable_baselines3", "sb3_contrib")
    from turkeypigs_env.policies.sb3 import SB3Policy

    return SB3Policy(setup, name, source, **checks.mapping(settings, name, SB3Policy.SETTINGS))


def is_sb3_model(spec: Any) -> bool:
    spec = _owner_of_predict(spec)
    return hasattr(spec, "policy_class") and hasattr(spec, "predict")


def _owner_of_predict(spec: Any) -> Any:
    """SB3's `predict` takes no mask as its second argument, so its model plays instead."""
    is_predict = inspect.ismethod(spec) and spec.__name__ == "predict"
    return spec.__self__ if is_predict and "episode_start" in str(inspect.signature(spec)) else spec


def _per_game(setup: Setup, name: str | None, spec: Any, settings: Mapping[str, Any]) -> Policy:
    made_by = getattr(spec, "func", spec)
    name = name or str(getattr(made_by, "__name__", type(made_by).__name__))
    if not (inspect.isclass(spec) or inspect.isroutine(spec) or made_by is not spec):
        checks.mapping(settings, name, ())  # An object of a marked class: each seat gets a copy.
        return PerGamePolicy(setup, name, functools.partial(copy.deepcopy, spec))
    if inspect.isclass(spec) and not hasattr(spec, "act"):
        raise ValueError(f"{name} has no method act(observation, action_mask)")
    try:
        inspect.signature(spec).bind(**settings)
    except TypeError as error:
        raise ValueError(f"per_game cannot make a bot by calling {name}: {error}") from None
    return PerGamePolicy(setup, name, functools.partial(spec, **settings) if settings else spec)


def _from_object(setup: Setup, name: str | None, spec: Any, settings: Mapping[str, Any]) -> Policy:
    if is_per_game(spec):
        return _per_game(setup, name, spec, settings)
    if is_factory(spec):
        name = name or spec.__name__
        with _loading(name):
            spec, settings = spec(**settings), {}
    spec = _owner_of_predict(spec)
    if isinstance(spec, Policy):
        if spec.setup.game is not setup.game:
            raise WrongGameError(spec.name, spec.setup.game.env_name, setup.game.env_name)
        return spec.under(setup)
    name = name or str(getattr(spec, "__name__", type(spec).__name__))
    if is_sb3_model(spec):
        return _from_sb3(setup, name, spec, settings)
    if hasattr(spec, "obs_to_tensor") and not hasattr(spec, "act"):
        raise _only_a_network(name)
    checks.mapping(settings, name, ())
    if entrant := openspiel_entrant(spec):
        return PerGamePolicy(setup, name, entrant.factory(setup.game, spec))
    if not callable(getattr(spec, "act", spec)):
        raise ValueError(
            f"{checks.shown(spec)} is no policy; give one of {', '.join(BUILT_IN)}, a path, an SB3 "
            "model, a function of (observation, action_mask), or an object with such an `act`"
        )
    return UserPolicy(setup, name, spec)
