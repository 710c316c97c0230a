"""`train`: MaskablePPO against a league of itself, its past selves and scripted players."""

from __future__ import annotations

from dataclasses import asdict, dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

from turkeypigs_env import extras
from turkeypigs_env.arena import reports
from turkeypigs_env.arena.evaluation import Evaluation, evaluate
from turkeypigs_env.arena.runs import MAX_GAMES, versions
from turkeypigs_env.games import checks, files, get_game, seeds
from turkeypigs_env.games.threads import check_threads
from turkeypigs_env.policies.trained import POLICY_FILE, NetworkPolicy
from turkeypigs_env.selfplay.recipe import Recipe

if TYPE_CHECKING:
    from turkeypigs_env.selfplay.folder import CurvePoint
    from turkeypigs_env.selfplay.loop import Progress

SUMMARY_FORMAT = 0
VERDICT_GAMES = 10_000


@dataclass(frozen=True)
class Training:
    folder: Path
    recipe: dict[str, Any]
    steps: int
    seconds: float
    curve: tuple[CurvePoint, ...]
    verdict: tuple[Evaluation, ...]  # Against the rival at each player count, then against random.

    @property
    def policy(self) -> Path:
        """The exported policy, which is a spec for `load_policy` and the arena."""
        return self.folder / POLICY_FILE


def default_folder(game: str) -> Path:
    return Path("runs") / get_game(game).name


def given_keywords(keywords: dict[str, Any]) -> dict[str, Any]:
    return {key: value for key, value in keywords.items() if value is not None}


def train(
    game: str,
    *,
    out: files.PathLike | None = None,
    resume: bool = False,
    overwrite: bool = False,
    threads: int = 1,
    progress: Progress | None = None,
    verdict_games: int = VERDICT_GAMES,
    **keywords: Any,
) -> Training:
    """Train a policy in the folder `out`, by default runs/GAME.

    The keywords are num_players (one count or a list), steps or minutes, seed, start (a trained
    policy), league (a pool of specs), rival (whom the curve is measured against), the rule
    options and the fields of `Hyperparameters`. With `resume` only steps or minutes may change.
    """
    extras.require("train", "training")
    from turkeypigs_env.selfplay import curves, folder
    from turkeypigs_env.selfplay.loop import Trainer

    path = default_folder(game) if out is None else Path(out).expanduser()
    given, threads = given_keywords(keywords), check_threads(threads)
    checks.integer(verdict_games, "verdict_games", 1, MAX_GAMES)
    folder.check_use(path, resume, overwrite)
    if not resume:
        recipe, start = _new_recipe(game, given)
    with folder.locked(path):
        if resume:
            checkpoint = folder.Checkpoint.load(path)
            recipe = Recipe.resumed(game, checkpoint.recipe, given)
        elif start is None:
            checkpoint = folder.Checkpoint({}, {})
        else:
            checkpoint = folder.Checkpoint({}, start.weights, start.about.get("recipe"))
        trainer = Trainer(recipe, checkpoint, path)
        if overwrite:
            folder.clear(path)
        trainer.run(threads, progress or (lambda _share, _point: None))
        curve = tuple(checkpoint.curve)
        verdict = _judge(recipe, trainer.policy(), verdict_games)
        result = Training(
            path, checkpoint.recipe, checkpoint.steps, checkpoint.seconds, curve, verdict
        )
        reports.write_csv(path / folder.CURVE_TABLE, [asdict(point) for point in curve])
        curves.plot_curves(path / folder.CURVE_PLOT, {"learner": curve}, result.recipe)
        summary = {key: value for key, value in asdict(result).items() if key != "folder"}
        about = {"format": SUMMARY_FORMAT, "versions": versions()}
        files.write_json(path / folder.SUMMARY, about | summary)
    return result


def _new_recipe(game: str, given: dict[str, Any]) -> tuple[Recipe, NetworkPolicy | None]:
    """The recipe, and the policy that it starts from."""
    recipe = Recipe.from_keywords(game, given)
    if recipe.start is None:
        return recipe, None
    start = recipe.policy(recipe.start)
    if not isinstance(start, NetworkPolicy):
        raise ValueError(f"start must be pretrained or a policy from train, not {start.name}")
    width = len(start.weights["trunk.bias"])
    if given.get("width", width) != width:
        raise ValueError(f"{start.name} has width {width}, not {given['width']}")
    return replace(recipe, settings=replace(recipe.settings, width=width)), start


def _judge(recipe: Recipe, policy: NetworkPolicy, games: int) -> tuple[Evaluation, ...]:
    seed = int(seeds.expand([recipe.seed, 2], 1)[0]) % 2**32  # New deals for each run.
    rivals = [recipe.policy(recipe.rival)] + ([] if recipe.rival == "random" else ["random"])
    return tuple(
        evaluate(recipe.game, policy, rival, games, seed, num_players=count, **recipe.options)
        for rival in rivals
        for count in sorted(set(recipe.num_players))
    )
