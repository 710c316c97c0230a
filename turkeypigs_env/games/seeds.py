"""From the seeds that users give to the random streams of games."""

import zlib
from collections.abc import Sequence
from typing import Any, TypeAlias

import numpy as np

from turkeypigs_env.games.chance import EPISODES, scramble
from turkeypigs_env.jit import Array
from turkeypigs_env.support import checks

BatchSeed: TypeAlias = int | Sequence[int | None] | Array | None  # One seed, or one per game.


def check_seed(seed: Any) -> int | None:
    return None if seed is None else checks.integer(seed, "seed", 0)


def expand(seed: int | list[int] | None, count: int) -> Array:
    """Expand a seed into `count` seeds, which are unrelated to those of any other seed."""
    return np.random.SeedSequence(seed).generate_state(count, np.uint64)


def for_bot(stream: int, index: int) -> int:
    """Return the seed for one of several bots. It has 32 bits, which any library accepts."""
    return int(expand([stream, index], 1)[0]) % 2**32


def sequence_for(purpose: str, seed: int, number: int = 0) -> np.random.SeedSequence:
    """Return a seed sequence that is independent for each purpose and each `number`.

    Seeding with a list such as `[seed, 1]` would collide, as NumPy splits large seeds into lists.
    """
    return np.random.SeedSequence(seed, spawn_key=(number, zlib.crc32(purpose.encode())))


def derive(purpose: str, seed: int, count: int, number: int = 0) -> Array:
    """Derive `count` seeds for one purpose."""
    return sequence_for(purpose, seed, number).generate_state(count, np.uint64)


def random_for(purpose: str, seed: int, number: int = 0) -> np.random.Generator:
    return np.random.default_rng(sequence_for(purpose, seed, number))


def _as_64_bits(seed: Any) -> int:
    seed = check_seed(seed)
    return int(expand(seed, 1)[0]) if seed is None or seed >= 2**64 else int(seed)


def streams_of(seeds: Array) -> Array:
    streams: Any = scramble(seeds)  # type: ignore[arg-type]
    return np.asarray(streams)


def one_stream(seed: Any) -> Array:
    """Return the EPISODES stream for one game, in an array of length 1."""
    return streams_of(np.array([_as_64_bits(seed)], np.uint64))


def action_stream(games: Array) -> Array:
    """Return a stream for a batch's random actions, in an array of one. No game shares it."""
    return expand(int(games["streams"][0, EPISODES]), 1)


def batch_streams(seed: Any, count: int) -> Array:
    """Return an EPISODES stream for each game, given a list of seeds, one integer or None."""
    if seed is None or checks.is_integer(seed):
        return streams_of(expand(check_seed(seed), count))
    seeds = checks.items(seed, "seed, unless it is one integer,", count)
    return streams_of(np.array([_as_64_bits(each) for each in seeds], np.uint64))


def planning_streams(seed: Any, count: int, forks: int = 0) -> Array:
    """Return streams for a planner's games, which must differ from real games with the same seed.

    They must also differ from the games that they were forked from, so `forks` is the fork depth.
    """
    return streams_of(batch_streams(seed, count) ^ derive("imagined games", 0, 1, forks))


def seeded_streams(seed: Any, count: int) -> Array | None:
    """Like `batch_streams`, but return None if no seed is given, and mask a list's None entries."""
    if seed is None:
        return None
    streams = batch_streams(seed, count)
    unseeded = [] if checks.is_integer(seed) else [each is None for each in seed]
    if not any(unseeded):
        return streams
    return None if all(unseeded) else np.ma.array(streams, mask=unseeded)
