"""Games in which a learner holds one seat: the core of the Gymnasium and SB3 environments."""

import contextlib
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np

from turkeypigs_env.envs import migrations
from turkeypigs_env.envs.advice import StruggleWatch
from turkeypigs_env.envs.infos import Columns, decision_info, result_columns
from turkeypigs_env.envs.live_games import LiveEnv, LiveGames
from turkeypigs_env.envs.third_party import refuse_evaluation_without_masks
from turkeypigs_env.games import seeds
from turkeypigs_env.games.record import FINISHED, PLAYING, TRUNCATED
from turkeypigs_env.games.setup import Setup
from turkeypigs_env.games.starts import PositionStarts, Starts
from turkeypigs_env.jit import Array
from turkeypigs_env.opponents import Pool, freeze_models, load_opponents
from turkeypigs_env.players.kernels import ANY_SEAT, CALLER, seating_kernels, whole_step
from turkeypigs_env.policies.base import Policy
from turkeypigs_env.policies.tables import Tables
from turkeypigs_env.support import checks
from turkeypigs_env.support.machine import check_threads

_NO_OWNER = CALLER - 1  # It holds no seat, so a kernel that plays for it makes no move.
_CACHED = ("step_kernel", "runs_users_code")  # These change when the opponents do.
_NONE = np.zeros(0, np.int64)
_NO_ENDS: tuple[Array, Columns, Array] = (_NONE, {}, _NONE)


@dataclass
class Transition:
    """A step's result for every game. The `final_` fields have a row for each game in `ended`."""

    observations: Array
    rewards: Array
    terminated: Array
    truncated: Array
    endings: Array  # The endings under the rules alone, which ignore `max_episode_steps`.
    infos: Columns
    ended: Array
    final_observations: Array
    final_infos: Columns
    final_lengths: Array


