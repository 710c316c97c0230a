"""The standard benchmark. Its opponents and sizes never change under one version name."""

from collections.abc import Callable
from dataclasses import asdict, dataclass, field
from functools import partial
from typing import Any

from turkeypigs_env.arena.entries import Entries
from turkeypigs_env.arena.evaluation import Evaluation, duel, summarize_duel
from turkeypigs_env.arena.forfeits import Failure, Guard, merged
from turkeypigs_env.arena.matches import Match, Outcome
from turkeypigs_env.arena.reports import command_for
from turkeypigs_env.arena.runs import Run
from turkeypigs_env.games import GAMES, get_game
from turkeypigs_env.games.game import Game
from turkeypigs_env.games.setup import DEFAULT_PLAYERS, Setup
from turkeypigs_env.players import NoPlayersError
from turkeypigs_env.policies.base import Policy, WrongGameError
from turkeypigs_env.specs import PolicySpec, policy_for
from turkeypigs_env.support import checks, files

VERSION = "standard-v0"
SEED = 20_131_128
GAMES_EACH = 1200
_AT_EVERY_COUNT = "heuristic"
_AT_FOUR = ("random", "heuristic(maverick)", "search(budget=100)")


@dataclass(frozen=True)
class Benchmark:
    """The result of `benchmark`.

    Attributes:
        version: It ends in `+custom` if the rules were changed, as such figures do not compare.
        policy, seed: What was played.
        matches: An `Evaluation` for each table.
        skipped: For each game that was left out, why.
        failures: A `Failure` for each policy and reason for which it forfeited.
    """

    version: str
    policy: str
    seed: int
    matches: tuple[Evaluation, ...]
    skipped: tuple[str, ...]
    failures: tuple[Failure, ...] = field(default=(), repr=False)

    @property
    def forfeits(self) -> int:
        """The games that the policy forfeited."""
        return sum(match.forfeits for match in self.matches)

    def to_data(self) -> dict[str, Any]:
        return asdict(self)

    def rows(self) -> list[dict[str, Any]]:
        return [{"benchmark": self.version} | match.rows()[0] for match in self.matches]


def _matches(game: Game, spec: Any, options: dict[str, Any], guard: Guard) -> list[Match]:
    matchups = [(count, _AT_EVERY_COUNT) for count in game.player_counts]
    matchups += [(DEFAULT_PLAYERS, opponents) for opponents in _AT_FOUR]
    policy: Policy | None = None
    matches = []
    for number, (count, opponents) in enumerate(matchups):
        setup = Setup(game, {**options, "num_players": count})
        policy = (
            Entries(setup, [spec], guard).policies[0]
            if policy is None
            else policy.with_setup(setup)
        )
        matches.append(
            duel(setup, [policy, policy_for(setup, opponents)], GAMES_EACH, SEED, number)
        )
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
    """Play the standard matches, whose opponents, seeds and sizes are fixed.

    Args:
        policy: A spec, as for `load_policy`.
        game: The game's name. By default, each game that the policy was made for.
        move_time, on_failure: As in `evaluate`.
        workers, ray, out, resume, overwrite, replays, progress: As in `evaluate`.
        options: With `game`, its rule options.

    Examples:
        >>> result = benchmark("random", "three_little_pigs", max_turns=1)
        >>> result.version, len(result.matches)
        ('standard-v0+custom', 7)
    """
    guard = Guard.checked(move_time, on_failure)
    run = Run(workers, ray, out, resume, overwrite, replays, progress, guard)
    defaults = () if game is None else get_game(game).options.DEFAULTS
    checks.mapping(options, "benchmark", (*checks.keywords_of(benchmark), *defaults))
    matches, skipped = [], []
    for each in GAMES.values() if game is None else [get_game(game)]:
        try:
            matches += _matches(each, policy, options, guard)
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
    command = partial(command_for, "benchmark", rules, [policy], guard.keywords)
    return run.play(Benchmark, matches, summarize, command)
