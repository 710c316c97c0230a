"""`train_seeds`: independent runs of one recipe, locally or on Ray, and their summary."""

import contextlib
import functools
import shutil
import statistics
import tempfile
import uuid
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

from turkeypigs_env.arena.curves import plot_curves
from turkeypigs_env.opponents import Pool
from turkeypigs_env.selfplay import training
from turkeypigs_env.selfplay.folder import CHECKPOINT, Checkpoint, TrainingFolder
from turkeypigs_env.selfplay.recipe import Recipe
from turkeypigs_env.selfplay.training import SUMMARY_FORMAT, VERDICT_GAMES, Training
from turkeypigs_env.specs import PolicySpec
from turkeypigs_env.support import checks, files, writing
from turkeypigs_env.support.outputs import OutputFolder, short_hash
from turkeypigs_env.support.workers import check_workers, run_tasks

SPREADS, CURVES = "seeds.json", "curves.png"
MAX_SEEDS = 1000


@dataclass(frozen=True)
class Spread:
    """The final win shares of all runs against one opponent, at one player count."""

    opponents: str
    num_players: int
    win_shares: tuple[float, ...]
    mean: float
    deviation: float | None  # The sample's standard deviation; None for one run.


@dataclass(frozen=True)
class SeedRuns:
    """The result of `train_seeds`.

    Attributes:
        folder: It holds the runs, `seeds.json` and `curves.png`.
        runs: A `Training` for each seed.
        spreads: For each final evaluation: its `opponents` and `num_players`, and the runs'
            `win_shares` with their `mean` and standard `deviation`.
    """

    folder: Path
    runs: tuple[Training, ...]
    spreads: tuple[Spread, ...]


@dataclass(frozen=True)
class _Task:
    seed: int
    folder: TrainingFolder
    checkpoint: bytes | None  # Sent with the task, as a Ray node may not share our disk.


class SummaryFolder(OutputFolder):
    """The folder of `train_seeds`: a summary, beside a `TrainingFolder` for each run."""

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
        # An interrupted overwrite leaves old runs that it had not yet replaced. Do not resume them.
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
        """Tell a worker whether its `path` is the launching process's folder, on a shared disk."""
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


