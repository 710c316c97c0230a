"""The .npz format of saved policies and checkpoints: arrays with a JSON description."""

import contextlib
import io
import json
import zipfile
from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray

from turkeypigs_env.support import checks, files, writing

MAX_BYTES = 500_000_000  # The largest checkpoint that `train` can write has a third of that.
MAX_DESCRIPTION_BYTES = 50_000_000
MAX_ENTRIES = 20_000
# Against zip bombs: a file may unpack to 20 MB plus 20 times its size. Weights hardly compress.
MAX_PACKING, _ALWAYS_UNPACKED = 20, 20_000_000
_BOUNDED_METHODS = (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED)  # Others ignore the stated size.
_ABOUT = "about"
_ENTRY_MARK = b"PK\x01\x02"


def archive_bytes(about: Mapping[str, Any], arrays: Mapping[str, NDArray[Any]]) -> bytes:
    buffer = io.BytesIO()
    description = np.frombuffer(json.dumps(about).encode(), np.uint8)
    contents: dict[str, Any] = {_ABOUT: description, **arrays}
    np.savez(buffer, **contents)
    return buffer.getvalue()


def write_archive(
    path: files.PathLike, about: Mapping[str, Any], arrays: Mapping[str, NDArray[Any]]
) -> None:
    writing.write_atomically(path, archive_bytes(about, arrays))


@contextlib.contextmanager
def as_file_error(path: object, kind: str) -> Iterator[None]:
    """Turn the many exceptions that reading a damaged file can raise into one ValueError."""
    try:
        yield
    except Exception as error:
        reason = error if isinstance(error, ValueError) else f"{type(error).__name__}: {error}"
        raise ValueError(f"{path} is damaged, or is not {kind} file: {reason}") from None


def checked_zip(data: bytes, limit: int) -> zipfile.ZipFile:
    """Open a zip archive, after checking its structure, unpacked size and checksums."""
    if data.count(_ENTRY_MARK) > MAX_ENTRIES:  # Counted first, as listing millions takes minutes.
        raise ValueError(f"it has more than the limit of {MAX_ENTRIES:,} entries")
    archive = zipfile.ZipFile(io.BytesIO(data))
    if any(_ENTRY_MARK in entry.comment + entry.extra for entry in archive.infolist()):
        raise ValueError("a wrong length in its list of entries hides some of them")
    if any(entry.compress_type not in _BOUNDED_METHODS for entry in archive.infolist()):
        raise ValueError("it is packed by another method than deflate")
    limit = min(limit, _ALWAYS_UNPACKED + MAX_PACKING * len(data))
    if sum(entry.file_size for entry in archive.infolist()) > limit:
        raise ValueError(f"it unpacks to more than the limit of {limit:,} bytes")
    # NumPy and torch skip the checksum of an entry that they do not read to its end.
    if (damaged := archive.testzip()) is not None:
        raise ValueError(f"its entry {checks.shown(damaged)} fails its checksum")
    return archive


def read_archive(
    path: files.PathLike, kind: str, newest_format: int
) -> tuple[dict[str, Any], dict[str, NDArray[Any]]]:
    data = files.read_bytes(path, MAX_BYTES)
    with as_file_error(path, f"a {kind}"):
        archive = checked_zip(data, MAX_BYTES)
        if archive.getinfo(f"{_ABOUT}.npy").file_size > MAX_DESCRIPTION_BYTES:
            raise ValueError(f"its description is over {MAX_DESCRIPTION_BYTES:,} bytes")
        arrays = {
            name.removesuffix(".npy"): np.lib.format.read_array(archive.open(name))
            for name in archive.namelist()
        }
        about = files.parse_json(arrays.pop(_ABOUT).tobytes().decode())
        made_as = checks.typed(about, "its description", dict).get("kind")
        made_as = checks.typed(made_as, "kind", str)
        checks.integer(about.get("format"), "format", 0)
    if made_as != kind:
        raise ValueError(f"{path} is a {made_as[:40]} file, not a {kind} file")
    checks.format_version(about["format"], str(path), newest_format)
    return about, arrays
