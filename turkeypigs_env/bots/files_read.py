"""The files that a bot's process reads: its code, its helpers and its data."""

import contextlib
import glob
import importlib.util
import os
import re
import sys
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from turkeypigs_env.support import files, user_code

WRITTEN = "written by the bot"  # Replaces the hash, since a log or cache is not part of the bot.
# The system's files, and the caches that libraries keep.
_NOT_THE_BOTS = re.compile(r"^/(proc|sys|dev|etc|usr)/|[\\/]\.[^\\/]+[\\/]|\.(kernel|nb[ic])$")
# Native code opens these without Python's audit hook, so we search the source for their names.
_OPENED_NATIVELY = re.compile(
    r"""['"]([^'"\n]+\.(?:onnx|ort|safetensors|pth?|h5|hdf5|keras|tflite|ubj|bin|so|dll|dylib))['"]"""
)


def _stamp(path: str) -> Any:
    with contextlib.suppress(OSError, ValueError):
        return os.path.getmtime(path), os.path.getsize(path)


class FilesRead:
    """Records the files that this process opens, from now on. An audit hook cannot be removed."""

    def __init__(self) -> None:
        self._unhashed: dict[str, Any] = {}  # By path: the file's mtime and size when it was read.
        self._hashes: dict[str, str] = {}
        self._written: set[str] = set()
        sys.addaudithook(self._hear)

    def _hear(self, event: str, arguments: tuple[Any, ...]) -> None:
        if event == "os.rename":
            self._written.add(os.path.abspath(os.fsdecode(arguments[1])))
        elif event == "open" and not isinstance(arguments[0], int):
            path = os.path.abspath(os.fsdecode(arguments[0]))
            if arguments[2] & (os.O_WRONLY | os.O_RDWR):
                self._written.add(path)
            elif user_code.is_users_file(path):
                with contextlib.suppress(ValueError):  # A module may be read as its bytecode.
                    path = importlib.util.source_from_cache(path) if path[-4:] == ".pyc" else path
                self.add(path)

    def add(self, path: str) -> None:
        if path not in self._hashes and path not in self._unhashed and (stamp := _stamp(path)):
            self._unhashed[path] = stamp

    def add_named(self, text: str, folder: Path) -> None:
        for name in _OPENED_NATIVELY.findall(text):
            in_subfolders = folder.glob(f"*/{glob.escape(os.path.basename(name))}")
            for path in (name, folder / name, *in_subfolders):
                self.add(os.path.abspath(path))

    def hashes(self, homes: Sequence[str]) -> dict[str, str]:
        """Return hashes by path, skipping system files and hidden folders.

        `homes` are the bot's own folders, which count even if they lie in such a place.
        """
        while self._unhashed:
            path, stamp = self._unhashed.popitem()
            self._hashes[path] = ""  # Stops the audit hook from adding the file again below.
            within = min((path.removeprefix(home.rstrip(os.sep)) for home in homes), key=len)
            if os.path.isfile(path) and not _NOT_THE_BOTS.search(within):
                self._hashes[path] = files.hash_file(path) if _stamp(path) == stamp else "changed"
                if path.lower().endswith(".py"):
                    self.add_named(Path(path).read_text(errors="replace"), Path(path).parent)
        found = self._hashes.items()
        return {path: WRITTEN if path in self._written else each for path, each in found if each}
