"""Running independent tasks in this process, on local worker processes, or on Ray."""

import contextlib
import os
import signal
import sys
import threading
import time
import uuid
import warnings
from collections.abc import Callable, Generator, Iterator, Mapping, Sequence
from concurrent.futures import BrokenExecutor
from typing import Any

import joblib
import psutil

from turkeypigs_env.support import checks
from turkeypigs_env.support.user_code import pack, unpack

MAX_WORKERS = 1024
_SECONDS_BETWEEN_LOOKS = 0.25


def check_workers(workers: Any, ray: Any) -> None:
    checks.integer(workers, "workers", 1, MAX_WORKERS)
    if ray is not None:
        if not isinstance(ray, str) or not ray.strip():
            raise ValueError(f'ray must be an address, "auto" or "local", not {checks.shown(ray)}')
        checks.require_extra("ray", "running on Ray")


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
        from turkeypigs_env.support import ray_cluster

        yield from ray_cluster.run_tasks(work, tasks, ray.strip(), workers if workers > 1 else None)
    elif workers == 1 or len(tasks) <= 1:
        yield from ((key, work(task)) for key, task in tasks.items())
    else:
        yield from _on_processes(work, tasks, min(workers, len(tasks)), bots)


def _on_processes(
    work: Callable[[Any], Any], tasks: Mapping[int, Any], workers: int, bots: Sequence[str]
) -> Iterator[tuple[int, Any]]:
    packed = pack(work)
    # joblib reuses its workers while `initargs` stay equal. A user's code gets new workers, as old
    # ones may hold earlier versions of what it imports or reads.
    surroundings = uuid.uuid4() if bots else (os.getcwd(), *sys.path)
    pool = joblib.Parallel(
        workers,
        backend="loky",
        return_as="generator_unordered",
        batch_size=1,
        initializer=exit_with_parent,
        initargs=(os.getpid(), surroundings),
    )
    try:
        results = pool(joblib.delayed(_run)(packed, *each) for each in tasks.items())
        try:
            # `yield from results` would close `results` on an early stop, outside the filter below.
            yield from iter(results.__next__, None)
        finally:
            with warnings.catch_warnings(action="ignore"):  # joblib warns of cancelled tasks.
                results.close()
    except BrokenExecutor as error:
        suspects = f", or the policy {' or '.join(bots)} may have ended it" if bots else ""
        raise ChildProcessError(
            f"a worker process died. It may have been killed, as for lack of memory{suspects}"
        ) from error


def exit_with_parent(parent: int, _surroundings: object = None) -> None:
    """Make this process exit when the process `parent` ends."""
    threading.Thread(target=_end_with, args=(parent,), daemon=True).start()


def _end_with(parent: int) -> None:
    """Wait for the parent to end, then exit. Orphaned workers would keep its folders locked."""
    try:
        process = psutil.Process(parent)
        while process.is_running() and process.status() != psutil.STATUS_ZOMBIE:
            time.sleep(_SECONDS_BETWEEN_LOOKS)
    except psutil.NoSuchProcess:
        pass
    with contextlib.suppress(AttributeError, OSError):  # A bot's process kills its whole group.
        os.killpg(os.getpid(), signal.SIGKILL)
    os._exit(1)


def _run(packed: bytes, key: int, task: Any) -> tuple[int, Any]:
    return key, unpack(packed)(task)
