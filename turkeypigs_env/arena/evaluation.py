"""One policy against a table of another."""

from dataclasses import asdict, dataclass, field
from typing import Any

from turkeypigs_env.arena.matches import Outcome, one_against_a_table
from turkeypigs_env.arena.runs import RUN_KEYWORDS, Match, Run, deals_for
from turkeypigs_env.arena.statistics import share_interval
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
        opponents=match.policies[1].name,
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

    `games` is rounded up to a multiple of the player count. The keywords are num_players, the
    rule options, and workers, ray, out, overwrite, replays and progress.
    """
    run = Run.taken_from(keywords)
    setup = Setup(game, keywords, keywords=("opponents", "games", "seed", *RUN_KEYWORDS))
    match = duel(setup, policy_for(setup, policy), policy_for(setup, opponents), games, seed)
    return run.play([match], lambda outcomes: sum_up_duel(match, outcomes[0]))
