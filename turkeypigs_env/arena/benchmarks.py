"""The standard benchmark. Its opponents, seeds and sizes never change under one version name."""

from dataclasses import asdict, dataclass
from typing import Any

from turkeypigs_env.arena.evaluation import Evaluation, duel, sum_up_duel
from turkeypigs_env.arena.matches import Outcome
from turkeypigs_env.arena.runs import RUN_KEYWORDS, Match, Run
from turkeypigs_env.games import GAMES, checks, get_game
from turkeypigs_env.games.game import Game
from turkeypigs_env.games.setup import DEFAULT_PLAYERS, Setup
from turkeypigs_env.policies import policy_for
from turkeypigs_env.policies.base import WrongGameError

VERSION = "standard-v0"
SEED = 20_131_128
GAMES_EACH = 1200
_AT_EVERY_COUNT = "heuristic"
_AT_FOUR = ("random", "heuristic(maverick)", "search(budget=100)")


@dataclass(frozen=True)
class Benchmark:
    version: str  # With "+custom" if the rules were changed, as such figures do not compare.
    policy: str
    seed: int
    matches: tuple[Evaluation, ...]
    skipped: tuple[str, ...]  # Why a game was left out.

    def to_data(self) -> dict[str, Any]:
        return asdict(self)

    def rows(self) -> list[dict[str, Any]]:
        return [{"benchmark": self.version} | match.rows()[0] for match in self.matches]


def _matches(game: Game, spec: Any, options: dict[str, Any]) -> list[Match]:
    tables = [(count, _AT_EVERY_COUNT) for count in game.player_counts]
    tables += [(DEFAULT_PLAYERS, opponents) for opponents in _AT_FOUR]
    policy, matches = None, []
    for count, opponents in tables:
        setup = Setup(game, {**options, "num_players": count})
        policy = policy_for(setup, spec if policy is None else policy)
        matches.append(duel(setup, policy, policy_for(setup, opponents), GAMES_EACH, SEED))
    return matches


def benchmark(policy: Any, game: str | None = None, **keywords: Any) -> Benchmark:
    """Play the standard matches of `game`, or of each game that the policy was made for.

    The keywords are workers, ray, out, overwrite, replays, progress and, given a game, its options.
    """
    run = Run.taken_from(keywords)
    options = () if game is None else get_game(game).options.DEFAULTS
    checks.mapping(keywords, "benchmark", ("game", *RUN_KEYWORDS, *options))
    matches, skipped = [], []
    for each in GAMES.values() if game is None else [get_game(game)]:
        try:
            matches += _matches(each, policy, keywords)
        except WrongGameError as error:
            skipped.append(str(error))
    if not matches:
        raise ValueError("; ".join(skipped))
    standard = matches[0].setup.options == Setup(matches[0].setup.game, {}).options

    def sum_up(outcomes: list[Outcome]) -> Benchmark:
        results = tuple(map(sum_up_duel, matches, outcomes))
        version = VERSION if standard else f"{VERSION}+custom"
        return Benchmark(version, results[0].policy, SEED, results, tuple(skipped))

    return run.play(matches, sum_up)
