"""From flat observations to many states that look like them."""

from typing import Any

import numpy as np

from turkeypigs_env.games import seeds
from turkeypigs_env.games.chance import EPISODES
from turkeypigs_env.games.encoder import FLAT, get_encoder
from turkeypigs_env.games.kernels import ALL_DETERMINIZED
from turkeypigs_env.games.observations import ObservationLike, check_observations
from turkeypigs_env.games.setup import Setup
from turkeypigs_env.support import checks, memory
from turkeypigs_env.support.compiled import Array

_ROUNDING = 0.01  # Of an observation that was stored with fewer digits.


def sample_states(setup: Setup, observations: ObservationLike, samples: Any, seed: Any) -> Array:
    """So many for each observation in turn, with the observer in seat 0."""
    game, rows = setup.game, np.atleast_2d(check_observations(setup.game, observations))
    samples = checks.integer(samples, "samples", 1)
    if not len(rows):
        raise ValueError("observations is empty")
    memory.check_fits(samples, len(rows) * game.state.STATE.itemsize, "samples")
    return states_like(setup, rows, seeds.batch_streams(seed, len(rows) * samples))


def states_like(setup: Setup, rows: Array, streams: Array) -> Array:
    """One for each stream of episodes, and equally many for each checked observation."""
    game, games = setup.game, setup.blank(len(streams))
    games["streams"][:, EPISODES] = streams
    if (row := game.kernels.sample_states(games, rows)) != ALL_DETERMINIZED:
        raise ValueError(f"observation {row} shows no game of {game.name} that is in play")
    _check_points(setup, games, rows, len(games) // len(rows))
    return games


def _check_points(setup: Setup, games: Array, rows: Array, samples: int) -> None:
    """An observation does not show the scoring, and a plan for another one would be wrong."""
    layout = setup.game.observation
    if columns := [layout.slices[part.name] for part in layout.parts if part.is_points]:
        firsts, seats = np.arange(0, len(games), samples), np.zeros(len(rows), np.int64)
        seen, _ = get_encoder(setup.game, FLAT).observe(games, firsts, seats)
        wrong = (np.abs(seen - rows)[:, np.r_[*columns]] > _ROUNDING).any(axis=1)
        if wrong.any():
            raise ValueError(
                f"the points in observation {wrong.argmax()} are not those of this scoring; give "
                "the options of the game that it came from"
            )
