"""A run: matches played chunk by chunk by any workers, resumed from a folder and written to it."""

import contextlib
import functools
import warnings
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from importlib import metadata
from typing import Any, Protocol, TypeVar

from threadpoolctl import threadpool_limits

from turkeypigs_env.arena import reports
from turkeypigs_env.arena.folder import PLOT, TABLE, Folder
from turkeypigs_env.arena.matches import Chunk, Outcome, cut, play_chunk
from turkeypigs_env.games.setup import Setup
from turkeypigs_env.policies import Policy, PolicyError
from turkeypigs_env.policies.base import hash_of
from turkeypigs_env.support import checks, extras, files
from turkeypigs_env.support.compiled import Array
from turkeypigs_env.version import __version__
from turkeypigs_env.workers.tasks import check_workers, run_tasks

MAX_GAMES = 10_000_000
MAX_REPLAYS = 1000


@dataclass(frozen=True)
class Match:
    setup: Setup
    policies: Sequence[Policy]
    lineups: Array  # By deal: indices into `policies`, clockwise.
    seed: int


class Result(Protocol):
    def to_data(self) -> dict[str, Any]: ...

    def rows(self) -> list[dict[str, Any]]: ...


AnyResult = TypeVar("AnyResult", bound=Result)


@dataclass(frozen=True)
class Run:
    """The keywords that `evaluate`, `tournament` and `benchmark` share."""

    workers: int
    ray: str | None
    out: files.PathLike | None
    overwrite: bool
    replays: int
    progress: Callable[[int, int], None] | None

    def __post_init__(self) -> None:
        check_workers(self.workers, self.ray)
        if checks.integer(self.replays, "replays", 0, MAX_REPLAYS) and self.out is None:
            raise ValueError("replays needs a folder to write to (--out, out=)")
        if self.progress is not None and not callable(self.progress):
            raise ValueError("progress must be a function of (games played, games in all)")

    def play(
        self, matches: Sequence[Match], summarize: Callable[[list[Outcome]], AnyResult]
    ) -> AnyResult:
        if self.out is None:
            return summarize(self._play_matches(matches, None))
        with self._folder(self.out, matches) as folder:
            try:
                outcomes = self._play_matches(matches, folder)
                result = summarize(outcomes)
                replays = [replay for outcome in outcomes for replay in outcome.replays]
                folder.finish(
                    _reports(result.rows()), {"versions": versions(), **result.to_data()}, replays
                )
            except BaseException as error:
                with contextlib.suppress(OSError):  # The first error is the one to report.
                    folder.note_stop()
                    if isinstance(error, PolicyError) and error.position is not None:
                        path = folder.keep_failure(error.position)
                        error.add_note(f"The position is saved in {path}")
                raise
        return result

    def _folder(self, out: files.PathLike, matches: Sequence[Match]) -> Folder:
        request = [
            (
                m.setup.game.env_name,
                m.setup.keywords,
                [p.name for p in m.policies],
                m.seed,
                hash_of([m.lineups]),
            )
            for m in matches
        ]
        replays = sum(min(self.replays, match.lineups.size) for match in matches)
        edition = [__version__, self.replays]
        return Folder(out, self.overwrite, request, edition, _policies_of(matches), replays)

    def _play_matches(self, matches: Sequence[Match], folder: Folder | None) -> list[Outcome]:
        chunks = [
            (number, chunk)
            for number, match in enumerate(matches)
            for chunk in cut(match.seed, match.lineups, self.replays)
        ]
        done = self._play_chunks(matches, chunks, folder)
        parts: list[list[Outcome]] = [[] for _ in matches]
        for index, (number, _) in enumerate(chunks):
            parts[number].append(done[index])
        return [Outcome.join(each) for each in parts]

    def _play_chunks(
        self, matches: Sequence[Match], chunks: list[tuple[int, Chunk]], folder: Folder | None
    ) -> dict[int, Outcome]:
        sized = [(chunk, len(matches[number].policies)) for number, chunk in chunks]
        done = {} if folder is None else folder.finished_chunks(sized)
        tasks = {index: task for index, task in enumerate(chunks) if index not in done}
        total = sum(match.lineups.size for match in matches)
        played = sum(outcome.truncated.size for outcome in done.values())
        report = self.progress or (lambda _played, _total: None)
        report(played, total)
        work = functools.partial(_play, [(match.setup, match.policies) for match in matches])
        bots = [policy.name for policy in _policies_of(matches) if policy.can_fail]
        with contextlib.closing(run_tasks(work, tasks, self.workers, self.ray, bots)) as finishing:
            for index, outcome in finishing:
                done[index] = outcome
                if folder is not None:
                    folder.keep_chunk(index, outcome)
                played += outcome.truncated.size
                report(played, total)
        return done


def _policies_of(matches: Sequence[Match]) -> list[Policy]:
    return list(dict.fromkeys(policy for match in matches for policy in match.policies))


def _reports(rows: list[dict[str, Any]]) -> dict[str, bytes]:
    made = {TABLE: reports.as_csv(rows)}
    try:
        made[PLOT] = reports.plot_win_shares(rows)
    except extras.MissingExtraError as error:
        warnings.warn(f"The results are saved, but {error}", stacklevel=4)
    return made


def _play(tables: list[tuple[Setup, Sequence[Policy]]], task: tuple[int, Chunk]) -> Outcome:
    number, chunk = task
    with threadpool_limits(1):  # Sums in another order could tip a close choice.
        return play_chunk(*tables[number], chunk)


def deals_for(games: Any, setup: Setup) -> int:
    return -(-checks.integer(games, "games", 1, MAX_GAMES) // setup.num_players)


def versions() -> dict[str, str]:
    libraries = {name: metadata.version(name) for name in ("numpy", "numba", "scipy", "choix")}
    return {"turkeypigs_env": __version__, **libraries}
