"""Tasks on Ray, which schedules them and tries again those whose worker dies."""

import contextlib
import pickle
import site
import sys
import sysconfig
from collections.abc import Callable, Iterator, Mapping
from types import ModuleType
from typing import Any

import cloudpickle
import ray

from turkeypigs_env.arena.engines import pack
from turkeypigs_env.arena.ray_cluster import connected
from turkeypigs_env.version import __version__

MAX_RETRIES = 5


def _own_modules() -> list[ModuleType]:
    """The user's modules: those that were not installed, and which a node may therefore lack."""
    installed = (
        *sysconfig.get_paths().values(),
        *site.getsitepackages(),
        site.getusersitepackages(),
    )
    installed = tuple(path for path in installed if path != sysconfig.get_path("data"))
    return [
        module
        for name, module in list(sys.modules.items())
        if isinstance(module, ModuleType)
        and name == vars(module).get("__name__")
        and name.partition(".")[0] != "turkeypigs_env"
        and str(vars(module).get("__file__")).endswith(".py")
        and not str(module.__file__).startswith(installed)
    ]


def _pack_with_code(work: Callable[[Any], Any]) -> bytes:
    with contextlib.ExitStack() as stack, contextlib.suppress(ValueError):
        for module in _own_modules():
            cloudpickle.register_pickle_by_value(module)
            stack.callback(cloudpickle.unregister_pickle_by_value, module)
        return pack(work)
    return pack(work)  # By name alone, which works where the nodes can import the module.


def _run(packed: bytes, version: str, task: Any) -> Any:
    from turkeypigs_env import version as installed

    if installed.__version__ != version:
        raise ValueError(f"a node has turkeypigs_env {installed.__version__}, not {version}")
    return pickle.loads(packed)(task)


def run_tasks(
    work: Callable[[Any], Any], tasks: Mapping[int, Any], address: str, cpus: int | None
) -> Iterator[tuple[int, Any]]:
    packed = _pack_with_code(work)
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
