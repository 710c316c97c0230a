"""Arrays with a JSON description in one .npz file: the form of saved policies and checkpoints."""

import io
import json
import zipfile
import zlib
from collections.abc import Mapping
from typing import Any

import numpy as np

from turkeypigs_env.support import checks, files
from turkeypigs_env.support.compiled import Array

MAX_BYTES = 500_000_000
_ABOUT = "about"


def write_archive(
    path: files.PathLike, about: Mapping[str, Any], arrays: Mapping[str, Array]
) -> None:
    buffer = io.BytesIO()
    description = np.frombuffer(json.dumps(about).encode(), np.uint8)
    contents: dict[str, Any] = {_ABOUT: description, **arrays}
    np.savez(buffer, **contents)
    files.write_atomically(path, buffer.getvalue())


def read_archive(
    path: files.PathLike, kind: str, newest_format: int
) -> tuple[dict[str, Any], dict[str, Array]]:
    data = io.BytesIO(files.read_bytes(path, MAX_BYTES))
    try:
        if sum(entry.file_size for entry in zipfile.ZipFile(data).infolist()) > MAX_BYTES:
            raise ValueError(f"it unpacks to more than {MAX_BYTES:,} bytes")
        data.seek(0)
        arrays = dict(np.load(data, allow_pickle=False))
        about = dict(json.loads(arrays.pop(_ABOUT).tobytes()))
    except (ValueError, TypeError, KeyError, EOFError, zipfile.BadZipFile, zlib.error) as error:
        raise ValueError(f"{path} is damaged, or is not a {kind} file: {error}") from None
    if about.get("kind") != kind:
        raise ValueError(f"{path} is a {about.get('kind')} file, not a {kind} file")
    checks.format_version(about.get("format"), str(path), newest_format)
    return about, arrays
