"""How code gets compiled. Everything here also works under NUMBA_DISABLE_JIT=1."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, TypeAlias, TypeVar, cast

import numba
import numpy as np
from numba.core import cgutils
from numba.core.typing.templates import infer_global
from numba.extending import models, register_model
from numpy.typing import NDArray

from turkeypigs_env.jit.cache import KernelCache
from turkeypigs_env.jit.compiler import HelperCompiler, KernelCompiler, NoAliasCompiler, implements
from turkeypigs_env.jit.first_use import compile_once

Record: TypeAlias = Any  # One element of a structured array; its fields read as attributes.
Array: TypeAlias = NDArray[Any]
Number = TypeVar("Number", float, Array)  # One number, or the lanes of `simd`.
Function = TypeVar("Function", bound=Callable[..., Any])

# Compiled code never allocates, so it can go without Numba's reference counting.
_KERNEL_OPTIONS = {"_nrt": False, "error_model": "numpy", "no_cfunc_wrapper": True}
_OPTIONS = {**_KERNEL_OPTIONS, "no_cpython_wrapper": True}


class _Helper(numba.types.Dispatcher):  # type: ignore[misc]
    """The type of a function that kernels call: it is compiled once for each set of types.

    `register_jitable` would compile it again for each caller's options, and `njit` for each
    constant argument and each width of integer.
    """

    def get_call_type(self, context: Any, args: Any, kws: Any) -> Any:
        kinds = map(numba.types.unliteral, args)
        widened = (numba.int64 if kind in numba.types.signed_domain else kind for kind in kinds)
        return super().get_call_type(context, tuple(widened), kws)


register_model(_Helper)(models.OpaqueModel)


def _callable_by_kernels(function: Function, **options: Any) -> Function:
    if not numba.config.DISABLE_JIT:  # type: ignore[attr-defined]
        # The function holds its dispatcher, as the type has only a weak reference.
        dispatcher = vars(function)["dispatcher"] = numba.njit(**options, **_OPTIONS)(function)
        infer_global(function, _Helper(dispatcher))
    return function


def jit(function: Function) -> Function:
    """Let kernels call `function`. Called from Python, it stays plain Python."""
    # Left unsaid, forceinline would be inherited from the caller, and compiling would be slower.
    return _callable_by_kernels(function, forceinline=False, pipeline_class=HelperCompiler)


def jit_noalias(function: Function) -> Function:
    """Like `jit`, where no argument overlaps another. A write then forces no value to be reread."""
    return _callable_by_kernels(function, forceinline=False, pipeline_class=NoAliasCompiler)


def inline(function: Function) -> Function:
    """Like `jit`, for small functions on hot paths."""
    return _callable_by_kernels(function, forceinline=True, pipeline_class=HelperCompiler)


def kernel(function: Function) -> Function:
    """Compile an entry point on its first call, cached on disk and free of the GIL."""
    return _entry_point(function, nogil=True)


def atomic_kernel(function: Function) -> Function:
    """Like `kernel`, for brief work. It keeps the GIL, so that its callers need no lock."""
    return _entry_point(function, nogil=False)


def _entry_point(function: Function, nogil: bool) -> Function:
    if numba.config.DISABLE_JIT:  # type: ignore[attr-defined]
        return function
    options: dict[str, Any] = {**_KERNEL_OPTIONS, "nogil": nogil, "pipeline_class": KernelCompiler}
    dispatcher: Any = numba.njit(**options)(function)
    dispatcher._cache = KernelCache(function)
    dispatcher.compile = compile_once(dispatcher.compile, dispatcher._cache)
    return cast(Function, dispatcher)


@dataclass(frozen=True)
class KernelNamespace:
    """Marks a closure as one game's own copy, as symbols and cache entries go by name."""

    name: str
    title: str
    sources: bytes  # The hash of that game's files.

    def __call__(self, function: Function) -> Function:
        function.__qualname__ = f"{self.name}_{function.__name__}"
        vars(function).update(sources=self.sources, title=self.title)
        return function


def record_dtype(fields: list[Any]) -> np.dtype[Any]:
    return np.dtype((np.record, np.dtype(fields, align=True)))


def workspace(*fields: Any) -> Callable[[], Record]:
    """A function that gives a zeroed record. It lives on the caller's stack: never return it."""
    dtype = record_dtype([*fields, ("_end", np.int64)])  # NumPy may pad too little for Numba.
    record_type = numba.from_dtype(dtype)

    def new() -> Record:
        return np.zeros(1, dtype)[0]

    @implements(new, lambda: record_type)
    def generate(context: Any, builder: Any, _signature: Any, _arguments: Any) -> Any:
        # Numba's own helper zeroes it in a way that is slow to compile.
        with builder.goto_entry_block():
            slot = builder.alloca(context.get_data_type(record_type))
        slot.align = 32
        cgutils.memset(builder, slot, cgutils.intp_t(dtype.itemsize), 0)
        return slot

    return new


def record_view(dtype: np.dtype[Any], zeroed: bool = False) -> Callable[[Array], Record]:
    """A function that shows a contiguous row of numbers as one record with named fields."""
    record_type = numba.from_dtype(dtype)

    def view(row: Array) -> Record:
        if zeroed:
            row[:] = 0
        return row.view(dtype)[0]

    @implements(view, lambda row: record_type)
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        data = context.make_array(signature.args[0])(context, builder, arguments[0]).data
        if zeroed:
            cgutils.memset(builder, data, cgutils.intp_t(dtype.itemsize), 0)
        return builder.bitcast(data, context.get_value_type(record_type))

    return view


@inline
def as_index(index: int) -> int:
    """An index from 0 to 255. Knowing that, compiled code skips Python's negative indexing."""
    return int(index) & 0xFF


@inline
def fill(row: Array, value: float) -> None:
    for index in range(len(row)):
        row[index] = value


@inline
def total(row: Array) -> int:
    result = 0
    for index in range(len(row)):
        result += int(row[index])
    return result


@inline
def clip(value: float, limit: float) -> float:
    return max(-limit, min(limit, value))


@inline
def softsign(difference: float) -> float:
    """From -1 to 1. It is steep near zero, where one card or point changes a ranking."""
    return difference / (1.0 + abs(difference))


@inline
def s_curve(margin: Number) -> Number:
    """A cheap S-curve: the chance that a noisy margin ends above zero."""
    chance: Number = 0.5 + 0.5 * margin / np.sqrt(1.0 + margin * margin)
    return chance
