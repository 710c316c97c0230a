"""Work as bytes, for other processes and machines."""

import contextlib
import functools
import io
import marshal
import sys
import warnings
from collections.abc import Callable
from types import CodeType
from typing import Any

import cloudpickle

from turkeypigs_env.support.user_code import is_users_module

_CACHED: Any = type(functools.cache(len))


class _Pickler(cloudpickle.Pickler):  # type: ignore[misc]
    def reducer_override(self, value: Any) -> Any:
        # Left to itself, a cached function goes by name, and so would be read from its file.
        if isinstance(value, _CACHED) and is_users_module(sys.modules.get(value.__module__)):
            return _cached, (value.__wrapped__, value.cache_parameters())
        if isinstance(value, CodeType):  # With its file's name, which errors must give.
            return marshal.loads, (marshal.dumps(value),)
        return super().reducer_override(value)


def _cached(function: Callable[..., Any], settings: dict[str, Any]) -> Any:
    return functools.lru_cache(**settings)(function)


def _with_users_code(work: Any) -> bytes:
    registered, packed = cloudpickle.list_registry_pickle_by_value(), io.BytesIO()
    with contextlib.ExitStack() as stack:
        for name, module in list(sys.modules.items()):
            if is_users_module(module) and name == module.__name__ and name not in registered:
                cloudpickle.register_pickle_by_value(module)
                stack.callback(cloudpickle.unregister_pickle_by_value, module)
        _Pickler(packed).dump(work)
    return packed.getvalue()


def pack(work: Any, remedy: str = "use one worker") -> bytes:
    """With the user's code as it is in memory, since its files may say otherwise or be absent."""
    try:
        return _with_users_code(work)
    except Exception as error:
        obstacle = error
    try:
        packed = bytes(cloudpickle.dumps(work))
    except Exception as error:
        raise ValueError(
            f"a policy cannot be sent to other processes ({error}); {remedy}, or let the "
            "policy open such resources on first use"
        ) from error
    warnings.warn(
        f"A policy's module cannot be sent to other processes ({obstacle}), so they import it "
        "from its file, and miss any change that was made to it in memory",
        stacklevel=2,
    )
    return packed
