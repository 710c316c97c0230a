"""Python files as bots.

Each file is a submodule of this one, named after its path. So two files called bot.py stay apart,
and any process can import what a pickle names.
"""

import contextlib
import functools
import importlib
import os
import sys
from collections.abc import Iterator
from importlib.abc import Loader, MetaPathFinder
from importlib.machinery import ModuleSpec
from pathlib import Path
from types import ModuleType
from typing import Any

from turkeypigs_env.policies.openspiel_bots import is_openspiel_bot
from turkeypigs_env.policies.per_game import is_per_game
from turkeypigs_env.policies.user import one_at_a_time, takes
from turkeypigs_env.support import files, user_code

MAX_FILE_BYTES = 100_000_000
__path__: list[str] = []
_sources: dict[str, bytes] = {}  # By module.
_neighbours: dict[str, Path] = {}  # The modules that bots have imported from their own folders.


class _BotFiles(MetaPathFinder, Loader):
    def find_spec(self, name: str, path: Any = None, target: Any = None) -> ModuleSpec | None:
        parent, _, encoded = name.rpartition(".")
        if parent != __name__:
            return None
        spec = ModuleSpec(name, self, origin=os.fsdecode(bytes.fromhex(encoded)))
        spec.has_location = True
        return spec

    def exec_module(self, module: ModuleType) -> None:
        file = Path(str(module.__file__))
        source = _sources[module.__name__] = files.read_bytes(file, MAX_FILE_BYTES)
        with _importing_from(file.parent):
            exec(compile(source, file, "exec"), vars(module))


@contextlib.contextmanager
def _importing_from(folder: Path) -> Iterator[None]:
    """Another bot's `helpers` must not pass for this one's, and neither may hide a library."""
    beside = {path.stem for path in folder.iterdir()}
    for name in list(sys.modules):
        top = name.partition(".")[0]
        if top in beside and _neighbours.get(top, folder) != folder:
            del sys.modules[name]
    unseen, before = beside - sys.modules.keys(), list(sys.path)
    libraries = [each for each in before if not user_code.is_users_file(each + os.sep)]
    sys.path[:0] = [*libraries, str(folder)]
    importlib.invalidate_caches()
    try:
        yield
    finally:
        sys.path[:] = dict.fromkeys(before + sys.path)  # The folder stays, as a last resort.
        for name in unseen & sys.modules.keys():
            file = getattr(sys.modules[name], "__file__", None)
            if file and Path(file).is_relative_to(folder):
                _neighbours[name] = folder


sys.meta_path.append(_BotFiles())


def import_file(path: Path) -> ModuleType:
    """Runs it again if it has been edited."""
    name = f"{__name__}.{os.fsencode(path.resolve()).hex()}"
    if _sources.get(name) != files.read_bytes(path, MAX_FILE_BYTES):
        sys.modules.pop(name, None)
    return importlib.import_module(name)


def _is_bot_of(module: ModuleType, value: Any) -> bool:
    if isinstance(value, one_at_a_time) or is_openspiel_bot(value):
        return True
    is_own = getattr(value, "__module__", None) == module.__name__
    if isinstance(value, type):
        return is_own and (hasattr(value, "act") or takes(vars(value).get("__call__"), 3))
    return hasattr(type(value), "act") or (
        (is_own or isinstance(value, functools.partial)) and takes(value, 2)
    )


def _is_marked(module: ModuleType, value: Any) -> bool:
    is_own = getattr(value, "__module__", None) == module.__name__
    return is_per_game(value) and (is_own or isinstance(value, functools.partial))


def only_bot_in(module: ModuleType, path: Path) -> Any:
    public = {name: value for name, value in vars(module).items() if not name.startswith("_")}
    bots = {name: value for name, value in public.items() if _is_bot_of(module, value)}
    # An unmarked class beside a `per_game` bot is taken for its base, or for what it makes.
    if marked := {name: value for name, value in public.items() if _is_marked(module, value)}:
        bots = {k: v for k, v in bots.items() if not isinstance(v, type)} | marked
    # A function or class that another bot here is made of is no bot of its own.
    wrapped = [bot.__wrapped__ for bot in bots.values() if isinstance(bot, one_at_a_time)]
    parts = [*wrapped, *map(type, (*bots.values(), *wrapped))]
    bots = {k: v for k, v in bots.items() if not any(v is part for part in parts)}
    if not bots:
        raise ValueError(
            f"{path} has no bot of its own: no function of (observation, action_mask), and nothing "
            f"with such an `act`. To name one that it imports, write {path}:NAME"
        )
    if len(set(map(id, bots.values()))) > 1:
        choices = ", ".join(f"{path}:{name}" for name in bots)
        raise ValueError(f"{path} has several bots, so name one: {choices}")
    return next(iter(bots.values()))
