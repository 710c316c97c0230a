"""From flat observations to many states that look like them."""

from typing import Any

import numpy as np

from turkeypigs_env.games import seeds
from turkeypigs_env.games.chance import EPISODES
from turkeypigs_env.games.kernels import ALL_DETERMINIZED
from turkeypigs_env.games.observations import ObservationLike, check_observations, check_scoring
from turkeypigs_env.games.setup import Setup
from turkeypigs_env.support import checks, memory
from turkeypigs_env.support.compiled import Array


def sample_states(setup: Setup, observations: ObservationLike, samples: Any, seed: Any) -> Array:
    """So many for each observation in turn, with the observer in seat 0."""
    game, rows = setup.game, np.atleast_2d(check_observations(setup.game, observations))
    samples = checks.integer(samples, "samples", 1)
    if not len(rows):
        raise ValueError("observations is empty")
    memory.check_fits(samples, len(rows) * game.state.STATE.itemsize, "samples")
    return states_like(setup, rows, seeds.imagined_streams(seed, len(rows) * samples))


def states_like(setup: Setup, rows: Array, streams: Array) -> Array:
    """One for each stream of episodes, and equally many for each checked observation."""
    check_scoring(setup, rows)
    game, games = setup.game, setup.blank(len(streams))
    games["streams"][:, EPISODES] = streams
    if (row := game.kernels.sample_states(games, rows)) != ALL_DETERMINIZED:
        raise ValueError(f"observation {row} shows no game of {game.name} that is in play")
    return games
