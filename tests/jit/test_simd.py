"""Lanes give the same numbers in a kernel as NumPy gives in Python."""

import numpy as np
import pytest

from turkeypigs_env.jit import kernel
from turkeypigs_env.jit.simd import any_of, as_float32, load, store, where

WHOLE = np.array([3, -2, 0, 7, 7, -9, 1, 4], np.int16)
FRACTIONS = np.array([0.1, 2.5, 1 / 3, 7.0, 9.0, 1e-9, 0.0, 1e9])


@pytest.fixture(autouse=True)
def _start_with_an_empty_cache(tmp_path, monkeypatch):
    monkeypatch.setenv("NUMBA_CACHE_DIR", str(tmp_path))


def calculate(whole, fractions, out):
    counts, numbers = load(whole), load(fractions)
    store(out[0], 2 * counts - (counts > 0) + 1)
    store(out[1], np.sqrt(numbers) / (1 + numbers) * counts)
    store(out[2], where(counts < numbers, counts, 0.5))
    store(out[3], as_float32(numbers / 3))
    store(out[4], counts == numbers)
    return any_of(counts == 7), any_of(numbers < 0)


def test_arithmetic_agrees_to_the_last_bit():
    compiled, plain = np.zeros((2, 5, 8))
    assert kernel(calculate)(WHOLE, FRACTIONS, compiled) == (True, False)
    assert calculate(WHOLE, FRACTIONS, plain) == (True, False)
    assert compiled.tolist() == plain.tolist()
    assert compiled[0].tolist() == [6, -3, 1, 14, 14, -17, 2, 8]
    assert compiled[3, 0] == float(np.float32(0.1 / 3)) != 0.1 / 3


def copy(source, short, long):
    store(short, load(source[:2]) + 1)
    store(long, load(source, 3), 1)


@pytest.mark.parametrize("function", [copy, kernel(copy)], ids=["Python", "compiled"])
def test_nothing_beyond_a_short_row_or_the_eight_numbers_is_touched(function):
    short, long = np.full((2, 10), 99, np.float32)
    function(np.arange(10.0, 22.0), short[:3], long)
    assert short.tolist() == [11, 12, 1, *[99] * 7]
    assert long.tolist() == [99, *range(13, 21), 99]
