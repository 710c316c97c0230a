"""A disk cache for compiled kernels that is never stale and never fatal.

Numba's own cache watches only the file that defines a function, raises when no folder is
writable, and trusts damaged files. Here each entry is one file, replaced atomically and sealed
with a hash of its contents and of all the compiled sources.
"""

import contextlib
import hashlib
import os
import pickle
import sys
import uuid
from pathlib import Path
from typing import Any

import numba
import numpy as np
import platformdirs
from numba.core import caching, compiler, serialize
from numba.core.runtime import rtsys

_GAMES_FOLDER = Path(__file__).parent
# Edits to these need no compiling. Any file that is not listed counts, which is the safe side.
_NEVER_COMPILED = {
    *("checks", "files", "user_files", "names", "replay", "seeds", "setup", "threads"),
    *("options", "position", "text", "wording", "picture", "drawing", "gif"),
}
_SEAL_BYTES = hashlib.sha256().digest_size


def _hash_sources() -> bytes:
    digest = hashlib.sha256()
    for path in sorted(_GAMES_FOLDER.rglob("*.py")):
        if path.stem not in _NEVER_COMPILED:
            digest.update(path.read_bytes())
    return digest.digest()


# Taken at import, so that an edit made while a program runs cannot label its old code as new.
_SOURCES = _hash_sources()


def _folders() -> list[Path]:
    if chosen := os.environ.get("NUMBA_CACHE_DIR"):
        return [Path(chosen) / "turkeypigs_env"]
    return [_GAMES_FOLDER / "__pycache__", platformdirs.user_cache_path("turkeypigs_env")]


def _seal(payload: bytes) -> bytes:
    return hashlib.sha256(_SOURCES + payload).digest()


class KernelCache(caching.NullCache):  # type: ignore[misc]
    """Stands in for the cache of one Numba dispatcher."""

    def __init__(self, name: str) -> None:
        self._name = name

    def _file_name(self, signature: Any, codegen: Any) -> str:
        versions = (sys.version, numba.__version__, np.__version__)
        build = (versions, codegen.magic_tuple(), os.environ.get("NUMBA_BOUNDSCHECK"))
        key = hashlib.sha256(f"{signature} {build}".encode()).hexdigest()
        return f"{self._name}-{key[:16]}.kernel"

    def load_overload(self, sig: Any, target_context: Any) -> Any:
        name = self._file_name(sig, target_context.codegen())
        for folder in _folders():
            try:
                entry = (folder / name).read_bytes()
            except OSError:
                continue
            seal, payload = entry[:_SEAL_BYTES], entry[_SEAL_BYTES:]
            if seal == _seal(payload):
                rtsys.initialize(target_context)
                return compiler.CompileResult._rebuild(target_context, *pickle.loads(payload))
        return None

    def save_overload(self, sig: Any, cres: Any) -> None:
        if cres.library.has_dynamic_globals:  # Such code holds addresses of this process.
            return
        name = self._file_name(sig, cres.codegen)
        payload = serialize.dumps(cres._reduce())
        for folder in _folders():
            draft = folder / f"{name}.{uuid.uuid4().hex}"
            try:
                folder.mkdir(parents=True, exist_ok=True)
                draft.write_bytes(_seal(payload) + payload)
                draft.replace(folder / name)
            except OSError:
                with contextlib.suppress(OSError):
                    draft.unlink()
            else:
                return
