"""Writing files so that no crash or full disk leaves half of one, or half of a set."""

import contextlib
import itertools
import json
import os
import re
import time
import uuid
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path
from typing import Any

from turkeypigs_env.support.files import PathLike

DRAFT = re.compile(r"\.(?P<of>.+)\.[0-9a-f]{8}\.part")
_PAUSES = (0.01, 0.03, 0.1, 0.3, 0.6, 1.0)
_MARK_WITHIN = 20_000  # Bytes.


def unused_path(stem: str, suffix: str, folder: Path = Path()) -> Path:
    """Return a path that does not exist yet, adding a number to the stem if necessary."""
    names = (f"{stem}{f'_{n}' if n > 1 else ''}{suffix}" for n in itertools.count(1))
    return next(folder / name for name in names if not os.path.lexists(folder / name))


def json_bytes(data: Mapping[str, Any]) -> bytes:
    """Encode JSON with one line for each top-level key, which is compact but easy to diff."""
    lines = [f" {json.dumps(key)}: {json.dumps(value)}" for key, value in data.items()]
    return ("{\n" + ",\n".join(lines) + "\n}\n").encode()


def write_json(path: PathLike, data: Mapping[str, Any]) -> None:
    write_atomically(path, json_bytes(data))


def write_atomically(path: PathLike, data: bytes) -> None:
    write_together({Path(path).expanduser(): data})


def check_replaceable(path: PathLike, kind: str, mark: bytes) -> None:
    """Raise if the path holds a non-empty file that lacks our pattern `mark` near its start."""
    if os.path.lexists(path := Path(path).expanduser()):
        with _naming(path), path.open("rb") as file:
            start = file.read(_MARK_WITHIN)
        if start and not re.search(mark, start, re.DOTALL):
            raise FileExistsError(f"{path} exists, and is no {kind} of ours; choose another name")


def write_together(contents: Mapping[Path, bytes], outdated: Iterable[Path] = ()) -> None:
    """Write all of these files, in this order, or after an error none of them.

    `outdated` files are removed first, so that even a kill cannot leave old and new files mixed.
    """
    drafts = {path: _draft_of(path) for path in contents}
    moved = {path: _draft_of(path) for path in outdated}
    try:
        for path, draft in drafts.items():
            with _naming(path):
                path.parent.mkdir(parents=True, exist_ok=True)
                with draft.open("wb") as file:
                    file.write(contents[path])
                    file.flush()
                    os.fsync(file.fileno())
        with contextlib.ExitStack() as undo:
            for path, aside in moved.items():
                with _naming(path):
                    _replace(path, aside)
                undo.callback(os.rename, aside, path)
            for count, (path, draft) in enumerate(drafts.items(), 1):
                with _naming(path):
                    before = path.read_bytes() if count < len(drafts) and path.exists() else None
                    _replace(draft, path)
                undo.callback(_put_back, path, before)
            undo.pop_all()
    finally:
        for draft in filter(os.path.exists, (*drafts.values(), *moved.values())):
            draft.unlink()


def _draft_of(path: Path) -> Path:
    return path.parent / f".{path.name}.{uuid.uuid4().hex[:8]}.part"


def _put_back(path: Path, before: bytes | None) -> None:
    path.unlink() if before is None else write_together({path: before})


def _replace(draft: Path, path: Path) -> None:
    """Rename with retries, as Windows refuses while a virus scanner, say, has the file open."""
    for pause in _PAUSES:
        with contextlib.suppress(PermissionError):
            return os.replace(draft, path)
        time.sleep(pause)
    try:
        os.replace(draft, path)
    except PermissionError as error:
        reason = f"{error.strerror}. If it is open in another program, close it and try again"
        raise PermissionError(error.errno, reason) from None


@contextlib.contextmanager
def _naming(path: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise OSError(error.errno, f"cannot write {path}: {error.strerror or error}") from None
