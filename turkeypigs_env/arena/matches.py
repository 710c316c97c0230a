"""Playing deals. A run is cut into chunks that do not depend on who plays them, or when."""

import copy
import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from turkeypigs_env.games import seeds
from turkeypigs_env.games.record import TRUNCATED
from turkeypigs_env.games.setup import Setup
from turkeypigs_env.policies import Policy
from turkeypigs_env.policies.tables import Tables
from turkeypigs_env.replays import Replay
from turkeypigs_env.support.compiled import Array

_CHUNKS_WANTED, _LEAST_DEALS, _MOST_DEALS = 32, 16, 256


@dataclass(frozen=True)
class Chunk:
    """Deals to play from every seat. Each row of `lineups` lists a deal's policies clockwise."""

    seeds: Array
    lineups: Array
    replays: int = 0  # How many of its first games to record.


@dataclass(frozen=True)
class Outcome:
    """Arrays by deal, rotation and place in the lineup. In rotation r, place 0 has seat r."""

    shares: Array
    scores: Array
    eliminated: Array
    truncated: Array  # By deal and rotation.
    effort: Array  # By policy: its decisions, and its seconds.
    replays: Sequence[dict[str, Any]] = ()

    ARRAYS = ("shares", "scores", "eliminated", "truncated")

    def fits(self, chunk: Chunk, policies: int) -> bool:
        by_place = (*chunk.lineups.shape, chunk.lineups.shape[1])
        shapes = (by_place, by_place, by_place, chunk.lineups.shape, (policies, 2))
        arrays = [getattr(self, key) for key in (*self.ARRAYS, "effort")]
        return len(self.replays) == min(chunk.replays, chunk.lineups.size) and all(
            array.shape == shape and array.dtype.kind in "bif"
            for array, shape in zip(arrays, shapes, strict=True)
        )

    @staticmethod
    def join(parts: Sequence["Outcome"]) -> "Outcome":
        arrays = {key: np.concatenate([getattr(p, key) for p in parts]) for key in Outcome.ARRAYS}
        effort = np.sum([part.effort for part in parts], axis=0)
        return Outcome(**arrays, effort=effort, replays=[r for part in parts for r in part.replays])


def cut(seed: int, lineups: Array, replays: int = 0) -> list[Chunk]:
    deals, players = lineups.shape
    size = min(max(math.ceil(deals / _CHUNKS_WANTED), _LEAST_DEALS), _MOST_DEALS)
    deal_seeds = seeds.expand(seed, deals)
    return [
        Chunk(deal_seeds[at : at + size], lineups[at : at + size], max(replays - at * players, 0))
        for at in range(0, deals, size)
    ]


def _warm_up(setup: Setup, policy: Policy) -> None:
    """Make one move off the clock, so that compiling is not counted as thinking."""
    if not policy.can_fail:
        tables = Tables(setup.game, setup.deal(seeds.one_stream(0)), [policy])
        tables.owners[0, 0] = 0
        policy.take_turns(tables, 0)


def play_chunk(setup: Setup, policies: Sequence[Policy], chunk: Chunk) -> Outcome:
    deals, players = chunk.lineups.shape
    players_seeds = np.random.SeedSequence(int(chunk.seeds[0])).generate_state(len(policies))
    policies = [copy.copy(policy) for policy in policies]
    for policy, seed in zip(policies, players_seeds, strict=True):
        _warm_up(setup, policy)
        policy.reset(int(seed))
    games = setup.deal(np.repeat(seeds.streams_of(chunk.seeds), players))
    tables = Tables(setup.game, games, policies)
    seat_of = (np.arange(players)[:, None] + np.arange(players)) % players  # By rotation and place.
    place_in = np.argsort(seat_of, axis=1)
    tables.owners[:, :players] = chunk.lineups[:, place_in].reshape(len(games), players)
    replays = [Replay.starting_at(setup, games[i]) for i in range(min(chunk.replays, len(games)))]
    tables.keep_log(len(replays), setup.max_decisions)

    effort = tables.play_on()

    def by_place(field: str) -> Array:
        by_seat = games[field][:, :players].reshape(deals, players, players)
        return np.take_along_axis(by_seat, seat_of[None], axis=2)

    for index, replay in enumerate(replays):
        replay.actions = tables.logged_actions(index)
        replay.players = [policies[owner].name for owner in tables.owners[index, :players]]
    won = by_place("won")
    return Outcome(
        shares=won / np.maximum(won.sum(axis=2, keepdims=True), 1),
        scores=by_place("points"),
        eliminated=by_place("eliminated") != 0,
        truncated=(games["ending"] == TRUNCATED).reshape(deals, players),
        effort=effort,
        replays=[replay.to_data() for replay in replays],
    )


def one_against_a_table(deals: int, players: int) -> Array:
    """Lineups of policy 0 against a table of policy 1."""
    return np.tile(np.minimum(np.arange(players), 1), (deals, 1))


def draw_opponents(lineups: Array, weights: Sequence[float], seed: int | Sequence[int]) -> Array:
    """Fill each place of policy 1 from a pool, whose members are numbered from 1."""
    chances = np.divide(weights, sum(weights))
    drawn = np.random.default_rng(seed).choice(len(weights), lineups.shape, p=chances)
    return np.asarray(lineups * (1 + drawn))
