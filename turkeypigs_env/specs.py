"""Turning a spec, such as "search(budget=200)" or an object, into a `Policy`."""

import ast
import inspect
import os
import re
import sys
import zipfile
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any, Literal, NamedTuple, Protocol, TypeAlias

from turkeypigs_env.bots import batches, importing, per_game, remote
from turkeypigs_env.games.setup import DEFAULT_PLAYERS, Setup
from turkeypigs_env.policies.base import Policy, WrongGameError
from turkeypigs_env.policies.expert import Expert
from turkeypigs_env.policies.population import load_member
from turkeypigs_env.policies.scripted import HeuristicPolicy, RandomPolicy, SearchPolicy
from turkeypigs_env.policies.trained import POLICY_FILE, load_network, load_pretrained
from turkeypigs_env.support import checks, files, user_code

_WITH_SETTINGS = re.compile(r"(.+)\(([^()]*)\)", re.DOTALL)
_WITH_NESTED_SETTINGS = re.compile(r"([^()]+)\((.*)\)", re.DOTALL)
# The last alternative matches a Windows folder that ends in a backslash, just before the quote.
_STRING = re.compile(
    r"""(?P<prefix>\w*)(?P<quote>['"])(?P<text>(?:\\.|(?!(?P=quote))[^\\])*|[^'"]*)(?P=quote)"""
)
_ONE_ESCAPE = re.compile(r"\\([abfnrtv]|[0-7]{1,3}|(x|u..|U.{6})[0-9a-fA-F]{2}|N\{.*\})")


class _Acts(Protocol):
    def act(self, observation: Any, action_mask: Any, /) -> Any: ...


class _Predicts(Protocol):
    def predict(self, observation: Any, /) -> Any: ...


PolicySpec: TypeAlias = str | os.PathLike[str] | Callable[..., Any] | _Acts | _Predicts

Kind: TypeAlias = Literal["built-in", "python", "module", "sb3", "network", "missing"]

# Each factory takes a setup and a name. Its optional parameters are the settings a spec may give.
BUILT_IN: dict[str, Callable[..., Policy]] = {
    "random": RandomPolicy,
    "heuristic": HeuristicPolicy,
    "search": SearchPolicy,
    "pretrained": load_pretrained,
    "expert": Expert,
    "population": load_member,
}
_IMPORTABLE = re.compile(r"[A-Za-z_][\w.]*:[A-Za-z_][\w.]*")
_PYTHON_FILE = re.compile(r"(?P<file>.+\.py)\s*(:\s*(?P<name>[^\W\d][\w.]*))?", re.IGNORECASE)
_MAX_SPEC_LENGTH = 4096


class Spec(NamedTuple):
    """The parts of a spec that was given as text or as a path."""

    kind: Kind
    target: str  # A built-in policy, a file or a module.
    attribute: str | None = None  # The name after the colon.
    settings: str = ""  # The text between the brackets.

    @property
    def may_run_code(self) -> bool:
        return self.kind not in ("built-in", "network")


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
            settings as in `"search(budget=200)"`; one that `population` lists; an SB3 model, or
            the path of that or of a saved policy; an object with `act`, a function like it, or a
            `per_game` bot; `"bots/a.py:name"`, or just the file if it has one bot; or
            `"package.module:name"`.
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
    """Load any spec in this process."""
    if isinstance(spec, str | os.PathLike):
        return _from_text(setup, str(spec).strip(), read_spec(spec))
    return _from_object(setup, None, spec, {})


def load_isolated(
    setup: Setup, spec: Any, move_time: float | None = None, guarded: bool = False
) -> Policy:
    """Like `policy_for`, but a bot from a file or a module not yet imported gets its own process.

    If `guarded`, so does every other policy that runs a user's code.
    """
    if isinstance(spec, remote.RemoteBot):
        bot = spec.with_new_process()
        bot.player.move_time = move_time
        return bot.with_setup(setup)
    if isinstance(spec, str | os.PathLike):
        name, found = str(spec).strip(), read_spec(spec)
        # A module that the program has imported counts as an object, as it may have been changed.
        module = found.target if found.kind == "module" and found.target not in sys.modules else ""
        if found.kind == "python" or module or (guarded and found.kind == "sb3"):
            return remote.remote_from_spec(setup, name, policy_for, module, move_time)
        policy = _from_text(setup, name, found)
    else:
        policy = _from_object(setup, None, spec, {})
    if guarded and (policy.can_fail or policy.is_sb3 or user_code.is_users_class(type(policy))):
        return remote.remote_from_policy(policy, move_time)
    return policy


