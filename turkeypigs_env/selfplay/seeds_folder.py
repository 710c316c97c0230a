"""The folder of `train_seeds`: a summary, and a subfolder for each run."""

import contextlib
import uuid
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any

from turkeypigs_env.outputs import OutputFolder
from turkeypigs_env.selfplay.checkpoint import CHECKPOINT
from turkeypigs_env.selfplay.folder import TrainingFolder
from turkeypigs_env.support import checks, files, writing

SUMMARY, CURVES = "seeds.json", "curves.png"


class SeedsFolder(OutputFolder):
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
            summary = files.read_json(self.path / SUMMARY)
            if summary.keys() >= {"format", "seeds", "spreads"}:
                seeds = checks.typed(summary["seeds"], "seeds", list)
                return checks.integers(seeds, "seeds", 0, 2**63)
        return []

    def files_without_manifest(self) -> Iterable[str]:
        return [SUMMARY, CURVES] if self._summarized_seeds() else []

    def _checkpoints(self) -> dict[str, str]:
        found = {str(seed): path / CHECKPOINT for seed, path in self.paths.items()}
        return {seed: files.hash_file(file)[:16] for seed, file in found.items() if file.is_file()}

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
        self.check_can_write([SUMMARY, CURVES])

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
            for file in filter(Path.exists, (self.path / SUMMARY, self.path / CURVES)):
                stem = f"{file.stem}_{earlier[0]}_to_{earlier[-1]}"
                kept = writing.unused_path(stem, file.suffix, self.path)
                writing.write_atomically(kept, file.read_bytes())
        self.notes = {}
        self.write({CURVES: curves, SUMMARY: writing.json_bytes(summary)})
