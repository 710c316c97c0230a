"""Numba's compiler, cut down to what our code needs, so that the first use is short."""

from typing import Any

import llvmlite.binding as llvm
from numba.core import codegen, compiler

from turkeypigs_env.jit.passes import BriefLowering, DirectBuiltins, RememberingContext

IDLE_PASSES = {
    # These look for inner functions, array expressions and `with`, which our code does not have.
    *("inline_closure_likes", "inline_inlinables", "nopython_rewrites", "with_lifting"),
    "ir_legalization",  # It marks where to release references, and we count none.
    "annotate_types",
}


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
