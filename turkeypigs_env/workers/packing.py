"""Work as bytes, for other processes and machines."""

import contextlib
import site
import sys
import sysconfig
from collections.abc import Callable
from types import ModuleType
from typing import Any

import cloudpickle


def pack(work: Callable[[Any], Any]) -> bytes:
    try:
        return bytes(cloudpickle.dumps(work))
    except Exception as error:
        raise ValueError(
            f"a policy cannot be sent to other processes ({error}); use one worker, or let the "
            "policy open such resources on first use"
        ) from error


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


def pack_with_code(work: Callable[[Any], Any]) -> bytes:
    with contextlib.ExitStack() as stack, contextlib.suppress(ValueError):
        for module in _own_modules():
            cloudpickle.register_pickle_by_value(module)
            stack.callback(cloudpickle.unregister_pickle_by_value, module)
        return pack(work)
    return pack(work)  # By name alone, which works where the nodes can import the module.
