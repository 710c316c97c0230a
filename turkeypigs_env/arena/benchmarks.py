"""The standard benchmark. Its opponents, deals and sizes never change under one version name."""

from collections.abc import Callable
from dataclasses import asdict, dataclass, field
from typing import Any

import numpy as np

from turkeypigs_env.arena.evaluation import Evaluation, duel, summarize_duel
from turkeypigs_env.arena.forfeits import Failure, merged
from turkeypigs_env.arena.matches import Match, Outcome
from turkeypigs_env.arena.records import Result
from turkeypigs_env.arena.runs import Run
from turkeypigs_env.games import GAMES, get_game
from turkeypigs_env.games.game import Game
from turkeypigs_env.games.record import win_reward
from turkeypigs_env.games.setup import DEFAULT_PLAYERS, Setup
from turkeypigs_env.players import NoPlayersError
from turkeypigs_env.policies.base import WrongGameError
from turkeypigs_env.policies.population import specs_of
from turkeypigs_env.specs import PolicySpec, policy_for
from turkeypigs_env.support import checks, files

VERSION = "standard-v1"
SEED = 20_131_128
GAMES_EACH = 600  # Enough that the score's interval is under 0.03 wide, whatever the policy.


@dataclass(frozen=True)
class Benchmark(Result):
    """The result of `benchmark`.

    Attributes:
        version: It ends in `+custom` if the rules were changed, as such figures do not compare.
        policy, seed: What was played.
        matches: An `Evaluation` for each table.
        skipped: The reason for each game that was left out.
        failures: A `Failure` for each policy and reason for which it forfeited.
        records: As in `Evaluation`, for all tables.
    """

    version: str
    policy: str
    seed: int
    matches: tuple[Evaluation, ...]
    skipped: tuple[str, ...]
    failures: tuple[Failure, ...] = field(default=(), repr=False)

    def __str__(self) -> str:
        return self.answer

    @property
    def table_scores(self) -> tuple[float, ...]:
        """For each table, (win share - par) / (1 - par). So 0 is par, and 1 wins every game."""
        return tuple(win_reward(match.win_share, match.num_players) for match in self.matches)

    @property
    def score(self) -> float:
        """The mean of `table_scores`."""
        return float(np.mean(self.table_scores))

    @property
    def interval(self) -> tuple[float, float]:
        """The 95 % interval of `score`. It allows for other deals, and not for other opponents."""
        # The tables are independent, so their margins of error combine as a root sum of squares.
        ends = np.array([win_reward(np.array(m.interval), m.num_players) for m in self.matches])
        below, above = np.linalg.norm(ends.T - self.table_scores, axis=1) / len(self.matches)
        return self.score - float(below), self.score + float(above)

    @property
    def worst(self) -> Evaluation:
        """The one of `matches` with the lowest score."""
        return self.matches[int(np.argmin(self.table_scores))]

    @property
    def answer(self) -> str:
        """The score and the worst table, in words."""
        (low, high), worst = self.interval, self.worst
        return (
            f"{self.policy} scores {self.score:.3f} (95 % interval {low:.3f} to {high:.3f}), where "
            f"0 is par and 1 wins every game. Its worst table scores {min(self.table_scores):.3f}: "
            f"{GAMES[worst.game].title}, {worst.num_players} players, against {worst.opponents}."
        )

    @property
    def forfeits(self) -> int:
        """The games that the policy forfeited."""
        return sum(match.forfeits for match in self.matches)

    def to_data(self) -> dict[str, Any]:
        keys = ("score", "interval", "table_scores", "answer")
        derived = {key: getattr(self, key) for key in keys}
        return asdict(self) | derived | {"worst": asdict(self.worst)}

    def rows(self) -> list[dict[str, Any]]:
        low, high = self.interval
        whole = {"score": self.score, "score_low": low, "score_high": high}
        return [
            {"benchmark": self.version, **whole, "table_score": score} | match.rows()[0]
            for match, score in zip(self.matches, self.table_scores, strict=True)
        ]


def _matches(game: Game, spec: Any, options: dict[str, Any], run: Run) -> list[Match]:
    """Seat the policy with three of each held-out player, then at mixed tables of every size."""
    held_out = specs_of(game, "test")
    usual = Setup(game, {**options, "num_players": DEFAULT_PLAYERS})
    tables: list[tuple[int, tuple[str, ...]]] = [(DEFAULT_PLAYERS, (each,)) for each in held_out]
    tables += [(count, held_out) for count in game.player_counts]
    policy, matches = run.load(usual, [spec])[0], []
    for number, (count, pool) in enumerate(tables):
        setup = usual.with_players(count)
        policies = [policy.with_setup(setup), *(policy_for(setup, each) for each in pool)]
        matches.append(duel(setup, policies, GAMES_EACH, SEED, number, [1] * len(pool)))
    return matches


def benchmark(
    policy: PolicySpec,
    game: str | None = None,
    *,
    move_time: float | None = None,
    on_failure: str = "raise",
    workers: int = 1,
    ray: str | None = None,
    out: files.PathLike | None = None,
    resume: bool = False,
    overwrite: bool = False,
    replays: int = 0,
    progress: Callable[[int, int], None] | None = None,
    **options: Any,
) -> Benchmark:
    """Score a policy against the test half of the population, on fixed deals.

    Args:
        policy: A spec, as for `load_policy`.
        game: The game's name. By default, it covers each game that the policy was made for.
        move_time, on_failure: As in `evaluate`.
        workers, ray, out, resume, overwrite, replays, progress: As in `evaluate`.
        options: With `game`, its rule options.

    Examples:
        >>> result = benchmark("random", "three_little_pigs", max_turns=1)
        >>> result.version, len(result.matches)
        ('standard-v1+custom', 16)
    """
    run = Run(move_time, on_failure, workers, ray, out, resume, overwrite, replays, progress)
    defaults = () if game is None else get_game(game).options.DEFAULTS
    checks.mapping(options, "benchmark", (*checks.keywords_of(benchmark), *defaults))
    matches, skipped = [], []
    for each in GAMES.values() if game is None else [get_game(game)]:
        try:
            matches += _matches(each, policy, options, run)
        except (WrongGameError, NoPlayersError) as error:
            skipped.append(str(error))
    if not matches:
        raise ValueError("; ".join(skipped))
    standard = matches[0].setup.options == Setup(matches[0].setup.game, {}).options

    def summarize(outcomes: list[Outcome]) -> Benchmark:
        results = tuple(map(summarize_duel, matches, outcomes))
        version = VERSION if standard else f"{VERSION}+custom"
        failures = merged([failure for result in results for failure in result.failures])
        return Benchmark(version, results[0].policy, SEED, results, tuple(skipped), failures)

    rules = None if game is None else Setup(game, options)
    command = run.command("benchmark", rules, [policy], game=rules and rules.game.name)
    return run.play(Benchmark, matches, summarize, command)
