"""The base classes of policies, their errors, and helpers for sampling actions."""

import contextlib
import copy
from collections.abc import Iterator
from typing import Any, Self, TypeAlias

import numpy as np
from numpy.typing import ArrayLike

from turkeypigs_env.games import seeds
from turkeypigs_env.games.encoder import FLAT, Encoder, get_encoder
from turkeypigs_env.games.kernels import ALL_DETERMINIZED
from turkeypigs_env.games.observation_function import ObservationFunction
from turkeypigs_env.games.observations import (
    ObservationLike,
    check_masks,
    check_observations,
    convert,
)
from turkeypigs_env.games.setup import Setup
from turkeypigs_env.jit import Array
from turkeypigs_env.players.kernels import CompiledPlayer, pick_each

RAISED, ILLEGAL, TIMEOUT, DIED = "raised", "illegal", "timeout", "died"
# Maps the name of each setting to its value or hash, and the path of each file to its hash.
Identity: TypeAlias = dict[str, str] | None
GameSeat: TypeAlias = tuple[int, int]  # A game's index, and a seat.


class PolicyError(RuntimeError):
    """A policy raised, played an illegal move, ran out of time or died.

    Args:
        message: What happened.
        policy: The policy's name. It is kept as an attribute.
        position: The game that it was playing, or None. It is kept as an attribute.

    Examples:
        >>> try:
        ...     evaluate("happy_turkey_day", lambda seen, masks: masks.argmin(axis=1), games=4)
        ... except PolicyError as error:
        ...     print(error.position["phase"])
        diet
    """

    reason, traceback = RAISED, ""  # The arena records these when the policy forfeits.

    def __init__(
        self, message: str, policy: str = "", position: dict[str, Any] | None = None
    ) -> None:
        super().__init__(message)
        self.policy, self.position = policy, position


class WrongGameError(ValueError):
    def __init__(self, policy: str, made_for: object, game: str) -> None:
        super().__init__(policy, made_for, game)

    def __str__(self) -> str:
        return "{} was made for {}, not {}".format(*self.args)


