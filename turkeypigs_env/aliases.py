"""Names that have moved, and that the pickles of an earlier release still use."""

import pkgutil
import sys
from importlib.abc import Loader, MetaPathFinder
from importlib.machinery import ModuleSpec
from types import ModuleType
from typing import Any

# The old name, and where it is now, as "module" or "module:attribute" within the package.
ALIASES = {
    "envs.common": "envs.referee",
    "games.names": "",
    "games.pigs.heuristic": "players.pigs.heuristic",
    "games.replay": "replays",
    "games.turkey.heuristic": "players.turkey.heuristic",
    "games.setup:sample_position": "games.observations:sample_position",
}
_PREFIX = f"{__package__}."


def _resolve(name: str) -> Any:
    module, _, attribute = name.partition(":")
    return pkgutil.resolve_name(f"{(_PREFIX + module).rstrip('.')}:{attribute}")


class _MovedModules(MetaPathFinder, Loader):
    def find_spec(self, name: str, path: Any = None, target: Any = None) -> ModuleSpec | None:
        is_alias = name.startswith(_PREFIX) and name.removeprefix(_PREFIX) in ALIASES
        return ModuleSpec(name, self) if is_alias else None

    def exec_module(self, module: ModuleType) -> None:
        # An import gives whatever its loader leaves in sys.modules: here, the moved module itself.
        sys.modules[module.__name__] = _resolve(ALIASES[module.__name__.removeprefix(_PREFIX)])


def install() -> None:
    sys.meta_path.append(_MovedModules())
    for old, new in ALIASES.items():
        module, _, attribute = old.partition(":")
        if attribute:
            setattr(_resolve(module), attribute, _resolve(new))
