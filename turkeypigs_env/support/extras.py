"""Optional dependencies."""

import importlib.util

_MODULES = {
    "train": ("torch", "stable_baselines3", "sb3_contrib", "tensorboard", "matplotlib"),
    "render": ("PIL", "pygame"),
    "ray": ("ray",),
    "openspiel": ("open_spiel",),
}


class MissingExtraError(ImportError):
    pass


def require(extra: str, purpose: str, *modules: str) -> None:
    """Raise unless `modules` (by default, all those of the extra) can be imported."""
    for module in modules or _MODULES[extra]:
        if importlib.util.find_spec(module) is None:
            raise MissingExtraError(
                f"{purpose} needs {module}, from the extra {extra!r}: "
                f'pip install "turkeypigs_env[{extra}]"'
            )
