"""How much memory this process may still take."""

from collections.abc import Iterator
from pathlib import Path, PurePosixPath

import psutil

_MEMBERSHIPS, _CGROUPS = Path("/proc/self/cgroup"), Path("/sys/fs/cgroup")
# By controller, which version 2 leaves unnamed: the limit, the use, and the prefix of statistics.
_CGROUP_FILES = {
    "": ("memory.max", "memory.current", ""),
    "memory": ("memory.limit_in_bytes", "memory.usage_in_bytes", "total_"),
}
_NOT_WORTH_ASKING = 4_000_000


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
