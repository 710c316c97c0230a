"""The folder of an arena run. Each finished chunk is kept there until the results are written."""

import hashlib
import json
import shutil
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from turkeypigs_env.arena.matches import Outcome
from turkeypigs_env.support import checks, files
from turkeypigs_env.support.archives import read_archive, write_archive

RESULTS_FORMAT = 0
RESULTS, TABLE, PLOT, FAILURE = "results.json", "results.csv", "results.png", "failed_position.json"
REPLAYS = "replays"
_WRITTEN = (TABLE, PLOT, REPLAYS)


def digest(data: Any) -> str:
    return hashlib.sha256(json.dumps(data, sort_keys=True).encode()).hexdigest()[:16]


def load_results(path: files.PathLike) -> dict[str, Any]:
    """The data of a results.json, or of the one in a folder."""
    file = Path(path) / RESULTS if Path(path).is_dir() else Path(path)
    try:
        data = dict(json.loads(files.read_text(file, 100 * files.MAX_TEXT_BYTES)))
    except (json.JSONDecodeError, TypeError) as error:
        raise ValueError(f"{file} holds no results: {error}") from None
    checks.format_version(data.get("format"), str(file), RESULTS_FORMAT)
    return data


class Folder:
    def __init__(self, path: files.PathLike, request: Any, contents: Any, overwrite: bool) -> None:
        """`request` is what was asked for, and `contents` what its policies are made of."""
        self.path = Path(path).expanduser()
        self.run_id = digest([request, contents])
        self._progress = self.path / "unfinished"
        self._prefix = f"{digest(request)}-{self.run_id}"
        if not overwrite and self._holds_another_run():
            raise FileExistsError(
                f"{self.path} holds another run; choose another folder, or overwrite it "
                "(--overwrite, overwrite=True)"
            )
        self.path.mkdir(parents=True, exist_ok=True)
        for stale in self._progress.glob("*.npz"):
            if overwrite or not stale.name.startswith(self._prefix):
                stale.unlink()

    def _holds_another_run(self) -> bool:
        if (self.path / RESULTS).exists():
            try:
                if load_results(self.path).get("run_id") != self.run_id:
                    return True
            except ValueError:
                return True
        elif not self._progress.exists() and any((self.path / name).exists() for name in _WRITTEN):
            return True  # Someone else's files, under the names that we would write.
        request = self._prefix.split("-")[0]
        return any(not chunk.name.startswith(request) for chunk in self._progress.glob("*.npz"))

    def _chunk_path(self, index: int) -> Path:
        return self._progress / f"{self._prefix}-{index}.npz"

    def finished_chunk(self, index: int) -> Outcome | None:
        try:
            about, arrays = read_archive(self._chunk_path(index), "chunk", RESULTS_FORMAT)
        except ValueError:  # Missing or damaged: it can be played again.
            return None
        return Outcome(**arrays, replays=about["replays"])

    def keep_chunk(self, index: int, outcome: Outcome) -> None:
        about = {"kind": "chunk", "format": RESULTS_FORMAT, "replays": outcome.replays}
        arrays = {key: getattr(outcome, key) for key in (*Outcome.ARRAYS, "effort")}
        write_archive(self._chunk_path(index), about, arrays)

    def finish(self, results: Mapping[str, Any], replays: list[Any]) -> None:
        for stale in (self.path / REPLAYS).glob("game_*.json"):
            stale.unlink()
        for number, replay in enumerate(replays):
            files.write_json(self.path / REPLAYS / f"game_{number:04}.json", replay)
        data = {"format": RESULTS_FORMAT, "run_id": self.run_id, **results}
        files.write_atomically(self.path / RESULTS, json.dumps(data, indent=1).encode() + b"\n")
        (self.path / FAILURE).unlink(missing_ok=True)
        shutil.rmtree(self._progress, ignore_errors=True)
