"""The folder of a training run."""

import contextlib
import re
from collections.abc import Iterator, Mapping
from pathlib import Path

from turkeypigs_env.outputs import OutputFolder
from turkeypigs_env.policies.trained import POLICY_FILE, POLICY_FORMAT
from turkeypigs_env.selfplay.checkpoint import CHECKPOINT, CHECKPOINT_FORMAT
from turkeypigs_env.support import files
from turkeypigs_env.support.archives import read_archive

SUMMARY, TENSORBOARD = "training.json", "tensorboard"
CURVE_TABLE, CURVE_PLOT = "curve.csv", "curve.png"
RUN_FILES = (POLICY_FILE, SUMMARY, CURVE_TABLE, CURVE_PLOT, CHECKPOINT)
LOG_SUFFIX = ".turkeypigs"
_LOG = rf"{TENSORBOARD}/events\.out\.tfevents\.[^/\\]*"


class TrainingFolder(OutputFolder):
    KIND, SUBFOLDERS = "training", (TENSORBOARD,)
    LISTED = "|".join([*map(re.escape, RUN_FILES), _LOG])
    MARKED = _LOG + re.escape(LOG_SUFFIX)

    def __init__(self, path: files.PathLike, resume: bool, overwrite: bool) -> None:
        super().__init__(path, resume, overwrite)
        self._has_saved = self.is_retried = False
        self.summaries: list[Path] = []  # Of several runs, which go when this one is replaced.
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
