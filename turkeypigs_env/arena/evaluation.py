"""One policy against a table of another."""

from dataclasses import asdict, dataclass, field, replace
from typing import Any

import numpy as np

from turkeypigs_env.arena.matches import Outcome, one_against_a_table
from turkeypigs_env.arena.runs import RUN_KEYWORDS, Match, Run, deals_for
from turkeypigs_env.arena.statistics import share_interval
from turkeypigs_env.envs.opponents import read_pool
from turkeypigs_env.games import checks
from turkeypigs_env.games.setup import Setup
from turkeypigs_env.policies import Policy, policy_for

DEFAULT_GAMES = 2000


@dataclass(frozen=True)
class Evaluation:
    game: str
    environment: str
    num_players: int
    options: dict[str, Any] = field(repr=False)
    policy: str
    opponents: str
    seed: int
    games: int
    win_share: float  # Shared wins are split.
    interval: tuple[float, float]  # 95 %, over deals.
    by_seat: tuple[float, ...]
    by_seat_intervals: tuple[tuple[float, float], ...] = field(repr=False)
    mean_score: float
    eliminations: int  # Games in which the policy was eliminated.
    truncations: int
    seconds_per_decision: float = field(compare=False)

    @property
    def par(self) -> float:
        return 1 / self.num_players

    def to_data(self) -> dict[str, Any]:
        return asdict(self)

    def rows(self) -> list[dict[str, Any]]:
        row = {
            key: getattr(self, key)
            for key in ("game", "num_players", "policy", "opponents", "seed", "games", "win_share")
        }
        row["low"], row["high"] = self.interval
        for key in ("mean_score", "eliminations", "truncations", "seconds_per_decision"):
            row[key] = getattr(self, key)
        return [row | {f"seat_{seat}": share for seat, share in enumerate(self.by_seat)}]


def duel(setup: Setup, policy: Policy, opponents: Policy, games: int, seed: int) -> Match:
    lineups = one_against_a_table(deals_for(games, setup), setup.num_players)
    return Match(setup, (policy, opponents), lineups, checks.integer(seed, "seed", 0))


def sum_up_duel(match: Match, outcome: Outcome) -> Evaluation:
    setup, shares = match.setup, outcome.shares[:, :, 0]
    decisions, seconds = outcome.effort[0]
    return Evaluation(
        game=setup.game.name,
        environment=setup.game.env_name,
        num_players=setup.num_players,
        options=setup.options,
        policy=match.policies[0].name,
        opponents=", ".join(policy.name for policy in match.policies[1:]),
        seed=match.seed,
        games=shares.size,
        win_share=float(shares.mean()),
        interval=share_interval(shares),
        by_seat=tuple(shares.mean(axis=0).tolist()),
        by_seat_intervals=tuple(share_interval(seat[:, None]) for seat in shares.T),
        mean_score=float(outcome.scores[:, :, 0].mean()),
        eliminations=int(outcome.eliminated[:, :, 0].sum()),
        truncations=int(outcome.truncated.sum()),
        seconds_per_decision=float(seconds / max(decisions, 1)),
    )


def evaluate(
    game: str,
    policy: Any,
    opponents: Any = "heuristic",
    games: int = DEFAULT_GAMES,
    seed: int = 0,
    **keywords: Any,
) -> Evaluation:
    """Play `policy` against a table of `opponents`, each deal from every seat.

    `opponents` may be a pool, from which each seat of a deal is drawn.
    `games` is rounded up to a multiple of the player count. The keywords are num_players, the
    rule options, and workers, ray, out, overwrite, replays and progress.
    """
    run = Run.taken_from(keywords)
    setup = Setup(game, keywords, keywords=("opponents", "games", "seed", *RUN_KEYWORDS))
    specs, weights = zip(*read_pool(opponents, "opponents"), strict=True)
    policies = [policy_for(setup, spec) for spec in (policy, *specs)]
    match = duel(setup, policies[0], policies[1], games, seed)
    if len(specs) > 1:
        random, chances = np.random.default_rng(match.seed), np.divide(weights, sum(weights))
        drawn = 1 + random.choice(len(specs), match.lineups.shape, p=chances)
        match = replace(match, policies=policies, lineups=match.lineups * drawn)
    return run.play([match], lambda outcomes: sum_up_duel(match, outcomes[0]))
