"""`GameBatch`, in which the caller plays every seat of many games, its steps, and playouts."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, Self

import numpy as np
from gymnasium import spaces
from numpy.typing import ArrayLike

from turkeypigs_env.envs import migrations
from turkeypigs_env.envs.live_games import LiveEnv, LiveGames, Versioned
from turkeypigs_env.games import seeds
from turkeypigs_env.games.chance import EPISODES, OPPONENTS
from turkeypigs_env.games.encoder import get_encoder
from turkeypigs_env.games.observation_function import ModeOrFunction
from turkeypigs_env.games.observations import ObservationLike, sample_states
from turkeypigs_env.games.positions import Position
from turkeypigs_env.games.record import FINISHED, PLAYING, TRUNCATED, win_shares
from turkeypigs_env.games.seeds import BatchSeed
from turkeypigs_env.games.setup import DEFAULT_PLAYERS, Setup, as_bytes
from turkeypigs_env.games.starts import StartPositions, starts_for
from turkeypigs_env.jit import Array
from turkeypigs_env.policies.tables import Tables
from turkeypigs_env.specs import PolicySpec, policy_for
from turkeypigs_env.support import checks
from turkeypigs_env.support.machine import check_threads, run_on_threads


@dataclass(eq=False)
class BatchStep(Versioned):
    """What a `GameBatch` returns. With `autoreset`, a game that ended has already restarted.

    Attributes:
        observations: Games x size, for each game's seat to act.
        action_masks: `int8`, games x actions.
        seats: The seat to act in each game.
        rewards: `float32`, games x seats.
        terminated, truncated: For each game, whether it ended in this way. Without `autoreset`,
            they stay true.
        illegal_action: For each game, whether its action was replaced.
        finished: The indices of the terminated and truncated games, in order. `scores`, `won`,
            `eliminated` and `final_observations` have a row for each of them.

    Examples:
        >>> step = GameBatch("happy_turkey_day", 8, num_players=3).reset()
        >>> step.observations.shape, step.rewards.shape, step.scores.shape
        ((8, 177), (8, 3), (0, 3))
    """

    observations: Array
    action_masks: Array
    seats: Array
    rewards: Array
    terminated: Array
    truncated: Array
    illegal_action: Array
    finished: Array
    _setup: Setup = field(repr=False)
    _ended: Array = field(repr=False)

    _migrate_format_0 = staticmethod(migrations.batch_step)

    @cached_property
    def scores(self) -> Array:
        """Each seat's final score: finished games x seats."""
        return np.array(self._ended["points"][:, : self._setup.num_players])

    @cached_property
    def won(self) -> Array:
        """Whether each seat won: finished games x seats."""
        return np.array(self._ended["won"][:, : self._setup.num_players], bool)

    @cached_property
    def eliminated(self) -> Array:
        """Whether each seat was eliminated: finished games x seats."""
        return np.array(self._ended["eliminated"][:, : self._setup.num_players], bool)

    @cached_property
    def final_observations(self) -> Array:
        """What each seat saw at the end: finished games x seats x size."""
        return self._setup.encoder.observe_all(self._ended, self._setup.num_players)


def step_arrays(setup: Setup, count: int, out: Any) -> list[Array]:
    """The arrays that the step kernel fills, in its order. They are new, or those of `out`."""
    forms: dict[str, tuple[tuple[int, ...], Any]] = {
        "observations": ((count, *setup.encoder.shape), setup.encoder.dtype),
        "action_masks": ((count, setup.game.num_actions), np.int8),
        "seats": ((count,), np.int64),
        "rewards": ((count, setup.num_players), np.float32),
        **dict.fromkeys(["terminated", "truncated", "illegal_action"], ((count,), bool)),
    }
    if out is None:
        return [np.empty(*form) for form in forms.values()]
    if not isinstance(out, BatchStep):
        raise ValueError(f"out must be an earlier BatchStep, not {checks.shown(out)}")
    for name, (shape, dtype) in forms.items():  # Compiled code will write them unchecked.
        is_usable = type(array := getattr(out, name)) is np.ndarray and array.flags.carray
        if not (is_usable and array.shape == shape and array.dtype == dtype):
            raise ValueError(
                f"out.{name} must be a contiguous, writable {np.dtype(dtype)} array of shape "
                f"{shape}, as in this batch's own steps"
            )
    return [getattr(out, name) for name in forms]


