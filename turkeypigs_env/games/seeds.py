"""From the seeds that users give to the random streams of games."""

import zlib
from collections.abc import Sequence
from typing import Any, TypeAlias

import numpy as np

from turkeypigs_env.games.chance import EPISODES, scramble
from turkeypigs_env.jit import Array
from turkeypigs_env.support import checks

BatchSeed: TypeAlias = int | Sequence[int | None] | Array | None  # One, or one for each game.


def check_seed(seed: Any) -> int | None:
    return None if seed is None else checks.integer(seed, "seed", 0)


def expand(seed: int | list[int] | None, count: int) -> Array:
    """Many seeds from one, unrelated to those of any other seed."""
    return np.random.SeedSequence(seed).generate_state(count, np.uint64)


def sequence_for(purpose: str, seed: int, number: int = 0) -> np.random.SeedSequence:
    """Chance of its own for each purpose, and for each numbered use of it.

    A list such as `[seed, 1]` would not do, as NumPy reads some larger seed as the same list.
    """
    return np.random.SeedSequence(seed, spawn_key=(number, zlib.crc32(purpose.encode())))


def derive(purpose: str, seed: int, count: int, number: int = 0) -> Array:
    """Many seeds for one purpose."""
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
    """The stream of episodes for one game, as an array of one."""
    return streams_of(np.array([_as_64_bits(seed)], np.uint64))


def action_stream(games: Array) -> Array:
    """For a batch's random actions, as an array of one. No game draws the same bits."""
    return expand(int(games["streams"][0, EPISODES]), 1)


def batch_streams(seed: Any, count: int) -> Array:
    """A stream of episodes for each game, from a list of seeds, one integer or None."""
    if seed is None or checks.is_integer(seed):
        return streams_of(expand(check_seed(seed), count))
    seeds = checks.items(seed, "seed, unless it is one integer,", count)
    return streams_of(np.array([_as_64_bits(each) for each in seeds], np.uint64))


def imagined_streams(seed: Any, count: int, forks: int = 0) -> Array:
    """For a planner's games, which must not share the future of real ones of the same seed.

    Nor that of the games that they were forked from, so `forks` counts the forks that led here.
    """
    return streams_of(batch_streams(seed, count) ^ derive("imagined games", 0, 1, forks))


def asked_streams(seed: Any, count: int) -> Array | None:
    """Like `batch_streams`, but None where no seed is given. In a list, such games are masked."""
    if seed is None:
        return None
    streams = batch_streams(seed, count)
    unseeded = [] if checks.is_integer(seed) else [each is None for each in seed]
    if not any(unseeded):
        return streams
    return None if all(unseeded) else np.ma.array(streams, mask=unseeded)
