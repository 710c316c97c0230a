"""This machine's resources: checking its free memory, and running a kernel on several threads."""

import os
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor, wait
from functools import cache
from pathlib import Path, PurePosixPath
from typing import Any

import psutil

from turkeypigs_env.support import checks

_MEMBERSHIPS, _CGROUPS = Path("/proc/self/cgroup"), Path("/sys/fs/cgroup")
# By controller ("" in cgroup v2): the limit file, the usage file, and the prefix in memory.stat.
_CGROUP_FILES = {
    "": ("memory.max", "memory.current", ""),
    "memory": ("memory.limit_in_bytes", "memory.usage_in_bytes", "total_"),
}
_MIN_BYTES_TO_CHECK = 4_000_000
MAX_THREADS = 256
_LEAST_GAMES_EACH = 256  # With fewer, waking a thread costs more than it saves.
_HEAD_START = 400  # Extra games for the calling thread, to play while the other threads wake up.


def _room_in_cgroups() -> Iterator[int]:
    """Yield the free bytes of this process's cgroup and its ancestors, as any may set the limit."""
    for line in _MEMBERSHIPS.read_text().splitlines() if _MEMBERSHIPS.exists() else ():
        _, controller, member = line.split(":", 2)
        if controller not in _CGROUP_FILES:
            continue
        limit, usage, prefix = _CGROUP_FILES[controller]
        path = PurePosixPath(member.lstrip("/"))
        for folder in (_CGROUPS / controller / each for each in (path, *path.parents)):
            try:
                room = int((folder / limit).read_text()) - int((folder / usage).read_text())
            except (OSError, ValueError):  # Not visible from here, or "max".
                continue
            yield room + _cached_files(folder, prefix)


def _cached_files(cgroup: Path, prefix: str) -> int:
    """Return the bytes of page cache, which count as used but which the kernel can reclaim."""
    file = cgroup / "memory.stat"
    sizes = dict(map(str.split, file.read_text().splitlines())) if file.exists() else {}
    return sum(int(sizes.get(f"{prefix}{age}_file", 0)) for age in ("active", "inactive"))


def available_bytes() -> int:
    return max(min([int(psutil.virtual_memory().available), *_room_in_cgroups()]), 0)


def check_fits(count: int, bytes_each: int, field: str) -> None:
    needed = count * bytes_each
    if needed > _MIN_BYTES_TO_CHECK and needed > (free := available_bytes()):
        raise ValueError(
            f"{field}={count:,} needs about {needed // 10**6:,} MB of memory, but "
            f"{free // 10**6:,} MB is free: at most {free // bytes_each:,} fit"
        )


def check_threads(threads: Any) -> int:
    return checks.integer(threads, "threads", 1, MAX_THREADS)


@cache
def _pool(_process: int) -> ThreadPoolExecutor:
    """Return one thread pool for each process ID, as a forked child inherits no threads."""
    return ThreadPoolExecutor(MAX_THREADS, "turkeypigs")


def run_on_threads(
    kernel: Callable[..., Any], count: int, threads: int, *arguments: Any
) -> list[Any]:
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
