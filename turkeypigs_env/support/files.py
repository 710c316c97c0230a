"""Reading users' files leniently, with size limits so that a bad one is rejected quickly."""

import hashlib
import json
import os
import re
import shlex
import tomllib
import unicodedata
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Any, TypeAlias

import mslex
import numpy as np

from turkeypigs_env.support import checks

PathLike: TypeAlias = str | os.PathLike[str]
MAX_TEXT_BYTES = 1_000_000
MAX_JSON_MARKS = 500_000  # Opening brackets and quotes. Each may take 100 bytes once parsed.
MAX_JSON_ITEMS = 3_100_000  # The longest game has 3 million actions.
MAX_TOML_CHARACTERS, MAX_TOML_DOTS = 50_000, 1000  # Parsing a dotted key takes quadratic time.
_TOML_COMMENT = re.compile(r"""^([^"'#\n]*)#.*""", re.MULTILINE)
_INVISIBLE = {"\r\n": "\n", "\r": "\n", "\u00a0": " ", "\u200b": "", "\ufeff": ""}
quoted = mslex.quote if os.name == "nt" else shlex.quote  # For the commands that we suggest.


def as_argument(path: PathLike) -> str:
    text = os.fspath(path)
    return quoted(f"./{text}" if text.startswith("-") else text)


def read_bytes(path: PathLike, limit: int) -> bytes:
    try:
        with Path(path).expanduser().open("rb") as file:
            size = os.fstat(file.fileno()).st_size  # 0 for a pipe, which is read up to the limit.
            data = b"" if size > limit else file.read(size or limit + 1)
    except OSError as error:
        raise ValueError(f"cannot read {path}: {error.strerror}") from None
    if max(size, len(data)) > limit:
        raise ValueError(f"{path} is larger than the limit of {limit:,} bytes")
    return data


def hash_file(path: PathLike) -> str:
    """Return the file's SHA-256 hash, or an empty string if there is no such file."""
    if not os.path.isfile(path):
        return ""
    with open(path, "rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def hash_of(parts: Iterable[Any]) -> str:
    """Return one SHA-256 hash of several arrays or numbers."""
    digest = hashlib.sha256()
    for part in parts:
        digest.update(np.asarray(part).tobytes())
    return digest.hexdigest()


def json_files_in(folder: Path) -> list[Path]:
    return sorted(folder.glob("[!.]*.[jJ][sS][oO][nN]"))


def read_text(path: PathLike, limit: int = MAX_TEXT_BYTES) -> str:
    data = read_bytes(path, limit)
    # Only comments and names may be non-ASCII, so an undecodable byte is replaced, not refused.
    text = data.decode(json.detect_encoding(data), errors="replace")
    if "\0" in text:
        raise ValueError(f"{path} is not plain text; save it as UTF-8")
    for invisible, plain in _INVISIBLE.items():
        text = text.replace(invisible, plain)
    return text


def _without_repeats(pairs: Iterable[tuple[Any, Any]]) -> dict[Any, Any]:
    found: dict[Any, Any] = {}
    for key, value in pairs:
        if key in found:
            raise ValueError(f"the key {checks.shown(key)} is given twice")
        found[key] = value
    return found


def tidy(data: Any, keep: Iterable[str] = ()) -> Any:
    """Lower-case and strip strings, and make whole floats ints, except under the keys `keep`."""
    if isinstance(data, str):
        return unicodedata.normalize("NFKC", data).strip().lower()
    if isinstance(data, float) and data.is_integer():
        return int(data)
    if isinstance(data, list):
        return [item if type(item) is int else tidy(item, keep) for item in data]
    if isinstance(data, dict):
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


def parse_json(text: str) -> Any:
    if sum(map(text.count, '[{"')) > MAX_JSON_MARKS:
        raise ValueError(f"it has more than the limit of {MAX_JSON_MARKS:,} brackets and quotes")
    if text.count(",") > MAX_JSON_ITEMS:
        raise ValueError(f"it has more than the limit of {MAX_JSON_ITEMS:,} items")
    return json.loads(text, object_pairs_hook=_without_repeats)


def _parse_toml(text: str) -> Any:
    meant = "".join(_TOML_COMMENT.sub(r"\1", text).split())
    if len(meant) > MAX_TOML_CHARACTERS or meant.count(".") > MAX_TOML_DOTS:
        raise ValueError(
            f"apart from comments and spaces, the limit is {MAX_TOML_CHARACTERS:,} characters "
            f"and {MAX_TOML_DOTS:,} dots"
        )
    return tomllib.loads(text.lower())  # So that True and FALSE are read too.


def read_json(
    path: PathLike, limit: int = MAX_TEXT_BYTES, keep: Iterable[str] = ()
) -> dict[str, Any]:
    return _parse(path, "JSON", parse_json, limit, keep)


def read_toml(path: PathLike) -> dict[str, Any]:
    return _parse(path, "TOML", _parse_toml, MAX_TEXT_BYTES, ())
