"""Compiling a kernel on its first use: once for all processes, and with a word to the user."""

import contextlib
import gc
import logging
import multiprocessing
import os
import threading
from collections.abc import Callable, Iterator
from typing import Any

from numba.core import event
from numba.core.compiler_lock import global_compiler_lock

from turkeypigs_env.jit.cache import KernelCache, is_first_with

_NOTICE = "turkeypigs_env is compiling %s for the first use. That takes %s. %s"
_KEPT = "The result is kept, so later runs compile only what they are the first to need."
_NOT_KEPT = "No folder can keep the result: set NUMBA_CACHE_DIR."
# By the start of a kernel's module: what it is part of, and how long the run may still compile.
_PARTS = {
    "turkeypigs_env.players.expert": ("the expert", "about 10 seconds"),
    "turkeypigs_env.players": ("the built-in players", "about 10 seconds"),
    "": ("the rules and observations", "about 5 seconds, and 10 more for any built-in players"),
}
_has_explained = False


def compile_once(compile_kernel: Callable[[Any], Any], cache: KernelCache) -> Callable[[Any], Any]:
    """Wrap a dispatcher's `compile`, so that one process compiles and the others wait for it."""

    def compile_or_wait(signature: Any) -> Any:
        cache.read_constants()
        if cache.holds(signature):
            return compile_kernel(signature)
        with cache.turn(on_waiting=lambda: _explain(cache.function, True)) as is_kept:
            if not cache.holds(signature):
                _explain(cache.function, is_kept)
            with _without_garbage_collection():
                return compile_kernel(signature)

    # While Numba's lock is held, the arena's clock stands still.
    locked: Callable[[Any], Any] = global_compiler_lock(compile_or_wait)
    return locked


@contextlib.contextmanager
def _without_garbage_collection() -> Iterator[None]:
    """The compiler makes millions of small objects, which the collector would search in vain."""
    was_enabled = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if was_enabled:
            gc.enable()


def _explain(kernel: Any, is_kept: bool) -> None:
    global _has_explained
    # A program's worker processes inherit its key, and so only one of them all gives the notice.
    if not _has_explained and is_first_with(multiprocessing.current_process().authkey):
        part, time = next(_PARTS[start] for start in _PARTS if kernel.__module__.startswith(start))
        what = f"{part} of {kernel.title}" if hasattr(kernel, "title") else part
        how_often = _KEPT if is_kept else _NOT_KEPT
        logging.getLogger("turkeypigs_env").warning(_NOTICE, what, time, how_often)
    _has_explained = True


class CompileWatcher(event.Listener):  # type: ignore[misc]
    """Once made, it calls `started` and `ended` whenever its own thread compiles."""

    def __init__(self, started: Callable[[], None], ended: Callable[[], None]) -> None:
        self._started, self._ended, self._thread = started, ended, _this_thread()
        self._depth = 0  # Numba takes its lock again for each helper.
        event.register("numba:compiler_lock", self)

    def on_start(self, _event: Any) -> None:
        if self._thread == _this_thread():
            self._depth += 1
            if self._depth == 1:
                self._started()

    def on_end(self, _event: Any) -> None:
        if self._thread == _this_thread():
            self._depth -= 1
            if self._depth == 0:
                self._ended()


def _this_thread() -> tuple[int, int]:
    return os.getpid(), threading.get_ident()
