"""The user's own code: recognising it, describing its errors, and sending it to other processes."""

import contextlib
import dis
import functools
import io
import marshal
import os
import pickle
import site
import sys
import sysconfig
import traceback
from collections.abc import Callable
from pathlib import Path
from types import CodeType, ModuleType
from typing import Any

import cloudpickle

FAILURES = (Exception, SystemExit)  # A bot that calls sys.exit() has failed, not finished.
_PACKAGE = f"{Path(__file__).parents[1]}{os.sep}"
_RELATIVE_PATHS = (
    "A relative path starts from the working folder, and a file beside the code is found as "
    "Path(__file__).parent / NAME"
)
_CACHED: Any = type(functools.cache(len))


@functools.cache
def _libraries() -> tuple[str, ...]:
    folders = [sysconfig.get_path(name) for name in ("stdlib", "platstdlib", "purelib", "platlib")]
    # On Windows these include the prefix itself, which may hold a user's whole project.
    folders += {*site.getsitepackages(), site.getusersitepackages()} - {sys.prefix}
    return (*folders, _PACKAGE, "<frozen ")


def is_users_file(path: str) -> bool:
    return not path.startswith(_libraries())


def is_users_module(module: Any) -> bool:
    file = vars(module).get("__file__") if isinstance(module, ModuleType) else None
    return isinstance(file, str) and file.endswith(".py") and is_users_file(file)


def is_users_class(kind: type) -> bool:
    module = sys.modules.get(kind.__module__)
    return module is None or kind.__module__ == "__main__" or is_users_module(module)


def name_of(bot: Any) -> str:
    """Return the name of a function or class, or else that of an object's class."""
    return str(getattr(bot, "__name__", type(bot).__name__))


def allow_imports_from(folder: Path) -> None:
    """Add the folder at the end of the import path, so that no file in it can shadow a library."""
    if str(folder) not in sys.path:
        sys.path.append(str(folder))


def users_traceback(error: BaseException) -> str:
    """Format the traceback, without this package's frames that lead up to the user's code."""
    frames = error.__traceback__
    while frames and frames.tb_frame.f_code.co_filename.startswith(_PACKAGE):
        frames = frames.tb_next
    return "".join(traceback.format_exception(type(error), error, frames))


def describe(error: BaseException) -> str:
    """Describe an error, with the last line of the user's own code in its traceback."""
    frames = traceback.extract_tb(error.__traceback__)
    own = [frame for frame in frames if is_users_file(frame.filename)]
    own = own or [frame for frame in frames if not frame.filename.startswith((_PACKAGE, "<"))][:1]
    said = f"{type(error).__name__}: {error}".removesuffix(": ")
    if own and not isinstance(error, SyntaxError):  # A SyntaxError gives its own location.
        said += f" (in {own[-1].filename}, line {own[-1].lineno})"
    if isinstance(error, FileNotFoundError) and not os.path.isabs(str(error.filename or os.sep)):
        said += f". {_RELATIVE_PATHS}"
    return ". ".join([said, *getattr(error, "__notes__", ())])


class _Pickler(cloudpickle.Pickler):  # type: ignore[misc]
    def __init__(self, file: io.BytesIO) -> None:
        super().__init__(file)
        self.imported: dict[str, Any] = {}  # The user's modules that the code imports as it runs.

    def reducer_override(self, value: Any) -> Any:
        # By default a cached function is pickled by name, and so would be read from its file.
        if isinstance(value, _CACHED) and is_users_module(sys.modules.get(value.__module__)):
            return _cached, (value.__wrapped__, value.cache_parameters())
        if isinstance(value, CodeType):  # Marshal keeps the file name, which error messages need.
            for step in dis.get_instructions(value):
                if step.opname == "IMPORT_NAME" and is_users_module(sys.modules.get(step.argval)):
                    self.imported[step.argval] = sys.modules[step.argval]
            return marshal.loads, (marshal.dumps(value),)
        return super().reducer_override(value)


def _cached(function: Callable[..., Any], settings: dict[str, Any]) -> Any:
    return functools.lru_cache(**settings)(function)


def _with_users_code(work: Any) -> bytes:
    registered, modules = cloudpickle.list_registry_pickle_by_value(), dict[str, Any]()
    with contextlib.ExitStack() as stack:
        for name, module in list(sys.modules.items()):
            if is_users_module(module) and name == module.__name__ and name not in registered:
                cloudpickle.register_pickle_by_value(module)
                stack.callback(cloudpickle.unregister_pickle_by_value, module)
        while True:  # Each module may import others.
            pickler = _Pickler(packed := io.BytesIO())
            pickler.dump((work, modules))
            if pickler.imported.keys() <= modules.keys():
                return packed.getvalue()
            modules |= pickler.imported


def pack(work: Any, remedy: str = "use one worker") -> bytes:
    """Pickle `work` with the user's code by value, as its files may have changed or be absent."""
    try:
        return _with_users_code(work)
    except Exception as error:
        raise ValueError(
            f"a policy cannot be sent to other processes as it is in memory ({error}); {remedy}, "
            'or give it as a file, such as "bot.py", which each process loads for itself'
        ) from error


def unpack(packed: bytes, with_modules: bool = True) -> Any:
    """With `with_modules`, imports then find the packed modules, and do not read their files."""
    work, modules = pickle.loads(packed)
    if with_modules:
        sys.modules.update(modules)
    return work
