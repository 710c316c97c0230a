"""`train_seeds`: independent runs of one recipe, here or on Ray."""

import functools
import statistics
from collections.abc import Callable, Sequence
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from typing import Any

from turkeypigs_env.envs.opponents import Pool
from turkeypigs_env.policies.loading import PolicySpec
from turkeypigs_env.selfplay.curves import plot_curves
from turkeypigs_env.selfplay.recipe import RUN_KEYWORDS, Recipe
from turkeypigs_env.selfplay.training import (
    SUMMARY_FORMAT,
    VERDICT_GAMES,
    Training,
    default_folder,
    given_keywords,
    train,
)
from turkeypigs_env.support import checks, extras, files
from turkeypigs_env.workers.tasks import check_workers, run_tasks

MAX_SEEDS = 1000


@dataclass(frozen=True)
class Spread:
    """The final evaluations of all runs against one table."""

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
        workers, ray: Who makes the runs, as in `evaluate`.
        progress: Is told the runs finished so far, and their total.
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
    given = given_keywords(
        locals(), "seeds", "seed", "workers", "ray", "out", "resume", "overwrite", "progress"
    )
    extras.require("train", "training")
    from turkeypigs_env.selfplay import folder

    check_workers(workers, ray)
    first, count = checks.integer(seed, "seed", 0), checks.integer(seeds, "seeds", 1, MAX_SEEDS)
    root = (default_folder(game) if out is None else Path(out).expanduser()).absolute()
    paths = {each: root / f"seed_{each}" for each in range(first, first + count)}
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
    plot_curves(root / "curves.png", named, recipe)
    return SeedRuns(root, ordered, spreads)


def _train_one(
    game: str, keywords: dict[str, Any], task: tuple[int, Path]
) -> tuple[Training, dict[str, bytes]]:
    from turkeypigs_env.selfplay.folder import CHECKPOINT, RUN_FILES

    seed, path = task
    # A task that is tried again goes on from its own checkpoint.
    run = train(game, **{**keywords, "seed": seed}, out=path, resume=(path / CHECKPOINT).exists())
    return run, {name: (path / name).read_bytes() for name in RUN_FILES}


def _spread(evaluations: tuple[Any, ...]) -> Spread:
    shares = tuple(each.win_share for each in evaluations)
    deviation = statistics.stdev(shares) if len(shares) > 1 else None
    first = evaluations[0]
    return Spread(first.opponents, first.num_players, shares, statistics.mean(shares), deviation)
