"""A disk cache for compiled kernels that is never stale and never fatal.

Numba's own cache watches only the file that defines a function, raises when no folder is
writable, and trusts damaged files. Here each entry is one file, replaced atomically and sealed
with a hash of its contents and of all the compiled sources. Its name has a hash of the constants
that were compiled into it, as a program may have changed those in memory.
"""

import contextlib
import hashlib
import os
import pickle
import sys
from collections.abc import Callable, Iterator
from importlib import resources
from importlib.resources.abc import Traversable
from inspect import ismodule
from pathlib import Path
from types import FunctionType, ModuleType
from typing import Any

import numba
import numpy as np
import platformdirs
from numba.core import caching, compiler, serialize
from numba.core.registry import cpu_target
from numba.core.runtime import rtsys

from turkeypigs_env.support import writing

_PACKAGE = resources.files("turkeypigs_env")
COMPILED_PACKAGES = ("jit", "games", "players")  # No other may hold compiled code.
_SEAL_BYTES = hashlib.sha256().digest_size
_LONGEST_WAIT = 120  # Seconds.


def hash_sources(*folders: Traversable) -> bytes:
    """Of all the Python files in them, which may lie in a zip archive."""
    digest = hashlib.sha256()
    for folder in folders:
        for each in sorted(folder.iterdir(), key=lambda each: each.name):
            if each.name.endswith(".py"):
                digest.update(each.read_bytes())
            elif each.name != "__pycache__" and each.is_dir():
                digest.update(hash_sources(each))
    return digest.digest()


# Taken at import, so that an edit made while a program runs cannot label its old code as new.
_SOURCES = hash_sources(*(_PACKAGE / name for name in COMPILED_PACKAGES))
_first_hashes: dict[FunctionType, bytes] = {}


def hash_constants(function: FunctionType, known: dict[FunctionType, bytes]) -> bytes:
    """Of the values that Numba freezes into a function and into all that it calls."""

    def describe(value: Any) -> Any:
        if isinstance(value, ModuleType):
            members = vars(value) if "__version__" not in vars(value) else {}  # Not a library's.
            return [describe(members[n]) for n in names if not ismodule(members.get(n, sys))]
        if isinstance(value, FunctionType):
            return hash_constants(value, known) if "dispatcher" in vars(value) else value.__name__
        if isinstance(value, np.ndarray):
            return value.shape, hashlib.sha256(value.tobytes()).digest()
        if isinstance(value, tuple):
            return [*map(describe, value)]
        return value if isinstance(value, int | float | str | np.generic) else None

    if function not in known:
        code, names, known[function] = function.__code__, function.__code__.co_names, b""
        used = [code.co_consts, *map(function.__globals__.get, names)]
        used += [cell.cell_contents for cell in function.__closure__ or ()]
        described = repr([code.co_code, *map(describe, used)])
        known[function] = hashlib.sha256(described.encode()).digest()
    return known[function]


def _folders() -> list[Path]:
    if chosen := os.environ.get("NUMBA_CACHE_DIR"):
        return [Path(chosen) / "turkeypigs_env"]
    return [Path(str(_PACKAGE), "__pycache__"), platformdirs.user_cache_path("turkeypigs_env")]


def is_first_with(key: bytes) -> bool:
    """Whether no process has yet asked with this key. It is true if no folder can be written."""
    for folder in _folders():
        try:
            (folder / f"{hashlib.sha256(key).hexdigest()[:16]}.run").touch(exist_ok=False)
        except FileExistsError:
            return False
        except OSError:
            continue
        break
    return True


class KernelCache(caching.NullCache):  # type: ignore[misc]
    """Stands in for the cache of one Numba dispatcher."""

    _is_patched = False  # Whether a constant has changed since this process first compiled it.

    def __init__(self, function: Any) -> None:
        """A game's kernel has the hash of that game's own files, which may lie outside ours."""
        self.function, self._name = function, function.__qualname__
        self._sources, self._constants = _SOURCES + vars(function).get("sources", b""), b""

    def read_constants(self) -> None:
        known: dict[FunctionType, bytes] = {}
        self._constants = hash_constants(self.function, known)
        # Helpers are compiled once, and so may still hold values that have changed since.
        if any(_first_hashes.setdefault(each, now) != now for each, now in known.items()):
            KernelCache._is_patched = True

    def _seal(self, payload: bytes) -> bytes:
        return hashlib.sha256(self._sources + payload).digest()

    def _file_name(self, signature: Any) -> str:
        codegen = cpu_target.target_context.codegen()
        versions = (sys.version, numba.__version__, np.__version__)
        build = (versions, codegen.magic_tuple(), os.environ.get("NUMBA_BOUNDSCHECK"))
        key = hashlib.sha256(f"{signature} {build} {self._constants!r}".encode()).hexdigest()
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
        # Code with dynamic globals holds addresses of this process.
        if cres.library.has_dynamic_globals or self._is_patched:
            return
        name = self._file_name(sig)
        payload = serialize.dumps(cres._reduce())
        for folder in _folders():
            with contextlib.suppress(OSError):
                writing.write_atomically(folder / name, self._seal(payload) + payload)
                return
