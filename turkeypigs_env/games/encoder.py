"""From state records to the arrays that agents are given, in each observation mode."""

from collections.abc import Callable
from dataclasses import replace
from functools import cache, cached_property

import numpy as np

from turkeypigs_env.games import record
from turkeypigs_env.games.game import Game
from turkeypigs_env.games.kernels import legal_or_random
from turkeypigs_env.games.layout import Layout
from turkeypigs_env.games.observation_function import ObservationFunction
from turkeypigs_env.games.protocols import MovesModule
from turkeypigs_env.games.record import FINISHED, PLAYING, TRUNCATED
from turkeypigs_env.jit import Array, Record, atomic_kernel, fill, inline, jit, kernel
from turkeypigs_env.jit.intrinsics import copier, prefetcher
from turkeypigs_env.support import checks

LOOK_AHEAD = 2  # Prefetch this far ahead, as a big batch does not fit in the CPU's cache.
_prefetch_events = prefetcher([0, 2 * record.EVENT_WIDTH - 1])
FLAT, MOVES, COMPACT = "flat", "moves", "compact"
_MASK_DTYPE = np.dtype(np.int8)


class ModeKernels:
    """The compiled entry points of one mode.

    `write(g, seat, lookup, row)` writes one observation into `row`, using the mode's lookup array.
    """

    def __init__(
        self, game: Game, mode: str, write: Callable[[Record, int, Array, Array], None]
    ) -> None:
        namespace = replace(game.namespace, name=f"{game.name}_{mode}")
        play, new_episode, wait = game.kernels.play, game.kernels.new_episode, game.wait
        is_deciding, copy_mask = game.rules.is_deciding, copier(game.num_actions)
        prefetch = prefetcher(record.prefetch_offsets(game.state.STATE))

        @inline
        @namespace
        def observe_seat(g: Record, seat: int, lookup: Array, row: Array, mask: Array) -> None:
            write(g, seat, lookup, row)
            if is_deciding(g, seat):
                copy_mask(mask, g.legal)
            else:
                fill(mask, 0)
                mask[wait] = 1

        @atomic_kernel
        @namespace
        def observe_one(games: Array, seat: int, lookup: Array, row: Array, mask: Array) -> None:
            observe_seat(games[0], seat, lookup, row, mask)

        @kernel
        @namespace
        def observe(
            games: Array, indices: Array, seats: Array, lookup: Array, rows: Array, masks: Array
        ) -> None:
            for row in range(len(indices)):
                prefetch(games[indices[min(row + LOOK_AHEAD, len(indices) - 1)]])
                observe_seat(games[indices[row]], seats[row], lookup, rows[row], masks[row])

        @kernel
        @namespace
        def step(
            first: int,
            last: int,
            games: Array,
            actions: Array,
            finished: Array,
            lookup: Array,
            rows: Array,
            masks: Array,
            seats: Array,
            rewards: Array,
            terminated: Array,
            truncated: Array,
            replaced: Array,
        ) -> None:
            """Step each game. If `finished` has room, a game that ends is saved and reset."""
            for index in range(first, last):
                prefetch(games[min(index + 2 * LOOK_AHEAD, last - 1)])
                soon = games[min(index + LOOK_AHEAD, last - 1)]
                _prefetch_events(soon.events[record.next_event(soon)])
                g = games[index]
                if g.ending == PLAYING:
                    action = legal_or_random(g, actions[index])
                    replaced[index] = action != actions[index]
                    play(g, action)
                    record.collect_rewards(g, rewards[index])
                else:
                    replaced[index] = False
                    fill(rewards[index], 0)
                terminated[index], truncated[index] = g.ending == FINISHED, g.ending == TRUNCATED
                if g.ending != PLAYING and len(finished):
                    finished[index] = g
                    new_episode(g)
                seats[index] = g.to_act
                observe_seat(g, g.to_act, lookup, rows[index], masks[index])

        self.observe_one, self.observe, self.step = observe_one, observe, step
        self.namespace, self.observe_seat = namespace, observe_seat  # For other kernels.


