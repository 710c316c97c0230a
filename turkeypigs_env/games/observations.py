"""Check, split, convert and determinize the observations that users pass in."""

import functools
from collections.abc import Mapping
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import ArrayLike

from turkeypigs_env.games import GAMES, get_game, seeds
from turkeypigs_env.games.chance import CHANCE, EPISODES
from turkeypigs_env.games.encoder import FLAT, MOVES, Encoder, encoders_of, get_encoder
from turkeypigs_env.games.game import Game
from turkeypigs_env.games.setup import DEFAULT_PLAYERS, Setup
from turkeypigs_env.jit import Array
from turkeypigs_env.support import checks, machine

ObservationLike: TypeAlias = ArrayLike | Mapping[str, ArrayLike]
_SCALE_THAT_FITS = 2.0**-10  # At this `point_scale`, no scoring's points are clipped.
ROUNDING = 0.01  # The tolerance for observations that were stored at a lower precision.
_OTHER_SCORING = "are not those of this scoring; give the options of the game that it came from"


def check_observations(game: Game, observations: ObservationLike, mode: str = FLAT) -> Array:
    """Check one observation or a batch, and return contiguous float32 that kernels can read."""
    if isinstance(observations, Mapping) and "observation" in observations:
        observations = observations["observation"]
    layout = get_encoder(game, mode, "mode").layout
    try:
        rows = np.require(observations, np.float32, ["C", "A", "W"])
    except (TypeError, ValueError):
        raise ValueError(f"observation must be numbers, not {checks.shown(observations)}") from None
    if rows.ndim not in (1, 2) or rows.shape[-1] != layout.size:
        modes = {(each.layout.size,): name for name, each in encoders_of(game).items()}
        given = modes.get(rows.shape[-1:]) if rows.ndim in (1, 2) else None
        raise ValueError(
            f"an observation of {game.env_name} has {layout.size} numbers, not shape {rows.shape}"
            + (f"; that is the mode {given!r}, and this takes {mode!r}" if given else "")
        )
    if not ((rows >= layout.low) & (rows <= layout.high)).all():
        raise ValueError(f"the observation is outside the space of {game.env_name}; was it scaled?")
    return rows


def check_masks(game: Game, action_mask: ArrayLike, rows: Array) -> Array:
    """Check the masks of these checked observations, and return them as an int8 batch."""
    masks = np.asarray(action_mask)
    expected = (*rows.shape[:-1], game.num_actions)
    if masks.shape != expected or masks.dtype.kind not in "biuf":
        raise ValueError(
            f"action_mask must be 0s and 1s of shape {expected}, "
            f"not {checks.shown(action_mask)} of shape {masks.shape}"
        )
    legal = masks.max(initial=0)  # As in an image, 255 may stand for 1.
    if not (legal <= 255 and ((masks == 0) | (masks == legal)).all()):
        raise ValueError(
            "action_mask must be 1 for a legal action and 0 for the others, not "
            f"{checks.shown(np.unique(masks).tolist())}; a mask for logits needs `mask == 0`"
        )
    masks = np.atleast_2d(masks != 0).astype(np.int8, order="C")
    if not masks.any(axis=1).all():
        raise ValueError("action_mask allows no action")
    return masks


def observed_again(setup: Setup, rows: Array) -> Array:
    """Recompute checked flat observations under `setup`. Rows with no game in play become NaN."""
    again = np.full_like(rows, np.nan)
    setup.game.kernels.observe_again(setup.blank(1), rows, again)
    return again


def shows_the_end(game: Game, rows: Array) -> Array:
    if "phase" not in game.observation.slices:
        return np.zeros(len(rows), bool)
    over = game.observation.slices["phase"].start + game.state.PHASES.index("over")
    return np.asarray(rows[:, over] > 0.5)


def _under_other_scoring(setup: Setup, rows: Array) -> Array:
    """Mark the points that differ from what the observed cards earn under this setup's scoring."""
    holds_points = setup.game.observation.holds_points
    if not holds_points.any():
        return np.zeros(rows.shape, bool)
    return np.asarray((np.abs(observed_again(setup, rows) - rows) > ROUNDING) & holds_points)


def check_scoring(setup: Setup, rows: Array) -> None:
    if (wrong := _under_other_scoring(setup, rows).any(axis=1)).any():
        raise ValueError(f"the points in observation {wrong.argmax()} {_OTHER_SCORING}")


def convert(setup: Setup, encoder: Encoder, rows: Array) -> Array:
    """Convert a checked batch of flat observations to the encoder's mode."""
    if encoder.mode == FLAT:
        return rows
    if encoder.layout.holds_points.any():
        check_scoring(setup, rows)
    return (_as_moves if encoder.mode == MOVES else _as_compact)(setup, encoder, rows)


