"""Arithmetic on eight numbers at once. LLVM seldom finds SIMD code for so short a loop by itself.

In Python, lanes are a NumPy array. In a kernel they are a vector of flags, int32, float32 or
float64. They take `+`, `-`, `*`, `/`, `<`, `>` and `==`, with each other or with a plain number,
and compute in the widest type among the operands. `/` and `np.sqrt` need floats.
"""

import operator
from typing import Any, TypeAlias

import numba
import numpy as np
from llvmlite import ir
from numba.core import cgutils
from numba.extending import lower_builtin, models, register_model, type_callable

from turkeypigs_env.jit import Array, inline
from turkeypigs_env.jit.compiler import implements

Lanes: TypeAlias = Any
LANES = 8


def load(row: Array, first: int = 0) -> Lanes:
    """Read eight numbers of a contiguous row. Without `first` it may be shorter: the rest are 0."""
    lanes, numbers = np.zeros(LANES, row.dtype), row[first : first + LANES]
    lanes[: len(numbers)] = numbers
    return lanes


def store(row: Array, lanes: Lanes, first: int = 0) -> None:
    """Write to the numbers that `load` would read, in the row's type."""
    row[first : first + LANES] = lanes[: len(row)]


def where(flags: Lanes, chosen: Any, otherwise: Any) -> Lanes:
    return np.where(flags, chosen, otherwise)


@inline
def maximum(lanes: Lanes, others: Any) -> Lanes:
    return where(others > lanes, others, lanes)


def any_of(flags: Lanes) -> bool:
    return bool(flags.any())


def as_float32(lanes: Lanes) -> Lanes:
    return lanes.astype(np.float32)


class _Vector(numba.types.Type):  # type: ignore[misc]
    def __init__(self, dtype: Any) -> None:
        self.dtype = dtype
        super().__init__(f"lanes({dtype})")


@register_model(_Vector)
class _VectorModel(models.PrimitiveModel):  # type: ignore[misc]
    def __init__(self, manager: Any, kind: _Vector) -> None:
        element = manager.lookup(kind.dtype).get_value_type()
        super().__init__(manager, kind, ir.VectorType(element, LANES))


_FLAGS, _INTEGERS = _Vector(numba.boolean), _Vector(numba.int32)


def _widest(*kinds: Any) -> _Vector:
    elements = [getattr(kind, "dtype", kind) for kind in kinds]
    floats = (_Vector(each) for each in (numba.float64, numba.float32) if each in elements)
    return next(floats, _INTEGERS)


def _convert(context: Any, builder: Any, value: Any, kind: Any, target: _Vector) -> Any:
    vector, integers = context.get_value_type(target), context.get_value_type(_INTEGERS)
    if not isinstance(kind, _Vector):
        number = context.cast(builder, value, kind, target.dtype)
        first = builder.insert_element(vector(None), number, cgutils.int32_t(0))
        return builder.shuffle_vector(first, first, integers(None))
    if kind.dtype in numba.types.real_domain:  # llvmlite skips a cast to the same type.
        return (builder.fpext if kind.dtype == numba.float32 else builder.fptrunc)(value, vector)
    whole = (builder.zext if kind == _FLAGS else builder.sext)(value, integers)
    return whole if target == _INTEGERS else builder.sitofp(whole, vector)


def _define_operator(function: Any, for_integers: str, for_floats: str, *test: str) -> None:
    def result(left: Any, right: Any) -> _Vector | None:
        if _Vector not in (type(left), type(right)):
            return None
        return _FLAGS if test else _widest(left, right)

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        common, operands = _widest(*signature.args), zip(arguments, signature.args, strict=True)
        instruction = getattr(builder, for_integers if common == _INTEGERS else for_floats)
        return instruction(*test, *(_convert(context, builder, *each, common) for each in operands))

    type_callable(function)(lambda _context: result)
    for kinds in (_Vector, _Vector), (_Vector, numba.types.Number), (numba.types.Number, _Vector):
        lower_builtin(function, *kinds)(generate)


for _name in ("add", "sub", "mul"):
    _define_operator(getattr(operator, _name), _name, f"f{_name}")
_define_operator(operator.truediv, "", "fdiv")
for _name, _test in {"lt": "<", "gt": ">", "eq": "=="}.items():
    _define_operator(getattr(operator, _name), "icmp_signed", "fcmp_ordered", _test)


def _span(context: Any, builder: Any, kind: Any, row: Any, first: Any = None) -> tuple[Any, ...]:
    """Return the address, count and size of the numbers that `load` or `store` covers."""
    array, most = context.make_array(kind)(context, builder, row), cgutils.intp_t(LANES)
    size = cgutils.intp_t(kind.dtype.bitwidth // 8)
    if first is not None:
        return builder.gep(array.data, [first]), most, size
    count = builder.select(builder.icmp_signed("<", array.nitems, most), array.nitems, most)
    return array.data, count, size


# These two copy by way of the stack. LLVM drops that detour once it knows the count.
@implements(load, lambda row, first=None: _widest(row))
def _load(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    kind = _Vector(signature.args[0].dtype)
    slot = cgutils.alloca_once_value(builder, context.get_value_type(kind)(None))
    cgutils.raw_memcpy(builder, slot, *_span(context, builder, signature.args[0], *arguments))
    return _convert(context, builder, builder.load(slot), kind, signature.return_type)


@implements(store, lambda row, lanes, first=None: numba.types.none)
def _store(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    (row, lanes, *first), (row_kind, kind, *_) = arguments, signature.args
    converted = _convert(context, builder, lanes, kind, _Vector(row_kind.dtype))
    address, *sizes = _span(context, builder, row_kind, row, *first)
    cgutils.raw_memcpy(builder, address, cgutils.alloca_once_value(builder, converted), *sizes)
    return context.get_dummy_value()


@implements(where, lambda flags, chosen, otherwise: _widest(chosen, otherwise))
def _where(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    options, kind = zip(arguments[1:], signature.args[1:], strict=True), signature.return_type
    return builder.select(arguments[0], *(_convert(context, builder, *o, kind) for o in options))


@implements(any_of, lambda flags: numba.boolean)
def _any_of(_context: Any, builder: Any, _signature: Any, arguments: Any) -> Any:
    return cgutils.is_true(builder, builder.bitcast(arguments[0], ir.IntType(LANES)))


@implements(as_float32, lambda lanes: _Vector(numba.float32))
def _as_float32(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    return _convert(context, builder, arguments[0], signature.args[0], signature.return_type)


def _sqrt(_context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    kind, name = arguments[0].type, f"llvm.sqrt.v{LANES}f{signature.return_type.dtype.bitwidth}"
    root = cgutils.get_or_insert_function(builder.module, ir.FunctionType(kind, [kind]), name)
    return builder.call(root, arguments)


type_callable(np.sqrt)(lambda _context: lambda lanes: lanes if type(lanes) is _Vector else None)
lower_builtin(np.sqrt, _Vector)(_sqrt)