def read_spec(spec: files.PathLike) -> Spec:
    """Parse a spec that is text or a path, without running any code."""
    if isinstance(spec, os.PathLike):
        return _find_file(Path(spec))
    if len(text := spec.strip()) > _MAX_SPEC_LENGTH:
        raise ValueError(f"a policy spec has at most {_MAX_SPEC_LENGTH} characters")
    match = _WITH_SETTINGS.fullmatch(text) or _WITH_NESTED_SETTINGS.fullmatch(text)
    has_settings = match and not os.path.exists(text)  # A file's own name may end in brackets.
    head, settings = (match[1].strip(), match[2]) if match and has_settings else (text, "")
    if head.lower() in BUILT_IN:
        return Spec("built-in", head.lower(), None, settings)
    python = _PYTHON_FILE.fullmatch(head)
    if python and os.path.isfile(file := os.path.expanduser(python["file"])):
        return Spec("python", file, python["name"], settings)
    if _IMPORTABLE.fullmatch(head) and not os.path.exists(head):
        module, attribute = head.split(":")
        return Spec("module", module, attribute, settings)
    return _find_file(Path(head))._replace(settings=settings)


def _find_file(path: Path) -> Spec:
    """Find the file that a path refers to, and tell its kind from its suffix or contents."""
    given = Path(os.path.expanduser(path))
    # A .npz file is promised to hold no code, so it is never read as an SB3 model.
    zipped = given if given.suffix.lower() == ".npz" else Path(f"{given}.zip")
    file = next(filter(os.path.isfile, (given, given / POLICY_FILE, zipped)), None)
    if file is None:
        return Spec("missing", str(path))
    if file.suffix.lower() == ".py":
        return Spec("python", str(file))
    is_sb3 = file.suffix.lower() != ".npz" and "policy.pth" in _entries(file)
    return Spec("sb3" if is_sb3 else "network", str(file))


def _entries(path: files.PathLike) -> list[str]:
    try:
        with zipfile.ZipFile(path) as archive:
            return archive.namelist()
    except Exception:  # The file is damaged or is not a zip. Loading it will report why.
        return []


def _from_text(setup: Setup, name: str, spec: Spec) -> Policy:
    if spec.kind == "built-in":
        make = BUILT_IN[spec.target]
        return make(setup, name, **_read_settings(name, spec.settings, checks.keywords_of(make)))
    if spec.kind in ("network", "missing") and spec.target.lower().endswith(".onnx"):
        raise ValueError(
            f"{name} is an ONNX file, which does not say how to play it. Seat it with a small bot, "
            "as examples/onnx_bot.py does for the files of turkeypigs_env.sb3.export_onnx"
        )
    settings = _read_settings(name, spec.settings, None)
    if spec.kind == "python":
        folder = importing.BotFolder(Path(spec.target))
        with folder.in_force():
            found = importing.load_from_file(folder, Path(spec.target), spec.attribute, name)
            return importing.FileBot(folder, _from_object(setup, name, found, settings), name)
    if spec.kind == "module":
        found = importing.load_from_module(spec.target, str(spec.attribute))
        return _from_object(setup, name, found, settings)
    if spec.kind == "sb3":
        return _from_sb3(setup, name, Path(spec.target), settings)
    if spec.kind == "network":
        if any(entry.endswith("/data.pkl") for entry in _entries(spec.target)):  # From torch.save.
            raise _only_a_network(name)
        checks.mapping(settings, name, checks.keywords_of(load_network))
        return load_network(setup, name, Path(spec.target), **settings)
    raise ValueError(
        f"there is no policy or file {checks.shown(name)}"
        f"{checks.suggestion(spec.target, BUILT_IN)}; a policy is one of {', '.join(BUILT_IN)}, "
        "a saved file, bot.py:name or package.module:name"
    )