def as_step(setup: Setup, arrays: list[Array], last: Array, out: BatchStep | None) -> BatchStep:
    """Build the `BatchStep`. `last` has a record for every game; the finished ones are copied."""
    seen, masks, seats, rewards, terminated, truncated, illegal = arrays
    finished = (terminated | truncated).nonzero()[0]
    ended = setup.from_bytes(as_bytes(last).take(finished, axis=0))
    flags = terminated, truncated, illegal
    step = BatchStep(seen, masks, seats, rewards, *flags, finished, setup, ended)
    if out is None:
        return step
    out.__dict__ = vars(step)  # This also clears the cached properties of `out`.
    return out


class GameBatch(LiveEnv):
    """Many games as arrays, with every seat played by the caller. This is the fastest interface.

    Args:
        game: The game's name.
        num_games: How many are played side by side.
        seed: For the first `reset`: one integer, or a list with one for each game.
        threads: How many share a step. They change no result.
        autoreset: Whether a game that ends is dealt anew at once. If not, it stays finished, and
            its action is ignored.
        start_positions: As in `GameEnv`. Seats that had chosen in secret get a random choice.
        num_players, observation, reward, on_illegal, render_mode, options: As in `GameAECEnv`.

    Examples:
        >>> batch = GameBatch("three_little_pigs", num_games=256, seed=0)
        >>> batch.reset().action_masks.shape
        (256, 71)
        >>> step = batch.step(batch.random_actions())
        >>> guesses = GameBatch.from_observations("pigs", step.observations[0], samples=50)
        >>> guesses.play_out("heuristic").shape
        (50, 4)
    """

    _migrate_format_0 = staticmethod(migrations.game_batch)
    _forks = 0  # The number of `fork` calls between this batch and one that was dealt or sampled.

    def __init__(
        self,
        game: str,
        num_games: int = 1024,
        *,
        seed: BatchSeed = None,
        threads: int = 1,
        autoreset: bool = True,
        num_players: int = DEFAULT_PLAYERS,
        start_positions: StartPositions = None,
        observation: ModeOrFunction = "flat",
        reward: str = "win",
        on_illegal: str = "raise",
        render_mode: str | None = None,
        **options: Any,
    ) -> None:
        setup = Setup.for_call(GameBatch, game, num_players, options, reward, observation)
        live = LiveGames(setup, num_games, on_illegal, render_mode, "num_games")
        live.starts = starts_for(setup, start_positions)
        live.next_streams = seeds.seeded_streams(seed, live.count)
        self._hold(live, threads, checks.boolean(autoreset, "autoreset"))

    def _hold(self, live: LiveGames, threads: int, autoreset: bool) -> None:
        self._live, self.setup, self.threads = live, live.setup, check_threads(threads)
        self.num_games, self.num_players = live.count, live.setup.num_players
        self.num_actions = live.game.num_actions
        # Each game's last final state. If this array is empty, the step kernel does not autoreset.
        self._finished = np.zeros(live.count if autoreset else 0, live.records.dtype)

    @classmethod
    def _under_way(cls, live: LiveGames, threads: int) -> Self:
        batch, live.started = cls.__new__(cls), True
        batch._hold(live, threads, autoreset=False)
        batch._action_stream = seeds.action_stream(live.records)
        return batch

    @classmethod
    def from_observations(
        cls,
        game: str,
        observations: ObservationLike,
        samples: int = 1,
        seed: BatchSeed = None,
        *,
        threads: int = 1,
        num_players: int | None = None,
        observation: ModeOrFunction = "flat",
        reward: str = "win",
        on_illegal: str = "raise",
        render_mode: str | None = None,
        **options: Any,
    ) -> Self:
        """A batch that is ready to step, without `autoreset`. For each flat observation in turn, it
        has `samples` states that the observer, in seat 0, cannot tell from the real one. Give any
        `scoring` or `flowerpots` of your own; an observation shows the other rules."""
        players = DEFAULT_PLAYERS if num_players is None else num_players
        setup = Setup.for_call(cls.from_observations, game, players, options, reward, observation)
        games = sample_states(setup, observations, samples, seed)
        shown = np.unique(games["num_players"]).tolist()
        if len(shown) > 1 or num_players not in (None, *shown):
            raise ValueError(
                f"the observations show {' and '.join(map(str, shown))} players, but "
                + ("a batch has one count" if len(shown) > 1 else f"num_players is {num_players}")
            )
        options |= setup.game.options.shown_options(games) | {"num_players": shown[0]}
        setup = Setup(game, options, reward, (), observation)
        live = LiveGames(setup, len(games), on_illegal, render_mode, "the number of games")
        as_bytes(live.records)[:] = as_bytes(games)
        return cls._under_way(live, threads)

    def fork(self, indices: ArrayLike, seed: BatchSeed = None) -> Self:
        """A new batch of copies of these games, without `autoreset`. An index may repeat. Without a
        seed, a copy has its game's future. With one, the face-down pieces are shuffled, and dice
        and players draw anew; secret choices that were made stay."""
        live, chosen = self._live, checks.indices(indices, "indices", self.num_games)
        on_illegal = "raise" if live.referee.raises else "random"
        forked = LiveGames(self.setup, len(chosen), on_illegal, self.render_mode, "len(indices)")
        forked.starts = live.starts
        with live.lock:
            as_bytes(live.games).take(chosen, axis=0, out=as_bytes(forked.records), mode="clip")
        if seed is not None:
            streams = seeds.planning_streams(seed, forked.count, self._forks + 1)
            forked.records["streams"][:, EPISODES] = streams
            live.game.kernels.redraw_chance(forked.records)
        batch = self._under_way(forked, self.threads)
        batch._forks = self._forks + 1
        if seed is None:
            batch._action_stream = self._action_stream.copy()
        return batch

    @property
    def autoreset(self) -> bool:
        return len(self._finished) > 0

    @cached_property
    def observation_space(self) -> spaces.Box:
        return self._live.observation_space()

    @cached_property
    def state_space(self) -> spaces.Box:
        return self._live.state_space()

    def reset(
        self, seed: BatchSeed = None, positions: Sequence[Mapping[str, Any] | None] | None = None
    ) -> BatchStep:
        """Start every game anew. `positions` has one for each game, or None for a usual start."""
        live, count = self._live, self.num_games
        listed = None if positions is None else checks.items(positions, "positions", count)
        with live.lock:
            self._play_up_to(live.all, live.reset(seeds.seeded_streams(seed, count), listed))
            self._action_stream = seeds.action_stream(live.records)
            return self._shown(self.observe())

    def _play_up_to(self, indices: Array, seats: Array | None) -> None:
        """In start positions, make the secret choices that come before those of these seats."""
        games = self._live.records
        while seats is not None and len(early := indices[games["to_act"][indices] != seats]):
            self.setup.move_at_random(games, early)

    def observe(self) -> BatchStep:
        """The games as they stand, with rewards of 0."""
        live = self._live
        with live.lock:
            seats, endings = live.games["to_act"].copy(), live.games["ending"]
            seen = self.setup.encoder.observe(live.games, live.all, seats)
            rewards = np.zeros((live.count, self.num_players), np.float32)
            flags = endings == FINISHED, endings == TRUNCATED, np.zeros(live.count, bool)
            return as_step(self.setup, [*seen, seats, rewards, *flags], live.games, None)

    def step(self, actions: ArrayLike, out: BatchStep | None = None) -> BatchStep:
        """Play an integer action, shape `(num_games,)`, for each game's seat to act. Given an
        earlier step as `out`, it writes into that one's arrays, and returns it."""
        live, encoder = self._live, self.setup.encoder
        with live.lock:
            arrays, checked = step_arrays(self.setup, live.count, out), self._checked(actions)
            if live.starts is None and encoder.function is None:
                self._run_kernel(checked, self._finished, arrays)
            else:
                with live.undone_on_failure():
                    self._step_in_stages(checked, arrays)
            last_states = self._finished if self.autoreset else live.records
            step = as_step(self.setup, arrays, last_states, out)
        if not live.referee.raises and step.illegal_action.any():
            live.referee.warn_once()
        return self._shown(step)

    def _run_kernel(self, actions: Array, finished: Array, arrays: list[Array]) -> None:
        live, encoder = self._live, self.setup.encoder
        arguments = (live.games, actions, finished, encoder.lookup, *arrays)
        run_on_threads(encoder.kernels.step, live.count, self.threads, *arguments)

    def _step_in_stages(self, actions: Array, arrays: list[Array]) -> None:
        """The kernel knows no start positions and no user's function, so add those after it."""
        live, function = self._live, self.setup.encoder.function
        seen, masks, seats, _, terminated, truncated, _ = arrays
        encoder = get_encoder(live.game, self.setup.encoder.mode)
        rows = seen if function is None else encoder.empty(live.count)[0]
        # With no room for finished games, the kernel restarts none.
        self._run_kernel(actions, self._finished[:0], [rows, *arrays[1:]])
        if self.autoreset and len(ended := (terminated | truncated).nonzero()[0]):
            as_bytes(self._finished)[ended] = as_bytes(live.records)[ended]
            self._play_up_to(ended, live.deal_again(ended))
            seats[ended] = live.records["to_act"][ended]
            rows[ended], masks[ended] = encoder.observe(live.records, ended, seats[ended])
        if function is not None:
            seen[:] = function(rows)

    def _checked(self, actions: ArrayLike) -> Array:
        live = self._live
        if self.autoreset:
            return live.referee.many_actions(actions, live.records, live.all)
        playing = np.flatnonzero(live.records["ending"] == PLAYING)
        checked = np.zeros(live.count, np.int64)
        checked[playing] = live.referee.many_actions(actions, live.records, playing)
        return checked

    def _shown(self, step: BatchStep) -> BatchStep:
        if self.render_mode == "human":
            self.render()
        return step

    def random_actions(self) -> Array:
        """A legal action for each game, all equally likely. The seed fixes them, and drawing them
        changes no card or die."""
        live, actions = self._live, np.empty(self.num_games, np.int64)
        with live.lock:
            live.game.kernels.pick_random(live.games, self._action_stream, actions)
        return actions

    def play_out(self, policy: PolicySpec | Sequence[PolicySpec]) -> Array:
        """Play every game to its end with a policy spec, or a list with one for each seat. Returns
        the win shares, games x seats. With `autoreset`, every game is then dealt anew."""
        live = self._live
        with live.lock:
            ended = played_out(self.setup, live.games, policy, self.threads)
            as_bytes(live.records)[:] = as_bytes(ended)
            if self.autoreset:
                self._play_up_to(live.all, live.deal_again(live.all))
        return win_shares(ended["won"][:, : self.num_players])

    def observe_all(self) -> Array:
        """What every seat sees: games x seats x size."""
        with self._live.lock:
            return self.setup.encoder.observe_all(self._live.games, self.num_players)

    def snapshot(self, index: int) -> Position:
        """One game as it stands, hidden parts included."""
        return self._live.snapshot(index)

    def render(self, index: int = 0) -> Any:
        """One game as `render_mode` has it."""
        return self._live.render(index)


def played_out(setup: Setup, games: Array, policy: Any, threads: int) -> Array:
    """Return a copy of the games, played to the end. `policy` is a spec, or one for each seat."""
    players = setup.num_players
    is_list = isinstance(policy, list | tuple)
    specs = checks.per_seat(policy, "policy", players) if is_list else [policy] * players
    keys = [spec if isinstance(spec, str) else id(spec) for spec in specs]
    distinct = dict(zip(keys, specs, strict=True))  # Each is loaded once, and gets larger batches.
    policies = [policy_for(setup, spec) for spec in distinct.values()]
    for index, each in enumerate(policies):
        if each.can_fail:  # Only users' bots have their own random generators to seed.
            each.reset(seeds.for_bot(int(games["streams"][0, OPPONENTS]), index))
    tables = Tables(setup.game, setup.copy(games), policies, threads)
    tables.owners[:, :players] = [list(distinct).index(key) for key in keys]
    tables.begin(np.flatnonzero(games["ending"] == PLAYING))
    tables.play_on()
    return tables.games
