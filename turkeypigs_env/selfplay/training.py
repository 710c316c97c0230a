"""`train`: PPO against a league of itself, its past selves and scripted players."""

import contextlib
from collections.abc import Sequence
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from typing import Any

from turkeypigs_env.arena import reports
from turkeypigs_env.arena.curves import CurvePoint, Progress, plot_curves
from turkeypigs_env.arena.evaluation import Evaluation, evaluate
from turkeypigs_env.arena.runs import MAX_GAMES, versions
from turkeypigs_env.bots.remote import check_unchanged
from turkeypigs_env.games import get_game, seeds
from turkeypigs_env.opponents import Pool
from turkeypigs_env.policies.base import Identity, Policy
from turkeypigs_env.policies.trained import POLICY_FILE, NetworkPolicy
from turkeypigs_env.selfplay import folder as stored
from turkeypigs_env.selfplay.folder import Checkpoint, TrainingFolder
from turkeypigs_env.selfplay.recipe import Recipe
from turkeypigs_env.specs import PolicySpec, is_sb3_model, read_spec
from turkeypigs_env.support import checks, files, machine, writing

SUMMARY_FORMAT = 0
VERDICT_GAMES = 10_000
_FOR_SB3_MODELS = (
    "train teaches only our own network. To train an SB3 model, call "
    "model.learn(steps, callback=SelfPlay()), with SelfPlay, ArenaCallback, MovePolicy and "
    "ppo_settings from turkeypigs_env.sb3"
)


@dataclass(frozen=True)
class Training:
    """The result of `train`.

    Attributes:
        folder: Where the run's files are.
        recipe: With `game`, the keywords that repeat the run.
        steps, seconds: How long it has trained in all.
        curve: Points with `steps`, `seconds`, and the `win_share`, `low` and `high` against the
            rival.
        verdict: The final `Evaluation`s, on new deals: against the rival at each player count,
            then against `random`.
    """

    folder: Path
    recipe: dict[str, Any]
    steps: int
    seconds: float
    curve: tuple[CurvePoint, ...]
    verdict: tuple[Evaluation, ...]

    @property
    def policy(self) -> Path:
        """The exported policy, which is a spec for `load_policy` and the arena."""
        return self.folder / POLICY_FILE


def default_folder(game: str) -> Path:
    return Path("runs") / get_game(game).name


def given_keywords(arguments: dict[str, Any], *others: str) -> dict[str, Any]:
    """Return the keywords in a function's `locals()` that are not None, apart from `others`."""
    flat = {**arguments, **arguments["options"]}
    return {
        k: v for k, v in flat.items() if v is not None and k not in ("game", "options", *others)
    }


def train(
    game: str,
    *,
    num_players: int | Sequence[int] | None = None,
    steps: int | None = None,
    minutes: float | None = None,
    seed: int | None = None,
    start: PolicySpec | None = None,
    league: Pool | None = None,
    rival: PolicySpec | None = None,
    out: files.PathLike | None = None,
    resume: bool = False,
    overwrite: bool = False,
    threads: int = 1,
    progress: Progress | None = None,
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
) -> Training:
    """Train a network like `pretrained` by self-play. It needs the extra `train`.

    For an agent of your own, we recommend Stable-Baselines3 with `imitate` instead.
    A keyword left at None takes its default or, with `resume`, the value that the run has.

    Args:
        game: The game's name.
        num_players: One count, by default 4, or a list over which the tables are shared out.
        steps: The decisions to learn from, by default 8 million.
        minutes: Train for this long instead.
        seed: By default 0.
        start: A trained policy to start from, such as `"pretrained"`.
        league: The fixed opponents, as a pool of specs.
        rival: The opponent of the learning curve, by default `"heuristic"`.
        out: The run's folder, by default `runs/GAME`.
        resume: Go on from the checkpoint in `out`. Only `steps` or `minutes` may change. It is
            refused if an opponent has changed, or is a bot given as an object.
        overwrite: Replace the run in `out`.
        threads: How many PyTorch may use.
        progress: It is called with the share done, and the latest point of the learning curve.
        verdict_games: The games of each final evaluation.
        learning_rate, ent_coef, final_ent_coef, gamma, gae_lambda: See `Hyperparameters`.
        clip_range, vf_coef, n_epochs, batch_size, rollout_steps: See `Hyperparameters`.
        num_games, width, self_share, past_share, temperature: See `Hyperparameters`.
        options: The game's rule options.

    Examples:
        >>> run = train("happy_turkey_day", steps=1, width=8, verdict_games=40, out="run")
        >>> load_policy(run.policy, "happy_turkey_day").about["recipe"]["width"]
        8
    """
    given = given_keywords(locals())
    if is_sb3_model(game):
        raise ValueError(_FOR_SB3_MODELS)
    check_run(threads, verdict_games)
    folder = TrainingFolder(default_folder(game) if out is None else out, resume, overwrite)
    return train_in(folder, folder.path, game, given)


