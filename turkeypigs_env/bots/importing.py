"""Loading a bot from a Python file or a module, and keeping a file's imports isolated.

Each file becomes a submodule of this module, named after its path. So two files called bot.py stay
apart, and any process can import the classes that a pickle refers to.
"""

import contextlib
import copy
import functools
import importlib
import itertools
import operator
import os
import pickle
import sys
import threading
from collections.abc import Iterator
from importlib.abc import Loader, MetaPathFinder
from importlib.machinery import ModuleSpec
from pathlib import Path
from types import ModuleType
from typing import Any

import cloudpickle

from turkeypigs_env.bots.batches import one_at_a_time, takes
from turkeypigs_env.bots.per_game import is_per_game, openspiel_entrant
from turkeypigs_env.games.setup import Setup
from turkeypigs_env.policies.base import Policy
from turkeypigs_env.support import checks, files, user_code

MAX_FILE_BYTES = 100_000_000
__path__: list[str] = []
_import_lock = threading.RLock()  # All threads share sys.modules and sys.path.


class _BotFiles(MetaPathFinder, Loader):
    def find_spec(self, name: str, path: Any = None, target: Any = None) -> ModuleSpec | None:
        parent, _, encoded = name.rpartition(".")
        if sys.modules.get(parent) is not sys.modules[__name__]:  # Pickles may use an old alias.
            return None
        spec = ModuleSpec(name, self, origin=(file := os.fsdecode(bytes.fromhex(encoded))))
        spec.has_location = True
        spec.submodule_search_locations = [os.path.dirname(file)]  # For `from . import helper`.
        return spec

    def exec_module(self, module: ModuleType) -> None:
        file = Path(str(module.__file__))
        user_code.allow_imports_from(file.parent)
        exec(compile(files.read_bytes(file, MAX_FILE_BYTES), file, "exec"), vars(module))


sys.meta_path.append(_BotFiles())


def _place_of(module: Any) -> str:
    """Return a user's module's file, or a namespace package's folder. Return "" for a library."""
    spec = getattr(module, "__spec__", None)
    folders = (spec and spec.submodule_search_locations) or ()
    places = [getattr(module, "__file__", None), *folders]
    return next((each for each in places if each and user_code.is_users_file(each)), "")


class BotFolder:
    """A bot's own modules, import path and working folder, which apply only inside `in_force`."""

    def __init__(self, file: Path) -> None:
        self.file = file.resolve()
        self.module_name = f"{__name__}.{os.fsencode(self.file).hex()}"
        self._home = os.path.join(self.file.parent, "")
        self._beside = {path.stem for path in self.file.parent.iterdir()} - {"__main__"}
        libraries = [each for each in sys.path if not user_code.is_users_file(each + os.sep)]
        self._path = list(dict.fromkeys([*libraries, str(self.file.parent), *sys.path]))
        self._modules: dict[str, ModuleType] = {}
        self._times: dict[str, float] = {}  # The mtime of each module's file when it was imported.
        self._cwd: str | None = None  # Set only once the bot has changed its working folder.
        importlib.invalidate_caches()

    @contextlib.contextmanager
    def in_force(self) -> Iterator[None]:
        with _import_lock:
            hidden = {name: sys.modules.pop(name) for name in self._namesakes()}
            sys.modules.update(self._modules)
            known, path, cwd = len(sys.modules), sys.path, os.getcwd()
            # Cached bytecode is validated by mtime in whole seconds, so it could hide a quick edit.
            flag, sys.dont_write_bytecode, sys.path = sys.dont_write_bytecode, True, self._path
            try:
                os.chdir(self._cwd or cwd)
                yield
            finally:
                added = max(len(sys.modules) - known, 0)
                self._keep([*itertools.islice(reversed(sys.modules), added)])
                for name in self._modules:
                    sys.modules.pop(name, None)
                sys.modules.update(hidden)
                self._path, sys.path, sys.dont_write_bytecode = sys.path, path, flag
                self._cwd = None if os.getcwd() == cwd else os.getcwd()
                os.chdir(cwd)

    def _namesakes(self) -> list[str]:
        """Return the imported modules whose names clash with those of the bot's own modules."""
        places = {name: _place_of(sys.modules[name]) for name in sys.modules.keys() & self._beside}
        tops = {name for name, at in places.items() if at and not at.startswith(self._home + name)}
        own = sys.modules.keys() & {self.module_name, *self._modules}
        clashing = (n for n in sys.modules if n.partition(".")[0] in tops) if tops else ()
        return [*own.union(clashing)]

    def _keep(self, new: list[str]) -> None:
        for name in new:
            place, top = _place_of(sys.modules[name]), name.partition(".")[0]
            # If the program itself imported a package, the bot does not own its submodules.
            is_own = name.startswith(self.module_name) or top in new or top in self._modules
            if is_own and place.startswith(self._home):
                self._modules[name] = sys.modules[name]
                self._times |= {place: os.path.getmtime(place)} if os.path.isfile(place) else {}

    def edited(self) -> list[str]:
        return [path for path, time in self._times.items() if os.path.getmtime(path) != time]


