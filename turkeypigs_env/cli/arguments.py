"""Arguments that several commands share."""

import argparse
import glob
import json
import re
from collections.abc import Callable
from typing import Any

import joblib

from turkeypigs_env.games import GAMES, games_by_name, get_game
from turkeypigs_env.games.setup import Setup, load_rules
from turkeypigs_env.specs import BUILT_IN, read_spec
from turkeypigs_env.support import checks, files

POLICY_HELP = (
    f'{", ".join(BUILT_IN)}, with any settings as in "search(budget=200)"; '
    "a saved policy or SB3 model; bot.py or bot.py:name; or package.module:name"
)
_MOST_DEFAULT_WORKERS = 8
_LIKE_A_NAME = re.compile(r"[^=/\\(]+=.+")


def game_name(typed: str) -> str:
    try:
        return get_game(typed).name
    except ValueError as error:
        raise argparse.ArgumentTypeError(str(error)) from None


def whole_number(typed: str) -> int:
    """Parse an integer, which may also be written as 10_000 or 2e6."""
    try:
        return int(typed)
    except ValueError:
        try:
            if float(typed).is_integer():
                return int(float(typed))
        except ValueError:
            pass
    raise argparse.ArgumentTypeError(f"{typed!r} is not a whole number")


def _json(typed: str) -> Any:
    try:
        return files.tidy(json.loads(typed))
    except (ValueError, RecursionError) as error:
        raise argparse.ArgumentTypeError(f"not valid JSON: {error}") from None


def add_command(
    commands: Any, name: str, summary: str, run: Callable[[argparse.Namespace], None]
) -> argparse.ArgumentParser:
    # No abbreviations: a later flag could make one ambiguous, and break someone's script.
    parser: argparse.ArgumentParser = commands.add_parser(
        name, help=summary, description=summary[0].upper() + summary[1:] + ".", allow_abbrev=False
    )
    parser.set_defaults(run=run)
    return parser


def add_number(parser: Any, flag: str, about: str, **keywords: Any) -> None:
    parser.add_argument(flag, type=whole_number, metavar="N", help=about, **keywords)


def add_game(parser: argparse.ArgumentParser, flag: str = "game") -> None:
    parser.add_argument(flag, type=game_name, metavar="GAME", help=", ".join(games_by_name()))


def add_players(parser: argparse.ArgumentParser) -> None:
    add_number(parser, "--players", "default 4")


def add_rules(parser: argparse.ArgumentParser) -> None:
    group = parser.add_argument_group("rule options (flags win over the file)")
    group.add_argument("--rules", metavar="FILE", help="a TOML file of rule options")
    for game in GAMES.values():
        for name, default in game.options.DEFAULTS.items():
            flag, about = f"--{name.replace('_', '-')}", f"{game.title}; default {default}"
            if default is None:
                group.add_argument(flag, type=_json, metavar="JSON", help=game.title)
            elif isinstance(default, bool):
                group.add_argument(flag, action=argparse.BooleanOptionalAction, help=about)
            else:
                group.add_argument(
                    flag, type=whole_number if isinstance(default, int) else str, help=about
                )


def _rule_flags(given: argparse.Namespace) -> dict[str, Any]:
    flags = {n: getattr(given, n, None) for game in GAMES.values() for n in game.options.DEFAULTS}
    flags["num_players"] = getattr(given, "players", None)
    return {name: value for name, value in flags.items() if value is not None}


def rule_options(given: argparse.Namespace, game: str | None) -> dict[str, Any]:
    """Merge the rule options of the file and the flags, with `num_players` if either gives it."""
    options = {} if given.rules is None or game is None else load_rules(given.rules, game)
    return options | _rule_flags(given)


def naming_the_flag(message: str, given: argparse.Namespace) -> str:
    """Reword an error about a keyword, if that came from --players or from a rule's flag."""
    for name in _rule_flags(given):
        flag = "--players" if name == "num_players" else f"--{name.replace('_', '-')}"
        if re.match(rf"{name}[ :]", message):
            return flag + message.removeprefix(name)
        if re.match(rf"{name}\.\w+[ .:\[]|\w+: unknown key '{name}'", message):
            return f"{flag}: {message}"
    return message


def keywords_for(function: Any, given: argparse.Namespace) -> dict[str, Any]:
    """Return the rule options, and each flag that is set and is named like one of its keywords."""
    names = checks.keywords_of(function)
    keywords = {k: value for k, value in vars(given).items() if k in names and value is not None}
    if "workers" in names:
        keywords.setdefault("workers", min(joblib.cpu_count(), _MOST_DEFAULT_WORKERS))
    return keywords | rule_options(given, given.game)


def check_same_rules(given: argparse.Namespace, setup: Setup, path: files.PathLike) -> None:
    asked = Setup(setup.game, setup.keywords | rule_options(given, setup.game.name)).keywords
    if changed := [key for key, value in asked.items() if value != setup.keywords[key]]:
        raise ValueError(f"{path} holds its own rules, and its {changed[0]} differs from yours")


def add_workers(parser: argparse.ArgumentParser) -> None:
    add_number(parser, "--workers", "processes; default one a core, up to 8")
    parser.add_argument("--ray", metavar="ADDRESS", help="run on Ray: HOST:PORT, auto or local")


def add_folder(parser: argparse.ArgumentParser, about: str) -> None:
    parser.add_argument("--out", metavar="DIR", help=about)
    parser.add_argument("--resume", action="store_true", help="go on with the run in --out")
    parser.add_argument("--overwrite", action="store_true", help="replace the run in --out")


def how_to_resume(given: argparse.Namespace) -> str:
    return "Give --resume in place of --overwrite" if given.overwrite else "Give --resume"


def _is_a_spec(typed: str) -> bool:
    return read_spec(typed).kind != "missing"


def read_entry(typed: str) -> Any:
    """Parse a spec or `name=spec`. A valid spec, such as runs/lr=0.1/model.zip, is never split."""
    from turkeypigs_env.arena.entries import Named

    if _is_a_spec(typed):
        return typed
    signs = (match.start() for match in re.finditer("=", typed))
    at = next((at for at in signs if _is_a_spec(typed[at + 1 :])), None)
    if at is None and _LIKE_A_NAME.fullmatch(typed):  # Loading the spec will fail, with a hint.
        at = typed.index("=")
    return typed if at is None else Named(typed[:at], typed[at + 1 :])


def read_entries(typed: list[str]) -> list[Any]:
    """Parse the entries, expanding patterns such as bots/*.py, because Windows' shells do not."""
    found = (sorted(glob.glob(each)) if "*" in each else [] for each in typed)
    return [
        read_entry(e) for each, files in zip(typed, found, strict=True) for e in files or [each]
    ]
