"""The folders that training writes to."""

import contextlib
import re
import uuid
from collections.abc import Iterable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

from turkeypigs_env.outputs import OutputFolder, short_hash
from turkeypigs_env.policies.trained import POLICY_FILE, POLICY_FORMAT
from turkeypigs_env.selfplay.checkpoint import CHECKPOINT, CHECKPOINT_FORMAT
from turkeypigs_env.support import checks, files, writing
from turkeypigs_env.support.archives import read_archive

SUMMARY, TENSORBOARD = "training.json", "tensorboard"
CURVE_TABLE, CURVE_PLOT = "curve.csv", "curve.png"
RUN_FILES = (POLICY_FILE, SUMMARY, CURVE_TABLE, CURVE_PLOT, CHECKPOINT)
LOG_SUFFIX = ".turkeypigs"
_LOG = rf"{TENSORBOARD}/events\.out\.tfevents\.[^/\\]*"
SPREADS, CURVES = "seeds.json", "curves.png"


class TrainingFolder(OutputFolder):
    KIND, SUBFOLDERS = "training", (TENSORBOARD,)
    LISTED = "|".join([*map(re.escape, RUN_FILES), _LOG])
    MARKED = _LOG + re.escape(LOG_SUFFIX)

    def __init__(self, path: files.PathLike, resume: bool, overwrite: bool) -> None:
        super().__init__(path, resume, overwrite)
        self._has_saved = self.is_retried = False
        self.summaries: list[Path] = []  # Those of `train_seeds`. Replacing this run removes them.
        self.new_notes: dict[str, str] = {}  # They replace the old run's with the first save.

    def files_without_manifest(self) -> Iterator[str]:
        with contextlib.suppress(ValueError):
            read_archive(self.path / POLICY_FILE, "policy", POLICY_FORMAT)
            yield POLICY_FILE
        with contextlib.suppress(ValueError):
            read_archive(self.path / CHECKPOINT, "checkpoint", CHECKPOINT_FORMAT)
            yield from (CHECKPOINT, *self.find(_LOG))
        with contextlib.suppress(ValueError):
            if files.read_json(self.path / SUMMARY).keys() >= {"format", "recipe", "verdict"}:
                yield from (SUMMARY, CURVE_TABLE, CURVE_PLOT)

    def is_as_written(self, name: str) -> bool:
        # A checkpoint that is resumed from is not lost, whoever has put it there.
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
        """A new run's first save is the moment at which it replaces the old one."""
        replaces = not (self.resume or self._has_saved)
        self.notes = self.new_notes
        logs = [self.path / name for name in self.find(self.MARKED)]
        old = [*filter(Path.exists, self.summaries), *self.own_files(), *logs] if replaces else []
        self.write(contents, old)
        self._has_saved = True

    def contents(self) -> dict[str, bytes]:
        names = (*self.find(self.MARKED), *RUN_FILES)
        return {name: (self.path / name).read_bytes() for name in names}


class SeedsFolder(OutputFolder):
    """The folder of `train_seeds`: a summary, and a subfolder for each run."""

    KIND, LISTED = "seeds", r"seeds\.json|curves\.png"

    def __init__(
        self, path: files.PathLike, seeds: Sequence[int], resume: bool, overwrite: bool
    ) -> None:
        super().__init__(Path(path).expanduser().absolute(), resume, overwrite)
        self.paths = {seed: self.path / f"seed_{seed}" for seed in seeds}
        self.launch = uuid.uuid4().hex
        self.runs: dict[int, TrainingFolder] = {}  # Each knows whether to resume or overwrite.

    def _summarized_seeds(self) -> list[int]:
        with contextlib.suppress(ValueError):
            summary = files.read_json(self.path / SPREADS)
            if summary.keys() >= {"format", "seeds", "spreads"}:
                seeds = checks.typed(summary["seeds"], "seeds", list)
                return checks.integers(seeds, "seeds", 0, 2**63)
        return []

    def files_without_manifest(self) -> Iterable[str]:
        return [SPREADS, CURVES] if self._summarized_seeds() else []

    def _checkpoints(self) -> dict[str, str]:
        found = {str(seed): path / CHECKPOINT for seed, path in self.paths.items()}
        return {seed: short_hash(file) for seed, file in found.items() if file.is_file()}

    def check(self) -> None:
        started = self._checkpoints() if self.resume else {}
        # An interrupted overwrite leaves runs that it had not reached. They are not to go on.
        noted = checks.typed(self.notes.get("replacing", {}), "replacing", dict)
        old = {seed for seed, checkpoint in started.items() if noted.get(seed) == checkpoint}
        old = old if started.keys() - old else set()
        for seed, path in self.paths.items():
            resume = self.resume and (not started or str(seed) in started.keys() - old)
            run = self.runs[seed] = TrainingFolder(path, resume, self.overwrite or str(seed) in old)
            run.summaries = self.own_files() if seed in self._summarized_seeds() else []
            run.inspect()
            run.check_unlocked()
        self.check_can_write([SPREADS, CURVES])

    def begin(self) -> None:
        replacing = self._checkpoints() if self.overwrite else self.notes.get("replacing", {})
        self.notes = {"launch": self.launch, "replacing": replacing}
        self.write({})

    @classmethod
    def is_launched(cls, path: Path, launch: str) -> bool:
        """On a worker: whether this is the very folder that the command has, on the same disk."""
        folder = cls(path, (), resume=False, overwrite=False)
        folder.read_manifest()
        return folder.notes.get("launch") == launch

    def finish(self, summary: Mapping[str, Any], curves: bytes) -> None:
        earlier = self._summarized_seeds()
        is_outdated = self.overwrite and not self.paths.keys().isdisjoint(earlier)
        if earlier and not is_outdated and not self.paths.keys() >= set(earlier):
            for file in filter(Path.exists, (self.path / SPREADS, self.path / CURVES)):
                stem = f"{file.stem}_{earlier[0]}_to_{earlier[-1]}"
                kept = writing.unused_path(stem, file.suffix, self.path)
                writing.write_atomically(kept, file.read_bytes())
        self.notes = {}
        self.write({CURVES: curves, SPREADS: writing.json_bytes(summary)})