def _in_its_folder(method: str) -> Any:
    def call(self: "FileBot", *arguments: Any) -> Any:
        self.bot.name = self.name
        with self.folder.in_force():
            return getattr(self.bot, method)(*arguments)

    return call


class FileBot(Policy):
    """A bot loaded from a file. Each call runs with that file's `BotFolder` in force."""

    can_fail = True

    def __init__(self, folder: BotFolder, bot: Policy, name: str) -> None:
        super().__init__(bot.setup, name)
        self.folder, self.bot, self.has_memory = folder, bot, bot.has_memory
        self.observation_mode = bot.observation_mode

    reset, stop_sampling = map(_in_its_folder, ("reset", "stop_sampling"))
    action_weights, decide, decide_at = map(
        _in_its_folder, ("action_weights", "decide", "decide_at")
    )
    begin_games, watch, end_games = map(_in_its_folder, ("begin_games", "watch", "end_games"))
    forget_games, teaching_values = map(_in_its_folder, ("forget_games", "teaching_values"))

    def with_setup(self, setup: Setup) -> Policy:
        return FileBot(self.folder, self.bot.with_setup(setup), self.name)

    def __deepcopy__(self, memo: dict[int, Any]) -> "FileBot":
        with self.folder.in_force():
            return FileBot(self.folder, copy.deepcopy(self.bot, memo), self.name)

    def __reduce__(self) -> tuple[Any, ...]:
        """Pickle the bot's code by reference, so that unpickling loads its file again."""
        if edited := self.folder.edited():
            raise pickle.PicklingError(f"{edited[0]} has been edited since {self.name} was loaded")
        with self.folder.in_force():
            return unpickle_bot, (str(self.folder.file), cloudpickle.dumps(self.bot), self.name)


def unpickle_bot(file: str, pickled: bytes, name: str) -> FileBot:
    folder = BotFolder(Path(file))
    with folder.in_force():
        importlib.import_module(folder.module_name)
        return FileBot(folder, pickle.loads(pickled), name)


@contextlib.contextmanager
def loading(name: str, hint: str = "") -> Iterator[None]:
    """Turn whatever the user's code raises as it loads into one clear error."""
    try:
        yield
    except user_code.FAILURES as error:
        reason = user_code.describe(error)
        raise ValueError(f"cannot load the policy {name}: {reason}{hint}") from error


def load_from_module(module: str, attribute: str) -> Any:
    user_code.allow_imports_from(Path.cwd())  # As with `python -m`.
    hint = f". There is no file {module}" if module.lower().endswith(".py") else ""
    with loading(f"{module}:{attribute}", hint):
        return operator.attrgetter(attribute)(importlib.import_module(module))


def load_from_file(folder: BotFolder, path: Path, attribute: str | None, name: str) -> Any:
    """Return the named bot, or else the file's only one. Call this inside `folder.in_force`."""
    with loading(name):
        module = importlib.import_module(folder.module_name)
    if attribute is None:
        return _only_bot_in(module, path)
    try:
        return operator.attrgetter(attribute)(module)
    except AttributeError:
        guess = checks.suggestion(attribute, vars(module))
        raise ValueError(f"{path} has nothing called {attribute!r}{guess}") from None


def _is_bot_of(module: ModuleType, value: Any) -> bool:
    if isinstance(value, one_at_a_time) or openspiel_entrant(value):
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


def _only_bot_in(module: ModuleType, path: Path) -> Any:
    public = {name: value for name, value in vars(module).items() if not name.startswith("_")}
    bots = {name: value for name, value in public.items() if _is_bot_of(module, value)}
    # An unmarked class next to a `per_game` bot is assumed to be its base class or its product.
    if marked := {name: value for name, value in public.items() if _is_marked(module, value)}:
        bots = {k: v for k, v in bots.items() if not isinstance(v, type)} | marked
    # Leave out a function or class if another bot here wraps it or is an instance of it.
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
