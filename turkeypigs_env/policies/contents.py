"""A hash of all that a user's bot is made of: its code, and the data that the code can reach."""

import copyreg
import dis
import hashlib
import os
import pickle
import random
import re
import sys
import uuid
from pathlib import PurePath
from types import (
    CellType,
    CodeType,
    FunctionType,
    MappingProxyType,
    MethodType,
    ModuleType,
    SimpleNamespace,
)
from typing import Any

import numpy as np

from turkeypigs_env.support.user_code import is_users_class, is_users_file, is_users_module

_GENERATORS = (np.random.Generator, np.random.RandomState, random.Random)
_FILE_NAME = re.compile(r"[^\0\n]{1,1000}\.[A-Za-z]\w{0,11}")
_LOADS_A_GLOBAL = ("LOAD_GLOBAL", "LOAD_NAME")
_BOOKKEEPING = re.compile(r"__\w+__|_abc_impl")


def hash_contents(bot: Any) -> str:
    """Equal in every process that loads the same bot."""
    digest = hashlib.sha256()
    try:
        _Describer(SimpleNamespace(write=digest.update), protocol=4).dump(bot)
    except Exception:  # What cannot be described is never taken for the same.
        return uuid.uuid4().hex
    return digest.hexdigest()


class _Describer(pickle.Pickler):
    """Its pickles are only hashed. They hold code in full, and no addresses or chance."""

    def persistent_id(self, value: Any) -> Any:
        if type(value) in (set, frozenset):  # Their order differs between processes.
            return sorted(map(hash_contents, value))
        is_name = isinstance(value, str | PurePath) and _FILE_NAME.fullmatch(str(value))
        if is_name and os.path.isfile(value):  # The bot may read it as it plays.
            return os.fsencode(value), os.path.getsize(value), os.path.getmtime(value)
        return None

    def reducer_override(self, value: Any) -> Any:
        if value is object:
            return NotImplemented
        return object, (), [_describe(value)]  # As a state, which may lead back to the value.


def _describe(value: Any) -> Any:
    if isinstance(value, FunctionType):
        return _describe_function(value)
    if isinstance(value, MethodType):
        return value.__func__, value.__self__
    if isinstance(value, CodeType):
        return value.co_code, value.co_consts, value.co_names
    if isinstance(value, ModuleType):
        return _members(value) if is_users_module(value) else value.__name__
    if isinstance(value, type):
        is_users = is_users_class(value)
        return value.__qualname__, (_members(value), value.__bases__) if is_users else None
    return type(value), _describe_object(value)


def _describe_object(value: Any) -> Any:
    if isinstance(value, _GENERATORS):  # A bot's `reset` seeds these anew.
        return None
    if "torch" in sys.modules and sys.modules["torch"].is_tensor(value):
        return value.detach().cpu().double().numpy()
    if isinstance(value, property):
        return value.fget
    if isinstance(value, MappingProxyType):
        return dict(value)
    if hasattr(type(value), "__get__") and hasattr(value, "__wrapped__"):  # A decorated function.
        return value.__wrapped__, vars(value) if is_users_class(type(value)) else None
    try:
        reduce = copyreg.dispatch_table.get(type(value), lambda it: it.__reduce_ex__(4))
        parts = reduce(value)
    except Exception:  # Such as a lock or an open file.
        return getattr(value, "__dict__", None)
    return parts if isinstance(parts, str) else [*parts[:3], *(list(p or ()) for p in parts[3:5])]


def _members(owner: Any) -> dict[str, Any]:
    members = vars(owner).items()
    return {k: v for k, v in members if callable(v) or not _BOOKKEEPING.fullmatch(k)}


def _globals_in(code: CodeType) -> set[str]:
    loads = (each for each in dis.get_instructions(code) if each.opname in _LOADS_A_GLOBAL)
    inner = (_globals_in(each) for each in code.co_consts if isinstance(each, CodeType))
    return {each.argval for each in loads}.union(*inner)


def _describe_function(function: FunctionType) -> Any:
    closure = [cell.cell_contents for cell in function.__closure__ or () if cell != CellType()]
    if not is_users_file(function.__code__.co_filename):
        return function.__qualname__, closure
    names = sorted(_globals_in(function.__code__) & function.__globals__.keys() - {"__file__"})
    used = [function.__globals__[name] for name in names]
    defaults = function.__defaults__, function.__kwdefaults__
    return function.__code__, defaults, closure, used, vars(function)
