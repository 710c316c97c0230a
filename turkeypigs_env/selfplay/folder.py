"""What a training run keeps: its checkpoint, and the folder that holds it."""

import contextlib
import re
from collections.abc import Iterator, Mapping
from dataclasses import asdict, dataclass, field, fields
from pathlib import Path
from typing import Any

import numpy as np

from turkeypigs_env.arena.curves import CurvePoint
from turkeypigs_env.games import get_game
from turkeypigs_env.jit import Array
from turkeypigs_env.opponents import MAX_PAST_SELVES
from turkeypigs_env.policies.trained import POLICY_FILE, POLICY_FORMAT, check_weights, weight_shapes
from turkeypigs_env.selfplay.recipe import Recipe
from turkeypigs_env.support import checks, files
from turkeypigs_env.support.archives import archive_bytes, as_file_error, read_archive
from turkeypigs_env.support.outputs import OutputFolder

CHECKPOINT_FORMAT = 0
CHECKPOINT = "checkpoint.npz"
_PLAIN_FIELDS = ("recipe", "start_recipe", "steps", "seconds")
_LARGEST = 2**53
SUMMARY, TENSORBOARD = "training.json", "tensorboard"
CURVE_CSV, CURVE_PLOT = "curve.csv", "curve.png"
RUN_FILES = (POLICY_FILE, SUMMARY, CURVE_CSV, CURVE_PLOT, CHECKPOINT)
LOG_SUFFIX = ".turkeypigs"
_LOG = rf"{TENSORBOARD}/events\.out\.tfevents\.[^/\\]*"


@dataclass
class Checkpoint:
    recipe: dict[str, Any]
    weights: Mapping[str, Array]
    start_recipe: dict[str, Any] | None = None  # The recipe of the run's starting policy.
    optimizer: Mapping[str, Array] = field(default_factory=dict)
    past_selves: list[Mapping[str, Array]] = field(default_factory=list)
    steps: int = 0
    seconds: float = 0.0
    start_count: int = 0  # How often the run was started or resumed. Each start gets new deals.
    curve: list[CurvePoint] = field(default_factory=list)
    opponents: dict[str, Any] | None = None  # Each opponent's `identity()`, by name.

    def to_bytes(self) -> bytes:
        groups = {"weights": self.weights, "optimizer": self.optimizer}
        groups |= {f"past_{index}": weights for index, weights in enumerate(self.past_selves)}
        about = {
            "kind": "checkpoint",
            "format": CHECKPOINT_FORMAT,
            **{key: getattr(self, key) for key in _PLAIN_FIELDS},
            "sittings": self.start_count,
            "opponents": self.opponents,
            "curve": [asdict(point) for point in self.curve],
        }
        arrays = {f"{g}/{name}": a for g, group in groups.items() for name, a in group.items()}
        return archive_bytes(about, arrays)

    @classmethod
    def load(cls, folder: Path) -> "Checkpoint":
        about, arrays = read_archive(folder / CHECKPOINT, "checkpoint", CHECKPOINT_FORMAT)
        groups: dict[str, dict[str, Array]] = {}
        with as_file_error(folder / CHECKPOINT, "a checkpoint"):
            for key, array in arrays.items():
                group, name = key.split("/")
                groups.setdefault(group, {})[name] = array
            checkpoint = cls(
                weights=groups.pop("weights"),
                optimizer=groups.pop("optimizer", {}),
                past_selves=list(groups.values()),
                curve=[_point(each) for each in checks.typed(about["curve"], "curve", list)],
                start_count=about["sittings"],
                opponents=about.get("opponents"),
                **{key: about[key] for key in _PLAIN_FIELDS},
            )
            checkpoint._check()
        return checkpoint

    def _check(self) -> None:
        Recipe.check_saved(self.recipe)
        checks.typed(self.opponents or {}, "opponents", dict)
        checks.integer(self.steps, "steps", 0, _LARGEST)
        checks.integer(self.start_count, "sittings", 0, _LARGEST)
        checks.number(self.seconds, "seconds", 0, _LARGEST)
        checks.items(self.past_selves, "past selves", 0, MAX_PAST_SELVES)
        game, width = get_game(self.recipe["game"]), self.recipe["width"]
        for weights in (self.weights, *self.past_selves):
            check_weights(game, weights, "it")
            if len(weights["trunk.bias"]) != width:
                raise ValueError("its network does not have the width that its recipe gives")
        # Fused Adam checks no shapes, and would write past the end of an array that is too small.
        # Each parameter must have all three of its state arrays, or none.
        expected: dict[str, tuple[int, ...]] = {}
        for index, shape in enumerate(weight_shapes(game, width).values()):
            state = {f"{index}.step": (), f"{index}.exp_avg": shape, f"{index}.exp_avg_sq": shape}
            if state.keys() <= self.optimizer.keys():
                expected |= state
        for name, array in self.optimizer.items():
            is_sound = array.dtype == np.float32 and np.isfinite(array).all()
            if expected.get(name) != array.shape or not is_sound:
                raise ValueError(f"its optimiser's {checks.shown(name)} does not fit the network")


