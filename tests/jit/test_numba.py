"""What we assume of Numba's internals. Each test fails if a new Numba changes one of them."""

import gc
import inspect

import numba
import numpy as np
import pytest
from numba.core import codegen, compiler, compiler_machinery, lowering

from turkeypigs_env.jit import as_index, jit, kernel, record_dtype, record_view, workspace
from turkeypigs_env.jit.compiler import (
    IDLE_PASSES,
    BriefLowering,
    HelperLibrary,
    KernelCompiler,
    KernelLibrary,
)
from turkeypigs_env.jit.first_use import CompileWatcher
from turkeypigs_env.jit.intrinsics import copier, count_flags, find_flag, prefetcher

FLAGS = record_dtype([("legal", np.int8, 71)])


@pytest.fixture(autouse=True)
def _start_with_an_empty_cache(tmp_path, monkeypatch):
    monkeypatch.setenv("NUMBA_CACHE_DIR", str(tmp_path))


def llvm_of(compiled):
    return compiled.inspect_llvm(compiled.signatures[0])


@pytest.mark.parametrize(
    ("ours", "theirs"),
    [
        (HelperLibrary, codegen.JITCodeLibrary),
        (KernelLibrary, codegen.JITCodeLibrary),
        (KernelCompiler, compiler.Compiler),
        (BriefLowering.lowering_class, lowering.Lower),
    ],
)
def test_each_method_that_we_override_is_still_there(ours, theirs):
    methods = [name for name, value in vars(ours).items() if inspect.isfunction(value)]
    methods = [name for name in methods if theirs is not lowering.Lower or name[0] != "_"]
    assert len(methods) >= 2
    assert [name for name in methods if not hasattr(theirs, name)] == []


def test_each_pass_that_we_skip_is_still_there():
    assert {each.name() for each in compiler_machinery._pass_registry._registry} >= IDLE_PASSES


def test_a_helper_is_compiled_once_for_any_constant_or_integer_and_gets_no_machine_code():
    @jit
    def double(number):
        return 2 * number

    assert kernel(lambda number: double(1) + double(number) + double(np.int8(2)))(3) == 12
    (compiled,) = double.dispatcher.overloads.values()
    assert isinstance(compiled.library, HelperLibrary)
    assert compiled.library.get_pointer_to_function(compiled.fndesc.llvm_func_name) == 0


def test_a_kernel_is_read_back_from_our_cache(tmp_path):
    def increment(number):
        return number + 1

    first, second = kernel(increment), kernel(increment)
    assert (first(1), second(1)) == (2, 2)
    assert [sum(each.stats.cache_hits.values()) for each in (first, second)] == [0, 1]
    assert len(list(tmp_path.rglob("*.kernel"))) == 1


def test_a_kernel_counts_no_references_and_so_cannot_allocate():
    with pytest.raises(numba.NumbaError, match="NRT"):
        kernel(lambda count: np.zeros(count).sum())(3)


def test_compiling_is_heard_once_however_many_helpers_it_takes():
    heard, negate = [], jit(lambda number: -number)
    compiled = kernel(lambda number: negate(number))
    watcher = CompileWatcher(lambda: heard.append("start"), lambda: heard.append("end"))
    try:
        assert (compiled(1), compiled(2)) == (-1, -2)
    finally:
        numba.core.event.unregister("numba:compiler_lock", watcher)
    assert heard == ["start", "end"]


def test_a_workspace_is_zero_each_time():
    new_work = workspace(("counts", np.int64, 300))

    @kernel
    def count(times):
        found = 0
        for _ in range(times):
            work = new_work()
            work.counts[299] += 1
            found += work.counts.sum()
        return found

    assert count(5) == 5


def test_a_view_writes_to_its_row():
    blank = record_view(record_dtype([("a", np.float32, 2), ("b", np.float32)]), zeroed=True)

    @kernel
    def write(row):
        blank(row).b = 7

    write(row := np.ones(4, np.float32)[:3])
    assert row.base.tolist() == [0, 0, 7, 1]


@pytest.mark.parametrize(("dtype", "unit"), [(np.float32, 4), (np.uint8, 1)])
def test_a_copier_does_what_its_python_does(dtype, unit):
    copy, source = copier(9, unit, [1, 1]), np.arange(9, dtype=np.int16)
    compiled, plain = np.full((2, 10), 99, dtype)
    kernel(lambda target, source: copy(target, source))(compiled[:9], source)
    copy(plain[:9], source)
    assert compiled.tolist() == plain.tolist() == [1 / unit, 2 / unit, *(source[2:] / unit), 99]


def test_flags_are_counted_and_found_as_in_python():
    records = np.zeros(1, FLAGS)
    records["legal"][0, [0, 31, 32, 63, 64, 70]] = 1
    ask = kernel(lambda r, skip: (count_flags(r[0].legal), find_flag(r[0].legal, skip)))
    assert [ask(records, n) for n in range(6)] == [(6, at) for at in (0, 31, 32, 63, 64, 70)]


def test_a_prefetch_reaches_the_machine_code():
    prefetch = prefetcher([0, 64])
    compiled = kernel(lambda records: prefetch(records[0]))
    compiled(np.zeros(1, FLAGS))
    assert llvm_of(compiled).count("call void @llvm.prefetch") >= 2


def test_an_index_of_a_narrow_type_is_widened_and_never_negative():
    compiled = kernel(lambda numbers: as_index(numbers[0]) * 1000)
    assert compiled(np.array([-1], np.int8)) == 255_000


def index_in_every_way(records, cube, strided, at):
    grid = records[at].grid
    grid[at, -2], grid[0][np.uint8(1)], cube[1, at, 0] = 50, 60.7, 70
    row = grid[at]
    return grid[1, at], row[at], len(row), cube[at, 1, at], cube[0][1, 2], strided[1, at], row.sum()


def test_indexing_does_what_numpy_does():
    def results(function):
        records = np.zeros(2, record_dtype([("first", np.int8), ("grid", np.int16, (3, 4))]))
        records["grid"], cube = np.arange(24).reshape(2, 3, 4), np.arange(24.0).reshape(2, 3, 4)
        return function(records, cube, cube[0].T, -1), records["grid"].tolist(), cube.tolist()

    assert results(kernel(index_in_every_way)) == results(index_in_every_way)


def test_numbas_bounds_checks_still_work(monkeypatch):
    monkeypatch.setenv("NUMBA_BOUNDSCHECK", "1")
    with pytest.raises(IndexError):
        kernel(lambda records, at: records[0].legal[at])(np.zeros(1, FLAGS), 71)


def test_min_max_and_int_take_all_that_numba_allows():
    def extremes(a, b):
        return max(a, b), min(a, b, 0), max(a, 1, 2, 9), min((a, 5)), int(b), int(a > b)

    assert kernel(extremes)(3, -2.5) == extremes(3, -2.5) == (3, -2.5, 9, 3, -2, 1)


@pytest.mark.parametrize("is_enabled", [False, True])
def test_the_garbage_collector_is_left_as_it_was_even_by_a_failure(is_enabled):
    (gc.enable if is_enabled else gc.disable)()
    try:
        with pytest.raises(numba.NumbaError):
            kernel(lambda number: number.nothing)(1)
        assert gc.isenabled() == is_enabled
    finally:
        gc.enable()
