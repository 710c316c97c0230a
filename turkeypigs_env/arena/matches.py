"""Playing deals. A run is cut into chunks that do not depend on who plays them, or when."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from turkeypigs_env.arena.forfeits import REASONS, Failure
from turkeypigs_env.arena.guarded_games import GuardedGames, guarded_among
from turkeypigs_env.arena.luck import LuckMeter
from turkeypigs_env.games import seeds
from turkeypigs_env.games.record import TRUNCATED, win_shares
from turkeypigs_env.games.setup import Setup
from turkeypigs_env.policies import Policy
from turkeypigs_env.policies.tables import Tables
from turkeypigs_env.replays import Replay
from turkeypigs_env.support.compiled import Array

_CHUNKS_WANTED, _LEAST_DEALS, _MOST_DEALS = 32, 16, 256
_GROWTH_AFTER = 8  # A growing chunk adds one deal for so many before it.


@dataclass(frozen=True)
class Match:
    setup: Setup
    policies: Sequence[Policy]
    lineups: Array  # By deal: indices into `policies`, clockwise.
    seed: int
    adjusts_luck: bool = False


@dataclass(frozen=True)
class Chunk:
    """Deals to play from every seat. Each row of `lineups` lists a deal's policies clockwise."""

    seeds: Array
    lineups: Array
    replays: int = 0  # How many of its first games to record.
    stalls: Sequence[int] = ()  # By policy: in how many games running it has just hung or died.
    measures_luck: bool = False


@dataclass(frozen=True)
class Outcome:
    """Arrays by deal, rotation and place in the lineup. In rotation r, place 0 has seat r."""

    shares: Array
    scores: Array
    eliminated: Array
    truncated: Array  # By deal and rotation.
    effort: Array  # By policy: its decisions, and its seconds.
    replays: Sequence[dict[str, Any]] = ()
    reasons: Array | None = None  # For forfeits, as places in REASONS. None if there are none.
    failures: Sequence[dict[str, Any]] = ()  # The first of each policy and reason.
    luck: Array | None = None  # Of place 0, by deal and rotation, if it was measured.

    ARRAYS = ("shares", "scores", "eliminated", "truncated")

    def fits(self, chunk: Chunk, policies: int) -> bool:
        by_place = (*chunk.lineups.shape, chunk.lineups.shape[1])
        shapes = (by_place, by_place, by_place, chunk.lineups.shape, (policies, 2))
        arrays = [getattr(self, key) for key in (*self.ARRAYS, "effort")]
        return (
            len(self.replays) == min(chunk.replays, chunk.lineups.size)
            and (self.reasons is None or self.reasons.shape == by_place)
            and (self.luck is None or self.luck.shape == chunk.lineups.shape)
            and all(
                array.shape == shape and array.dtype.kind in "bif"
                for array, shape in zip(arrays, shapes, strict=True)
            )
        )

    def _all_reasons(self) -> Array:
        return np.zeros(self.shares.shape, np.int8) if self.reasons is None else self.reasons

    def reasons_of(self, owner: int, lineups: Array) -> Array:
        """For each game in which that policy sat, in order."""
        is_own = lineups[: len(self.shares)] == owner
        by_game = (self._all_reasons() * is_own[:, None]).max(axis=2)
        return np.asarray(by_game[is_own.any(axis=1)].ravel())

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
        arrays = {key: np.concatenate([getattr(p, key) for p in parts]) for key in Outcome.ARRAYS}
        effort = np.sum([part.effort for part in parts], axis=0)
        replays = [replay for part in parts for replay in part.replays]
        failures = [failure for part in parts for failure in part.failures]
        reasons = np.concatenate([part._all_reasons() for part in parts]) if failures else None
        if parts[0].luck is not None:
            arrays["luck"] = np.concatenate([part.luck for part in parts])
        return Outcome(**arrays, effort=effort, replays=replays, reasons=reasons, failures=failures)


def cut(seed: int, lineups: Array, replays: int = 0, growing: bool = False) -> list[Chunk]:
    """`growing` chunks do not depend on the number of deals, and let a run stop early."""
    deals, players = lineups.shape
    deal_seeds, chunks, at = seeds.expand(seed, deals), [], 0
    while at < deals:
        wanted = at // _GROWTH_AFTER if growing else math.ceil(deals / _CHUNKS_WANTED)
        part = slice(at, at + min(max(wanted, _LEAST_DEALS), _MOST_DEALS))
        chunks.append(Chunk(deal_seeds[part], lineups[part], max(replays - at * players, 0)))
        at = part.stop
    return chunks