class Policy:
    """A player, as `load_policy` gives it.

    Its methods take one decision or a batch: a flat `observation` of shape `(size,)` or
    `(batch, size)`, and `action_mask` of shape `(actions,)` or `(batch, actions)`. It converts the
    observations for a player that wants another mode.

    Args:
        setup: The game, player count and options that it plays under, as `load_policy` makes it.
        name: How results name it. It is kept as an attribute.

    Examples:
        >>> policy = load_policy("random", "happy_turkey_day")
        >>> step = GameBatch("happy_turkey_day", 1).reset()
        >>> policy.probabilities(step.observations[0], step.action_masks[0])[5:8]
        array([0. , 0.2, 0.2])
    """

    can_fail = False  # Whether callers must be ready for a PolicyError.
    is_sb3 = False
    # Whether its moves are known to be sampled from exactly what `action_weights` returns.
    has_exact_probabilities = False
    has_memory = False  # If so, it needs the hooks below, and cannot play through `act`.
    observation_mode = FLAT  # The mode of the observations for `action_weights` and `decide`.
    observation_function: ObservationFunction | None = None  # The policy applies it itself.

    def __init__(self, setup: Setup, name: str) -> None:
        self.setup, self.name = setup, name
        self._random = np.random.default_rng()

    def __repr__(self) -> str:
        return f"<policy {self.name} for {self.setup.game.env_name}>"

    def reset(self, seed: int | None = None) -> None:
        """Seed the policy's own chance."""
        self._random = np.random.default_rng(seeds.check_seed(seed))

    def with_setup(self, setup: Setup) -> "Policy":
        """Return a copy of the policy for another player count or other options of its game."""
        twin = copy.copy(self)
        twin.setup = setup
        twin.forget_games()
        return twin

    def with_new_process(self) -> Self:
        """Return the policy itself or, if it is remote, a copy that gets a new process."""
        return self

    def close(self) -> None:
        """End its process, if it has one. `reset` starts another."""

    def identity(self) -> Identity:
        """Return the settings and hashes that fix its moves. None if unknown, as for an object."""
        return None

    def stop_sampling(self) -> None:
        raise ValueError(f"deterministic applies to trained policies, not to {self.name}")

    def act(self, observation: ObservationLike, action_mask: ArrayLike) -> Any:
        """An `int` for one decision, or an integer array of shape `(batch,)`."""
        rows, masks, deciding, is_batch = self._checked(observation, action_mask)
        actions = np.full(len(rows), self.setup.game.wait)
        if deciding.any():
            draws = self._draws(deciding)
            actions[deciding] = self.decide(self._convert(rows[deciding]), masks[deciding], draws)
        return actions if is_batch else int(actions[0])

    def probabilities(self, observation: ObservationLike, action_mask: ArrayLike) -> Array:
        """The chance of each action, in the shape of the mask.

        `search` gives all of it to the move that one search found. Your own policy has this only
        if it has a `probabilities` method, and raises `NotImplementedError` otherwise.
        """
        rows, masks, deciding, is_batch = self._checked(observation, action_mask)
        weights = masks.astype(np.float64)
        if deciding.any():
            seen = self._convert(rows[deciding])
            weights[deciding] = self.action_weights(seen, masks[deciding], self._draws(deciding))
        weights /= weights.sum(axis=1, keepdims=True)
        return weights if is_batch else np.asarray(weights[0])

    @property
    def _encoder(self) -> Encoder:
        return get_encoder(self.setup.game, self.observation_mode, "observation_mode")

    def _convert(self, flat: Array) -> Array:
        return convert(self.setup, self._encoder, flat)

    def _draws(self, deciding: Array) -> Array:
        return self._random.integers(2**64, size=int(deciding.sum()), dtype=np.uint64)

    def check_has_no_memory(self) -> None:
        if self.has_memory:
            raise ValueError(
                f"{self.name} remembers each game, so it plays in the arena and as an "
                "environment's opponent, but not through `act`. In a loop of your own, call the "
                "bot or model itself"
            )

    def _checked(self, observation: Any, action_mask: Any) -> tuple[Array, Array, Array, bool]:
        self.check_has_no_memory()
        game = self.setup.game
        rows = check_observations(game, observation)
        masks = check_masks(game, action_mask, rows)
        deciding = np.asarray(masks[:, : game.wait].any(axis=1))
        return np.atleast_2d(rows), masks, deciding, rows.ndim == 2

    # The methods below do not check their arguments. Those are batches, and `draws` holds 64 random
    # bits for each decision. Subclasses override either `action_weights` or `decide`.

    def action_weights(self, observations: Array, masks: Array, draws: Array) -> Array:
        """A float64 weight for each action, 0 for the illegal ones."""
        raise NotImplementedError(f"the policy {self.name} gives no probabilities")

    def decide(self, observations: Array, masks: Array, draws: Array) -> Array:
        return sample_actions(self.action_weights(observations, masks, draws), draws)

    def teaching_values(self, observations: Array, masks: Array) -> Array | None:
        """Return a value for each action, for a student to learn from, or None if it has none."""
        judge = getattr(self, "action_values", None)
        return judge and np.asarray(judge(observations, masks), np.float64)

    def determinize(self, observations: Array, masks: Array, draws: Array) -> Array:
        """Sample a state that fits each observation, with the observer in seat 0."""
        games = self.setup.blank(len(observations))
        row = self.setup.game.kernels.determinize_each(games, observations, masks, draws)
        if row != ALL_DETERMINIZED:
            raise ValueError(
                f"observation {row} shows no decision of {self.setup.game.name} that fits its mask"
            )
        return games

    def compiled(self, is_single: bool) -> tuple[CompiledPlayer, Any] | None:
        """Return compiled code that plays its moves at `Tables`, and the style to pass, or None."""
        return None

    def observe_at(self, games: Array, chosen: Array) -> tuple[Array, Array]:
        """Return the observations, in its mode, and the masks of the seats that are to act."""
        return self._encoder.observe(games, chosen, games["to_act"][chosen])

    def decide_at(self, games: Array, chosen: Array, draws: Array) -> Array:
        seats = games["to_act"][chosen]
        places = list(zip(chosen.tolist(), seats.tolist(), strict=True)) if self.has_memory else []
        return self.decide_in(places, *self.observe_at(games, chosen), draws)

    def decide_in(
        self, places: list[GameSeat], observations: Array, masks: Array, draws: Array
    ) -> Array:
        """Like `decide`, but with each decision's game and seat, for a policy with memory."""
        return self.decide(observations, masks, draws)

    # Hooks for policies with memory.

    def begin_games(self, games: Array, indices: Array, held: Array) -> None:
        """Start the games at `indices`. `held` has a row for each, marking this policy's seats."""

    def watch(self, games: Array) -> None:
        """Collect the latest events, which the game may overwrite before the next decision."""

    def end_games(self, games: Array) -> None:
        """Finish any of its games that are now over."""

    def forget_games(self) -> None:
        """Drop all that it knows of the games in play."""


