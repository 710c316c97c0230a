"""One layer of a small network, for compiled code that values positions one at a time.

Each sum is made in a fixed order and without fused operations. So, unlike with BLAS, no result
depends on the CPU or on what else is in a batch.
"""

from typing import Any

import numba
import numpy as np
from llvmlite import ir
from numba.core import cgutils
from numba.extending import lower_builtin, type_callable

from turkeypigs_env.support.compiled import Array, jit, workspace
from turkeypigs_env.support.intrinsics import as_vector

WIDTH = 64  # Outputs of every layer: they stay in the registers of AVX2.
MAX_INPUTS = 255
_new_work = workspace(("active", np.uint8, MAX_INPUTS + 1))


def _add_rows(outputs: Array, start: Array, weights: Array, inputs: Array, active: Array) -> None:
    outputs[:] = start + inputs[active] @ weights[active]


def _generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    given = list(zip(signature.args, arguments, strict=True))
    outputs, start, rows = (as_vector(context, builder, *each, WIDTH)[0] for each in given[:3])
    inputs, active = (context.make_array(kind)(context, builder, each) for kind, each in given[3:])
    vector, lanes = ir.VectorType(ir.FloatType(), WIDTH), ir.VectorType(cgutils.int32_t, WIDTH)
    sums = cgutils.alloca_once_value(builder, builder.load(start, align=1, typ=vector))
    with cgutils.for_range(builder, active.nitems) as loop:
        index = builder.zext(builder.load(builder.gep(active.data, [loop.index])), cgutils.intp_t)
        factor = builder.load(builder.gep(inputs.data, [index]))
        factors = builder.insert_element(vector(None), factor, cgutils.int32_t(0))
        factors = builder.shuffle_vector(factors, factors, lanes(None))
        row = builder.load(builder.gep(rows, [index]), align=1, typ=vector)
        builder.store(builder.fadd(builder.load(sums), builder.fmul(factors, row)), sums)
    builder.store(builder.load(sums), outputs, align=1)
    return context.get_dummy_value()


type_callable(_add_rows)(lambda _: lambda outputs, start, weights, inputs, active: numba.types.none)
lower_builtin(_add_rows, *[numba.types.Array] * 5)(_generate)


@jit
def dense(outputs: Array, start: Array, weights: Array, inputs: Array, rectify: bool) -> None:
    """Write `start + inputs @ weights`. Most inputs are 0, and cost next to nothing."""
    work, count = _new_work(), 0
    for index in range(len(inputs)):
        work.active[count & MAX_INPUTS] = index
        count += int(inputs[index] != 0)
    _add_rows(outputs, start, weights, inputs, work.active[:count])
    if rectify:
        for index in range(WIDTH):
            outputs[index] = max(outputs[index], np.float32(0))