class Encoder:
    """Every interface and policy gets its observations here, in arrays that are never reused."""

    function: ObservationFunction | None = None

    def __init__(self, game: Game, mode: str, layout: Layout, write: Callable[..., None]) -> None:
        self._game, self.mode, self.layout = game, mode, layout
        self._size, self.dtype, self._num_actions = layout.size, layout.low.dtype, game.num_actions
        self.shape: tuple[int, ...] = (layout.size,)
        self.kernels = ModeKernels(game, mode, write)
        self.state_low = np.append(game.observation.low, game.observer.SECRETS.low)
        self.state_high = np.append(game.observation.high, game.observer.SECRETS.high)

    @cached_property
    def lookup(self) -> Array:
        """The precomputed array that this mode's kernels read, which is empty if they need none."""
        probs = getattr(self._game.moves, "probs", None) if self.mode == MOVES else None
        return probs() if probs else np.zeros(0, np.float32)

    def empty(self, count: int) -> tuple[Array, Array]:
        """Allocate uninitialised arrays for `count` observations and masks."""
        return (
            np.empty((count, self._size), self.dtype),
            np.empty((count, self._num_actions), _MASK_DTYPE),
        )

    def empty_one(self) -> tuple[Array, Array]:
        return np.empty(self._size, self.dtype), np.empty(self._num_actions, _MASK_DTYPE)

    def observe_one(self, games: Array, seat: int) -> dict[str, Array]:
        """Return one seat's observation of `games[0]`, as PettingZoo's dict."""
        observation, mask = self.empty_one()
        self.kernels.observe_one(games, seat, self.lookup, observation, mask)
        return {"observation": observation, "action_mask": mask}

    def observe(self, games: Array, indices: Array, seats: Array) -> tuple[Array, Array]:
        """The observation and mask of one seat in each of these games."""
        observations, masks = self.empty(len(indices))
        self.kernels.observe(games, indices, seats, self.lookup, observations, masks)
        return observations, masks

    def observe_all(self, games: Array, num_players: int) -> Array:
        """Return every seat's observation, indexed by game and then by seat."""
        shape = (len(games), num_players)
        observations, _ = self.observe(games, *np.indices(shape).reshape(2, -1))
        return observations.reshape(*shape, *self.shape)

    def global_state(self, games: Array) -> Array:
        """Seat 0's flat observation followed by what is hidden, for each game."""
        states = np.empty((len(games), len(self.state_low)), np.float32)
        self._game.kernels.global_state(games, states)
        return states


class FunctionEncoder(Encoder):
    """Passes flat observations through a user's function. Its layout and kernels are flat's."""

    function: ObservationFunction

    def __init__(self, flat: Encoder, function: ObservationFunction) -> None:
        vars(self).update(vars(flat))  # `Encoder.__init__` would build the kernels again.
        self.function, self.shape = function, function.shape

    def observe_one(self, games: Array, seat: int) -> dict[str, Array]:
        seen = super().observe_one(games, seat)
        return seen | {"observation": self.function(seen["observation"][None])[0]}

    def observe(self, games: Array, indices: Array, seats: Array) -> tuple[Array, Array]:
        flat, masks = super().observe(games, indices, seats)
        return self.function(flat), masks


def _plain_encoder(
    game: Game, mode: str, layout: Layout, observe: Callable[[Record, int, Array], None]
) -> Encoder:
    @inline
    @replace(game.namespace, name=f"{game.name}_{mode}")
    def write(g: Record, seat: int, _lookup: Array, row: Array) -> None:
        observe(g, seat, row)

    return Encoder(game, mode, layout, write)


def _moves_encoder(game: Game, moves: MovesModule) -> Encoder:
    layout = moves.MOVES
    low, high, per_unit = layout.low, layout.high, 1 / layout.units
    to_scale = layout.span([part for part in layout.parts if not part.is_in_range]).stop

    @jit
    @game.namespace
    def write_moves(g: Record, seat: int, probs: Array, row: Array) -> None:
        moves.describe(g, seat, probs, row)
        for index in range(to_scale):
            row[index] = min(max(row[index] * per_unit[index], low[index]), high[index])

    return Encoder(game, MOVES, layout, write_moves)


@cache
def encoders_of(game: Game) -> dict[str, Encoder]:
    """Return an encoder for each observation mode that the game has."""
    encoders = {FLAT: _plain_encoder(game, FLAT, game.observation, game.observer.observe)}
    if game.moves:
        encoders[MOVES] = _moves_encoder(game, game.moves)
    if compact := game.compact:
        encoders[COMPACT] = _plain_encoder(game, COMPACT, compact.COMPACT, compact.observe_compact)
    return encoders


def get_encoder(game: Game, mode: str, field: str = "observation") -> Encoder:
    encoders = encoders_of(game)
    return encoders[checks.one_of(mode, field, encoders)]
