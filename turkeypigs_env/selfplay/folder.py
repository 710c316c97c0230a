"""The folder of a training run, and its checkpoint."""

import contextlib
import shutil
from collections.abc import Iterator, Mapping
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any

import filelock

from turkeypigs_env.policies.trained import POLICY_FILE
from turkeypigs_env.selfplay.curves import CurvePoint
from turkeypigs_env.support.archives import read_archive, write_archive
from turkeypigs_env.support.compiled import Array

CHECKPOINT_FORMAT = 0
CHECKPOINT, SUMMARY, TENSORBOARD = "checkpoint.npz", "training.json", "tensorboard"
CURVE_TABLE, CURVE_PLOT = "curve.csv", "curve.png"
RUN_FILES = (POLICY_FILE, SUMMARY, CURVE_TABLE, CURVE_PLOT, CHECKPOINT)
_PLAIN_FIELDS = ("recipe", "start_recipe", "steps", "seconds", "sittings")


@dataclass
class Checkpoint:
    recipe: dict[str, Any]
    weights: Mapping[str, Array]
    start_recipe: dict[str, Any] | None = None  # How the policy that it began from was made.
    optimizer: Mapping[str, Array] = field(default_factory=dict)
    past_selves: list[Mapping[str, Array]] = field(default_factory=list)
    steps: int = 0
    seconds: float = 0.0
    sittings: int = 0  # How often it has been started. Each start gets deals of its own.
    curve: list[CurvePoint] = field(default_factory=list)

    def save(self, folder: Path) -> None:
        groups = {"weights": self.weights, "optimizer": self.optimizer}
        groups |= {f"past_{index}": weights for index, weights in enumerate(self.past_selves)}
        about = {
            "kind": "checkpoint",
            "format": CHECKPOINT_FORMAT,
            **{key: getattr(self, key) for key in _PLAIN_FIELDS},
            "curve": [asdict(point) for point in self.curve],
        }
        arrays = {f"{g}/{name}": a for g, group in groups.items() for name, a in group.items()}
        write_archive(folder / CHECKPOINT, about, arrays)

    @classmethod
    def load(cls, folder: Path) -> "Checkpoint":
        about, arrays = read_archive(folder / CHECKPOINT, "checkpoint", CHECKPOINT_FORMAT)
        groups: dict[str, dict[str, Array]] = {}
        for key, array in arrays.items():
            group, name = key.split("/")
            groups.setdefault(group, {})[name] = array
        return cls(
            weights=groups.pop("weights"),
            optimizer=groups.pop("optimizer", {}),
            past_selves=list(groups.values()),
            curve=[CurvePoint(**point) for point in about["curve"]],
            **{key: about[key] for key in _PLAIN_FIELDS},
        )


def check_use(folder: Path, resume: bool, overwrite: bool) -> None:
    if resume and overwrite:
        raise ValueError("give resume or overwrite, not both")
    if resume and not (folder / CHECKPOINT).exists():
        raise FileNotFoundError(f"{folder} holds no checkpoint to resume from")
    if not (resume or overwrite) and any((folder / name).exists() for name in RUN_FILES):
        raise FileExistsError(
            f"{folder} already holds a run: resume it (--resume), replace it (--overwrite), "
            "or choose another folder (--out)"
        )


def clear(folder: Path) -> None:
    """Remove a run's own files, and no others."""
    for name in RUN_FILES:
        (folder / name).unlink(missing_ok=True)
    shutil.rmtree(folder / TENSORBOARD, ignore_errors=True)


@contextlib.contextmanager
def locked(folder: Path) -> Iterator[None]:
    folder.mkdir(parents=True, exist_ok=True)
    try:
        lock = filelock.FileLock(folder / ".lock").acquire(timeout=0)
    except filelock.Timeout:
        raise FileExistsError(f"another process is training in {folder}") from None
    with lock:
        for draft in folder.glob(".*.part"):  # Left by a process that was killed in mid-write.
            draft.unlink()
        yield
