"""Evaluating one policy against opponents that fill the other seats."""

from collections.abc import Callable, Sequence
from dataclasses import asdict, dataclass, field
from typing import Any

from turkeypigs_env.arena.forfeits import Failure
from turkeypigs_env.arena.matches import Match, Outcome, against_a_pool
from turkeypigs_env.arena.records import Result
from turkeypigs_env.arena.runs import MAX_GAMES, Run
from turkeypigs_env.arena.statistics import share_interval
from turkeypigs_env.games.setup import DEFAULT_PLAYERS, Setup
from turkeypigs_env.games.starts import StartPositions, Starts, starts_for
from turkeypigs_env.opponents import Pool, read_pool
from turkeypigs_env.players import get_players
from turkeypigs_env.policies.base import Policy
from turkeypigs_env.policies.population import pool_name
from turkeypigs_env.specs import PolicySpec
from turkeypigs_env.support import checks, files

DEFAULT_GAMES = 2000


@dataclass(frozen=True)
class Evaluation(Result):
    """How one seat of a policy fared against a table.

    Attributes:
        game, environment, num_players, options, policy, opponents, seed, games: What was played.
        win_share: The policy's share of the wins. Shared wins are split.
        interval: Its 95 % interval, as `(low, high)`.
        by_seat, by_seat_intervals: The same for each seat. From start positions, a seat that it
            never held has the share None.
        mean_score: The policy's mean final score.
        eliminations: The games in which the policy was eliminated.
        truncations: The games that reached `max_turns`.
        seconds_per_decision: The policy's mean time.
        forfeits: The games that it forfeited. Its share and its score in those are 0.
        failures: A `Failure` for each reason for which it, or an opponent, forfeited.
        luck: With `adjust_luck`, what was taken off the share that it really won. Otherwise None.
        start_positions: How many the games were drawn from, or 0 for whole games.
        records: A row for each game, as a dict of arrays that `pandas.DataFrame` takes.
    """

    game: str
    environment: str
    num_players: int
    options: dict[str, Any] = field(repr=False)
    policy: str
    opponents: str
    seed: int
    games: int
    win_share: float
    interval: tuple[float, float]
    by_seat: tuple[float | None, ...]
    by_seat_intervals: tuple[tuple[float, float], ...] = field(repr=False)
    mean_score: float
    eliminations: int
    truncations: int
    seconds_per_decision: float = field(compare=False)
    forfeits: int = 0
    failures: tuple[Failure, ...] = field(default=(), repr=False)
    luck: float | None = None
    start_positions: int = field(default=0, repr=False)

    @property
    def par(self) -> float:
        """The win share that equal players get in whole games: 1 / `num_players`."""
        return 1 / self.num_players

    @property
    def answer(self) -> str:
        """The result in a sentence, with how it stands to par."""
        low, high = self.interval
        won = (
            f"{self.policy} has a win share of {self.win_share:.3f} (95 % interval {low:.3f} to "
            f"{high:.3f}) against {self.opponents}."
        )
        if self.start_positions:  # Par holds only for whole games.
            return won
        side = "above" if low > self.par else "below" if high < self.par else None
        return f"{won} That is {side or 'too close to tell from'} par ({self.par:.3f})."

    def to_data(self) -> dict[str, Any]:
        return asdict(self) | {"answer": self.answer}

    def rows(self) -> list[dict[str, Any]]:
        row = {
            key: getattr(self, key)
            for key in ("game", "num_players", "policy", "opponents", "seed", "games", "win_share")
        }
        row["low"], row["high"] = self.interval
        for key in ("mean_score", "eliminations", "truncations", "seconds_per_decision"):
            row[key] = getattr(self, key)
        row |= {f"seat_{seat}": share for seat, share in enumerate(self.by_seat)}
        row |= {} if self.luck is None else {"luck": self.luck}
        row |= {"start_positions": self.start_positions} if self.start_positions else {}
        return [row | {"forfeits": self.forfeits} if self.forfeits else row]


