"""The folder of an arena run. Each finished chunk is kept there until the results are written."""

import hashlib
import itertools
import json
import os
import warnings
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any

from turkeypigs_env.arena.matches import Chunk, Outcome
from turkeypigs_env.outputs import OutputFolder
from turkeypigs_env.policies import Policy
from turkeypigs_env.support import checks, files, writing
from turkeypigs_env.support.archives import read_archive, write_archive

RESULTS_FORMAT = 0
RESULTS, TABLE, PLOT, FAILURE = "results.json", "results.csv", "results.png", "failed_position.json"
PAGE = "report.html"
_REPLAY = r"replays/game_\d{4,}\.json"


def digest(data: Any) -> str:
    return hashlib.sha256(json.dumps(data, sort_keys=True).encode()).hexdigest()[:16]


def load_results(path: files.PathLike) -> dict[str, Any]:
    """The data of a results.json, or of the one in a folder."""
    file = Path(path) / RESULTS if Path(path).is_dir() else Path(path)
    text = files.read_text(file, 100 * files.MAX_TEXT_BYTES)
    try:
        data = checks.typed(files.parse_json(text), "it", dict)
    except (ValueError, RecursionError) as error:
        raise ValueError(f"{file} holds no results: {error}") from None
    checks.format_version(data.get("format"), str(file), RESULTS_FORMAT)
    return data


def _replay_names(count: int) -> list[str]:
    return [f"replays/game_{number:04}.json" for number in range(count)]


class Folder(OutputFolder):
    KIND, SUBFOLDERS = "arena", ("unfinished", "replays")
    LISTED = rf"results\.(json|csv|png)|report(_\d+)?\.html|failed_position\.json|{_REPLAY}"
    MARKED = r"unfinished/[0-9a-f]{16}-[0-9a-f]{16}-\d+\.npz"

    def __init__(
        self,
        path: files.PathLike,
        overwrite: bool,
        request: Any,
        edition: Sequence[Any],
        policies: Sequence[Policy],
        replays: int,
    ) -> None:
        """`request` is what was asked for, and `edition` what else tells two runs apart."""
        super().__init__(path, overwrite)
        self._policies, self._replays = policies, replays
        self._run_id = digest([request, [*edition, [each.fingerprint() for each in policies]]])
        self._same_request = f"unfinished/{digest(request)}-"
        self._prefix = f"{self._same_request}{self._run_id}-"
        self._contents = self._hash_contents()
        self._has_begun = False  # Until then, whatever the folder held is still there.

    def _hash_contents(self) -> str:
        return digest([policy.contents_hash() for policy in self._policies])

    def _stored_run_id(self) -> Any:
        try:
            return load_results(self.path).get("run_id")
        except ValueError:
            return None

    def files_without_manifest(self) -> Iterable[str]:
        replays = self.find(_REPLAY)  # A run numbers its own from 0, with no gap.
        numbered = itertools.takewhile(set(replays).__contains__, _replay_names(len(replays)))
        return [RESULTS, TABLE, PLOT, *numbered] if self._stored_run_id() else []

    def _note(self, key: str) -> Any:
        return self.notes.get(key) if self.notes.get("run") == self._run_id else None

    def check(self) -> None:
        self.overwrite = self.overwrite or bool(self._note("overwrites"))
        other_results = self.has_written(RESULTS) and self._stored_run_id() != self._run_id
        other_chunks = any(not c.startswith(self._same_request) for c in self.find(self.MARKED))
        if (other_results or other_chunks) and not self.overwrite:
            raise FileExistsError(
                f"{self.path} holds another run; choose another folder, or overwrite it "
                "(--overwrite, overwrite=True)"
            )
        reports = [RESULTS, TABLE, PLOT, self.page_name(), *_replay_names(self._replays)]
        self.check_can_write([*reports, f"{self._prefix}any.npz"])

    def page_name(self) -> str:
        """The first runs wrote no page, so their folders may hold a user's own of that name."""
        names = (PAGE.replace(".", f"_{n}." if n > 1 else ".") for n in itertools.count(1))
        return next(n for n in names if self.has_written(n) or not os.path.lexists(self.path / n))

    def finished_chunks(self, chunks: Sequence[tuple[Chunk, int]]) -> dict[int, Outcome]:
        """Those that an earlier start kept. Each chunk comes with its number of policies."""
        kept = self.find(self.MARKED)
        if not kept or (self.overwrite and not self._note("overwrites")):
            return {}
        # Without a note, only policies that their fingerprints tell in full are known again.
        known = self._note("contents") or [digest([""] * len(self._policies))]
        if self._contents not in known or not kept[0].startswith(self._prefix):
            warnings.warn(
                f"A policy or this library may have changed since the run in {self.path} "
                "stopped, so all its games are played again",
                stacklevel=4,
            )
            return {}
        self._begin(known)
        outcomes = {index: self._read_chunk(index, *each) for index, each in enumerate(chunks)}
        return {index: outcome for index, outcome in outcomes.items() if outcome is not None}

    def _read_chunk(self, index: int, chunk: Chunk, policies: int) -> Outcome | None:
        try:
            about, arrays = read_archive(self._chunk_path(index), "chunk", RESULTS_FORMAT)
            replays = checks.typed(about.get("replays"), "replays", list)
            failures = checks.typed(about.get("failures", []), "failures", list)
            outcome = Outcome(**arrays, replays=replays, failures=failures)
        except (ValueError, TypeError):  # Missing or damaged: it can be played again.
            return None
        return outcome if outcome.fits(chunk, policies) else None

    def _chunk_path(self, index: int) -> Path:
        return self.path / f"{self._prefix}{index}.npz"

    def _begin(self, contents: list[str]) -> None:
        self.notes = {"run": self._run_id, "overwrites": self.overwrite, "contents": contents}
        self.write({})
        self._has_begun = True

    def keep_chunk(self, index: int, outcome: Outcome) -> None:
        if not self._has_begun:
            self.remove(self.find(self.MARKED))
            self._begin([self._contents])
        about = {"kind": "chunk", "format": RESULTS_FORMAT, "replays": outcome.replays}
        arrays = {key: getattr(outcome, key) for key in (*Outcome.ARRAYS, "effort")}
        if outcome.reasons is not None:
            about["failures"], arrays["reasons"] = outcome.failures, outcome.reasons
        if outcome.luck is not None:
            arrays["luck"] = outcome.luck
        write_archive(self._chunk_path(index), about, arrays)

    def note_stop(self) -> None:
        """A bot that has changed only by playing, as one with a cache does, is still the same."""
        if self._has_begun:
            self._begin(list({*self.notes["contents"], self._hash_contents()}))

    def keep_failure(self, position: Mapping[str, Any]) -> Path:
        if (self.path / FAILURE).exists() and not self.is_as_written(FAILURE):
            path = writing.unused_path("failed_position", ".json", self.path)
            writing.write_json(path, position)
            return path
        self.write({FAILURE: writing.json_bytes(position)})
        return self.path / FAILURE

    def finish(
        self, reports: Mapping[str, bytes], results: Mapping[str, Any], replays: Sequence[Any]
    ) -> None:
        data = {"format": RESULTS_FORMAT, "run_id": self._run_id, **results}
        games = dict(
            zip(_replay_names(len(replays)), map(writing.json_bytes, replays), strict=True)
        )
        summary = json.dumps(data, indent=1).encode() + b"\n"
        self.write({**reports, **games, RESULTS: summary}, drop_others=True)
        self.remove(self.find(self.MARKED))
        self.notes = {}
        self.write({})