def _only_a_network(name: str) -> ValueError:
    return ValueError(
        f"{name} is only a network, which cannot tell whether its observations were normalised. "
        "Give the SB3 model itself or the .zip from model.save, or wrap it in a bot of your own"
    )


def _from_sb3(setup: Setup, name: str, source: Any, settings: Mapping[str, Any]) -> Policy:
    checks.require_extra("train", "an SB3 model", "stable_baselines3", "sb3_contrib")
    from turkeypigs_env.policies.sb3 import SB3Policy

    checks.mapping(settings, name, checks.keywords_of(SB3Policy))
    return SB3Policy(setup, name, source, **settings)


def is_sb3_model(spec: Any) -> bool:
    spec = _model_of_predict(spec)
    return hasattr(spec, "policy_class") and hasattr(spec, "predict")


def _model_of_predict(spec: Any) -> Any:
    """Swap an SB3 model's `predict` for the model, since its second argument is not a mask."""
    is_predict = inspect.ismethod(spec) and spec.__name__ == "predict"
    return spec.__self__ if is_predict and "episode_start" in str(inspect.signature(spec)) else spec


def _from_object(setup: Setup, name: str | None, spec: Any, settings: Mapping[str, Any]) -> Policy:
    if per_game.is_per_game(spec):
        return per_game.per_game_policy(setup, name, spec, settings)
    if batches.is_factory(spec):
        name = name or spec.__name__
        with importing.loading(name):
            spec, settings = spec(**settings), {}
    spec = _model_of_predict(spec)
    if isinstance(spec, Policy):
        if spec.setup.game is not setup.game:
            raise WrongGameError(spec.name, spec.setup.game.env_name, setup.game.env_name)
        return spec.with_setup(setup)
    name = name or user_code.name_of(spec)
    if is_sb3_model(spec):
        return _from_sb3(setup, name, spec, settings)
    if hasattr(spec, "obs_to_tensor") and not hasattr(spec, "act"):
        raise _only_a_network(name)
    checks.mapping(settings, name, ())
    if entrant := per_game.openspiel_entrant(spec):
        return per_game.PerGamePolicy(setup, name, entrant.factory(setup.game, spec))
    if not callable(getattr(spec, "act", spec)):
        raise ValueError(
            f"{checks.shown(spec)} is no policy; give one of {', '.join(BUILT_IN)}, a path, an SB3 "
            "model, a function of (observation, action_mask), or an object with such an `act`"
        )
    return batches.UserPolicy(setup, name, spec)


def _keeping_backslashes(string: re.Match[str]) -> str:
    r"""Escape the backslashes of a path like 'runs\new', but not \\, \', \" or a lone '\n'."""
    prefix, quote, text = string.groups()
    if prefix or _ONE_ESCAPE.fullmatch(text):
        return string[0]
    escaped = re.sub(r"""(\\[\\'"])|\\""", lambda found: found[1] or "\\\\", text)
    is_network_path = text.startswith("\\\\") and text[2:3] != "\\" and escaped != text
    return quote + "\\\\" * is_network_path + escaped + quote


def _read_settings(spec: str, written: str, allowed: tuple[str, ...] | None) -> dict[str, Any]:
    """Parse settings like "budget=200, style=greedy" without running code. Bare words are text."""

    def value(node: ast.expr) -> Any:
        if isinstance(node, ast.Name):
            return {"true": True, "false": False}.get(node.id.lower(), node.id)
        return ast.literal_eval(node)

    try:
        written = _STRING.sub(_keeping_backslashes, written)
        call: Any = ast.parse(f"settings({written})", mode="eval").body
        unnamed = [value(node) for node in call.args]
        named = {keyword.arg: value(keyword.value) for keyword in call.keywords}
        settings = dict(zip((allowed or ())[: len(unnamed)], unnamed, strict=True))
        if len(named) != len(call.keywords) or None in named or named.keys() & settings:
            raise ValueError
    except (SyntaxError, ValueError, TypeError, AttributeError, RecursionError):
        raise ValueError(
            f"cannot read the settings of {spec!r}; write each once, as in search(budget=200)"
        ) from None
    settings |= named
    return settings if allowed is None else dict(checks.mapping(settings, spec, allowed))
