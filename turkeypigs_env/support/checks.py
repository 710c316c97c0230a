"""Checks of what users pass in. Each names the field at fault and what it allows."""

import difflib
import importlib.util
import inspect
import reprlib
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from functools import cache
from typing import Any, TypeVar

import numpy as np

shown = reprlib.repr
_Kind = TypeVar("_Kind")
_EXTRAS = {
    "train": ("torch", "stable_baselines3", "sb3_contrib", "tensorboard", "matplotlib"),
    "render": ("PIL", "pygame"),
    "onnx": ("onnx", "onnxscript"),
    "web": ("starlette", "uvicorn"),
    "ray": ("ray",),
    "openspiel": ("open_spiel",),
}


def is_integer(value: Any) -> bool:
    if isinstance(value, np.ndarray):
        return value.ndim == 0 and value.dtype.kind in "iu"
    return isinstance(value, int | np.integer) and not isinstance(value, bool)


def integer(value: Any, field: str, low: int, high: int | None = None) -> int:
    is_plain = type(value) is int or type(value) is np.int64  # Quick, as every step comes here.
    if not (is_plain or is_integer(value)) or value < low or (high is not None and value > high):
        span = f"of at least {low}" if high is None else f"from {low:,} to {high:,}"
        raise ValueError(f"{field} must be an integer {span}, not {shown(value)}")
    return int(value)


def number(value: Any, field: str, low: float, high: float) -> float:
    is_number = is_integer(value) or isinstance(value, float | np.floating)
    if not is_number or not low <= value <= high:
        raise ValueError(f"{field} must be a number from {low:g} to {high:g}, not {shown(value)}")
    return float(value)


def boolean(value: Any, field: str) -> bool:
    if not isinstance(value, bool | np.bool_):
        raise ValueError(f"{field} must be True or False, not {shown(value)}")
    return bool(value)


def suggestion(word: Any, allowed: Iterable[Any], likeness: float = 0.6) -> str:
    names = [name for name in allowed if isinstance(name, str)]
    close = difflib.get_close_matches(str(word)[:100].strip().lower(), names, 1, likeness)
    return f" (did you mean {close[0]!r}?)" if close else ""


def one_of(value: Any, field: str, allowed: Collection[Any]) -> Any:
    if not (value is None or isinstance(value, str)) or value not in allowed:
        raise ValueError(
            f"{field} must be one of {', '.join(map(repr, allowed))}, "
            f"not {shown(value)}{suggestion(value, allowed)}"
        )
    return value


def name_index(value: Any, field: str, names: Sequence[str]) -> int:
    return names.index(one_of(value, field, names))


def items(value: Any, field: str, least: int, most: int | None = None) -> list[Any]:
    """A list of `least` to `most` entries; exactly `least` if `most` is left out."""
    most = least if most is None else most
    if isinstance(value, np.ndarray):
        value = value.tolist()
    if not isinstance(value, list | tuple | range) or not least <= len(value) <= most:
        span = least if least == most else f"{least} to {most}"
        raise ValueError(f"{field} must be a list of {span} entries, not {shown(value)}")
    return list(value)


def per_seat(value: Any, field: str, num_players: int) -> list[Any]:
    if isinstance(value, list | tuple) and len(value) != num_players:
        raise ValueError(f"{field} has {len(value)} seats, but num_players is {num_players}")
    return items(value, field, num_players)


def integers(values: list[Any], field: str, low: int, high: int) -> list[int]:
    return [  # The first test is for speed: a replay may hold millions.
        value
        if type(value) is int and low <= value <= high
        else integer(value, f"{field}[{index}]", low, high)
        for index, value in enumerate(values)
    ]


def typed(value: Any, field: str, kind: type[_Kind]) -> _Kind:
    if not isinstance(value, kind):
        raise ValueError(f"{field} must be a {kind.__name__}, not {shown(value)}")
    return value


def mapping(
    value: Any, field: str, allowed: Collection[str], required: Collection[str] = ()
) -> Mapping[str, Any]:
    if not isinstance(value, Mapping):
        raise ValueError(f"{field} must be a mapping of {', '.join(allowed)}, not {shown(value)}")
    for key in value:
        if key not in allowed:
            raise ValueError(
                f"{field}: unknown key {shown(key)}{suggestion(key, allowed)}; "
                f"allowed: {', '.join(allowed) or 'none'}"
            )
    for key in required:
        if key not in value:
            raise ValueError(f"{field}: {key!r} is missing")
    return value


def indices(value: Any, field: str, count: int) -> Any:
    """Return an array of one or more indices below `count`, given indices or a boolean mask."""
    if isinstance(value, range) and value:  # Checked by its ends, as it may be far too long.
        for end in (0, -1):
            integer(value[end], f"{field}[{end}]", 0, count - 1)
    given = np.asarray(value)
    if given.dtype == bool and given.shape == (count,):
        given = np.flatnonzero(given)
    if given.ndim != 1 or not len(given) or given.dtype.kind not in "iu":
        raise ValueError(f"{field} must list one or more integers, not {shown(value)}")
    for place in (given.argmin(), given.argmax()):
        integer(given[place], f"{field}[{place}]", 0, count - 1)
    return given.astype(np.int64)


@cache
def keywords_of(function: Callable[..., Any]) -> tuple[str, ...]:
    """Return a function's optional parameters, so that errors can suggest valid keywords."""
    parameters = inspect.signature(function).parameters.values()
    return tuple(each.name for each in parameters if each.default is not each.empty)


def format_version(value: Any, what: str, newest: int) -> int:
    if integer(value, "format", 0) > newest:
        raise ValueError(
            f"{what} has format {shown(value)}, but this version of turkeypigs_env reads "
            f"formats up to {newest}; a newer version may have written it"
        )
    return int(value)


class MissingExtraError(ImportError):
    pass


def require_extra(extra: str, purpose: str, *modules: str) -> None:
    """Raise unless `modules` (by default, all those of the extra) can be imported."""
    for module in modules or _EXTRAS[extra]:
        if importlib.util.find_spec(module) is None:
            raise MissingExtraError(
                f"{purpose} needs {module}, from the extra {extra!r}: "
                f'pip install "turkeypigs_env[{extra}]"'
            )