def train_seeds(
    game: str,
    seeds: int,
    *,
    workers: int = 1,
    ray: str | None = None,
    num_players: int | Sequence[int] | None = None,
    steps: int | None = None,
    minutes: float | None = None,
    seed: int = 0,
    start: PolicySpec | None = None,
    league: Pool | None = None,
    rival: PolicySpec | None = None,
    out: files.PathLike | None = None,
    resume: bool = False,
    overwrite: bool = False,
    threads: int = 1,
    progress: Callable[[int, int], None] | None = None,
    verdict_games: int = VERDICT_GAMES,
    learning_rate: float | None = None,
    ent_coef: float | None = None,
    final_ent_coef: float | None = None,
    gamma: float | None = None,
    gae_lambda: float | None = None,
    clip_range: float | None = None,
    vf_coef: float | None = None,
    n_epochs: int | None = None,
    batch_size: int | None = None,
    rollout_steps: int | None = None,
    num_games: int | None = None,
    width: int | None = None,
    self_share: float | None = None,
    past_share: float | None = None,
    temperature: float | None = None,
    **options: Any,
) -> SeedRuns:
    """Run `train` with several seeds, each in a subfolder of `out`.

    Args:
        seeds: How many runs, at most 1,000.
        seed: The first run's seed. The others count up from it.
        workers, ray: Where the runs are made, as in `evaluate`.
        progress: It is called with the runs finished so far, and their total.
        game, num_players, steps, minutes, start, league, rival, options: As in `train`.
        out, resume, overwrite, threads, verdict_games: As in `train`.
        learning_rate, ent_coef, final_ent_coef, gamma, gae_lambda: As in `train`.
        clip_range, vf_coef, n_epochs, batch_size, rollout_steps: As in `train`.
        num_games, width, self_share, past_share, temperature: As in `train`.

    Examples:
        >>> result = train_seeds("happy_turkey_day", 2, steps=1, width=8, verdict_games=40)
        >>> [run.folder.name for run in result.runs]
        ['seed_0', 'seed_1']
    """
    given = training.given_keywords(locals(), "seeds", "seed", "workers", "ray", "progress")
    training.check_run(threads, verdict_games)
    check_workers(workers, ray)
    count = checks.integer(seeds, "seeds", 1, MAX_SEEDS)
    first = checks.integer(seed, "seed", 0, 2**63 - count)
    path = training.default_folder(game) if out is None else out
    folder = SummaryFolder(path, range(first, first + count), resume, overwrite)
    recipe = None if resume else training.new_run(game, given)[0]
    with folder:
        if recipe is None:
            given, recipe = _continued(game, given, folder)
        folder.begin()
        work = functools.partial(_train_one, folder.launch, game, given)
        tasks = {
            s: _Task(s, run, (run.path / CHECKPOINT).read_bytes() if ray and run.resume else None)
            for s, run in folder.runs.items()
        }
        bots = [name for name, policy in recipe.loaded.items() if policy.can_fail]
        report, finished = progress or (lambda _done, _total: None), dict[int, Training]()
        report(0, count)
        with contextlib.closing(run_tasks(work, tasks, workers, ray, bots)) as finishing:
            for each, (run, contents) in finishing:
                finished[each] = run
                if contents:
                    with folder.runs[each] as home:
                        home.save(contents)
                report(len(finished), count)
        runs = {each: finished[each] for each in tasks}
        spreads = tuple(map(_spread, zip(*(run.verdict for run in runs.values()), strict=True)))
        summary = {"format": SUMMARY_FORMAT, "seeds": [*runs], "spreads": [*map(asdict, spreads)]}
        curves = {f"seed {each}": run.curve for each, run in runs.items()}
        folder.finish(summary, plot_curves(curves, runs[first].recipe))
    return SeedRuns(folder.path, tuple(runs.values()), spreads)


def _continued(
    game: str, given: dict[str, Any], folder: SummaryFolder
) -> tuple[dict[str, Any], Recipe]:
    """Return the keywords and recipe of the runs to resume, after checking that all runs agree."""
    saved = {s: Checkpoint.load(run.path).recipe for s, run in folder.runs.items() if run.resume}
    given = Recipe.continued_keywords(next(iter(saved.values())), given)
    recipes = [Recipe.resumed(game, each, given | {"seed": seed}) for seed, each in saved.items()]
    return given, recipes[0]


def _train_one(
    launch: str, game: str, given: dict[str, Any], task: _Task
) -> tuple[Training, dict[str, bytes]]:
    """Train one seed. Also return the run's files if this node does not share the caller's disk."""
    home, is_shared = task.folder, SummaryFolder.is_launched(task.folder.path.parent, launch)
    # Without a shared disk, the same path on this node may hold another run, so use a scratch one.
    scratch = Path(tempfile.gettempdir(), f"turkeypigs-{launch}-{task.seed}")
    folder = TrainingFolder(home.path if is_shared else scratch, home.resume, home.overwrite)
    folder.summaries = home.summaries if is_shared else []
    folder.read_manifest()
    if folder.notes.get("launch") == launch and folder.has_written(CHECKPOINT):
        folder.resume, folder.overwrite = True, False  # A retried task resumes from its checkpoint.
        folder.is_retried = True
    elif task.checkpoint is not None and not is_shared:
        writing.write_atomically(scratch / CHECKPOINT, task.checkpoint)
    folder.new_notes["launch"] = launch
    run = training.train_in(folder, home.path, game, given | {"seed": task.seed})
    if is_shared:
        return run, {}
    contents = folder.contents()
    shutil.rmtree(scratch)
    return run, contents


def _spread(evaluations: tuple[Any, ...]) -> Spread:
    shares = tuple(each.win_share for each in evaluations)
    deviation = statistics.stdev(shares) if len(shares) > 1 else None
    first = evaluations[0]
    return Spread(first.opponents, first.num_players, shares, statistics.mean(shares), deviation)