def check_run(threads: int, verdict_games: int) -> None:
    checks.require_extra("train", "training")
    machine.check_threads(threads)
    checks.integer(verdict_games, "verdict_games", 1, MAX_GAMES)


def train_in(folder: TrainingFolder, home: Path, game: str, given: dict[str, Any]) -> Training:
    """Train in `folder`. `home` is the files' final location, which may differ on a cluster.

    `given` has the keywords of `train` that are not None.
    """
    from turkeypigs_env.selfplay.ppo import Trainer

    if not callable(progress := given.get("progress", lambda _share, _point: None)):
        raise ValueError("progress must be a function of (share done, latest point of the curve)")
    if not folder.resume:
        recipe, checkpoint = new_run(game, given)
    with folder, contextlib.ExitStack() as stack:
        if folder.resume:
            checkpoint = Checkpoint.load(folder.path)
            recipe = Recipe.resumed(game, checkpoint.recipe, given)
        stack.callback(recipe.close)
        if folder.resume and not folder.is_retried:
            _check_opponents(recipe, checkpoint, folder)
        trainer = Trainer(recipe, checkpoint, folder, str(home / POLICY_FILE))
        trainer.run(int(given["threads"]), progress)
        curve = tuple(checkpoint.curve)
        verdict = _final_evaluations(recipe, trainer.policy(), given["verdict_games"])
        result = Training(
            home, checkpoint.recipe, checkpoint.steps, checkpoint.seconds, curve, verdict
        )
        folder.save(_reports(result))
    return result


def _check_opponents(recipe: Recipe, checkpoint: Checkpoint, folder: TrainingFolder) -> None:
    """Refuse to resume if an opponent has changed, as the run would then mix two versions of it."""
    for name, policy in recipe.opponents().items():
        saved = (checkpoint.opponents or {}).get(name)
        if checkpoint.opponents is None:
            saved = _identity_in_version_0_1(policy, folder.notes.get(f"opponent {name}", ""))
        try:
            check_unchanged(policy, saved)
        except ValueError as reason:
            raise ValueError(
                f"cannot resume the run in {folder.path}: {reason}. Start a new run from its "
                "policy instead (--start, start=)"
            ) from None


def _identity_in_version_0_1(policy: Policy, note: Any) -> Identity:
    """Return the policy's identity if it is built in or matches `note`, and otherwise None.

    Version 0.1 noted in the manifest a hash of an opponent's weights, or of its main file.
    """
    identity = policy.identity() or {}
    hashes = [each for part, each in identity.items() if part not in ("spec", "budget")]
    is_shipped = read_spec(policy.name).kind == "built-in" and "weights" not in policy.name
    return identity if is_shipped or all(each in str(note) for each in hashes) else None


def _reports(result: Training) -> dict[str, bytes]:
    summary = {"format": SUMMARY_FORMAT, "versions": versions()} | asdict(result)
    del summary["folder"]
    return {
        stored.CURVE_CSV: reports.as_csv([asdict(point) for point in result.curve]),
        stored.CURVE_PLOT: plot_curves({"learner": result.curve}, result.recipe),
        stored.SUMMARY: writing.json_bytes(summary),
    }


def new_run(game: str, given: dict[str, Any]) -> tuple[Recipe, Checkpoint]:
    recipe = Recipe.from_keywords(game, given)
    if recipe.start is None:
        return recipe, Checkpoint({}, {})
    start = recipe.loaded[recipe.start]
    if not isinstance(start, NetworkPolicy):
        hint = f": {_FOR_SB3_MODELS}" if start.is_sb3 else ""
        raise ValueError(f"start must be pretrained or a policy from train, not {start.name}{hint}")
    width = len(start.weights["trunk.bias"])
    if given.get("width", width) != width:
        raise ValueError(f"{start.name} has width {width}, not {given['width']}")
    recipe = replace(recipe, settings=replace(recipe.settings, width=width))
    return recipe, Checkpoint({}, start.weights, start.about.get("recipe"))


def _final_evaluations(recipe: Recipe, policy: NetworkPolicy, games: int) -> tuple[Evaluation, ...]:
    seed = int(seeds.derive("verdict", recipe.seed, 1)[0]) % 2**32  # New deals for each run.
    rivals: list[Pool] = [recipe.rivals()] + ["random"] * (recipe.rival != "random")
    return tuple(
        evaluate(recipe.game, policy, rival, games, seed, num_players=count, **recipe.options)
        for rival in rivals
        for count in sorted(set(recipe.num_players))
    )
