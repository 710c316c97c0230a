"""Numba's compiler, cut down to what our code needs, so that the first use is short.

The parts that replace Numba's own give the same results in less time.
"""

import math
import operator
from collections.abc import Callable
from typing import Any, ClassVar

import llvmlite.binding as llvm
import numba
from numba.core import cgutils, codegen, compiler, ir, ir_utils, lowering, typed_passes
from numba.core.compiler_machinery import FunctionPass, register_pass
from numba.cpython import builtins, slicing
from numba.extending import lower_builtin, type_callable
from numba.np import arrayobj

types: Any = numba.types

IDLE_PASSES = {
    # These look for inner functions, array expressions and `with`, which our code does not have.
    *("inline_closure_likes", "inline_inlinables", "nopython_rewrites", "with_lifting"),
    "ir_legalization",  # It marks where to release references, and we count none.
    "annotate_types",
}


def implements(function: Any, result: Callable[..., Any]) -> Callable[[Any], Any]:
    """Give a function its compiled form. `result` makes its type from those of its arguments."""
    type_callable(function)(lambda _context: result)
    lower: Callable[[Any], Any] = lower_builtin(function, types.VarArg(types.Any))
    return lower


def _extreme(is_beyond: Any) -> Any:
    """Make `min` or `max` for two or three numbers."""

    def marker() -> None:
        """Stands for the function in compiled code."""

    def result(context: Any) -> Any:
        return lambda a, b, c=None: context.unify_types(*map(types.unliteral, (a, b, c or b)))

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builtins.do_minmax(context, builder, signature.args, arguments, is_beyond)

    type_callable(marker)(result)
    lower_builtin(marker, types.VarArg(types.Any))(generate)
    return marker


_MAX, _MIN = _extreme(operator.gt), _extreme(operator.lt)
# By function and number of arguments.
_DIRECT: dict[Any, Any] = {(max, 2): _MAX, (max, 3): _MAX, (min, 2): _MIN, (min, 3): _MIN}
_DIRECT[int, 1] = builtins.cast_int


@register_pass(mutates_CFG=False, analysis_only=False)
class DirectBuiltins(FunctionPass):  # type: ignore[misc]
    """Numba would compile `min`, `max` and `int` as functions, again for each set of types."""

    _name = "turkeypigs_direct_builtins"

    def __init__(self) -> None:
        super().__init__()

    def run_pass(self, state: Any) -> bool:
        for block in state.func_ir.blocks.values():
            for call in block.find_exprs("call"):
                called = ir_utils.guard(ir_utils.get_definition, state.func_ir, call.func)
                if isinstance(called, ir.Global):
                    called.value = _DIRECT.get((called.value, len(call.args)), called.value)
        return True


class RememberingContext:
    """Numba's typing context, which would try each case of `+` or `range` again at every use."""

    _signatures: ClassVar[dict[Any, Any]] = {}

    def __init__(self, context: Any) -> None:
        self._context = context

    def __getattr__(self, name: str) -> Any:
        return getattr(self._context, name)

    def resolve_function_type(self, function: Any, kinds: Any, keywords: Any) -> Any:
        key = (function, *kinds, *dict(keywords).items())
        if self._signatures.get(key) is None:
            self._signatures[key] = self._context.resolve_function_type(function, kinds, keywords)
        return self._signatures[key]


