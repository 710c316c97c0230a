"""Positions as users hold them: JSON data that knows its rules, in files and folders."""

import os
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from turkeypigs_env.support import checks, files, writing

POSITION_FORMAT = 0
MAX_POSITIONS = 10_000
_START_OF_A_FILE = rb'\A\{\n "game": "\w+",\n "format": \d+,\n "phase":'


class Position(dict[str, Any]):
    """A game at one moment, hidden parts included, as `snapshot` and `load_position` give it.

    It is a dict of JSON data, with the fields that the game's page lists.

    Attributes:
        options: The rule options that it was played under, or None if they are not known.
    """

    options: Mapping[str, Any] | None = None

    @classmethod
    def of(cls, data: Any) -> "Position":
        """Copy any mapping of fields. As in a file, its options may be among them."""
        if not isinstance(data, Mapping):
            raise ValueError(f"it must be a mapping of fields, not {checks.shown(data)}")
        position = cls(data)
        position.options = position.pop("options", getattr(data, "options", None))
        return position

    def save(self, path: files.PathLike) -> None:
        """Write it as JSON, with its options. It replaces only a position that we wrote."""
        writing.check_replaceable(path, "position", _START_OF_A_FILE)
        writing.write_json(path, self | ({"options": self.options} if self.options else {}))


def load_position(path: files.PathLike) -> Position:
    """Read a position, for `reset(options={"position": ...})`, which checks it.

    Args:
        path: A JSON file of at most 1 MB.

    Examples:
        >>> env = happy_turkey_day_v0.env()
        >>> env.reset()
        >>> env.snapshot().save("start.json")
        >>> env.reset(options={"position": load_position("start.json")})
    """
    return Position.of(files.read_json(path))


def gather_positions(given: Any) -> list[tuple[str, Any]]:
    """Read positions, files and folders, or a list of them. Each gets a name for error messages."""
    is_one = isinstance(given, str | os.PathLike | Mapping)
    entries = [given] if is_one else checks.items(given, "start_positions", 1, MAX_POSITIONS)
    found: list[tuple[str, Any]] = []
    for index, entry in enumerate(entries):
        if not isinstance(entry, str | os.PathLike):
            found.append((f"start_positions[{index}]", entry))
        elif not Path(entry).expanduser().is_dir():
            found.append((str(entry), Path(entry)))
        elif paths := files.json_files_in(Path(entry).expanduser()):
            found += [(str(path), path) for path in paths]
        else:
            raise ValueError(f"the folder {entry} holds no positions, which are .json files")
        if len(found) > MAX_POSITIONS:
            raise ValueError(f"start_positions has more than the limit of {MAX_POSITIONS:,}")
    return [(name, load_position(each) if isinstance(each, Path) else each) for name, each in found]
