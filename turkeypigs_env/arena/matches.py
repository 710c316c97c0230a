"""Playing matches, in chunks whose results do not depend on which worker plays them, or when."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from turkeypigs_env.arena import forfeits
from turkeypigs_env.arena.forfeits import REASONS, Failure, Guard, GuardedGames
from turkeypigs_env.arena.luck import LuckRemover, measure_luck
from turkeypigs_env.games import seeds
from turkeypigs_env.games.record import TRUNCATED, win_shares
from turkeypigs_env.games.recording import FORFEITED, Recording
from turkeypigs_env.games.setup import Setup
from turkeypigs_env.games.starts import Starts
from turkeypigs_env.jit import Array
from turkeypigs_env.policies.base import Identity, Policy
from turkeypigs_env.policies.tables import Tables

# A round has one game for each seat, so each player of a lineup sits in every seat equally often.
_CHUNKS_WANTED, _LEAST_ROUNDS, _MOST_ROUNDS = 32, 16, 256
_GROWTH_AFTER = 8  # A growing chunk has one round for every this many rounds before it.


@dataclass(frozen=True)
class Match:
    setup: Setup
    policies: Sequence[Policy]
    lineups: Array  # By game: indices into `policies`, clockwise.
    seed: int
    adjusts_luck: bool = False
    number: int = 0  # Each match of a run has deals of its own, so no bot meets one twice.
    starts: Starts | None = None
    measures_all_seats: bool = False  # Otherwise it measures only place 0 of each lineup.


@dataclass(frozen=True)
class Chunk:
    """A batch of games, each with a deal and a lineup.

    In game i, place 0 has seat i % players or, from a start position, the seat that is to act.
    """

    seeds: Array
    lineups: Array
    replays: int = 0  # How many of its first games to record.
    measures_luck: bool = False
    # By policy: its consecutive timeouts or deaths before the chunk.
    timeouts: Mapping[int, int] = field(default_factory=dict)


@dataclass(frozen=True)
class Outcome:
    """Arrays by game and place in the lineup."""

    seats: Array
    shares: Array
    scores: Array
    eliminated: Array
    reasons: Array  # Why each forfeited, as indices into REASONS.
    truncated: Array  # By game.
    effort: Array  # By policy: its decisions, and its seconds.
    replays: Sequence[dict[str, Any]] = ()
    failures: Sequence[dict[str, Any]] = ()  # The first for each policy and reason.
    luck: Array | None = None  # By game: the luck of place 0, if it was measured.
    files: Mapping[int, Identity] = field(default_factory=dict)  # The files that each bot read.

    BY_GAME = ("seats", "shares", "scores", "eliminated", "reasons", "truncated", "luck")

    def measured_shares(self) -> Array:
        """Return the share of place 0 in each game, less its luck if that was measured."""
        # Luck does not explain a forfeit, and to exempt only those games would bias the mean.
        luck = None if self.reasons[:, 0].any() else self.luck
        by_round = self.shares[:, 0].reshape(-1, self.shares.shape[1])
        return LuckRemover().adjust(by_round, luck).ravel()

    def reasons_of(self, owner: int, lineups: Array) -> Array:
        """Return the policy's index into REASONS for each game that it played, in order."""
        is_own = lineups[: len(self.shares)] == owner
        return np.asarray((self.reasons * is_own).max(axis=1)[is_own.any(axis=1)])

    def failures_of(self, owner: int, match: Match) -> list[Failure]:
        firsts: dict[str, Failure] = {}
        for each in self.failures:
            if each["owner"] == owner and (reason := each["reason"]) not in firsts:
                games = int((self.reasons_of(owner, match.lineups) == REASONS.index(reason)).sum())
                details = each["message"], each["traceback"], each["position"]
                firsts[reason] = Failure(match.policies[owner].name, reason, games, *details)
        return list(firsts.values())

    @staticmethod
    def join(parts: Sequence["Outcome"]) -> "Outcome":
        keys = [key for key in Outcome.BY_GAME if getattr(parts[0], key) is not None]
        arrays: dict[str, Any] = {k: np.concatenate([getattr(p, k) for p in parts]) for k in keys}
        effort = np.sum([part.effort for part in parts], axis=0)
        replays = [replay for part in parts for replay in part.replays]
        failures = [failure for part in parts for failure in part.failures]
        return Outcome(**arrays, effort=effort, replays=replays, failures=failures)


