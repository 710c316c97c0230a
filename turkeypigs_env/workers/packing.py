"""Work as bytes, for other processes and machines."""

import contextlib
import dis
import functools
import io
import marshal
import pickle
import sys
from collections.abc import Callable
from types import CodeType
from typing import Any

import cloudpickle

from turkeypigs_env.support.user_code import is_users_module

_CACHED: Any = type(functools.cache(len))


class _Pickler(cloudpickle.Pickler):  # type: ignore[misc]
    def __init__(self, file: io.BytesIO) -> None:
        super().__init__(file)
        self.imported: dict[str, Any] = {}  # The user's modules that the code imports as it runs.

    def reducer_override(self, value: Any) -> Any:
        # Left to itself, a cached function goes by name, and so would be read from its file.
        if isinstance(value, _CACHED) and is_users_module(sys.modules.get(value.__module__)):
            return _cached, (value.__wrapped__, value.cache_parameters())
        if isinstance(value, CodeType):  # With its file's name, which errors must give.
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
    """With the user's code as it is in memory, since its files may say otherwise or be absent."""
    try:
        return _with_users_code(work)
    except Exception as error:
        raise ValueError(
            f"a policy cannot be sent to other processes as it is in memory ({error}); {remedy}, "
            'or give it as a file, such as "bot.py", which each process loads for itself'
        ) from error


def unpack(packed: bytes) -> Any:
    work, modules = pickle.loads(packed)
    sys.modules.update(modules)  # In place of their files.
    return work
