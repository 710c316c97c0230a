"""Comparing two policies on paired games, until it is clear which is better."""

from collections.abc import Callable
from dataclasses import asdict, dataclass, field
from typing import Any

from turkeypigs_env.arena.entries import is_text, with_unique_names
from turkeypigs_env.arena.evaluation import Evaluation, duel, summarize_duel
from turkeypigs_env.arena.forfeits import Failure, merged
from turkeypigs_env.arena.luck import LuckRemover
from turkeypigs_env.arena.matches import Outcome
from turkeypigs_env.arena.records import Result
from turkeypigs_env.arena.runs import Run
from turkeypigs_env.arena.statistics import ConfidenceSequence
from turkeypigs_env.games.setup import DEFAULT_PLAYERS, Setup
from turkeypigs_env.games.starts import StartPositions, starts_for
from turkeypigs_env.opponents import Pool, read_pool
from turkeypigs_env.specs import PolicySpec
from turkeypigs_env.support import files

DEFAULT_MOST_GAMES = 20_000


@dataclass(frozen=True)
class Comparison(Result):
    """The result of `compare`.

    Attributes:
        a, b: The policies' names.
        difference: The win share of `a` less that of `b`. A run that stopped early tends to
            overstate it.
        interval: Its 95 % interval, which holds however early the run stopped.
        games: How many each policy played.
        better: The better one's name, or None if these games cannot tell.
        matches: An `Evaluation` of each. Their own intervals do not allow for stopping early.
        failures: A `Failure` for each policy and reason for which it forfeited.
        records: As in `Evaluation`, for both. Two games on the same deal share a `game_number`.
    """

    a: str
    b: str
    difference: float
    interval: tuple[float, float]
    games: int
    better: str | None
    matches: tuple[Evaluation, ...] = field(repr=False)
    failures: tuple[Failure, ...] = field(repr=False)

    @property
    def forfeits(self) -> dict[str, int]:
        """The games that each of the two forfeited, by name."""
        return {match.policy: match.forfeits for match in self.matches}

    @property
    def answer(self) -> str:
        """The result in a sentence."""
        low, high = self.interval
        if self.better is None:
            return (
                f"{self.a} and {self.b} are too close to tell apart in {self.games:,} games each: "
                f"the first one's win share less the other's is from {low:+.3f} to {high:+.3f}."
            )
        worse, (least, most) = self.b if low > 0 else self.a, sorted(map(abs, self.interval))
        return (
            f"{self.better} is better than {worse}: its win share is higher by {least:.3f} to "
            f"{most:.3f}, after {self.games:,} games each."
        )

    def to_data(self) -> dict[str, Any]:
        return {**asdict(self), "answer": self.answer, "forfeits": self.forfeits}

    def rows(self) -> list[dict[str, Any]]:
        (low, high), (first, second) = self.interval, (match.rows()[0] for match in self.matches)
        keys = ("difference", "difference_low", "difference_high")
        return [
            first | dict(zip(keys, (self.difference, low, high), strict=True)),
            second | dict(zip(keys, (-self.difference, -high, -low), strict=True)),
        ]


def compare(
    game: str,
    a: PolicySpec,
    b: PolicySpec,
    opponents: Pool = "heuristic",
    games: int = DEFAULT_MOST_GAMES,
    seed: int = 0,
    *,
    num_players: int = DEFAULT_PLAYERS,
    start_positions: StartPositions = None,
    adjust_luck: bool = False,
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
) -> Comparison:
    """Play two policies on the same deals and seats, until it is clear which wins more.

    Args:
        a, b: Specs, as for `load_policy`.
        games: The most that each policy plays. A larger number plays the same games first.
        game, opponents, seed, num_players, start_positions, options: As in `evaluate`.
        move_time, on_failure: As in `evaluate`.
        adjust_luck, workers, ray, out, resume, overwrite, replays, progress: As in `evaluate`.

    Examples:
        >>> result = compare("happy_turkey_day", "heuristic", "random")
        >>> result.better, result.games < 1000
        ('heuristic', True)
    """
    run = Run(move_time, on_failure, workers, ray, out, resume, overwrite, replays, progress)
    setup = Setup.for_call(compare, game, num_players, options)
    starts = starts_for(setup, start_positions)
    specs, weights = zip(*read_pool(opponents, "opponents", setup.game), strict=True)
    # A trial game takes a second, too long for a program that compares objects in a loop.
    loaded = run.load(setup, [a, b, *specs], trial=is_text(a) and is_text(b))
    (first, second), pool = with_unique_names(loaded[:2]), loaded[2:]
    # Each match gets its own opponent processes, so that no bot can remember a deal from the other.
    fresh = [each.with_new_process() for each in pool]
    matches = [
        duel(setup, policies, games, seed, 0, weights, adjust_luck, starts)
        for policies in ([first, *pool], [second, *fresh])
    ]
    sequence, removers = ConfidenceSequence(adjust_luck), (LuckRemover(), LuckRemover())

    def is_clear(parts: list[list[Outcome]]) -> bool:
        if len(parts[0]) != len(parts[1]):
            return False
        first, second = (
            remover.adjust(each[-1].shares[:, 0].reshape(-1, setup.num_players), each[-1].luck)
            for remover, each in zip(removers, parts, strict=True)
        )
        # Average over each round, as some seats are better than others. The sequence needs values
        # in [-1, 1], which luck-adjusted differences seldom leave.
        sequence.extend((first - second).mean(axis=1).clip(-1, 1))
        low, high = sequence.interval
        return low > 0 or high < 0

    def summarize(outcomes: list[Outcome]) -> Comparison:
        first, second = map(summarize_duel, matches, outcomes)
        difference, (low, high) = first.win_share - second.win_share, sequence.interval
        low, high = min(low, difference), max(high, difference)
        better = first.policy if low > 0 else second.policy if high < 0 else None
        answer = first.policy, second.policy, difference, (low, high), first.games, better
        return Comparison(*answer, (first, second), merged([*first.failures, *second.failures]))

    asked: dict[str, Any] = {"opponents": opponents, "games": games, "seed": seed}
    asked |= {"adjust_luck": bool(adjust_luck), "start_positions": start_positions}
    command = run.command("compare", setup, [a, b], **asked)
    return run.play(Comparison, matches, summarize, command, is_clear)
