"""Telling the user's own code from this package and from installed libraries."""

import os
import site
import sys
import sysconfig
import traceback
from functools import cache
from pathlib import Path
from types import ModuleType
from typing import Any

FAILURES = (Exception, SystemExit)  # A bot that calls sys.exit() has failed, not finished.
_PACKAGE = f"{Path(__file__).parents[1]}{os.sep}"
_RELATIVE_PATHS = (
    "A relative path starts from the working folder, and a file beside the code is found as "
    "Path(__file__).parent / NAME"
)


@cache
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


def allow_imports_from(folder: Path) -> None:
    """As a last resort, so that no file there hides a library."""
    if str(folder) not in sys.path:
        sys.path.append(str(folder))


def users_traceback(error: BaseException) -> str:
    """Without the frames of this package that lead up to the user's code."""
    frames = error.__traceback__
    while frames and frames.tb_frame.f_code.co_filename.startswith(_PACKAGE):
        frames = frames.tb_next
    return "".join(traceback.format_exception(type(error), error, frames))


def describe(error: BaseException) -> str:
    """An error, and the last line of the user's own code on the way to it."""
    frames = traceback.extract_tb(error.__traceback__)
    own = [frame for frame in frames if is_users_file(frame.filename)]
    own = own or [frame for frame in frames if not frame.filename.startswith((_PACKAGE, "<"))][:1]
    said = f"{type(error).__name__}: {error}".removesuffix(": ")
    if own and not isinstance(error, SyntaxError):  # That names its own place.
        said += f" (in {own[-1].filename}, line {own[-1].lineno})"
    if isinstance(error, FileNotFoundError) and not os.path.isabs(str(error.filename or os.sep)):
        said += f". {_RELATIVE_PATHS}"
    return ". ".join([said, *getattr(error, "__notes__", ())])
