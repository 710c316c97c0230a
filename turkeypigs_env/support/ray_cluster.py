"""Running tasks on a Ray cluster, which schedules them and retries those whose worker dies."""

import contextlib
import logging
import os
import socket
from collections.abc import Callable, Iterator, Mapping
from typing import Any
from unittest import mock
from urllib.parse import urlsplit

import ray
from ray._private import accelerators, node, ray_constants

from turkeypigs_env.support.user_code import pack, unpack
from turkeypigs_env.version import __version__

_LOOPBACK = ("127.0.0.1", "localhost", "::1")
_SECONDS_TO_ANSWER = 8
_HTTP2_GREETING = b"PRI * HTTP/2.0\r\n\r\nSM\r\n\r\n\0\0\0\4\0\0\0\0\0"
_SETTINGS_FRAME = b"\4"
MAX_RETRIES = 5


@contextlib.contextmanager
def loopback_only() -> Iterator[None]:
    """Within this, the nodes that Ray starts stay on 127.0.0.1 and contact nothing else."""
    variables = {"RAY_USAGE_STATS_ENABLED": "0", ray_constants.ENABLE_RAY_CLUSTERS_ENV_VAR: "0"}
    with (
        mock.patch.dict(os.environ, variables),
        mock.patch.object(ray_constants, "ENABLE_RAY_CLUSTER", False),
        # Even with the dashboard and statistics off, the API server queries cloud metadata
        # servers. Ray has no switch for that, and tasks do not need the API server.
        mock.patch.object(node.Node, "start_api_server"),
    ):
        yield


def plain_node() -> dict[str, Any]:
    """Return settings for a node that declares no accelerators, so that Ray probes for none."""
    names = accelerators.get_all_accelerator_resource_names() - {"GPU"}
    return {"include_dashboard": False, "num_gpus": 0, "resources": dict.fromkeys(names, 0)}


def _check_answers(address: str) -> str:
    """Check that Ray answers, and return the host. Ray itself would retry for many minutes."""
    try:
        parts = urlsplit(address if "//" in address else f"//{address}")
        host, port = parts.hostname, parts.port
    except ValueError:
        host = port = None
    if not host or not port:
        raise ValueError(f'a Ray address is HOST:PORT, "auto" or "local", not {address!r}')
    try:
        with socket.create_connection((host, port), _SECONDS_TO_ANSWER) as connection:
            if os.environ.get("RAY_USE_TLS", "0").lower() not in ("1", "true"):
                connection.sendall(_HTTP2_GREETING)
                if connection.recv(9)[3:4] != _SETTINGS_FRAME:
                    raise ConnectionError("what listens there is not Ray")
    except OSError as error:
        raise ConnectionError(f"no Ray cluster answers at {address}: {error}") from None
    return host


@contextlib.contextmanager
def connected(address: str, cpus: int | None = None) -> Iterator[None]:
    """Connect to Ray for this block. An existing connection is reused, and left open."""
    if address not in ("local", "auto"):
        is_local = _check_answers(address) in _LOOPBACK
    else:
        is_local = address == "local"
    if ray.is_initialized():
        joined = ray.get_runtime_context().gcs_address or ""
        if ":" in address and not joined.endswith(address[address.rindex(":") :]):
            raise ValueError(f"this program is connected to Ray at {joined}, not at {address}")
        yield
        return
    settings = {**plain_node(), "num_cpus": cpus} if address == "local" else {}
    with loopback_only() if is_local else contextlib.nullcontext():
        try:
            ray.init(address, logging_level=logging.ERROR, **settings)
            yield
        finally:
            ray.shutdown()


def _run(packed: bytes, version: str, task: Any) -> Any:
    from turkeypigs_env import version as installed

    if installed.__version__ != version:
        raise ValueError(f"a node has turkeypigs_env {installed.__version__}, not {version}")
    return unpack(packed)(task)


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
