"""Reading files as people save them, and writing them so that no crash leaves half of one."""

import itertools
import json
import os
import tomllib
import unicodedata
import uuid
from collections.abc import Callable, Iterable, Mapping
from pathlib import Path
from typing import Any, TypeAlias

from turkeypigs_env.support import checks

PathLike: TypeAlias = str | os.PathLike[str]
MAX_TEXT_BYTES = 1_000_000
_INVISIBLE = str.maketrans({"\u00a0": " ", "\u200b": None, "\ufeff": None, "\r": "\n"})


def read_bytes(path: PathLike, limit: int) -> bytes:
    try:
        with Path(path).expanduser().open("rb") as file:
            data = file.read(limit + 1)
    except OSError as error:
        raise ValueError(f"cannot read {path}: {error.strerror}") from None
    if len(data) > limit:
        raise ValueError(f"{path} is larger than the limit of {limit:,} bytes")
    return data


def read_text(path: PathLike, limit: int = MAX_TEXT_BYTES) -> str:
    data = read_bytes(path, limit)
    # Only comments and names can hold anything but ASCII, so a stray byte is not worth refusing.
    text = data.decode(json.detect_encoding(data), errors="replace")
    if "\0" in text:
        raise ValueError(f"{path} is not plain text; save it as UTF-8")
    return text.replace("\r\n", "\n").translate(_INVISIBLE)


def _without_repeats(pairs: Iterable[tuple[Any, Any]]) -> dict[Any, Any]:
    found: dict[Any, Any] = {}
    for key, value in pairs:
        if key in found:
            raise ValueError(f"the key {checks.shown(key)} is given twice")
        found[key] = value
    return found


def tidy(data: Any, keep: Iterable[str] = ()) -> Any:
    """Drop letter case, stray spaces and the .0 of whole numbers, except under the keys `keep`."""
    if isinstance(data, str):
        return unicodedata.normalize("NFKC", data).strip().lower()
    if isinstance(data, float) and data.is_integer():
        return int(data)
    if isinstance(data, list):
        return [tidy(item, keep) for item in data]
    if isinstance(data, Mapping):
        pairs = ((tidy(key), value) for key, value in data.items())
        return _without_repeats((k, v if k in keep else tidy(v, keep)) for k, v in pairs)
    return data


def _parse(
    path: PathLike, kind: str, parse: Callable[[str], Any], limit: int, keep: Iterable[str]
) -> dict[str, Any]:
    text = read_text(path, limit)
    try:
        data = tidy(parse(text), keep)
    except RecursionError:
        raise ValueError(f"{path} is nested too deeply") from None
    except ValueError as error:
        hint = "; it has curly quotes where straight ones belong" if set("“”‘’") & set(text) else ""  # noqa: RUF001
        raise ValueError(f"{path} is not valid {kind}: {error}{hint}") from None
    if not isinstance(data, dict):
        raise ValueError(f"{path} must hold a {kind} object, not {checks.shown(data)}")
    return data


def read_json(
    path: PathLike, limit: int = MAX_TEXT_BYTES, keep: Iterable[str] = ()
) -> dict[str, Any]:
    def parse(text: str) -> Any:
        return json.loads(text, object_pairs_hook=_without_repeats)

    return _parse(path, "JSON", parse, limit, keep)


def read_toml(path: PathLike) -> dict[str, Any]:
    def parse(text: str) -> Any:
        return tomllib.loads(text.lower())  # So that True and FALSE are read too.

    return _parse(path, "TOML", parse, MAX_TEXT_BYTES, ())


def unused_path(stem: str, suffix: str) -> Path:
    """A name in the working folder that replaces nothing."""
    names = (f"{stem}{f'_{n}' if n > 1 else ''}{suffix}" for n in itertools.count(1))
    return next(path for path in map(Path, names) if not path.exists())


def write_atomically(path: PathLike, data: bytes) -> None:
    target = Path(path).expanduser()
    draft = target.with_name(f".{target.name}.{uuid.uuid4().hex[:8]}.part")
    try:
        target.parent.mkdir(parents=True, exist_ok=True)
        with draft.open("wb") as file:
            file.write(data)
            file.flush()
            os.fsync(file.fileno())
        draft.replace(target)
    except OSError as error:
        raise OSError(error.errno, f"cannot write {target}: {error.strerror}") from None
    finally:
        if draft.exists():
            draft.unlink()


def write_json(path: PathLike, data: Mapping[str, Any]) -> None:
    """One line for each top-level key: short, and still readable in a diff."""
    lines = [f" {json.dumps(key)}: {json.dumps(value)}" for key, value in data.items()]
    write_atomically(path, ("{\n" + ",\n".join(lines) + "\n}\n").encode())
