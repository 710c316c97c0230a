"""What to type to repeat a run: a command, or Python where a command cannot say it."""

import json
import os
from collections.abc import Mapping, Sequence
from typing import Any

from turkeypigs_env.arena.entries import Named, is_text
from turkeypigs_env.games.setup import Setup
from turkeypigs_env.support.files import quoted

_FLAGS = {"num_players": "players", "opponents": "against"}


def command_for(
    function: str, setup: Setup | None, specs: Sequence[Any], keywords: Mapping[str, Any]
) -> str:
    """Only a benchmark of every game has no `setup`."""
    game: list[str] = []
    if setup is not None:
        keywords = {**keywords, **_changed_rules(setup)}
        if function == "benchmark":  # There the game is optional, and so a keyword.
            keywords = {"game": setup.game.name, **keywords}
        else:
            game = [setup.game.name]
    if all(map(is_text, [*specs, keywords.get("opponents", "")])):
        words = [*game, *map(_as_word, specs)]
        flags = [word for key, value in keywords.items() for word in _as_flag(key, value)]
        dashed = any(word.startswith("-") for word in words)
        typed = [*flags, "--", *words] if dashed else [*words, *flags]
        return " ".join(["turkeypigs", function, *map(quoted, typed)])
    given = [_as_python(list(specs))] if function == "tournament" else map(_as_python, specs)
    named = (f"{key}={_as_python(value)}" for key, value in keywords.items())
    return f"turkeypigs_env.{function}({', '.join([*map(repr, game), *given, *named])})"


def _changed_rules(setup: Setup) -> dict[str, Any]:
    def changed(now: Mapping[str, Any], default: Mapping[str, Any]) -> dict[str, Any]:
        return {
            key: changed(value, default[key]) if isinstance(value, dict) else value
            for key, value in now.items()
            if value != default[key]
        }

    return changed(setup.keywords, Setup(setup.game, {}).keywords)


def _as_word(spec: Any) -> str:
    return f"{spec.name}={spec.spec}" if isinstance(spec, Named) else str(spec)


def _as_flag(key: str, value: Any) -> list[str]:
    flag = _FLAGS.get(key, key).replace("_", "-")
    if isinstance(value, bool):
        return [f"--{flag}" if value else f"--no-{flag}"]
    word = json.dumps(value) if isinstance(value, dict) else _as_word(value)
    return [f"--{flag}={word}"] if word.startswith("-") else [f"--{flag}", word]


def _as_python(value: Any) -> str:
    """An object stands under its own name."""
    if isinstance(value, list | tuple):
        if value and all(isinstance(each, Named) for each in value):
            return "{" + ", ".join(f"{each.name!r}: {_as_python(each)}" for each in value) + "}"
        return f"[{', '.join(map(_as_python, value))}]"
    if isinstance(value, Named):
        return _as_python(value.spec)
    if isinstance(value, str | os.PathLike | dict):
        return repr(value if isinstance(value, dict) else str(value))
    if hasattr(value, "__float__"):
        return str(value)
    return str(getattr(value, "__name__", type(value).__name__))
