"""Running matches chunk by chunk on any workers, with a folder to resume from and write to."""

import contextlib
import itertools
import warnings
from collections.abc import Callable, Iterator, Sequence
from dataclasses import asdict, dataclass, fields, is_dataclass
from importlib import metadata
from pathlib import Path
from typing import Any, TypeVar, get_args, get_origin

from turkeypigs_env.arena import reports
from turkeypigs_env.arena.entries import load_entries
from turkeypigs_env.arena.folder import CSV_FILE, GAMES_FILE, PLOT, Folder
from turkeypigs_env.arena.forfeits import FORFEIT, RAISE, Guard, remote_bots_among
from turkeypigs_env.arena.matches import Match, Outcome, cut_into_chunks
from turkeypigs_env.arena.records import Result, read_records, records_as_csv, records_of
from turkeypigs_env.arena.schedule import Schedule
from turkeypigs_env.games.setup import Setup
from turkeypigs_env.policies.base import Policy, PolicyError
from turkeypigs_env.support import checks, files
from turkeypigs_env.support.workers import check_workers
from turkeypigs_env.version import __version__

MAX_GAMES = 10_000_000
MAX_REPLAYS = 1000
MAX_MOVE_TIME = 86_400

AnyResult = TypeVar("AnyResult", bound=Result)
IsClear = Callable[[list[list[Outcome]]], bool]


@dataclass
class Run:
    """The keywords that the arena's functions share."""

    move_time: float | None
    on_failure: str
    workers: int
    ray: str | None
    out: files.PathLike | None
    resume: bool
    overwrite: bool
    replays: int
    progress: Callable[[int, int], None] | None

    def __post_init__(self) -> None:
        if (seconds := self.move_time) is not None:
            seconds = checks.number(seconds, "move_time, in seconds,", 1e-4, MAX_MOVE_TIME)
        self._guard = Guard(seconds, checks.one_of(self.on_failure, "on_failure", (RAISE, FORFEIT)))
        self._failed_trial: Exception | None = None
        check_workers(self.workers, self.ray)
        if checks.integer(self.replays, "replays", 0, MAX_REPLAYS) and self.out is None:
            raise ValueError("replays needs a folder to write to (--out, out=)")
        if self.resume and self.out is None:
            raise ValueError("resume needs the folder of the run (--out, out=)")
        if self.out is not None:  # Resolve it now, as loading a bot may change the working folder.
            self.out = Path(self.out).expanduser().absolute()
        if self.progress is not None and not callable(self.progress):
            raise ValueError("progress must be a function of (games played, games in all)")

    def load(self, setup: Setup, specs: Sequence[Any], trial: bool = False) -> list[Policy]:
        policies, self._failed_trial = load_entries(setup, specs, self._guard, trial)
        return policies

    def command(self, function: str, setup: Setup | None, specs: Sequence[Any], **own: Any) -> str:
        """Return the command that repeats the run, given the function's `own` keywords."""
        keywords = own | self._guard.keywords | {"replays": self.replays or None}
        return "" if self.out is None else reports.command_for(function, setup, specs, keywords)

    def play(
        self,
        kind: type[AnyResult],
        matches: Sequence[Match],
        summarize: Callable[[list[Outcome]], AnyResult],
        command: str,
        is_clear: IsClear | None = None,
    ) -> AnyResult:
        """Play and summarise. After each chunk, `is_clear(outcomes by match)` may end the run."""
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
            if self._failed_trial is not None:
                raise self._failed_trial
            outcomes = self._play_until(is_clear, matches, folder)
            result = summarize(outcomes)
            result.keep_records(records_of(matches, outcomes))
            if folder is not None:
                self._write(folder, result, command, outcomes)
        return result

    def _play_until(
        self, is_clear: IsClear | None, matches: Sequence[Match], folder: Folder | None
    ) -> list[Outcome]:
        plans = [
            [(number, chunk) for chunk in cut_into_chunks(match, self.replays, bool(is_clear))]
            for number, match in enumerate(matches)
        ]
        # The matches of a run that may stop early take turns.
        plan = [*itertools.chain(*(zip(*plans, strict=True) if is_clear else plans))]
        schedule = Schedule(matches, plan, folder, self.progress)
        parts: list[list[Outcome]] = [[] for _ in matches]
        with contextlib.closing(schedule.outcomes(self.workers, self.ray, self._guard)) as outcomes:
            for number, outcome in outcomes:
                parts[number].append(outcome)
                if is_clear and is_clear(parts):
                    break
        return [Outcome.join(each) for each in parts]

    def _write(self, folder: Folder, result: Result, command: str, outcomes: list[Outcome]) -> None:
        rows = result.rows()
        if self._guard.forfeits:  # They get a column if the run allows them.
            rows = [row | {"forfeits": row.get("forfeits", 0)} for row in rows]
        made = {CSV_FILE: reports.as_csv(rows)}
        try:
            made[PLOT] = reports.plot_win_shares(rows)
        except checks.MissingExtraError as error:
            warnings.warn(f"The results are saved, but {error}", stacklevel=4)
        data = {"versions": versions(), **self._guard.keywords, **result.to_data()}
        made[folder.page_name()] = reports.report_page(data, command)
        made[GAMES_FILE] = records_as_csv(result.records)
        folder.finish(made, data, [replay for outcome in outcomes for replay in outcome.replays])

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
            "opponents' weights": files.hash_of(match.lineups for match in matches),
            "start_positions": matches[0].starts and matches[0].starts.identity(),
            "adjust_luck": bool(matches[0].adjusts_luck),
            "replays": int(self.replays),
            **asdict(self._guard),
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


def versions() -> dict[str, str]:
    libraries = {name: metadata.version(name) for name in ("numpy", "numba", "scipy", "choix")}
    return {"turkeypigs_env": __version__, **libraries}