class PolicyWithNotes(Policy):
    """The base of built-in policies that may keep notes for each of their seats during a game.

    Notes are zero at a game's start. They are written from the seat's own observations alone.
    """

    notes_dtype: Any = None  # The type of one seat's notes, or None if it keeps none.

    def __init__(self, setup: Setup, name: str) -> None:
        super().__init__(setup, name)
        self.forget_games()

    @property
    def has_memory(self) -> bool:  # type: ignore[override]
        return self.notes_dtype is not None

    def forget_games(self) -> None:
        self._states: dict[GameSeat, bytes] = {}  # Released pickles of SB3 models have this name.

    def begin_games(self, games: Array, indices: Array, held: Array) -> None:
        rows, seats = held.nonzero()
        for place in zip(indices[rows].tolist(), seats.tolist(), strict=True):
            self._states.pop(place, None)

    @contextlib.contextmanager
    def notes_at(self, places: list[GameSeat]) -> Iterator[Array]:
        """Give a row of notes for each of these seats, and keep what is written into them."""
        blank = bytes(self.notes_dtype.itemsize)
        joined = bytearray().join(self._states.get(place, blank) for place in places)
        notes = np.frombuffer(joined, self.notes_dtype)
        yield notes
        for place, row in zip(places, notes, strict=True):
            self._states[place] = row.tobytes()

    def _weights(self, observations: Array, masks: Array, notes: Array | None) -> Array:
        """Return the action weights, and update the notes. Those are None if it keeps none."""
        raise NotImplementedError

    def action_weights(self, observations: Array, masks: Array, draws: Array) -> Array:
        return self._weights(observations, masks, None)

    def decide_in(
        self, places: list[GameSeat], observations: Array, masks: Array, draws: Array
    ) -> Array:
        with self.notes_at(places) if self.has_memory else contextlib.nullcontext() as notes:
            return sample_actions(self._weights(observations, masks, notes), draws)


def sample_actions(weights: Array, draws: Array) -> Array:
    actions = np.empty(len(weights), np.int64)
    pick_each(weights, draws, actions)
    return actions


def softmax_weights(logits: Array, masks: Array, temperature: float) -> Array:
    """Return unnormalised softmax weights of the legal actions. Temperature 0 is greedy."""
    legal = np.where(masks != 0, logits, -np.inf)
    gaps = legal - legal.max(axis=1, keepdims=True)
    weights = np.exp(gaps / temperature) if temperature else gaps == 0
    return np.ascontiguousarray(weights, np.float64)
