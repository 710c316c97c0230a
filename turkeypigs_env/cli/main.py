"""The entry point. A user's mistake is reported in one clear line, without a traceback."""

import argparse
import os
import sys
import warnings
from collections.abc import Sequence
from typing import Any

from turkeypigs_env.cli import arena, play, replay, training
from turkeypigs_env.cli.arguments import naming_the_flag
from turkeypigs_env.cli.printing import complain
from turkeypigs_env.policies.base import PolicyError
from turkeypigs_env.support.checks import MissingExtraError
from turkeypigs_env.version import __version__

INTERRUPTED = 130


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        "turkeypigs", description="Play, train and measure policies for two board games."
    )
    parser.add_argument("--version", action="version", version=f"turkeypigs_env {__version__}")
    commands = parser.add_subparsers(title="commands", metavar="COMMAND", required=True)
    for module in (play, replay, arena, training):
        module.add_commands(commands)
    return parser


def _show_warning(message: Warning | str, *_: Any, **__: Any) -> None:
    complain(f"warning: {message}")


def main(arguments: Sequence[str] | None = None) -> int:
    given = _parser().parse_args(arguments)
    try:
        with warnings.catch_warnings():
            warnings.showwarning = _show_warning
            given.run(given)
    except KeyboardInterrupt as interrupt:
        complain(" ".join(["Stopped.", *getattr(interrupt, "__notes__", [])]))
        return INTERRUPTED
    except BrokenPipeError:  # As when piped into `head`.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
    except (ValueError, OSError, MissingExtraError, PolicyError) as error:
        message = naming_the_flag(str(error), given)
        complain("\n".join([f"error: {message}", *getattr(error, "__notes__", [])]))
        return 1 if isinstance(error, OSError | PolicyError) else 2
    return 0
