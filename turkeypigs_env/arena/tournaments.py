"""Several policies: each against a table of each other, and all at mixed tables for ratings."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import asdict, dataclass
from itertools import permutations
from typing import Any

import numpy as np

from turkeypigs_env.arena import statistics
from turkeypigs_env.arena.evaluation import DEFAULT_GAMES, Evaluation, duel, sum_up_duel
from turkeypigs_env.arena.matches import Outcome
from turkeypigs_env.arena.runs import MAX_GAMES, RUN_KEYWORDS, Match, Run, deals_for
from turkeypigs_env.games import checks
from turkeypigs_env.games.compiled import Array
from turkeypigs_env.games.setup import Setup
from turkeypigs_env.policies import Policy, policy_for

MAX_POLICIES = 32
_LEAST_MIXED_DEALS = 20  # For each policy. A bootstrap of fewer would settle what it cannot.


@dataclass(frozen=True)
class Rating:
    policy: str
    rating: float  # Elo points; the mean of all is 0.
    interval: tuple[float, float]
    win_share: float  # For each of its seats at the mixed tables.


@dataclass(frozen=True)
class Tournament:
    game: str
    num_players: int
    options: dict[str, Any]
    seed: int
    policies: tuple[str, ...]
    matches: tuple[Evaluation, ...]
    mixed_games: int
    ratings: tuple[Rating, ...]  # Best first.
    unsettled: tuple[tuple[str, str], ...]  # Pairs whose order the mixed tables cannot tell.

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
    game: str, policies: Sequence[Any], games: int = DEFAULT_GAMES, seed: int = 0, **keywords: Any
) -> Tournament:
    """Play `games` for each cell of the cross-table, and as many for each policy at mixed tables.

    The keywords are those of `evaluate`.
    """
    run = Run.taken_from(keywords)
    setup = Setup(game, keywords, keywords=("games", "seed", *RUN_KEYWORDS))
    specs = checks.items(policies, "policies", 2, MAX_POLICIES)
    checks.integer(games, f"games, with {len(specs)} policies,", 1, MAX_GAMES // len(specs) ** 2)
    players = _named_apart([policy_for(setup, spec) for spec in specs])
    duels = [duel(setup, *pair, games, seed) for pair in permutations(players, 2)]
    deals = max(deals_for(games, setup), _LEAST_MIXED_DEALS) * len(players)
    lineups = _mixed_lineups(deals, setup.num_players, len(players), seed)

    def sum_up(outcomes: list[Outcome]) -> Tournament:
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
            matches=tuple(map(sum_up_duel, duels, outcomes)),
            mixed_games=lineups.size,
            ratings=tuple(ratings),
            unsettled=tuple((names[first], names[second]) for first, second in rated.unsettled),
        )

    return run.play([*duels, Match(setup, players, lineups, duels[0].seed)], sum_up)
