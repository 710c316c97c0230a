"""Tournaments: each policy alone against copies of each other one, then mixed games for ratings."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import asdict, dataclass, field
from itertools import combinations, permutations, starmap
from typing import Any

import numpy as np

from turkeypigs_env.arena import statistics
from turkeypigs_env.arena.entries import Named, with_unique_names
from turkeypigs_env.arena.evaluation import DEFAULT_GAMES, Evaluation, duel, summarize_duel
from turkeypigs_env.arena.forfeits import Failure, merged
from turkeypigs_env.arena.matches import Match, Outcome
from turkeypigs_env.arena.records import Result
from turkeypigs_env.arena.runs import MAX_GAMES, Run
from turkeypigs_env.games import seeds
from turkeypigs_env.games.setup import DEFAULT_PLAYERS, Setup
from turkeypigs_env.jit import Array
from turkeypigs_env.specs import PolicySpec
from turkeypigs_env.support import checks, files

MAX_POLICIES = 32
_LEAST_MIXED_ROUNDS = 20  # For each policy. With fewer, the bootstrap is overconfident.
_UNSETTLED = "Their ratings are too close to settle their order, so luck may have swapped them."
_MOST_PAIRS_NAMED = 6  # More than this are counted, as nobody would read them.
_Cells = Mapping[tuple[str, str], Evaluation]


@dataclass(frozen=True)
class Rating:
    policy: str
    rating: float
    interval: tuple[float, float]
    win_share: float
    forfeits: int = 0
    seconds_per_decision: float = field(default=0.0, compare=False)


@dataclass(frozen=True)
class Tournament(Result):
    """The result of `tournament`.

    Attributes:
        game, num_players, options, seed, policies: What was played.
        matches: An `Evaluation` for each cell of the cross-table.
        mixed_games: The games behind the ratings.
        ratings: Best first. Each has `policy`, `rating` (Elo points about a mean of 0), its
            `interval`, the `win_share` of each of its seats at the mixed tables, and over all its
            games its `forfeits` and `seconds_per_decision`.
        unsettled: The pairs whose order those games cannot tell.
        failures: A `Failure` for each policy and reason for which it forfeited.
        records: As in `Evaluation`, for each cell, and then for every seat of the mixed tables.
    """

    game: str
    num_players: int
    options: dict[str, Any]
    seed: int
    policies: tuple[str, ...]
    matches: tuple[Evaluation, ...]
    mixed_games: int
    ratings: tuple[Rating, ...]
    unsettled: tuple[tuple[str, str], ...]
    failures: tuple[Failure, ...] = field(default=(), repr=False)

    @property
    def cross_table(self) -> dict[str, dict[str, float]]:
        """The win share of one seat of each policy, against a table of each other."""
        return {
            name: {m.opponents: m.win_share for m in self.matches if m.policy == name}
            for name in self.policies
        }

    @property
    def forfeits(self) -> dict[str, int]:
        """The games that each policy forfeited, by name."""
        counts = {each.policy: each.forfeits for each in self.ratings}
        return {name: counts[name] for name in self.policies}

    @property
    def close_ranks(self) -> tuple[str, ...]:
        """For each of `ratings`, the ranks that it is unsettled with, as in "1, 3 to 5"."""
        ranks = {each.policy: rank for rank, each in enumerate(self.ratings, 1)}
        pairs = [(ranks[a], ranks[b]) for pair in self.unsettled for a, b in (pair, pair[::-1])]
        return tuple(_in_runs(sorted(b for a, b in pairs if a == rank)) for rank in ranks.values())

    @property
    def disagreements(self) -> tuple[str, ...]:
        """In words, the pairs that the cross-table and the ratings order differently, and why."""
        ranked = [each.policy for each in self.ratings]
        return _explain(ranked, self.matches, self.unsettled)

    def to_data(self) -> dict[str, Any]:
        derived = ("cross_table", "forfeits", "close_ranks", "disagreements")
        return asdict(self) | {key: getattr(self, key) for key in derived}

    def rows(self) -> list[dict[str, Any]]:
        ratings = {each.policy: each.rating for each in self.ratings}
        return [match.rows()[0] | {"rating": ratings[match.policy]} for match in self.matches]


def _in_runs(numbers: Sequence[int]) -> str:
    firsts = (number for number in numbers if number - 1 not in numbers)
    lasts = (number for number in numbers if number + 1 not in numbers)
    return ", ".join(f"{a} to {b}" if a < b else str(a) for a, b in zip(firsts, lasts, strict=True))


def _mixed_lineups(rounds: int, players: int, policies: int, seed: int) -> Array:
    """Draw a lineup for each round. A policy repeats only if there are more seats than policies."""
    random = seeds.random_for("mixed tables", seed)
    orders = random.permuted(np.tile(np.arange(policies), (rounds, 1)), axis=1)
    return random.permuted(orders[:, np.arange(players) % policies], axis=1)


def _failures_and_times(
    matches: Sequence[Match], outcomes: Sequence[Outcome]
) -> tuple[tuple[Failure, ...], dict[str, float]]:
    """Return the failures, and each policy's seconds per decision, over all matches."""
    failures, efforts = [], {policy.name: np.zeros(2) for policy in matches[-1].policies}
    for match, outcome in zip(matches, outcomes, strict=True):
        for owner, policy in enumerate(match.policies):
            failures += outcome.failures_of(owner, match)
            efforts[policy.name] += outcome.effort[owner]
    return merged(failures), {name: float(s / max(n, 1)) for name, (n, s) in efforts.items()}


