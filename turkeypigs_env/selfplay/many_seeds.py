"""`train_seeds`: independent runs of one recipe, here or on Ray."""

import functools
import statistics
from collections.abc import Callable
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from typing import Any

from turkeypigs_env import extras
from turkeypigs_env.arena.engines import check_engine, run_tasks
from turkeypigs_env.games import checks, files
from turkeypigs_env.selfplay.recipe import RUN_KEYWORDS, Recipe
from turkeypigs_env.selfplay.training import (
    SUMMARY_FORMAT,
    Training,
    default_folder,
    given_keywords,
    train,
)

MAX_SEEDS = 1000


@dataclass(frozen=True)
class Spread:
    """The verdicts of all runs against one table."""

    opponents: str
    num_players: int
    win_shares: tuple[float, ...]
    mean: float
    deviation: float | None  # The sample's standard deviation; None for one run.


@dataclass(frozen=True)
class SeedRuns:
    folder: Path
    runs: tuple[Training, ...]
    spreads: tuple[Spread, ...]


def train_seeds(
    game: str,
    seeds: int,
    *,
    seed: int = 0,
    out: files.PathLike | None = None,
    resume: bool = False,
    overwrite: bool = False,
    workers: int = 1,
    ray: str | None = None,
    progress: Callable[[int, int], None] | None = None,
    **keywords: Any,
) -> SeedRuns:
    """Run `train` with `seeds` seeds from `seed` on, each in a subfolder of `out`."""
    extras.require("train", "training")
    from turkeypigs_env.selfplay import curves, folder

    check_engine(workers, ray)
    first, count = checks.integer(seed, "seed", 0), checks.integer(seeds, "seeds", 1, MAX_SEEDS)
    root = (default_folder(game) if out is None else Path(out).expanduser()).absolute()
    paths = {each: root / f"seed_{each}" for each in range(first, first + count)}
    given = given_keywords(keywords)
    Recipe.from_keywords(game, {k: v for k, v in given.items() if k not in RUN_KEYWORDS})
    if resume:
        started = [path for path in paths.values() if (path / folder.CHECKPOINT).exists()]
        folder.check_use(started[0] if started else paths[first], resume, overwrite)
        saved = folder.Checkpoint.load(started[0]).recipe
        given = Recipe.continued_keywords(saved, given)
    for path in () if resume else paths.values():
        folder.check_use(path, resume, overwrite)
        folder.clear(path)

    runs: dict[int, Training] = {}
    report = progress or (lambda _done, _total: None)
    report(0, count)
    work = functools.partial(_train_one, game, given)
    for each, (run, contents) in run_tasks(
        work, {s: (s, p) for s, p in paths.items()}, workers, ray
    ):
        for name, data in contents.items():  # A cluster's nodes need not share our disk.
            files.write_atomically(paths[each] / name, data)
        runs[each] = replace(run, folder=paths[each])
        report(len(runs), count)
    ordered = tuple(runs[each] for each in paths)
    spreads = tuple(map(_spread, zip(*(run.verdict for run in ordered), strict=True)))
    summary = {
        "format": SUMMARY_FORMAT,
        "seeds": list(paths),
        "spreads": list(map(asdict, spreads)),
    }
    files.write_json(root / "seeds.json", summary)
    recipe = ordered[0].recipe
    named = {f"seed {each}": runs[each].curve for each in paths}
    curves.plot_curves(root / "curves.png", named, recipe)
    return SeedRuns(root, ordered, spreads)


def _train_one(
    game: str, keywords: dict[str, Any], task: tuple[int, Path]
) -> tuple[Training, dict[str, bytes]]:
    from turkeypigs_env.selfplay.folder import CHECKPOINT, RUN_FILES

    seed, path = task
    # A task that is tried again goes on from its own checkpoint.
    run = train(game, **{**keywords, "seed": seed}, out=path, resume=(path / CHECKPOINT).exists())
    return run, {name: (path / name).read_bytes() for name in RUN_FILES}


def _spread(verdicts: tuple[Any, ...]) -> Spread:
    shares = tuple(verdict.win_share for verdict in verdicts)
    deviation = statistics.stdev(shares) if len(shares) > 1 else None
    first = verdicts[0]
    return Spread(first.opponents, first.num_players, shares, statistics.mean(shares), deviation)
