"""How Numba is driven, so that the first use is short, done once, and explained."""

import logging
import multiprocessing
import os
import threading
from collections.abc import Callable
from typing import Any

from numba.core import codegen, compiler, event
from numba.core.compiler_lock import global_compiler_lock

from turkeypigs_env.jit.cache import KernelCache

_NOTICE = "turkeypigs_env is compiling code for its first use. This takes some seconds, %s"
_ONCE, _ALWAYS = "and is done once.", "and no folder can keep the result: set NUMBA_CACHE_DIR."
_explained = False
# These look for inner functions, array expressions and `with`, which helpers do not have.
IDLE_PASSES = {"inline_closure_likes", "inline_inlinables", "nopython_rewrites", "with_lifting"}


class HelperLibrary(codegen.JITCodeLibrary):  # type: ignore[misc]
    """Holds a helper as LLVM code, for kernels to link in.

    Numba's own library would optimise the helper with all that it calls and make machine code of
    that, and so again for each caller up to the kernel.
    """

    def _optimize_functions(self, module: Any) -> None:
        module.data_layout = self._codegen._data_layout
        passes, builder = self._codegen._module_pass_manager(opt=1, loop_vectorize=False)
        passes.run(module, builder)

    def _optimize_final_module(self) -> None:
        pass

    def _finalize_final_module(self) -> None:
        self._finalized = True


class HelperCompiler(compiler.Compiler):  # type: ignore[misc]
    """For functions that only compiled code calls."""

    def define_pipelines(self) -> list[Any]:
        pipeline = compiler.DefaultPassBuilder.define_nopython_pipeline(self.state)
        pipeline.passes = [each for each in pipeline.passes if each[0].name() not in IDLE_PASSES]
        pipeline.finalize()
        return [pipeline]

    def compile_extra(self, function: Any) -> Any:
        state = self.state
        state.flags.no_compile = True
        state.library = HelperLibrary(state.targetctx.codegen(), function.__qualname__)
        key = object().__dir__  # Numba files compiled code under a built-in function.
        result = super().compile_extra(function)._replace(entry_point=key)
        state.targetctx.insert_user_function(key, result.fndesc, [result.library])
        return result


def compile_once(compile_kernel: Callable[[Any], Any], cache: KernelCache) -> Callable[[Any], Any]:
    """Wrap a dispatcher's `compile`, so that one process compiles and the others wait for it."""

    def compile_or_wait(signature: Any) -> Any:
        cache.read_constants()
        if cache.holds(signature):
            return compile_kernel(signature)
        with cache.turn(on_waiting=_explain_waiting) as is_kept:
            if not cache.holds(signature):
                _explain(_ONCE if is_kept else _ALWAYS)
            return compile_kernel(signature)

    # While Numba's lock is held, the arena's clock stands still.
    locked: Callable[[Any], Any] = global_compiler_lock(compile_or_wait)
    return locked


def _explain(how_often: str) -> None:
    global _explained
    if not _explained:
        logging.getLogger("turkeypigs_env").warning(_NOTICE, how_often)
    _explained = True


def _explain_waiting() -> None:
    global _explained
    _explained |= multiprocessing.parent_process() is not None  # Another worker has said it.
    _explain(_ONCE)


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