def duel(
    setup: Setup,
    policies: Sequence[Policy],
    games: int,
    seed: int,
    number: int = 0,
    weights: Sequence[float] = (1,),
    adjust_luck: bool = False,
    starts: Starts | None = None,
) -> Match:
    """Make a match of the first policy against the others, which are drawn with these weights."""
    games, seed = checks.integer(games, "games", 1, MAX_GAMES), checks.integer(seed, "seed", 0)
    if checks.boolean(adjust_luck, "adjust_luck"):
        get_players(setup.game)  # Refuses a game that has no expert.
    lineups = against_a_pool(games, setup.num_players, weights, seed)
    return Match(setup, policies, lineups, seed, adjust_luck, number, starts)


def summarize_duel(match: Match, outcome: Outcome) -> Evaluation:
    setup, won, shares = match.setup, outcome.shares[:, 0], outcome.measured_shares()
    by_seat = [shares[outcome.seats[:, 0] == seat] for seat in range(setup.num_players)]
    decisions, seconds = outcome.effort[0]
    failures = [outcome.failures_of(owner, match) for owner in range(len(match.policies))]
    return Evaluation(
        game=setup.game.name,
        environment=setup.game.env_name,
        num_players=setup.num_players,
        options=setup.options,
        policy=match.policies[0].name,
        opponents=pool_name(setup.game, [policy.name for policy in match.policies[1:]]),
        seed=match.seed,
        games=shares.size,
        win_share=float(shares.mean().clip(0, 1)),
        interval=share_interval(shares),
        by_seat=tuple(float(each.mean().clip(0, 1)) if len(each) else None for each in by_seat),
        by_seat_intervals=tuple(map(share_interval, by_seat)),
        mean_score=float(outcome.scores[:, 0].mean()),
        eliminations=int(outcome.eliminated[:, 0].sum()),
        truncations=int(outcome.truncated.sum()),
        seconds_per_decision=float(seconds / max(decisions, 1)),
        forfeits=sum(failure.games for failure in failures[0]),
        failures=tuple(failure for own in failures for failure in own),
        luck=None if outcome.luck is None else float(won.mean() - shares.mean()),
        start_positions=len(match.starts or ()),
    )


def evaluate(
    game: str,
    policy: PolicySpec,
    opponents: Pool = "heuristic",
    games: int = DEFAULT_GAMES,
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
) -> Evaluation:
    """Play one seat of a policy against a table of opponents, equally often from every seat.

    Args:
        game: The game's name.
        policy: A spec, as for `load_policy`.
        opponents: A spec, or a pool as in `GameEnv`, from which each seat of a game is drawn.
        games: At most 10 million. It is rounded up to a multiple of the player count.
        seed: Fixes the result, whoever plays the games.
        num_players: The seats at each table.
        start_positions: As in `GameEnv`. Each game draws one, and the policy takes its acting seat.
        adjust_luck: Take off the luck of cards, dice and built-in players' mixed moves. The same
            games are played, and the interval is narrower. It costs some milliseconds a game.
        move_time: The most seconds that a bot or SB3 model may take for one decision.
        on_failure: `"raise"` or `"forfeit"`, for a bot that raises, moves illegally, runs out of
            time or dies. This guards against accidents, and is no sandbox.
        workers: How many processes play.
        ray: Play on Ray: `"HOST:PORT"`, `"auto"` or `"local"`.
        out: A folder for the results. If it holds a run, give `resume` or `overwrite`.
        resume: Go on with the run in `out`. It is refused if the request or a policy's files have
            changed, and for a bot that is an object, as we cannot tell whether it has.
        overwrite: Replace the run in `out`.
        replays: How many of each match's first games to save in `out`.
        progress: It is called with the games played so far, and their total.
        options: The game's rule options.

    Examples:
        >>> result = evaluate("three_little_pigs", "heuristic", "random", games=400)
        >>> result.interval[0] > result.par
        True
    """
    run = Run(move_time, on_failure, workers, ray, out, resume, overwrite, replays, progress)
    setup = Setup.for_call(evaluate, game, num_players, options)
    starts = starts_for(setup, start_positions)
    specs, weights = zip(*read_pool(opponents, "opponents", setup.game), strict=True)
    policies = run.load(setup, [policy, *specs])
    match = duel(setup, policies, games, seed, 0, weights, adjust_luck, starts)
    asked: dict[str, Any] = {"opponents": opponents, "games": games, "seed": seed}
    asked |= {"adjust_luck": bool(adjust_luck), "start_positions": start_positions}
    command = run.command("evaluate", setup, [policy], **asked)
    return run.play(Evaluation, [match], lambda played: summarize_duel(match, *played), command)