def _point(data: Any) -> CurvePoint:
    names = [each.name for each in fields(CurvePoint)]
    for name, value in checks.mapping(data, "a point of its curve", names, names).items():
        checks.number(value, f"the curve's {name}", 0, _LARGEST)
    return CurvePoint(**data)


class TrainingFolder(OutputFolder):
    KIND, SUBFOLDERS = "training", (TENSORBOARD,)
    LISTED = "|".join([*map(re.escape, RUN_FILES), _LOG])
    UNLISTED = _LOG + re.escape(LOG_SUFFIX)

    def __init__(self, path: files.PathLike, resume: bool, overwrite: bool) -> None:
        super().__init__(path, resume, overwrite)
        self._has_saved = self.is_retried = False
        self.summaries: list[Path] = []  # `train_seeds`' summary, deleted if this run is replaced.
        self.new_notes: dict[str, str] = {}  # These replace the manifest's notes at the first save.

    def files_without_manifest(self) -> Iterator[str]:
        with contextlib.suppress(ValueError):
            read_archive(self.path / POLICY_FILE, "policy", POLICY_FORMAT)
            yield POLICY_FILE
        with contextlib.suppress(ValueError):
            read_archive(self.path / CHECKPOINT, "checkpoint", CHECKPOINT_FORMAT)
            yield from (CHECKPOINT, *self.find(_LOG))
        with contextlib.suppress(ValueError):
            if files.read_json(self.path / SUMMARY).keys() >= {"format", "recipe", "verdict"}:
                yield from (SUMMARY, CURVE_CSV, CURVE_PLOT)

    def is_as_written(self, name: str) -> bool:
        # Resuming continues the checkpoint, so it is safe to replace, whoever put it there.
        return (self.resume and name == CHECKPOINT) or super().is_as_written(name)

    def has_written(self, name: str) -> bool:
        return (self.resume and name == CHECKPOINT) or super().has_written(name)

    def holds_a_run(self) -> bool:
        return any(map(self.has_written, RUN_FILES))

    def check(self) -> None:
        if self.resume and not (self.path / CHECKPOINT).exists():
            raise FileNotFoundError(f"{self.path} holds no checkpoint to resume from")
        self.check_reuse(self.holds_a_run())
        self.check_can_write([*RUN_FILES, f"{TENSORBOARD}/any{LOG_SUFFIX}"])

    def save(self, contents: Mapping[str, bytes]) -> None:
        """Write these files. A new run's first save also removes the old run's files."""
        replaces = not (self.resume or self._has_saved)
        self.notes = self.new_notes
        logs = [self.path / name for name in self.find(self.UNLISTED)]
        old = [*filter(Path.exists, self.summaries), *self.own_files(), *logs] if replaces else []
        self.write(contents, old)
        self._has_saved = True

    def contents(self) -> dict[str, bytes]:
        names = (*self.find(self.UNLISTED), *RUN_FILES)
        return {name: (self.path / name).read_bytes() for name in names}
