"""Spreading a kernel over plain threads. Unlike OpenMP, these leave forked children unharmed."""

import os
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor, wait
from functools import cache
from typing import Any

from turkeypigs_env.support import checks

MAX_THREADS = 256
_LEAST_GAMES_EACH = 256  # With fewer, waking a thread costs more than it saves.
_HEAD_START = 400  # Games that the caller plays while the others wake, so that it need not sleep.


def check_threads(threads: Any) -> int:
    return checks.integer(threads, "threads", 1, MAX_THREADS)


@cache
def _pool(_process: int) -> ThreadPoolExecutor:
    """One for each process, as a forked child has none of its parent's threads."""
    return ThreadPoolExecutor(MAX_THREADS, "turkeypigs")


def spread(kernel: Callable[..., Any], count: int, threads: int, *arguments: Any) -> list[Any]:
    """Call kernel(first, last, *arguments) on slices of `count` games."""
    threads = min(threads, count // _LEAST_GAMES_EACH)
    if threads <= 1:
        return [kernel(0, count, *arguments)]
    pool, lead = _pool(os.getpid()), min(_HEAD_START, count // 2)
    cuts = [lead + (count - lead) * index // threads for index in range(threads + 1)]
    others = [pool.submit(kernel, cuts[i], cuts[i + 1], *arguments) for i in range(1, threads)]
    try:
        return [kernel(0, cuts[1], *arguments), *(other.result() for other in others)]
    except BaseException:
        wait(others)
        raise