def _as_moves(setup: Setup, encoder: Encoder, rows: Array) -> Array:
    game, games, is_valid = setup.game, setup.blank(len(rows)), np.zeros(len(rows), bool)
    game.kernels.sample_states(games, rows, is_valid)
    is_over = shows_the_end(game, rows)
    if (wrong := ~(is_valid | is_over)).any():
        raise ValueError(f"observation {wrong.argmax()} shows no game of {game.name}")
    games["phase"][is_over] = game.state.PHASES.index("over")  # This mode then shows nothing else.
    return encoder.observe(games, np.arange(len(rows)), np.zeros(len(rows), np.int64))[0]


def _as_compact(setup: Setup, encoder: Encoder, rows: Array) -> Array:
    seen = setup.game.observation.split(rows)
    seen["num_players"] = seen["seated"].sum(axis=1)
    observations, _ = encoder.empty(len(rows))
    for part in encoder.layout.parts:
        numbers, at = seen[part.name], encoder.layout.slices[part.name]
        if numbers.shape[1:] != part.shape:  # The flat part is one-hot.
            numbers = numbers @ np.arange(1, numbers.shape[-1] + 1)
        capped = np.minimum(np.rint(numbers), part.high)
        observations[:, at] = capped.reshape(len(rows), at.stop - at.start)
    return observations


def observation_slices(game: str, mode: str = FLAT) -> dict[str, slice]:
    """Tell where each named part lies in an observation.

    Args:
        game: The game's name.
        mode: `"flat"`, `"moves"` or `"compact"`.

    Returns:
        A slice for each part, in order. The game's page says what the parts mean.

    Examples:
        >>> observation_slices("happy_turkey_day")["hands"]
        slice(14, 39, None)
    """
    return dict(get_encoder(get_game(game), mode, "mode").layout.slices)


def observation_parts(
    game: str,
    observation: ObservationLike,
    mode: str = FLAT,
    *,
    num_players: int = DEFAULT_PLAYERS,
    **options: Any,
) -> dict[str, Array]:
    """Split observations into named parts, with their scaling undone.

    Args:
        game: The game's name.
        observation: Shape `(size,)` or `(batch, size)`, or PettingZoo's dict.
        mode: That of the observation: `"flat"`, `"moves"` or `"compact"`.
        num_players, options: Those of the game. Under your own `scoring`, the parts that hold
            points need it, as observations scale them to the size of the default table's.

    Returns:
        A `float32` array for each part, in the shape on the game's page, after any batch axis.

    Examples:
        >>> observations = GameBatch("happy_turkey_day", 8).reset().observations
        >>> observation_parts("happy_turkey_day", observations)["coops"].shape
        (8, 5, 5)
    """
    found = get_game(game)
    rows = check_observations(found, observation, mode)
    parts = get_encoder(found, mode).layout.split(rows)
    if options:
        setup = Setup.for_call(observation_parts, game, num_players, options, observation=mode)
        return parts | _true_points(setup, rows)
    has_points = mode == FLAT and found.observation.holds_points.any()
    if has_points and not _has_default_points(found, np.array(rows, ndmin=2)):
        return _PartsWithoutPoints(
            {part.name: parts[part.name] for part in found.observation.parts if not part.is_points}
        )
    return parts


class _PartsWithoutPoints(dict[str, Array]):
    """Parts that omit the points, so that a bot that never reads them works under any scoring."""

    def __missing__(self, name: str) -> Array:
        if any(name in game.observation.slices for game in GAMES.values()):
            raise ValueError(f"the points in this observation {_OTHER_SCORING}")
        raise KeyError(name)


def _has_default_points(game: Game, rows: Array) -> bool:
    # Read a finished game as the start of a round, and ignore the 0 points of eliminated seats.
    is_over, phase = shows_the_end(game, rows), game.observation.slices["phase"]
    rows[is_over, phase] = np.arange(phase.stop - phase.start) == 0
    is_eliminated = is_over[:, None] & (rows == 0)
    return not (_under_other_scoring(_default_setup(game), rows) & ~is_eliminated).any()


@functools.cache
def _default_setup(game: Game) -> Setup:
    return Setup(game, {})


def _true_points(setup: Setup, observations: Array) -> dict[str, Array]:
    """Return the parts that hold points, converted back to the points of the setup's scoring."""
    layout, rows = setup.encoder.layout, np.atleast_2d(observations).copy()
    names = [part.name for part in layout.parts if part.is_points]
    if not names:
        return {}
    games = setup.blank(1)
    if setup.encoder.mode != FLAT:  # Only flat rows can be determinized to undo clipping.
        parts = layout.split(observations / np.float32(games[0].point_scale))
        return {name: parts[name].round(3) for name in names}
    check_scoring(setup, rows)
    scales = np.full((len(rows), 1), games[0].point_scale, np.float32)
    games[0].point_scale = _SCALE_THAT_FITS
    clipped = ((np.abs(rows) == layout.high) & layout.holds_points).any(axis=1)
    for index in clipped.nonzero()[0]:
        if setup.game.kernels.determinize_one(games, rows[index], 0):
            rows[index] = setup.encoder.observe_one(games, 0)["observation"]
            scales[index] = _SCALE_THAT_FITS
    parts = layout.split((rows / scales).reshape(observations.shape))
    return {name: np.rint(parts[name]) for name in names}


