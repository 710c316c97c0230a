"""Games in which a learner holds one seat: the engine of the Gymnasium and SB3 environments."""

import contextlib
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np

from turkeypigs_env.envs import common
from turkeypigs_env.envs.opponents import load_opponents
from turkeypigs_env.envs.rendering import Renderer
from turkeypigs_env.games import checks, seeds
from turkeypigs_env.games.chance import EPISODES
from turkeypigs_env.games.compiled import Array
from turkeypigs_env.games.player_kernels import ANY_SEAT, CALLER, seat_players
from turkeypigs_env.games.record import FINISHED, TRUNCATED
from turkeypigs_env.games.setup import Setup, as_bytes
from turkeypigs_env.games.threads import check_threads
from turkeypigs_env.policies.tables import Tables

_NONE = np.zeros(0, np.int64)


@dataclass
class Moved:
    """The result of a step: for every game, and from `ended` on, for the games that ended."""

    rewards: Array
    terminated: Array
    truncated: Array
    illegal: Array
    ended: Array
    seats: Array
    opponents: Array
    scores: Array
    won: Array
    observations: Array
    masks: Array


class LearnerGames:
    def __init__(
        self,
        game: str,
        count: int,
        keywords: tuple[str, ...],
        /,
        *,
        opponents: Any = None,
        table: Any = None,
        seat: int | None = None,
        threads: int = 1,
        reward: str = "win",
        on_illegal: str = "random",
        render_mode: str | None = None,
        **options: Any,
    ) -> None:
        keywords = (*keywords, "opponents", "table", "seat", "threads", *common.ENV_KEYWORDS)
        self.setup = Setup(game, options, reward, keywords)
        self.game = self.setup.game
        self.count = common.check_batch_size(count, "num_envs", self.game)
        last_seat = self.setup.num_players - 1
        self._seat = ANY_SEAT if seat is None else checks.integer(seat, "seat", 0, last_seat)
        self.referee = common.Referee(self.setup, on_illegal)
        self.renderer = Renderer(self.game, render_mode)
        self.tables = Tables(self.game, self.setup.blank(self.count), [], check_threads(threads))
        self.all = np.arange(self.count)
        self.seats = np.zeros(self.count, np.int64)
        self.opponents = np.empty(self.count, object)  # Tuples of names, clockwise.
        self.first_states: Array | None = None  # Kept along with the log, for replays.
        self._started = False
        self.set_opponents(opponents, table)

    def check_started(self) -> None:
        if not self._started:
            raise RuntimeError("call reset() before using the environment")

    @property
    def games(self) -> Array:
        self.check_started()
        return self.tables.games

    def set_opponents(self, opponents: Any = None, table: Any = None) -> None:
        """Each game meets them from its next episode."""
        self._pool, self._weights = load_opponents(self.setup, opponents, table)
        tables = self.tables
        still_playing = np.unique(tables.owners[tables.owners != CALLER])
        tables.policies = [*self._pool, *(tables.policies[owner] for owner in still_playing)]
        renumbered = len(self._pool) + np.searchsorted(still_playing, tables.owners)
        tables.owners = np.where(tables.owners == CALLER, CALLER, renumbered)
        self._names = [policy.name for policy in self._pool]
        self._only_table = None
        if (np.count_nonzero(self._weights, axis=1) == 1).all():
            self._only_table = np.empty(1, object)
            self._only_table[0] = tuple(self._names[i] for i in self._weights.argmax(axis=1))

    def reset(
        self, streams: Array | None, positions: list[Any] | None = None, chosen: Array | None = None
    ) -> None:
        """Without streams, each game goes on with its own."""
        chosen = self.all if chosen is None else chosen
        if streams is None:
            old = self.tables.games["streams"][:, EPISODES]
            streams = old if self._started else seeds.batch_streams(None, self.count)
        elif len(chosen) == self.count:
            for index, policy in enumerate(self.tables.policies):
                policy.reset(int(seeds.expand([int(streams[0]), index], 1)[0]) % 2**32)
        dealt = self.setup.deal(streams[chosen], positions)
        with self._undone_on_failure():
            as_bytes(self.tables.games)[chosen] = as_bytes(dealt)
            self._seat_players(chosen)
            self.tables.play_on()
        self._started = True

    def step(
        self, actions: Any, restart_first: Array = _NONE, restart_after: bool = False
    ) -> Moved:
        """Games in `restart_first` ignore their action and start a new episode instead."""
        games = self.games
        moving = np.delete(self.all, restart_first) if len(restart_first) else self.all
        checked = self.referee.many_actions(actions, games, moving)
        illegal, rewards = np.zeros(self.count, bool), np.zeros(self.count)
        earned = np.empty(len(moving))
        with self._undone_on_failure():
            illegal[moving] = self.tables.move(moving, checked)
            self._restart(restart_first)
            self.tables.play_on()
            self.game.kernels.pay(games, moving, self.seats[moving], earned)
            rewards[moving] = earned
            endings = games["ending"].copy()
            endings[restart_first] = 0  # An ending before the first decision waits for a step.
            ended = endings.nonzero()[0]
            seats = self.seats[ended]
            observations, masks = self.setup.look(games, ended, seats)
            moved = Moved(
                *(rewards, endings == FINISHED, endings == TRUNCATED, illegal, ended, seats),
                opponents=self.opponents[ended],
                scores=games["points"][ended, seats],
                won=games["won"][ended, seats] != 0,
                observations=observations,
                masks=masks,
            )
            if restart_after and len(ended):
                self._restart(ended)
                self.tables.play_on()
            if illegal.any():
                self.referee.warn_once()
        return moved

    def look(self) -> tuple[Array, Array]:
        if self.renderer.mode == "human":
            self.renderer.render(self.games[0])
        observations, masks = self.setup.look(self.games, self.all, self.seats)
        self._masks = masks.copy()
        return observations, masks

    def action_masks(self) -> Array:
        """Those of the last look."""
        self.check_started()
        return self._masks.copy()

    def _restart(self, chosen: Array) -> None:
        if len(chosen):
            self.game.kernels.deal(self.tables.games, chosen)
            self._seat_players(chosen)

    def _seat_players(self, chosen: Array) -> None:
        tables, drawn = self.tables, np.empty((len(chosen), len(self._weights)), np.int64)
        arguments = (self._seat, self._weights, self.seats, tables.owners, drawn)
        seat_players(tables.games, chosen, *arguments)
        if self._only_table is not None:
            self.opponents[chosen] = self._only_table
        else:
            named = (tuple(self._names[owner] for owner in row) for row in drawn.tolist())
            self.opponents[chosen] = np.fromiter(named, object, len(chosen))
        if len(tables.log):
            self.first_states = self.setup.copy(tables.games)

    @contextlib.contextmanager
    def _undone_on_failure(self) -> Iterator[None]:
        if not any(policy.can_fail for policy in self.tables.policies):
            yield
            return
        arrays = (as_bytes(self.tables.games), self.tables.owners, self.tables.log)
        saved = [(array, array.copy()) for array in (*arrays, self.seats, self.opponents)]
        first_states = self.first_states
        try:
            yield
        except BaseException:
            for array, before in saved:
                array[:] = before
            self.first_states = first_states
            raise


class ManyLearners:
    """What both vector environments offer beyond their libraries' interfaces."""

    _engine: LearnerGames

    def action_masks(self) -> Array:
        return self._engine.action_masks()

    def set_opponents(self, opponents: Any = None, *, table: Any = None) -> None:
        """Change the opponents from each game's next episode."""
        self._engine.set_opponents(opponents, table)

    def state(self) -> Array:
        return self._engine.setup.look_behind(self._engine.games)
