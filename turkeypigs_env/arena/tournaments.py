"""Several policies: each against a table of each other, and all at mixed tables for ratings."""

from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import asdict, dataclass
from itertools import permutations
from typing import Any

import numpy as np

from turkeypigs_env.arena import statistics
from turkeypigs_env.arena.evaluation import DEFAULT_GAMES, Evaluation, duel, summarize_duel
from turkeypigs_env.arena.matches import Outcome
from turkeypigs_env.arena.runs import MAX_GAMES, Match, Run, deals_for
from turkeypigs_env.games.setup import DEFAULT_PLAYERS, Setup
from turkeypigs_env.policies import Policy, policy_for
from turkeypigs_env.policies.loading import PolicySpec
from turkeypigs_env.support import checks, files
from turkeypigs_env.support.compiled import Array

MAX_POLICIES = 32
_LEAST_MIXED_DEALS = 20  # For each policy. A bootstrap of fewer would settle what it cannot.


@dataclass(frozen=True)
class Rating:
    policy: str
    rating: float
    interval: tuple[float, float]
    win_share: float


@dataclass(frozen=True)
class Tournament:
    """The result of `tournament`.

    Attributes:
        game, num_players, options, seed, policies: What was played.
        matches: An `Evaluation` for each cell of the cross-table.
        mixed_games: The games behind the ratings.
        ratings: Best first. Each has `policy`, `rating` (Elo points about a mean of 0), its
            `interval`, and the `win_share` of each of its seats at the mixed tables.
        unsettled: The pairs whose order those games cannot tell.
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

    @property
    def cross_table(self) -> dict[str, dict[str, float]]:
        """The win share of one seat of each policy, against a table of each other."""
        return {
            name: {m.opponents: m.win_share for m in self.matches if m.policy == name}
            for name in self.policies
        }

    def to_data(self) -> dict[str, Any]:
        return {**asdict(self), "cross_table": self.cross_table}

    def rows(self) -> list[dict[str, Any]]:
        ratings = {each.policy: each.rating for each in self.ratings}
        return [match.rows()[0] | {"rating": ratings[match.policy]} for match in self.matches]


def _named_apart(policies: list[Policy]) -> list[Policy]:
    seen: Counter[str] = Counter()
    for policy in policies:
        seen[policy.name] += 1
        if seen[policy.name] > 1:
            policy.name = f"{policy.name} #{seen[policy.name]}"
    return policies


def _mixed_lineups(deals: int, players: int, policies: int, seed: int) -> Array:
    """Random tables, with a policy twice only where there are too few to go round."""
    random = np.random.default_rng(seed)
    orders = random.permuted(np.tile(np.arange(policies), (deals, 1)), axis=1)
    return random.permuted(orders[:, np.arange(players) % policies], axis=1)


def tournament(
    game: str,
    policies: Sequence[PolicySpec],
    games: int = DEFAULT_GAMES,
    seed: int = 0,
    *,
    num_players: int = DEFAULT_PLAYERS,
    workers: int = 1,
    ray: str | None = None,
    out: files.PathLike | None = None,
    overwrite: bool = False,
    replays: int = 0,
    progress: Callable[[int, int], None] | None = None,
    **options: Any,
) -> Tournament:
    """Play each policy against a table of each other, and rate them all at mixed tables.

    Args:
        policies: 2 to 32 specs.
        games: For each cell of the cross-table, and for each policy at the mixed tables.
        game, seed, num_players, options: As in `evaluate`.
        workers, ray, out, overwrite, replays, progress: As in `evaluate`.

    Examples:
        >>> result = tournament("happy_turkey_day", ["random", "heuristic"], games=100)
        >>> [each.policy for each in result.ratings]
        ['heuristic', 'random']
    """
    run = Run(workers, ray, out, overwrite, replays, progress)
    setup = Setup.for_call(tournament, game, num_players, options)
    specs = checks.items(policies, "policies", 2, MAX_POLICIES)
    checks.integer(games, f"games, with {len(specs)} policies,", 1, MAX_GAMES // len(specs) ** 2)
    players = _named_apart([policy_for(setup, spec) for spec in specs])
    duels = [duel(setup, *pair, games, seed) for pair in permutations(players, 2)]
    deals = max(deals_for(games, setup), _LEAST_MIXED_DEALS) * len(players)
    lineups = _mixed_lineups(deals, setup.num_players, len(players), seed)

    def summarize(outcomes: list[Outcome]) -> Tournament:
        names, shares = [player.name for player in players], outcomes[-1].shares
        rated = statistics.rate(lineups, shares, len(names), seed)
        ratings = [
            Rating(
                names[index],
                float(rated.values[index]),
                tuple(rated.intervals[index].tolist()),
                float(shares.mean(axis=1)[lineups == index].mean()),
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
        )

    return run.play([*duels, Match(setup, players, lineups, duels[0].seed)], summarize)
