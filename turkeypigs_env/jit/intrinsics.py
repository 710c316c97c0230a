"""Work that the CPU does in a few instructions, and that no short loop compiles to.

Each function is plain NumPy when called from Python, and LLVM code when called from a kernel.
"""

from collections.abc import Callable, Sequence
from typing import Any

import numba
import numpy as np
from llvmlite import ir
from numba.core import cgutils

from turkeypigs_env.jit import Array, Record
from turkeypigs_env.jit.compiler import implements


def _as_vector(context: Any, builder: Any, kind: Any, value: Any, length: int) -> tuple[Any, Any]:
    """A pointer to a contiguous array, or to records of int8 fields, and the vector's type."""
    element = numba.int8
    if isinstance(kind, numba.types.Array):
        value = context.make_array(kind)(context, builder, value).data
        element = element if isinstance(kind.dtype, numba.types.Record) else kind.dtype
    vector = ir.VectorType(context.get_data_type(element), length)
    return builder.bitcast(value, vector.as_pointer()), vector


def _load(context: Any, builder: Any, kind: Any, value: Any, length: int) -> Any:
    pointer, vector = _as_vector(context, builder, kind, value, length)
    return builder.load(pointer, align=1, typ=vector)


def copier(length: int, unit: int = 1, offsets: Sequence[int] = ()) -> Callable[[Array, Any], None]:
    """A function that writes `length` contiguous integers, offset and over `unit`, to an array.

    The array is of float32, or else of bytes with a unit of 1. The source is an array, or records
    of int8 fields.
    """
    added = [*offsets, *[0] * (length - len(offsets))]

    def copy(target: Array, source: Any) -> None:
        numbers = np.frombuffer(source.tobytes(), np.int8) if source.dtype.names else source
        target.flat[:] = (numbers.ravel() + added) / unit

    @implements(copy, lambda target, source: numba.types.none)
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        target, written = _as_vector(context, builder, signature.args[0], arguments[0], length)
        numbers = _load(context, builder, signature.args[1], arguments[1], length)
        numbers = builder.add(numbers, numbers.type(added))
        if isinstance(written.element, ir.FloatType):
            numbers = builder.fmul(builder.sitofp(numbers, written), written([1 / unit] * length))
        else:
            numbers = builder.trunc(numbers, written)
        builder.store(numbers, target, align=1)
        return context.get_dummy_value()

    return copy


def copy_record(target: Record, source: Record) -> None:
    """As assigning to an element of an array, for a record that is known only as itself."""
    for field in source.dtype.names:
        target[field] = source[field]


@implements(copy_record, lambda target, source: numba.types.none)
def _generate_copy(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    cgutils.raw_memcpy(builder, *arguments, cgutils.intp_t(signature.args[0].size), 1)
    return context.get_dummy_value()


def count_flags(flags: Array) -> int:
    """How many of a record's field of bytes are not 0."""
    return int(np.count_nonzero(flags))


def find_flag(flags: Array, skip: int) -> int:
    """The index of the byte that is not 0, and has `skip` such before it."""
    return int(np.flatnonzero(flags)[skip])


def _as_bits(context: Any, builder: Any, kind: Any, value: Any) -> Any:
    """One bit for each byte, in an integer whose width is a power of two."""
    (length,) = kind.shape
    flags = _load(context, builder, kind, value, length)
    bits = builder.bitcast(builder.icmp_signed("!=", flags, flags.type(None)), ir.IntType(length))
    return builder.zext(bits, ir.IntType(2 ** (length - 1).bit_length()))


def _count_bits(builder: Any, bits: Any) -> Any:
    resize = builder.trunc if bits.type.width > cgutils.intp_t.width else builder.zext
    return resize(builder.ctpop(bits), cgutils.intp_t)


@implements(count_flags, lambda flags: numba.intp)
def _generate_count(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    return _count_bits(builder, _as_bits(context, builder, signature.args[0], arguments[0]))


@implements(find_flag, lambda flags, skip: numba.intp)
def _generate_find(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    bits, skip = _as_bits(context, builder, signature.args[0], arguments[0]), arguments[1]
    index, half = skip.type(0), bits.type.width
    while half := half // 2:  # A binary search without branches.
        in_low_half = _count_bits(builder, builder.and_(bits, bits.type(2**half - 1)))
        is_high = builder.icmp_signed(">=", skip, in_low_half)
        bits = builder.select(is_high, builder.lshr(bits, bits.type(half)), bits)
        bits = builder.trunc(bits, ir.IntType(half))
        skip = builder.select(is_high, builder.sub(skip, in_low_half), skip)
        index = builder.select(is_high, builder.add(index, index.type(half)), index)
    return index


def prefetcher(offsets: Sequence[int], to_write: bool = True) -> Callable[[Record], None]:
    """A function that asks the CPU to start loading these bytes of a record or an array."""

    def prefetch(_record: Record) -> None:
        pass

    @implements(prefetch, lambda record: numba.types.none)
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        vector, _ = _as_vector(context, builder, signature.args[0], arguments[0], 1)
        start, number = builder.bitcast(vector, cgutils.voidptr_t), cgutils.int32_t
        kind = ir.FunctionType(ir.VoidType(), [start.type, number, number, number])
        hint = cgutils.get_or_insert_function(builder.module, kind, "llvm.prefetch.p0")
        for offset in offsets:  # Into the nearest cache, as data.
            address = builder.gep(start, [number(offset)])
            builder.call(hint, [address, number(int(to_write)), number(3), number(1)])
        return context.get_dummy_value()

    return prefetch