class _BriefLower(lowering.Lower):  # type: ignore[misc]
    """Numba takes 80 instructions for `g.hands[seat, kind]`, as it puts the array on the stack."""

    def lower_expr(self, kind: Any, expr: Any) -> Any:
        if expr.op != "getattr" or not isinstance(kind, types.NestedArray):
            return super().lower_expr(kind, expr)
        offset = self.typeof(expr.value.name).offset(expr.attr)
        element, record = self.context.get_data_type(kind.dtype), self.loadvar(expr.value.name)
        data = cgutils.get_record_member(self.builder, record, offset, element)
        return self._array_at(data, kind, kind)

    def lower_getitem(self, kind: Any, expr: Any, array: Any, index: Any, signature: Any) -> Any:
        whole, part = self.typeof(array.name), signature.return_type
        is_row = isinstance(part, types.Array)
        has_fixed_shape = isinstance(whole, types.NestedArray)
        if not self._is_plain(array, index) or (is_row and not has_fixed_shape):
            return super().lower_getitem(kind, expr, array, index, signature)
        address = self._address(array, index)
        if is_row:
            return self.context.cast(self.builder, self._array_at(address, part, whole), part, kind)
        item = arrayobj.load_item(self.context, self.builder, whole, address)
        return self.context.cast(self.builder, item, part, kind)

    def lower_setitem(self, array: Any, index: Any, value: Any, signature: Any) -> Any:
        kind, given = self.typeof(array.name), self.typeof(value.name)
        if not self._is_plain(array, index) or len(self._index_types(index)) < kind.ndim:
            return super().lower_setitem(array, index, value, signature)
        item = self.context.cast(self.builder, self.loadvar(value.name), given, kind.dtype)
        arrayobj.store_item(self.context, self.builder, kind, item, self._address(array, index))
        return None

    def _index_types(self, index: Any) -> list[Any]:
        kind = self.typeof(index.name)
        return list(kind) if isinstance(kind, types.BaseTuple) else [kind]

    def _is_plain(self, array: Any, index: Any) -> bool:
        """Whether integers index a contiguous array. Numba's own code does all bounds checks."""
        kind = self.typeof(array.name)
        is_contiguous = isinstance(kind, types.Array) and kind.layout == "C"
        are_integers = all(isinstance(each, types.Integer) for each in self._index_types(index))
        return is_contiguous and are_integers and not self.context.enable_boundscheck

    def _address(self, array: Any, index: Any) -> Any:
        builder, kind, value = self.builder, self.typeof(array.name), self.loadvar(array.name)
        field = self.context.data_model_manager[kind].get_field_position
        if isinstance(kind, types.NestedArray):
            sizes = [*map(cgutils.intp_t, kind.shape)]
        else:
            sizes = [builder.extract_value(value, [field("shape"), n]) for n in range(kind.ndim)]
        numbers = [self.loadvar(index.name)]
        if isinstance(self.typeof(index.name), types.BaseTuple):
            numbers = cgutils.unpack_tuple(builder, numbers[0])
        kinds, offset = self._index_types(index), None
        for axis, size in enumerate(sizes):
            offset = offset and builder.mul(offset, size)
            if axis < len(kinds):
                at = self.context.cast(builder, numbers[axis], kinds[axis], types.intp)
                at = slicing.fix_index(builder, at, size) if kinds[axis].signed else at
                offset = builder.add(offset, at) if offset else at
        return builder.gep(builder.extract_value(value, field("data")), [offset])

    def _array_at(self, data: Any, kind: Any, field: Any) -> Any:
        """Make an array of the last axes of a record's field. All but its address is constant."""
        shape, strides = field.shape[-kind.ndim :], field.strides[-kind.ndim :]
        # Numba's fields: owner, Python object, count, item size, address, shape and strides.
        constants = [None, None, math.prod(shape), strides[-1], None, shape, strides]
        array = self.context.get_value_type(kind)(constants)
        position = self.context.data_model_manager[kind].get_field_position("data")
        return self.builder.insert_value(array, data, position)


@register_pass(mutates_CFG=True, analysis_only=False)
class BriefLowering(typed_passes.NativeLowering):  # type: ignore[misc]
    _name = "turkeypigs_brief_lowering"
    lowering_class = _BriefLower


class HelperLibrary(codegen.JITCodeLibrary):  # type: ignore[misc]
    """Holds a helper as tidied LLVM code, for kernels to link in.

    Numba's own library would link the helper with all that it calls, optimise that and make
    machine code of it, and so again for each caller up to the kernel.
    """

    def _optimize_functions(self, module: Any) -> None:
        module.data_layout = self._codegen._data_layout
        passes = llvm.create_new_module_pass_manager()
        passes.add_sroa_pass()
        passes.add_instruction_combine_pass()
        passes.add_simplify_cfg_pass()
        passes.run(module, self._codegen._pass_builder())

    def finalize(self) -> None:
        self._finalized = True


class KernelLibrary(HelperLibrary):
    """Links a kernel with each of its helpers once, and optimises the whole."""

    def finalize(self) -> None:
        callees_first: dict[Any, None] = {}

        def visit(caller: Any) -> None:
            for library in caller._linking_libraries:
                if library not in callees_first:
                    visit(library)
                    callees_first[library] = None

        visit(self)
        # LLVM links in only what is already called, so each caller must precede its callees.
        self._linking_libraries = [*reversed(callees_first)]
        codegen.JITCodeLibrary.finalize(self)

    def _optimize_final_module(self) -> None:
        builder = self._codegen._pass_builder(opt=2)
        builder.getModulePassManager().run(self._final_module, builder)


class KernelCompiler(compiler.Compiler):  # type: ignore[misc]
    _library_class: Any = KernelLibrary

    def define_pipelines(self) -> list[Any]:
        pipeline = compiler.DefaultPassBuilder.define_nopython_pipeline(self.state)
        passes = [each for each in pipeline.passes if each[0].name() not in IDLE_PASSES]
        names = [each.name() for each, _ in passes]
        passes[names.index("native_lowering")] = BriefLowering, ""
        passes.insert(names.index("generic_rewrites"), (DirectBuiltins, ""))
        pipeline.passes = passes
        pipeline.finalize()
        return [pipeline]

    def compile_extra(self, function: Any) -> Any:
        state = self.state
        state.library = self._library_class(state.targetctx.codegen(), function.__qualname__)
        state.library.enable_object_caching()
        state.type_annotation = None
        state.typingctx = RememberingContext(state.typingctx)
        return super().compile_extra(function)


class HelperCompiler(KernelCompiler):
    """For functions that only compiled code calls."""

    _library_class = HelperLibrary

    def compile_extra(self, function: Any) -> Any:
        self.state.flags.no_compile = True
        key = object().__dir__  # Numba files compiled code under a built-in function.
        result = super().compile_extra(function)._replace(entry_point=key)
        self.state.targetctx.insert_user_function(key, result.fndesc, [result.library])
        return result


class NoAliasCompiler(HelperCompiler):
    def compile_extra(self, function: Any) -> Any:
        self.state.flags.noalias = True
        return super().compile_extra(function)
