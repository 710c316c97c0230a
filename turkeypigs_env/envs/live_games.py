"""The games that an environment holds, from its making to its closing."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from gymnasium import spaces

from turkeypigs_env.envs.referee import Referee
from turkeypigs_env.envs.rendering import Renderer
from turkeypigs_env.games import seeds
from turkeypigs_env.games.chance import EPISODES
from turkeypigs_env.games.game import Game
from turkeypigs_env.games.setup import Setup, as_bytes
from turkeypigs_env.replays import Replay
from turkeypigs_env.support import checks
from turkeypigs_env.support.compiled import Array, Record
from turkeypigs_env.support.memory import available_bytes
from turkeypigs_env.support.pickles import Versioned


def position_in(options: Any) -> Any:
    if options is not None and not isinstance(options, Mapping):
        raise ValueError(f"options must be a mapping or None, not {checks.shown(options)}")
    return options.get("position") if options else None


def _check_count(count: Any, field: str, game: Game) -> int:
    count = checks.integer(count, field, 1)
    # Twice each: a record and its copy once finished; this step's arrays and the last one's.
    each = 2 * (game.state.STATE.itemsize + 4 * game.observation.size + game.num_actions + 128)
    if count * each > (limit := available_bytes()):
        raise ValueError(
            f"{field}={count:,} needs about {count * each // 10**6:,} MB of memory, but "
            f"{limit // 10**6:,} MB is free: at most {limit // each:,} games fit"
        )
    return int(count)


class LiveGames:
    """Every interface keeps its games in one of these, be they one or thousands."""

    def __init__(
        self,
        setup: Setup,
        count: int,
        on_illegal: str,
        render_mode: str | None,
        count_name: str = "num_envs",
    ) -> None:
        self.setup, self.game = setup, setup.game
        self.count = _check_count(count, count_name, setup.game)
        self.referee = Referee(setup, on_illegal)
        self.renderer = Renderer(setup.game, render_mode)
        self.all = np.arange(self.count)
        self.records = setup.blank(self.count)  # Always this array: resets write into it.
        self.started = False
        self.next_streams: Array | None = None  # From a seed that waits for the next reset.
        self.first_record = setup.blank(1)  # How the episode began, for a lone game's replay.

    @property
    def games(self) -> Array:
        self.check_started()
        return self.records

    def check_started(self) -> None:
        if not self.started:
            raise RuntimeError("call reset() before using the environment")

    def reset(
        self, streams: Array | None, positions: list[Any] | None, indices: Array | None = None
    ) -> None:
        """Without streams, each game goes on with its own. A bad position changes nothing."""
        indices = self.all if indices is None else indices
        streams = self.next_streams if streams is None else streams
        if streams is None:
            own = self.records["streams"][:, EPISODES]
            streams = own if self.started else seeds.batch_streams(None, self.count)
        dealt = self.setup.deal(streams[indices], positions)
        as_bytes(self.records)[indices] = as_bytes(dealt)
        if self.count == 1:
            self.first_record = dealt
        self.started, self.next_streams = True, None

    def observation_space(self) -> spaces.Box:
        return spaces.Box(self.setup.encoder.layout.low, self.setup.encoder.layout.high)

    def action_space(self) -> spaces.Discrete[Any]:
        return spaces.Discrete(self.game.num_actions)

    def state_space(self) -> spaces.Box:
        return spaces.Box(self.setup.encoder.state_low, self.setup.encoder.state_high)

    def global_state(self) -> Array:
        return self.setup.encoder.global_state(self.games)

    def snapshot(self, index: int) -> dict[str, Any]:
        return self.setup.snapshot(self._one(index))

    def replay(self, actions: Sequence[int]) -> Replay:
        self.check_started()
        replay = Replay.starting_at(self.setup, self.first_record[0])
        replay.actions = list(actions)
        return replay

    def render(self, index: int = 0) -> Any:
        return self.renderer.render(self._one(index))

    def _one(self, index: int) -> Record:
        return self.games[checks.integer(index, "index", 0, self.count - 1)]


class OneGame(Versioned):
    """What the environments of one game offer beyond their libraries' interfaces."""

    _live: LiveGames

    def state(self) -> Array:
        """Seat 0's observation, then all that is hidden, in the shape of `state_space`."""
        return np.asarray(self._live.global_state()[0])

    def snapshot(self) -> dict[str, Any]:
        """The position as plain JSON data, hidden parts included."""
        return self._live.snapshot(0)

    def render(self) -> Any:
        """Text, a picture of shape `(640, 960, 3)`, or None, as `render_mode` has it."""
        return self._live.render()

    def close(self) -> None:
        """Close the window, if there is one."""
        self._live.renderer.close()