def tournament(
    game: str,
    policies: Sequence[PolicySpec] | Mapping[str, PolicySpec],
    games: int = DEFAULT_GAMES,
    seed: int = 0,
    *,
    num_players: int = DEFAULT_PLAYERS,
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
) -> Tournament:
    """Play each policy against a table of each other, and rate them all at mixed tables.

    Args:
        policies: 2 to 32 specs, as a list or by the names that results give them.
        games: For each cell of the cross-table, and for each policy at the mixed tables.
        game, seed, num_players, move_time, on_failure, options: As in `evaluate`.
        workers, ray, out, resume, overwrite, replays, progress: As in `evaluate`.

    Examples:
        >>> result = tournament("happy_turkey_day", ["random", "heuristic"], games=100)
        >>> [each.policy for each in result.ratings]
        ['heuristic', 'random']
    """
    run = Run(move_time, on_failure, workers, ray, out, resume, overwrite, replays, progress)
    setup = Setup.for_call(tournament, game, num_players, options)
    entries = [*starmap(Named, policies.items())] if isinstance(policies, Mapping) else policies
    specs = checks.items(entries, "policies", 2, MAX_POLICIES)
    checks.integer(games, f"games, with {len(specs)} policies,", 1, MAX_GAMES // len(specs) ** 2)
    players = with_unique_names(run.load(setup, specs, trial=True))
    pairs, seats = permutations(players, 2), setup.num_players
    duels = [duel(setup, pair, games, seed, number) for number, pair in enumerate(pairs)]
    rounds = max(-(-games // seats), _LEAST_MIXED_ROUNDS) * len(players)
    lineups = _mixed_lineups(rounds, seats, len(players), seed)
    by_game = lineups.repeat(seats, axis=0)
    mixed = Match(
        setup, players, by_game, duels[0].seed, number=len(duels), measures_all_seats=True
    )
    matches = [*duels, mixed]

    def summarize(outcomes: list[Outcome]) -> Tournament:
        names = [player.name for player in players]
        shares = outcomes[-1].shares.reshape(rounds, seats, seats)
        rated = statistics.rate(lineups, shares, len(names), seed)
        failures, seconds = _failures_and_times(matches, outcomes)
        ratings = [
            Rating(
                names[index],
                float(rated.values[index]),
                tuple(rated.intervals[index].tolist()),
                float(shares.mean(axis=1)[lineups == index].mean()),
                sum(each.games for each in failures if each.policy == names[index]),
                seconds[names[index]],
            )
            for index in np.argsort(-rated.values)
        ]
        return Tournament(
            game=setup.game.name,
            num_players=setup.num_players,
            options=setup.options,
            seed=duels[0].seed,
            policies=tuple(names),
            matches=tuple(map(summarize_duel, duels, outcomes)),
            mixed_games=lineups.size,
            ratings=tuple(ratings),
            unsettled=tuple((names[first], names[second]) for first, second in rated.unsettled),
            failures=tuple(sorted(failures, key=lambda each: names.index(each.policy))),
        )

    command = run.command("tournament", setup, specs, games=games, seed=seed)
    return run.play(Tournament, matches, summarize, command)


def _explain(
    ranked: Sequence[str], matches: Sequence[Evaluation], unsettled: Sequence[tuple[str, str]]
) -> tuple[str, ...]:
    """Where the cross-table and the ratings rank two policies differently, and why."""
    cells = {(match.policy, match.opponents): match for match in matches}
    sentences, by_luck = [], []
    for higher, lower in combinations(ranked, 2):
        expected, upset = cells[higher, lower], cells[lower, higher]
        if upset.interval[0] > expected.interval[1]:
            is_unsettled = (higher, lower) in unsettled or (lower, higher) in unsettled
            why = _UNSETTLED if is_unsettled else _why(higher, lower, ranked, cells)
            sentences.append(
                f"{higher} is rated above {lower}, yet wins only {expected.win_share:.3f} against "
                f"a table of it, and {lower} wins {upset.win_share:.3f} the other way round. {why}"
            )
        elif upset.win_share > expected.win_share:
            by_luck.append(f"{lower} over {higher}")
    if len(by_luck) > _MOST_PAIRS_NAMED:
        by_luck = [f"{len(by_luck)} pairs the other way round"]
    if by_luck:
        sentences.append(
            f"Unlike the ratings, the cross-table puts {'; '.join(by_luck)}. The intervals of "
            "those cells overlap, so that may be luck. More games would tell."
        )
    return tuple(sentences)


def _why(higher: str, lower: str, ranked: Sequence[str], cells: _Cells) -> str:
    others = [name for name in ranked if name not in (higher, lower)]
    leads = {o: cells[higher, o].win_share - cells[lower, o].win_share for o in others}
    if leads and leads[best := max(leads, key=leads.__getitem__)] > 0:
        return (
            f"The ratings also count games with the other entries, and against {best}, {higher} "
            f"wins {cells[higher, best].win_share:.3f} where {lower} wins "
            f"{cells[lower, best].win_share:.3f}."
        )
    return (
        f"The ratings come from mixed tables. There {lower} does worse than it does alone among "
        f"copies of {higher}, as a style may pay only in some company."
    )
