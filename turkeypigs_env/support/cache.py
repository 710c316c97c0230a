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
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path
from typing import Any

import numba
import numpy as np
import platformdirs
from numba.core import caching, compiler, serialize
from numba.core.registry import cpu_target
from numba.core.runtime import rtsys

from turkeypigs_env.support import writing

_PACKAGE = Path(__file__).parents[1]
_COMPILED_PACKAGES = ("support", "games", "players")
_SEAL_BYTES = hashlib.sha256().digest_size
_LONGEST_WAIT = 120  # Seconds.


def hash_sources(paths: Iterable[Path]) -> bytes:
    return hashlib.sha256(b"".join(path.read_bytes() for path in sorted(paths))).digest()


# Taken at import, so that an edit made while a program runs cannot label its old code as new.
_SOURCES = hash_sources(p for name in _COMPILED_PACKAGES for p in (_PACKAGE / name).rglob("*.py"))


def check_is_hashed(function: Callable[..., Any]) -> None:
    """Refuse to compile code of ours whose edits the cache would miss."""
    top, _, rest = function.__module__.partition(".")
    if top == _PACKAGE.name and rest.partition(".")[0] not in _COMPILED_PACKAGES:
        raise RuntimeError(
            f"{function.__module__}.{function.__name__} cannot be compiled, as the cache watches "
            f"only the packages {', '.join(_COMPILED_PACKAGES)}"
        )


def _folders() -> list[Path]:
    if chosen := os.environ.get("NUMBA_CACHE_DIR"):
        return [Path(chosen) / "turkeypigs_env"]
    return [_PACKAGE / "__pycache__", platformdirs.user_cache_path("turkeypigs_env")]


class KernelCache(caching.NullCache):  # type: ignore[misc]
    """Stands in for the cache of one Numba dispatcher."""

    def __init__(self, name: str, other_sources: bytes) -> None:
        """`other_sources` is the hash of a game's own files, which may lie outside the package."""
        self._name, self._sources = name, _SOURCES + other_sources

    def _seal(self, payload: bytes) -> bytes:
        return hashlib.sha256(self._sources + payload).digest()

    def _file_name(self, signature: Any) -> str:
        codegen = cpu_target.target_context.codegen()
        versions = (sys.version, numba.__version__, np.__version__)
        build = (versions, codegen.magic_tuple(), os.environ.get("NUMBA_BOUNDSCHECK"))
        key = hashlib.sha256(f"{signature} {build}".encode()).hexdigest()
        return f"{self._name}-{key[:16]}.kernel"

    def _read(self, signature: Any) -> bytes | None:
        name = self._file_name(signature)
        for folder in _folders():
            with contextlib.suppress(OSError):
                entry = (folder / name).read_bytes()
                seal, payload = entry[:_SEAL_BYTES], entry[_SEAL_BYTES:]
                if seal == self._seal(payload):
                    return payload
        return None

    def holds(self, signature: Any) -> bool:
        return self._read(signature) is not None

    @contextlib.contextmanager
    def turn(self, on_waiting: Callable[[], None]) -> Iterator[bool]:
        """Wait for any other process that compiles this kernel. Yields whether it can be kept."""
        with contextlib.ExitStack() as stack:
            yield any(self._lock_in(folder, stack, on_waiting) for folder in _folders())

    def _lock_in(
        self, folder: Path, stack: contextlib.ExitStack, on_waiting: Callable[[], None]
    ) -> bool:
        import filelock  # It is slow to import, and most runs compile nothing.

        lock = filelock.FileLock(folder / f"{self._name}.lock")
        try:
            try:
                stack.enter_context(lock.acquire(blocking=False))
            except filelock.Timeout:
                on_waiting()
                with contextlib.suppress(filelock.Timeout):  # It may have been suspended.
                    stack.enter_context(lock.acquire(_LONGEST_WAIT))
        except (OSError, NotImplementedError):  # Or its file system has no locks.
            return False
        return True

    def load_overload(self, sig: Any, target_context: Any) -> Any:
        if (payload := self._read(sig)) is None:
            return None
        rtsys.initialize(target_context)
        return compiler.CompileResult._rebuild(target_context, *pickle.loads(payload))

    def save_overload(self, sig: Any, cres: Any) -> None:
        if cres.library.has_dynamic_globals:  # Such code holds addresses of this process.
            return
        name = self._file_name(sig)
        payload = serialize.dumps(cres._reduce())
        for folder in _folders():
            with contextlib.suppress(OSError):
                writing.write_atomically(folder / name, self._seal(payload) + payload)
                return