def convert_observation(
    game: str,
    observation: ObservationLike,
    to: str,
    *,
    num_players: int = DEFAULT_PLAYERS,
    **options: Any,
) -> Array:
    """Turn flat observations into those that an environment in another mode would have given.

    Args:
        game: The game's name.
        observation: Shape `(size,)` or `(batch, size)`, or PettingZoo's dict.
        to: The mode: `"moves"`, `"compact"`, or `"flat"` for a copy.
        num_players, options: Those of the game. Only `scoring` matters, as an observation shows
            the others.

    Returns:
        A new array, of one observation or a batch.

    Examples:
        >>> flat = GameBatch("happy_turkey_day", 8).reset().observations
        >>> moves = convert_observation("happy_turkey_day", flat, "moves")
        >>> observation_parts("happy_turkey_day", moves, "moves")["card_points"].shape
        (8, 6)
    """
    setup = Setup.for_call(convert_observation, game, num_players, options)
    encoder, flat = get_encoder(setup.game, to, "to"), check_observations(setup.game, observation)
    converted = convert(setup, encoder, np.array(flat, ndmin=2))
    return converted.reshape(*flat.shape[:-1], encoder.layout.size)


def determinize(setup: Setup, observation: ObservationLike, seed: int | None, seat: int) -> Array:
    """Sample a state that gives this observation from `seat`. Return it in an array of one."""
    row = check_observations(setup.game, observation)
    if row.ndim != 1:
        raise ValueError(f"give one observation, not a batch of {len(row)}")
    stream = seeds.one_stream(seed)

    def seen_from(observer: int) -> Array:
        games = setup.blank(1)
        games["streams"][:, CHANCE] = stream
        if not setup.game.kernels.determinize_one(games, row, observer):
            raise ValueError(f"the observation shows no game of {setup.game.name} that is in play")
        return games

    games = seen_from(0)  # Seat 0 always exists, and the result gives the number of players.
    seat = checks.integer(seat, "seat", 0, int(games[0].num_players) - 1)
    return seen_from(seat) if seat else games


def sample_position(
    game: str,
    observation: ObservationLike,
    seed: int | None = None,
    seat: int = 0,
    *,
    num_players: int = DEFAULT_PLAYERS,
    **options: Any,
) -> dict[str, Any]:
    """Draw a position that the observer cannot tell from the real one (a determinization).

    Args:
        game: The game's name.
        observation: One observation of a game in play: shape `(size,)`, or PettingZoo's dict.
        seed: For what is hidden.
        seat: Where the observer is put, as observations do not say where it sits.
        num_players, options: Accepted so that a constructor's keywords can be passed on. The
            result does not depend on them.

    Returns:
        A position, for `reset(options={"position": ...})`.

    Examples:
        >>> observation = GameBatch("happy_turkey_day", 1).reset().observations[0]
        >>> sample_position("happy_turkey_day", observation, seed=0)["phase"]
        'diet'
    """
    setup = Setup.for_call(sample_position, game, num_players, options)
    # A plain dict has no options, which an observation shows only in part.
    return dict(setup.snapshot(determinize(setup, observation, seed, seat)[0]))


def sample_states(setup: Setup, observations: ObservationLike, samples: Any, seed: Any) -> Array:
    """Draw `samples` states that fit each observation in turn, with the observer in seat 0."""
    game, rows = setup.game, np.atleast_2d(check_observations(setup.game, observations))
    samples = checks.integer(samples, "samples", 1)
    if not len(rows):
        raise ValueError("observations is empty")
    machine.check_fits(samples, len(rows) * game.state.STATE.itemsize, "samples")
    check_scoring(setup, rows)
    return states_like(setup, rows, seeds.planning_streams(seed, len(rows) * samples))


def states_like(setup: Setup, rows: Array, streams: Array) -> Array:
    """Draw a state for each of `streams`, equally many for each checked observation in `rows`."""
    game, games, is_valid = setup.game, setup.blank(len(streams)), np.zeros(len(streams), bool)
    games["streams"][:, EPISODES] = streams
    game.kernels.sample_states(games, rows, is_valid)
    if not is_valid.all():
        row = is_valid.argmin() * len(rows) // len(games)
        raise ValueError(f"observation {row} shows no game of {game.name} that is in play")
    return games
