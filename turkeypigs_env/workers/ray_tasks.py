"""Tasks on Ray, which schedules them and tries again those whose worker dies."""

import pickle
from collections.abc import Callable, Iterator, Mapping
from typing import Any

import ray

from turkeypigs_env.version import __version__
from turkeypigs_env.workers.packing import pack
from turkeypigs_env.workers.ray_cluster import connected

MAX_RETRIES = 5


def _run(packed: bytes, version: str, task: Any) -> Any:
    from turkeypigs_env import version as installed

    if installed.__version__ != version:
        raise ValueError(f"a node has turkeypigs_env {installed.__version__}, not {version}")
    return pickle.loads(packed)(task)


def run_tasks(
    work: Callable[[Any], Any], tasks: Mapping[int, Any], address: str, cpus: int | None
) -> Iterator[tuple[int, Any]]:
    packed = pack(work)
    with connected(address, cpus):
        remote, shared = ray.remote(max_retries=MAX_RETRIES)(_run), ray.put(packed)
        keys = {remote.remote(shared, __version__, task): key for key, task in tasks.items()}
        try:
            while keys:
                (finished,), _ = ray.wait(list(keys))
                yield keys.pop(finished), ray.get(finished)
        except ray.exceptions.RayTaskError as error:
            raise error.cause from error
        except ray.exceptions.RayError as error:
            raise ConnectionError(f"Ray gave up on a task: {error}") from error
        finally:
            for unfinished in keys:
                ray.cancel(unfinished)