class LearnerGames(LiveGames):
    _migrate_format_0 = staticmethod(migrations.learner_games)
    _has_default_opponents = False

    def __init__(
        self,
        setup: Setup,
        starts: Starts | None,
        count: int,
        opponents: Pool | None,
        table: Sequence[Pool] | None,
        seat: int | None,
        threads: int,
        on_illegal: str,
        render_mode: str | None,
    ) -> None:
        super().__init__(setup, count, on_illegal, render_mode)
        self.starts = starts
        last_seat = min(starts.counts if starts else [setup.num_players]) - 1
        if seat is not None and isinstance(starts, PositionStarts):
            raise ValueError(
                "give seat or start_positions, not both: the learner takes the seat that is to act"
            )
        self._seat = ANY_SEAT if seat is None else checks.integer(seat, "seat", 0, last_seat)
        self.tables = Tables(self.game, self.records, [], check_threads(threads))
        self.tables.is_single = self.count == 1
        self.seats = np.zeros(self.count, np.int64)
        self.opponents = np.empty(self.count, object)  # Tuples of names, clockwise.
        self.steps, self.began = 0, np.zeros(self.count, int)  # The step at each episode's start.
        self.max_episode_steps: int | None = None
        self.set_opponents(opponents, table)

    @cached_property
    def struggle_watch(self) -> StruggleWatch:
        return StruggleWatch(self.count, self.setup.reward == "win")

    @cached_property
    def step_kernel(self) -> tuple[Any, int, Any]:
        """For a single game: its `whole_step`, with the owner and the style that this takes."""
        compiled = self.tables.compiled(0)
        player, style = compiled or (seating_kernels(self.game).random, 0)
        return whole_step(player, self.setup.encoder.kernels), 0 if compiled else _NO_OWNER, style

    def __getstate__(self) -> dict[str, Any]:
        state = super().__getstate__()
        return {name: value for name, value in state.items() if name not in _CACHED}

    def set_opponents(self, opponents: Pool | None, table: Sequence[Pool] | None) -> None:
        """Change the opponents. A game in progress keeps its old ones until its next episode."""
        pool, self._weights = load_opponents(self.setup, opponents, table)
        tables = self.tables
        still_playing = np.unique(tables.owners[tables.owners != CALLER])
        tables.policies = [*pool, *(tables.policies[owner] for owner in still_playing)]
        renumbered = len(pool) + np.searchsorted(still_playing, tables.owners)
        tables.owners = np.where(tables.owners == CALLER, CALLER, renumbered)
        for name in _CACHED:
            vars(self).pop(name, None)
        self._has_default_opponents = opponents is None and table is None

    def chosen_opponents(self) -> list[tuple[Policy, float]]:
        pool = zip(self.tables.policies, self._weights.mean(axis=0).tolist(), strict=False)
        return [] if self._has_default_opponents else list(pool)

    def reset(
        self, streams: Array | None, positions: list[Any] | None, indices: Array | None = None
    ) -> None:
        """Deal new games, seat the opponents, and play up to the learner's first decision."""
        indices = self.all if indices is None else indices
        streams = self.next_streams if streams is None else streams
        if streams is not None and len(indices) == self.count:
            first_seeded = int(np.ma.compressed(streams)[0])
            for index, policy in enumerate(self.tables.policies):
                policy.reset(seeds.for_bot(first_seeded, index))
        with self.undone_on_failure():
            self._seat_players(indices, super().reset(streams, positions, indices))
            self.tables.play_on()

    def step(
        self, actions: Any, restart_first: Array = _NONE, restart_after: bool = False
    ) -> Transition:
        """Games in `restart_first` ignore their action and start a new episode instead."""
        games = self.games
        moving = np.delete(self.all, restart_first) if len(restart_first) else self.all
        checked = self.referee.many_actions(actions, games, moving)
        illegal, rewards = np.zeros(self.count, bool), np.zeros(self.count)
        earned = np.empty(len(moving))
        with self.undone_on_failure():
            self.steps += 1
            illegal[moving] = self.tables.move(moving, checked)
            self._restart(restart_first)
            self.tables.play_on()
            self.game.kernels.collect(games, moving, self.seats[moving], earned)
            rewards[moving] = earned
            endings = games["ending"].copy()
            # A new game that ends before the learner's first decision reports so in the next step.
            endings[restart_first] = PLAYING
            terminated, truncated = endings == FINISHED, endings == TRUNCATED
            ended = endings.nonzero()[0]
            if self.max_episode_steps is not None:
                truncated |= self.steps - self.began >= self.max_episode_steps
                ended = (terminated | truncated).nonzero()[0]
            final = self._observe_ends(ended, illegal[ended]) if len(ended) else _NO_ENDS
            if replaced := int(np.count_nonzero(illegal)):
                self.report_illegal()
            finished, wins = int(terminated.sum()), int(final[1].get("won", _NONE).sum())
            self.struggle_watch.count(len(moving), replaced, finished, wins)
            if restart_after and len(ended):
                self._restart(ended)
                self.tables.play_on()
                illegal[ended] = False
            observations, infos = self.observe(illegal)
        return Transition(
            observations, rewards, terminated, truncated, endings, infos, ended, *final
        )

    def observe(self, illegal: Array | None = None) -> tuple[Array, Columns]:
        illegal = np.zeros(self.count, bool) if illegal is None else illegal
        observations, masks = self.setup.encoder.observe(self.records, self.all, self.seats)
        self.show(masks)
        return observations, decision_info(masks, self.seats.copy(), self.opponents.copy(), illegal)

    def show(self, masks: Array) -> None:
        """Keep the masks of an observation, and draw the game if a person is watching."""
        self._masks = masks.copy()
        if self.renderer.mode == "human":
            self.render()

    def report_illegal(self) -> None:
        refuse_evaluation_without_masks()
        self.referee.warn_once()

    def action_masks(self) -> Array:
        """Return the action masks of the last observation."""
        self.check_started()
        return self._masks.reshape(self.count, -1).copy()

    def _observe_ends(self, ended: Array, illegal: Array) -> tuple[Array, Columns, Array]:
        seats = self.seats[ended]
        observations, masks = self.setup.encoder.observe(self.records, ended, seats)
        infos = decision_info(masks, seats, self.opponents[ended], illegal)
        infos |= result_columns(self.records, ended, seats)
        return observations, infos, self.steps - self.began[ended]

    def _restart(self, indices: Array) -> None:
        if len(indices):
            self._seat_players(indices, self.deal_again(indices))

    def _seat_players(self, indices: Array, seats: Array | None) -> None:
        tables, drawn = self.tables, np.zeros((len(indices), len(self._weights)), np.int64)
        self.seats[indices] = self._seat if seats is None else seats
        self.began[indices] = self.steps
        arguments = (self._weights, self.seats, tables.owners, drawn)
        seating_kernels(self.game).seat_players(self.records, indices, *arguments)
        names = np.array([policy.name for policy in tables.policies], object)[drawn].tolist()
        rows = zip(names, self.records["num_players"][indices].tolist(), strict=True)
        self.opponents[indices] = np.fromiter((tuple(row[: n - 1]) for row, n in rows), object)
        tables.begin(indices)

    @cached_property
    def runs_users_code(self) -> bool:
        bots = (each.can_fail or each.observation_function for each in self.tables.policies)
        return any(bots) or super().runs_users_code

    @contextlib.contextmanager
    def _undoing(self, *arrays: Array) -> Iterator[None]:
        seating = self.tables.owners, self.seats, self.opponents
        try:
            with super()._undoing(*arrays, *seating, self.tables.log, self.began):
                yield
        except BaseException:
            for policy in self.tables.policies:  # A bot's memory cannot be rolled back.
                policy.forget_games()
            raise


class LearnerEnv(LiveEnv):
    """An environment in which a learner holds one seat of each game."""

    _live: LearnerGames
    _migrate_format_0 = staticmethod(migrations.learner_env)

    @property
    def spec(self) -> Any:
        """Gymnasium's `EnvSpec`, which records how the environment was made."""
        return vars(self).get("spec")

    @spec.setter
    def spec(self, spec: Any) -> None:
        # A trained SB3 model cannot be copied, so an environment whose spec held one could not be.
        if spec is not None and (keys := spec.kwargs.keys() & {"opponents", "table"}):
            frozen = {key: freeze_models(self._live.setup, spec.kwargs[key]) for key in keys}
            spec = replace(spec, kwargs=spec.kwargs | frozen)
        vars(self)["spec"] = spec

    @property
    def chosen_opponents(self) -> list[tuple[Policy, float]]:
        """The loaded opponents and their weights, or nothing if they were left to the default."""
        return self._live.chosen_opponents()

    @property
    def starts(self) -> Starts | None:
        """The mixed player counts or the start positions, if it has them."""
        return self._live.starts

    @property
    def last_observations(self) -> Array:
        """The learner's last observations, games x size, before any wrapper changed them."""
        live = self._live
        with live.lock:
            return live.setup.encoder.observe(live.games, live.all, live.seats)[0]

    def action_masks(self) -> Array:
        """The `int8` masks of the last observation, games x actions."""
        return self._live.action_masks()

    def set_opponents(
        self, opponents: Pool | None = None, *, table: Sequence[Pool] | None = None
    ) -> None:
        """Change the opponents from each game's next episode."""
        with self._live.lock:
            self._live.set_opponents(opponents, table)