def _warm_up(setup: Setup, policy: Policy) -> None:
    """Make one move off the clock, so that compiling is not counted as thinking."""
    if not policy.can_fail:
        tables = Tables(setup.game, setup.deal(seeds.one_stream(0)), [policy])
        tables.owners[0, 0] = 0
        policy.take_turns(tables, 0)


def play_chunk(setup: Setup, policies: Sequence[Policy], chunk: Chunk) -> Outcome:
    deals, players = chunk.lineups.shape
    players_seeds = np.random.SeedSequence(int(chunk.seeds[0])).generate_state(len(policies))
    policies = [policy.under(policy.setup) for policy in policies]
    for policy, seed in zip(policies, players_seeds, strict=True):
        _warm_up(setup, policy)
        policy.reset(int(seed))
    games = setup.deal(np.repeat(seeds.streams_of(chunk.seeds), players))
    tables = Tables(setup.game, games, policies)
    seat_of = (np.arange(players)[:, None] + np.arange(players)) % players  # By rotation and place.
    place_in = np.argsort(seat_of, axis=1)
    tables.owners[:, :players] = chunk.lineups[:, place_in].reshape(len(games), players)
    recorded = games if chunk.measures_luck else games[: chunk.replays]
    replays = [Replay.starting_at(setup, g) for g in recorded]
    tables.keep_log(len(replays), setup.max_decisions)

    if guarded_among(policies):
        guarded = GuardedGames(tables, chunk.stalls)
        failures, effort, by_policy = guarded.play(), guarded.effort, guarded.reasons
        owners = np.repeat(chunk.lineups, players, axis=0)
        reasons = np.take_along_axis(by_policy, owners, axis=1).reshape(deals, players, players)
    else:
        tables.begin(np.arange(len(games)))
        effort, reasons, failures = tables.play_on(), None, []

    def by_place(field: str) -> Array:
        by_seat = games[field][:, :players].reshape(deals, players, players)
        return np.take_along_axis(by_seat, seat_of[None], axis=2)

    for index, replay in enumerate(replays):
        replay.actions = tables.logged_actions(index)
        replay.players = [
            policies[owner].name + (" (forfeited)" if failures and by_policy[index, owner] else "")
            for owner in tables.owners[index, :players]
        ]
    stands = True if reasons is None else reasons == 0
    return Outcome(
        shares=stands * win_shares(by_place("won")),
        scores=stands * by_place("points"),
        eliminated=stands & (by_place("eliminated") != 0),
        truncated=(games["ending"] == TRUNCATED).reshape(deals, players),
        effort=effort,
        replays=[replay.to_data() for replay in replays[: chunk.replays]],
        reasons=reasons if failures else None,
        failures=failures,
        luck=_luck(setup, policies, chunk, replays) if chunk.measures_luck else None,
    )


def _luck(setup: Setup, policies: Sequence[Policy], chunk: Chunk, replays: list[Replay]) -> Array:
    meter, luck = LuckMeter(setup, int(chunk.seeds[0])), np.zeros(chunk.lineups.shape)
    for (deal, rotation), replay in zip(np.ndindex(luck.shape), replays, strict=True):
        seated = [policies[owner] for owner in np.roll(chunk.lineups[deal], rotation)]
        luck[deal, rotation] = meter.measure(replay, seated)[rotation]
    return luck


def one_against_a_table(deals: int, players: int) -> Array:
    """Lineups of policy 0 against a table of policy 1."""
    return np.tile(np.minimum(np.arange(players), 1), (deals, 1))


def draw_opponents(lineups: Array, weights: Sequence[float], seed: int | Sequence[int]) -> Array:
    """Fill each place of policy 1 from a pool, whose members are numbered from 1."""
    chances = np.divide(weights, sum(weights))
    drawn = np.random.default_rng(seed).choice(len(weights), lineups.shape, p=chances)
    return np.asarray(lineups * (1 + drawn))
