"""Running matches chunk by chunk on any workers, with a folder to resume from and write to."""

import contextlib
import warnings
from collections.abc import Callable, Iterator, Sequence
from dataclasses import asdict, dataclass, fields, is_dataclass
from importlib import metadata
from pathlib import Path
from typing import Any, Protocol, TypeVar, get_args, get_origin

from turkeypigs_env.arena import reports
from turkeypigs_env.arena.entries import Entries
from turkeypigs_env.arena.folder import CSV_FILE, GAMES_FILE, PLOT, Folder
from turkeypigs_env.arena.forfeits import Guard, remote_bots_among
from turkeypigs_env.arena.matches import Match, Outcome, cut_into_chunks
from turkeypigs_env.arena.records import Records, read_records, records_as_csv, records_of
from turkeypigs_env.arena.schedule import Plan, Schedule
from turkeypigs_env.policies.base import Policy, PolicyError
from turkeypigs_env.support import checks, files
from turkeypigs_env.support.files import hash_of
from turkeypigs_env.support.workers import check_workers
from turkeypigs_env.version import __version__

MAX_GAMES = 10_000_000
MAX_REPLAYS = 1000


class Result(Protocol):
    def keep_records(self, records: Records) -> None: ...

    def to_data(self) -> dict[str, Any]: ...

    def rows(self) -> list[dict[str, Any]]: ...


AnyResult = TypeVar("AnyResult", bound=Result)


@dataclass
class Run:
    """The keywords that the arena's functions share."""

    workers: int
    ray: str | None
    out: files.PathLike | None
    resume: bool
    overwrite: bool
    replays: int
    progress: Callable[[int, int], None] | None
    guard: Guard

    def __post_init__(self) -> None:
        check_workers(self.workers, self.ray)
        if checks.integer(self.replays, "replays", 0, MAX_REPLAYS) and self.out is None:
            raise ValueError("replays needs a folder to write to (--out, out=)")
        if self.resume and self.out is None:
            raise ValueError("resume needs the folder of the run (--out, out=)")
        if self.out is not None:  # Resolve it now, as loading a bot may change the working folder.
            self.out = Path(self.out).expanduser().absolute()
        if self.progress is not None and not callable(self.progress):
            raise ValueError("progress must be a function of (games played, games in all)")

    def play(
        self,
        kind: type[AnyResult],
        matches: Sequence[Match],
        summarize: Callable[[list[Outcome]], AnyResult],
        command: Callable[[int], str],
        entries: Entries | None = None,
        plan: Plan | None = None,
        is_clear: Callable[[list[list[Outcome]]], bool] = lambda _parts: False,
    ) -> AnyResult:
        """Play and summarise. After each chunk, `is_clear(outcomes by match)` may end the run."""
        if plan is None:
            cuts = (cut_into_chunks(match, self.replays) for match in matches)
            plan = [(number, chunk) for number, chunks in enumerate(cuts) for chunk in chunks]
        with contextlib.ExitStack() as stack:
            for bot in remote_bots_among(_policies_of(matches)).values():
                stack.callback(bot.close)
                if self.ray is not None:
                    bot.player.carry_files()
                if self.ray is not None or self.workers > 1:  # Each worker starts its own process.
                    bot.close()
            folder = None
            if self.out is not None:
                folder = stack.enter_context(self._folder(self.out, kind, matches))
                if (finished := folder.finished_results()) is not None:
                    result: AnyResult = _from_data(kind, finished)
                    result.keep_records(read_records(folder.path / GAMES_FILE))
                    return result
                stack.enter_context(_keeping_a_failure(folder))
            if entries is not None:
                entries.raise_failures()
            outcomes = self._play_until(is_clear, Schedule(matches, plan, folder, self.progress))
            result, records = summarize(outcomes), records_of(matches, outcomes)
            result.keep_records(records)
            if folder is not None:
                data = {"versions": versions(), **self.guard.keywords, **result.to_data()}
                replays = [replay for outcome in outcomes for replay in outcome.replays]
                made = _reports(self._rows(result)) | {
                    folder.page_name(): reports.report_page(data, command(self.replays)),
                    GAMES_FILE: records_as_csv(records),
                }
                folder.finish(made, data, replays)
        return result

    def _rows(self, result: Result) -> list[dict[str, Any]]:
        """Return the result's rows, with a column for forfeits if the run allows them."""
        if not self.guard.forfeits:
            return result.rows()
        return [row | {"forfeits": row.get("forfeits", 0)} for row in result.rows()]

    def _play_until(
        self, is_clear: Callable[[list[list[Outcome]]], bool], schedule: Schedule
    ) -> list[Outcome]:
        parts: list[list[Outcome]] = [[] for _ in schedule.matches]
        with contextlib.closing(schedule.outcomes(self.workers, self.ray, self.guard)) as outcomes:
            for number, outcome in outcomes:
                parts[number].append(outcome)
                if is_clear(parts):
                    break
        return [Outcome.join(each) for each in parts]

    def _folder(self, out: files.PathLike, kind: type, matches: Sequence[Match]) -> Folder:
        policies = _policies_of(matches)
        request = {
            "version of turkeypigs_env": __version__,
            "kind of run": kind.__name__,
            "game": [*dict.fromkeys(match.setup.game.env_name for match in matches)],
            **matches[0].setup.keywords,
            "policies": [policy.name for policy in policies],
            "seed": matches[0].seed,
            "games": len(matches[0].lineups),
            "opponents' weights": hash_of(match.lineups for match in matches),
            "start_positions": matches[0].starts and matches[0].starts.identity(),
            "adjust_luck": bool(matches[0].adjusts_luck),
            "replays": int(self.replays),
            **asdict(self.guard),
        }
        replays = sum(min(self.replays, len(match.lineups)) for match in matches)
        return Folder(out, self.resume, self.overwrite, request, policies, replays)


@contextlib.contextmanager
def _keeping_a_failure(folder: Folder) -> Iterator[None]:
    try:
        yield
    except PolicyError as error:
        with contextlib.suppress(OSError):  # The first error is the one to report.
            if error.position is not None:
                error.add_note(f"The position is saved in {folder.keep_failure(error.position)}")
        raise


def _from_data(kind: Any, data: Any) -> Any:
    """Rebuild a result, or one of its fields, from its JSON data."""
    if is_dataclass(kind) and isinstance(kind, type):
        return kind(**{f.name: _from_data(f.type, data[f.name]) for f in fields(kind)})
    if get_origin(kind) is tuple:
        return tuple(_from_data(get_args(kind)[0], each) for each in data)
    return data


def _policies_of(matches: Sequence[Match]) -> list[Policy]:
    return list(dict.fromkeys(policy for match in matches for policy in match.policies))


def _reports(rows: list[dict[str, Any]]) -> dict[str, bytes]:
    made = {CSV_FILE: reports.as_csv(rows)}
    try:
        made[PLOT] = reports.plot_win_shares(rows)
    except checks.MissingExtraError as error:
        warnings.warn(f"The results are saved, but {error}", stacklevel=4)
    return made


def versions() -> dict[str, str]:
    libraries = {name: metadata.version(name) for name in ("numpy", "numba", "scipy", "choix")}
    return {"turkeypigs_env": __version__, **libraries}
