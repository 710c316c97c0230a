"""The folder of an arena run. Each finished chunk is kept there until the results are written."""

import contextlib
import itertools
import json
import os
import uuid
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any

from turkeypigs_env.arena.matches import Chunk, Outcome
from turkeypigs_env.bots.remote import check_unchanged
from turkeypigs_env.policies.base import Policy
from turkeypigs_env.support import checks, files, writing
from turkeypigs_env.support.archives import read_archive, write_archive
from turkeypigs_env.support.outputs import OutputFolder

RESULTS_FORMAT = 0
RESULTS, CSV_FILE, PLOT, PAGE = "results.json", "results.csv", "results.png", "report.html"
GAMES_FILE, FAILURE = "games.csv", "failed_position.json"
_REPLAY = r"replays/game_\d{4,}\.json"


def load_results(path: files.PathLike) -> dict[str, Any]:
    """Read a results.json, given its path or that of its folder."""
    file = Path(path) / RESULTS if Path(path).is_dir() else Path(path)
    text = files.read_text(file, 100 * files.MAX_TEXT_BYTES)
    try:
        data = checks.typed(files.parse_json(text), "it", dict)
    except (ValueError, RecursionError) as error:
        raise ValueError(f"{file} holds no results: {error}") from None
    checks.format_version(data.get("format"), str(file), RESULTS_FORMAT)
    return data


def _replay_name(number: int) -> str:
    return f"replays/game_{number:04}.json"


class Folder(OutputFolder):
    KIND, SUBFOLDERS = "arena", ("unfinished", "replays")
    LISTED = (
        rf"results\.(json|csv|png)|games\.csv|report(_\d+)?\.html|failed_position\.json|{_REPLAY}"
    )
    UNLISTED = r"unfinished/[0-9a-f-]{16,33}-\d+\.npz"

    def __init__(
        self,
        path: files.PathLike,
        resume: bool,
        overwrite: bool,
        request: Mapping[str, Any],
        policies: Sequence[Policy],
        replays: int,
    ) -> None:
        super().__init__(path, resume, overwrite)
        self._request, self._policies, self._replays = request, policies, replays
        self._run_id: str | None = None  # Set by resuming, or when the first chunk is kept.

    def _stored_run_id(self) -> Any:
        try:
            return load_results(self.path).get("run_id")
        except ValueError:
            return None

    def files_without_manifest(self) -> Iterable[str]:
        replays = set(self.find(_REPLAY))  # A run numbers its replays from 0, with no gaps.
        numbered = itertools.takewhile(replays.__contains__, map(_replay_name, itertools.count()))
        return [RESULTS, CSV_FILE, PLOT, *numbered] if self._stored_run_id() else []

    def check(self) -> None:
        holds_a_run = self.has_written(RESULTS) or bool(self.find(self.UNLISTED))
        self.check_reuse(holds_a_run)
        if self.resume and holds_a_run:
            self._check_is_the_same_run()
            self._run_id = checks.typed(self.notes.get("run"), f"the run in {self.path}", str)
            self.overwrite = bool(self.notes.get("overwrites"))
        if self.finished_results() is None:
            reports = [RESULTS, CSV_FILE, GAMES_FILE, PLOT, self.page_name(), "unfinished/any.npz"]
            self.check_can_write([*reports, *map(_replay_name, range(self._replays))])

    def _check_is_the_same_run(self) -> None:
        saved, identities = self.notes.get("request"), self.notes.get("identities")
        try:
            if not isinstance(saved, dict) or not isinstance(identities, list):
                raise ValueError("it has no record of its request, as earlier versions kept none")
            for key, now in json.loads(json.dumps(self._request)).items():
                if now != (before := saved.get(key)):
                    raise ValueError(
                        f"its {key} was {checks.shown(before)}, and is now {checks.shown(now)}"
                    )
            for policy, identity in zip(self._policies, identities, strict=True):
                check_unchanged(policy, identity)
        except ValueError as reason:
            raise ValueError(
                f"cannot resume the run in {self.path}: {reason}. Replace it (--overwrite, "
                "overwrite=True), or choose another folder (--out, out=)"
            ) from None

    def finished_results(self) -> dict[str, Any] | None:
        """Return the stored results if the run being resumed had finished, and otherwise None."""
        is_finished = self._run_id is not None and self._run_id == self._stored_run_id()
        is_whole = is_finished and self.is_as_written(RESULTS) and self.is_as_written(GAMES_FILE)
        return load_results(self.path) if is_whole else None

    def page_name(self) -> str:
        """Choose a name for the report that does not replace a user's own file of that name."""
        names = (PAGE.replace(".", f"_{n}." if n > 1 else ".") for n in itertools.count(1))
        return next(n for n in names if self.has_written(n) or not os.path.lexists(self.path / n))

    def finished_chunks(self, chunks: Sequence[Chunk]) -> dict[int, Outcome]:
        """Load the chunks saved before an interruption. Missing or damaged ones are rerun."""
        outcomes = {}
        for index, chunk in enumerate(chunks if self._run_id else ()):
            with contextlib.suppress(ValueError, TypeError, KeyError):
                about, arrays = read_archive(self._chunk_path(index), "chunk", RESULTS_FORMAT)
                lists: Any = {key: [*map(dict, about[key])] for key in ("replays", "failures")}
                if arrays["shares"].shape == chunk.lineups.shape:
                    outcomes[index] = Outcome(**{**lists, **arrays})
        return outcomes

    def _chunk_path(self, index: int) -> Path:
        return self.path / f"unfinished/{self._run_id}-{index}.npz"

    def keep_chunk(self, index: int, outcome: Outcome) -> None:
        is_first, self._run_id = self._run_id is None, self._run_id or uuid.uuid4().hex[:16]
        notes = {"run": self._run_id, "overwrites": self.overwrite, "request": self._request}
        identities = [policy.identity() for policy in self._policies]
        if is_first or identities != self.notes.get("identities"):  # A bot may read more files.
            self.notes = notes | {"identities": identities}
            self.write({})
        if is_first:
            self.remove(self.find(self.UNLISTED))
        about = {"replays": outcome.replays, "failures": outcome.failures}
        arrays = {key: getattr(outcome, key) for key in (*Outcome.BY_GAME, "effort")}
        write_archive(
            self._chunk_path(index),
            {"kind": "chunk", "format": RESULTS_FORMAT, **about},
            {key: array for key, array in arrays.items() if array is not None},
        )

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
        games = {_replay_name(n): writing.json_bytes(each) for n, each in enumerate(replays)}
        summary = json.dumps(data, indent=1).encode() + b"\n"
        self.write({**reports, **games, RESULTS: summary}, self.own_files())
        self.remove(self.find(self.UNLISTED))
