"""Layouts, which divide a flat vector into named parts, and helpers that decode those parts."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from turkeypigs_env.games.record import NOTHING
from turkeypigs_env.jit import Array, inline, record_dtype, record_view

BYTE = 255  # The cap on a count that one byte holds.


@dataclass(frozen=True)
class Part:
    """A named slice of a vector. It stores values from `low` to `high`, each divided by `unit`."""

    name: str
    shape: tuple[int, ...]
    meaning: str
    high: float = 1
    low: float = 0
    unit: float = 1
    is_points: bool = False  # If true, values are also multiplied by the record's `point_scale`.
    is_in_range: bool = False  # If true, values need no unit and no clipping as they are written.


def up_to(high: float, unit: float) -> dict[str, Any]:
    """Return the `Part` keywords for a count from 0 to `high`."""
    return {"high": high, "unit": unit}


def lead(limit: float, unit: float) -> dict[str, Any]:
    """Return the `Part` keywords for a difference from `-limit` to `limit`."""
    return {"low": -limit, "high": limit, "unit": unit}


def point_lead(limit: float, unit: float) -> dict[str, Any]:
    """Like `lead`, for points that the scoring option can change."""
    return lead(limit, unit) | {"is_points": True}


class Layout:
    def __init__(self, parts: Sequence[Part], dtype: type[Any] = np.float32) -> None:
        self.parts, self.dtype = tuple(parts), dtype
        self._by_name = {part.name: part for part in parts}
        self.slices: dict[str, slice] = {}
        self.size = 0
        for part in parts:
            self.slices[part.name] = slice(self.size, self.size + math.prod(part.shape))
            self.size = self.slices[part.name].stop
        sizes = [math.prod(part.shape) for part in parts]
        self.units = np.repeat([part.unit for part in parts], sizes).astype(np.float32)
        self.low = np.repeat([part.low / part.unit for part in parts], sizes).astype(dtype)
        self.high = np.repeat([part.high / part.unit for part in parts], sizes).astype(dtype)
        self.holds_points = np.repeat([part.is_points for part in parts], sizes)
        fields = record_dtype([(part.name, dtype, part.shape) for part in parts])
        self.view, self.blank = record_view(fields), record_view(fields, zeroed=True)

    def span(self, parts: Sequence[Part]) -> slice:
        """Return the slice that covers these consecutive parts."""
        return slice(self.slices[parts[0].name].start, self.slices[parts[-1].name].stop)

    def part(self, vectors: Array, name: str) -> Array:
        """Return one part of a vector or a batch, reshaped and multiplied by its unit."""
        part = self._by_name[name]
        values = vectors[..., self.slices[name]] * part.unit
        return values.reshape(vectors.shape[:-1] + part.shape)

    def split(self, vectors: Array) -> dict[str, Array]:
        return {name: self.part(vectors, name) for name in self.slices}


@inline
def as_count(value: float, unit: int) -> int:
    """The whole number that a part stores as `value`."""
    return int(value * unit + 0.5)


@inline
def count_seats(seated: Array) -> int:
    seats = np.float32(0)
    for place in range(len(seated)):
        seats += seated[place]
    return as_count(float(seats), 1)


@inline
def one_hot_index(one_hot: Array) -> int:
    for index in range(len(one_hot)):
        if one_hot[index] > 0.5:
            return index
    return NOTHING
