"""How much memory this process may still take, and large arrays that need not take it anew."""

import math
import weakref
from collections import deque
from collections.abc import Iterator
from pathlib import Path, PurePosixPath
from typing import Any

import numpy as np
import psutil
from numpy.typing import NDArray

_MEMBERSHIPS, _CGROUPS = Path("/proc/self/cgroup"), Path("/sys/fs/cgroup")
# By controller, which version 2 leaves unnamed: the limit, the use, and the prefix of statistics.
_CGROUP_FILES = {
    "": ("memory.max", "memory.current", ""),
    "memory": ("memory.limit_in_bytes", "memory.usage_in_bytes", "total_"),
}
_NOT_WORTH_ASKING = 4_000_000
_NOT_WORTH_KEEPING = 16_000_000


def _room_in_cgroups() -> Iterator[int]:
    """For this process's cgroup and each above it, as any of them may hold the limit."""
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
    """They count as in use, but the kernel gives them up when asked."""
    file = cgroup / "memory.stat"
    sizes = dict(map(str.split, file.read_text().splitlines())) if file.exists() else {}
    return sum(int(sizes.get(f"{prefix}{age}_file", 0)) for age in ("active", "inactive"))


def available_bytes() -> int:
    return max(min([int(psutil.virtual_memory().available), *_room_in_cgroups()]), 0)


def check_fits(count: int, bytes_each: int, field: str) -> None:
    if count * bytes_each > _NOT_WORTH_ASKING and count * bytes_each > (free := available_bytes()):
        raise ValueError(
            f"{field}={count:,} needs about {count * bytes_each // 10**6:,} MB of memory, but "
            f"{free // 10**6:,} MB is free: at most {free // bytes_each:,} fit"
        )


class Recycler:
    """Makes arrays of one form, in the memory of any large one that is no longer used.

    The system would take such memory back, and clear it page by page for the next array.
    """

    def __init__(self, shape: tuple[int, ...], dtype: Any) -> None:
        self.shape, self.dtype = shape, np.dtype(dtype)
        self._bytes = math.prod(shape) * self.dtype.itemsize
        self._spare: deque[memoryview] = deque(maxlen=1)

    def empty(self) -> NDArray[Any]:
        if self._bytes < _NOT_WORTH_KEEPING:
            return np.empty(self.shape, self.dtype)
        room = self._spare.pop() if self._spare else np.empty(self._bytes, np.uint8).data
        whole = np.frombuffer(room, self.dtype)  # Every view of it keeps it alive.
        weakref.finalize(whole, self._spare.append, room)
        return whole.reshape(self.shape)
