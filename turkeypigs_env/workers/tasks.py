"""Running independent tasks: here, on local processes, or on Ray."""

import pickle
import sys
from collections.abc import Callable, Generator, Mapping
from typing import Any

import joblib

from turkeypigs_env.support import checks, extras
from turkeypigs_env.workers.packing import pack

MAX_WORKERS = 1024


def check_workers(workers: Any, ray: Any) -> None:
    checks.integer(workers, "workers", 1, MAX_WORKERS)
    if ray is not None:
        if not isinstance(ray, str) or not ray.strip():
            raise ValueError(f'ray must be an address, "auto" or "local", not {checks.shown(ray)}')
        extras.require("ray", "running on Ray")


def run_tasks(
    work: Callable[[Any], Any], tasks: Mapping[int, Any], workers: int, ray: str | None
) -> Generator[tuple[int, Any], None, None]:
    """Yield each task's key with `work(task)`, in the order they finish."""
    if ray is not None:
        from turkeypigs_env.workers import ray_tasks

        yield from ray_tasks.run_tasks(work, tasks, ray.strip(), workers if workers > 1 else None)
    elif workers == 1 or len(tasks) <= 1:
        yield from ((key, work(task)) for key, task in tasks.items())
    else:
        packed = pack(work)
        pool = joblib.Parallel(
            min(workers, len(tasks)), return_as="generator_unordered", batch_size=1
        )
        yield from pool(joblib.delayed(_run)(packed, sys.path, *each) for each in tasks.items())


def _run(packed: bytes, import_path: list[str], key: int, task: Any) -> tuple[int, Any]:
    # Workers are reused, and may have started before a policy's folder was on the path.
    sys.path.extend(folder for folder in import_path if folder not in sys.path)
    return key, pickle.loads(packed)(task)
