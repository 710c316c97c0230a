"""Starting games with mixed player counts, or from positions."""

import os
from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Any, TypeAlias

import numpy as np

from turkeypigs_env.games import seeds
from turkeypigs_env.games.chance import EPISODES
from turkeypigs_env.games.observation_function import ModeOrFunction
from turkeypigs_env.games.positions import Position, gather_positions
from turkeypigs_env.games.setup import Setup, as_bytes
from turkeypigs_env.jit import Array
from turkeypigs_env.support import checks
from turkeypigs_env.support.files import hash_of

_Source: TypeAlias = Mapping[str, Any] | str | os.PathLike[str]
StartPositions: TypeAlias = _Source | Sequence[_Source] | None
MAX_COUNTS = 100
# Drawing a start must not advance a game's stream, or a seed would deal other cards than it does
# at a fixed player count. So the draw is a hash of the stream and this number.
_SALT = seeds.derive("starts", 0, 1)


class Starts:
    """Deals games at a player count that is drawn for each, with equal chances for each entry."""

    def __init__(self, setup: Setup, counts: Sequence[int]) -> None:
        self.setup, self.counts = setup, tuple(counts)
        self._templates = setup.stack(setup.with_players(count).blank(1) for count in counts)

    def __len__(self) -> int:
        return len(self._templates)

    def identity(self) -> str:
        return hash_of([self._templates])

    def deal(
        self, games: Array, indices: Array, positions: list[Any] | None = None
    ) -> Array | None:
        """Start these games anew, each from its own stream, or from its entry in `positions`.

        Return the seat that the learner must take in each, or None if any seat will do.
        """
        streams = games["streams"][indices, EPISODES]
        drawn = seeds.streams_of(streams ^ _SALT) % np.uint64(len(self))
        fresh = self.setup.from_bytes(as_bytes(self._templates)[drawn])
        fresh["streams"][:, EPISODES] = streams
        seats = self._deal_hidden(fresh, drawn)
        self.setup.restore_into(fresh, positions, self.counts)
        if positions and seats is not None:
            seats = np.where([each is None for each in positions], seats, fresh["to_act"])
        as_bytes(games)[indices] = as_bytes(fresh)
        return seats

    def _deal_hidden(self, games: Array, drawn: Array) -> Array | None:
        self.setup.game.kernels.deal(games, np.arange(len(games)))
        return None


class PositionStarts(Starts):
    """Deals games from positions, with the face-down pieces shuffled anew.

    The secret choices in a position are taken back, so that whoever holds those seats makes them
    again. Play then reaches the acting seat, which sees what it saw in the position.
    """

    def __init__(self, setup: Setup, counts: Sequence[int], given: Any) -> None:
        self.setup, self.counts = setup, tuple(counts)
        secret_field = getattr(setup.game.position, "SECRET_CHOICES", "")
        seats, templates = [], []
        for name, data in gather_positions(given):
            own = setup.for_position(data, counts)
            seats.append(own.restore(data, name)[0].to_act)
            position = Position.of(data)
            _check_same_rules(own, position, name)
            position.pop(secret_field, None)
            templates.append(own.restore(position, name))
        self._templates, self._seats = setup.stack(templates), np.array(seats)

    def identity(self) -> str:
        return hash_of([self._templates, self._seats])

    def _deal_hidden(self, games: Array, drawn: Array) -> Array:
        self.setup.game.kernels.redraw_chance(games)
        return np.asarray(self._seats[drawn])


def _check_same_rules(setup: Setup, position: Position, name: str) -> None:
    if position.options is None:
        return
    try:
        options = Setup(setup.game, position.options).options
    except ValueError as error:
        raise ValueError(f"{name}: its options: {error}") from None
    options.pop("max_turns", None)  # That only cuts a game short.
    if difference := next(_differences(options, setup.options), None):
        key, theirs, ours = difference
        raise ValueError(
            f"{name} is a position of other rules: its {key} is {theirs}, but this game's is "
            f"{ours}. Give the rules that it was played under"
        )


def _differences(
    first: Mapping[str, Any], second: Mapping[str, Any], prefix: str = ""
) -> Iterator[tuple[str, Any, Any]]:
    for key, value in first.items():
        if isinstance(value, dict) and value.keys() == second[key].keys():
            yield from _differences(value, second[key], f"{prefix}{key}.")
        elif value != second[key]:
            yield prefix + key, value, second[key]


def starts_for(setup: Setup, positions: Any, counts: Sequence[int] = ()) -> Starts | None:
    """Return None if every game is simply dealt for the setup's player count."""
    if positions is not None:
        return PositionStarts(setup, counts or [setup.num_players], positions)
    return Starts(setup, counts) if len(set(counts)) > 1 else None


def setup_and_starts(
    function: Callable[..., Any],
    game: str,
    num_players: Any,
    positions: Any,
    options: Mapping[str, Any],
    reward: str,
    observation: ModeOrFunction,
) -> tuple[Setup, Starts | None]:
    """Like `Setup.for_call`, for a player count or a list of them. The setup has the largest."""
    is_list = isinstance(num_players, list | tuple | range) or np.ndim(num_players) > 0
    given = checks.items(num_players, "num_players", 1, MAX_COUNTS) if is_list else [num_players]
    counts = [Setup.for_call(function, game, each, options).num_players for each in given]
    setup = Setup.for_call(function, game, max(counts), options, reward, observation)
    return setup, starts_for(setup, positions, counts)
