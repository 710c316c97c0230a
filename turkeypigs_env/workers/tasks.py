"""Running independent tasks: here, on local processes, or on Ray."""

from collections.abc import Callable, Generator, Mapping, Sequence
from typing import Any

from turkeypigs_env.support import checks, extras
from turkeypigs_env.workers import processes

MAX_WORKERS = 1024


def check_workers(workers: Any, ray: Any) -> None:
    checks.integer(workers, "workers", 1, MAX_WORKERS)
    if ray is not None:
        if not isinstance(ray, str) or not ray.strip():
            raise ValueError(f'ray must be an address, "auto" or "local", not {checks.shown(ray)}')
        extras.require("ray", "running on Ray")


def run_tasks(
    work: Callable[[Any], Any],
    tasks: Mapping[int, Any],
    workers: int,
    ray: str | None,
    bots: Sequence[str] = (),
) -> Generator[tuple[int, Any], None, None]:
    """Yield each task's key with `work(task)`, in the order they finish.

    `bots` names the users' own policies that the work runs.
    """
    if ray is not None:
        from turkeypigs_env.workers import ray_tasks

        yield from ray_tasks.run_tasks(work, tasks, ray.strip(), workers if workers > 1 else None)
    elif workers == 1 or len(tasks) <= 1:
        yield from ((key, work(task)) for key, task in tasks.items())
    else:
        yield from processes.run_tasks(work, tasks, min(workers, len(tasks)), bots)
