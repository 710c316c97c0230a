"""How much memory this process may still take."""

import psutil

_CGROUP_LIMITS = ("/sys/fs/cgroup/memory.max", "/sys/fs/cgroup/memory/memory.limit_in_bytes")


def available_bytes() -> int:
    limit = int(psutil.virtual_memory().available)
    for path in _CGROUP_LIMITS:
        try:
            with open(path) as file:
                limit = min(limit, int(file.read()))
        except (OSError, ValueError):
            continue
    return limit
