"""Words for the commands that we suggest."""

import os
import re
import shlex
import sys

from turkeypigs_env.support import files

_NEEDS_NO_QUOTES = re.compile(r"[\w./:+-]+")


def quoted(word: str) -> str:
    """A word as it must be typed in a command that we suggest. cmd.exe knows no single quotes."""
    if _NEEDS_NO_QUOTES.fullmatch(word):
        return word
    if sys.platform == "win32":
        return '"' + word.replace('"', '""').replace("%", '"^%"') + '"'
    return shlex.quote(word) if re.search(r'[$`"!\\\n]', word) else f'"{word}"'


def as_argument(path: files.PathLike) -> str:
    text = os.fspath(path)
    return quoted(f"./{text}" if text.startswith("-") else text)