def cut_into_chunks(match: Match, replays: int = 0, growing: bool = False) -> list[Chunk]:
    """Split a match. `growing` sizes do not depend on its length, and let a run stop early."""
    games, players = match.lineups.shape
    deals, chunks, at = seeds.derive("deals", match.seed, games, match.number), [], 0
    while at < games:
        wanted = (
            at // players // _GROWTH_AFTER if growing else -(-games // players // _CHUNKS_WANTED)
        )
        part = slice(at, at + players * min(max(wanted, _LEAST_ROUNDS), _MOST_ROUNDS))
        recorded = max(replays - at, 0)
        chunks.append(Chunk(deals[part], match.lineups[part], recorded, match.adjusts_luck))
        at = part.stop
    return chunks


def _players_seeds(deal: Any, count: int) -> Array:
    return seeds.derive("players", int(deal), count) % 2**32


def play_chunk(
    setup: Setup,
    policies: Sequence[Policy],
    chunk: Chunk,
    guard: Guard | None = None,
    starts: Starts | None = None,
) -> Outcome:
    count, players = chunk.lineups.shape
    policies = [policy.with_setup(policy.setup) for policy in policies]
    games = setup.deal(seeds.streams_of(chunk.seeds))
    acting = None if starts is None else starts.deal(games, np.arange(count))
    tables, bots = Tables(setup.game, games, policies), forfeits.remote_bots_among(policies)
    first_seats = np.arange(count) if acting is None else acting
    seats = (first_seats[:, None] + np.arange(players)) % players  # By game and place.
    np.put_along_axis(tables.owners, seats, chunk.lineups, axis=1)
    recorded = games if chunk.measures_luck else games[: chunk.replays]
    replays = [Recording.starting_at(setup, g) for g in recorded]
    tables.keep_log(len(replays), setup.max_decisions)
    for policy in policies:
        if not policy.can_fail:
            forfeits.practice_game(policy, seconds=0)
    seconds_before = {owner: bot.player.seconds for owner, bot in bots.items()}

    if guard is not None and guard.is_on and bots:
        guarded = GuardedGames(tables, guard, chunk.timeouts)
        for index, deal in enumerate(chunk.seeds):
            guarded.play(index, _players_seeds(deal, len(policies)))
        effort, by_owner, failures = guarded.effort[:-1], guarded.reasons, guarded.failures
        for index, replay in enumerate(replays):
            replay.forfeits = tuple(guarded.forfeits.get(index, ()))
    else:
        for owner, seed in enumerate(_players_seeds(chunk.seeds[0], len(policies))):
            policies[owner].reset(int(seed))
        tables.begin(np.arange(count))
        effort, by_owner, failures = tables.play_on(), np.zeros((count, len(policies)), np.int8), {}

    for owner, bot in bots.items():  # Count the bot's own time, without the pipe's overhead.
        effort[owner, 1] = bot.player.seconds - seconds_before[owner]
    for index, replay in enumerate(replays):
        replay.actions = tables.logged_actions(index)
        replay.players = [
            policies[owner].name + (FORFEITED if by_owner[index, owner] else "")
            for owner in tables.owners[index, :players]
        ]
    reasons = np.take_along_axis(by_owner, chunk.lineups, axis=1)
    won, points, eliminated = (
        np.take_along_axis(games[name], seats, axis=1) for name in ("won", "points", "eliminated")
    )
    luck = None
    if chunk.measures_luck:
        seated = [[policies[owner] for owner in row[:players]] for row in tables.owners]
        by_seat = measure_luck(setup, replays, seated, int(chunk.seeds[0]))
        luck = by_seat[np.arange(count), seats[:, 0]]
    return Outcome(
        seats=seats.astype(np.int8),
        shares=(reasons == 0) * win_shares(won),
        scores=(reasons == 0) * points,
        eliminated=(reasons == 0) & (eliminated != 0),
        reasons=reasons,
        truncated=games["ending"] == TRUNCATED,
        effort=effort,
        replays=[replay.to_data() for replay in replays[: chunk.replays]],
        failures=list(failures.values()),
        luck=luck,
        files={owner: bot.identity() for owner, bot in bots.items()},
    )


def against_a_pool(games: int, players: int, weights: Sequence[float], seed: int) -> Array:
    """Return lineups, in whole rounds, of policy 0 against opponents drawn for each seat."""
    lineups = np.ones((games + -games % players, players), np.int16)
    lineups[:, 0] = 0
    if len(weights) > 1:
        random, probs = seeds.random_for("opponents", seed), np.divide(weights, sum(weights))
        lineups[:, 1:] += random.choice(len(weights), (len(lineups), players - 1), p=probs)
    return lineups
