"""Gymnasium's interface: the learner holds one seat, and sees only its own decisions."""

from collections.abc import Mapping, Sequence
from typing import Any

import gymnasium
import numpy as np

from turkeypigs_env.envs.infos import decision_info, result_info
from turkeypigs_env.envs.learner_games import LearnerEnv, LearnerGames
from turkeypigs_env.envs.live_games import OneGame, position_in
from turkeypigs_env.envs.rendering import METADATA
from turkeypigs_env.envs.third_party import for_recording
from turkeypigs_env.games import seeds
from turkeypigs_env.games.observation_function import ModeOrFunction
from turkeypigs_env.games.record import FINISHED, NOTHING, PLAYING, TRUNCATED
from turkeypigs_env.games.setup import DEFAULT_PLAYERS
from turkeypigs_env.games.starts import StartPositions, setup_and_starts
from turkeypigs_env.jit import Array
from turkeypigs_env.opponents import Pool
from turkeypigs_env.players.kernels import OTHERS_TO_ACT
from turkeypigs_env.replays import Replay


class GameEnv(OneGame, LearnerEnv, gymnasium.Env[Array, Any]):
    """A game in Gymnasium's interface, which `gymnasium.make(id, ...)` gives.

    The learner holds one seat, and sees only its own decisions. An observation has the
    shape `(size,)`. Each info has `action_mask`, `seat`, `opponents` and `illegal_action`, and the
    last has `score`, `won`, `scores` and `eliminated` too. `reset` takes the option `"position"`.

    Args:
        game: The game's name, which the id supplies.
        num_players: A player count, or a list of them from which each episode draws one.
        start_positions: A position, a file or a folder of them, or a list of any of these. Each
            episode draws one, and deals anew what the seat to act cannot see. The learner takes
            that seat.
        opponents: A policy spec, by default `"heuristic"`. Or a pool from which each other seat is
            drawn: a list of specs, or of `(spec, weight)` pairs.
        table: In place of `opponents`, a spec or a pool for each other seat, clockwise from the
            learner. With several player counts, give it for the largest. Smaller games use its
            first places.
        seat: The learner's seat. By default it is drawn for each episode.
        threads: How many play the opponents' moves. They change no result.
        observation, reward, on_illegal, render_mode, options: As in `GameAECEnv`.

    Examples:
        >>> env = gymnasium.make("turkeypigs/HappyTurkeyDay-v0", opponents="random", seat=1)
        >>> observation, info = env.reset(seed=0)
        >>> action = info["action_mask"].argmax()
        >>> observation, reward, terminated, truncated, info = env.step(action)
        >>> info["opponents"]
        ('random', 'random', 'random')
    """

    metadata = METADATA.copy()
    _live: LearnerGames

    def __init__(
        self,
        game: str,
        *,
        num_players: int | Sequence[int] = DEFAULT_PLAYERS,
        start_positions: StartPositions = None,
        opponents: Pool | None = None,
        table: Sequence[Pool] | None = None,
        seat: int | None = None,
        threads: int = 1,
        observation: ModeOrFunction = "flat",
        reward: str = "win",
        on_illegal: str = "random",
        render_mode: str | None = None,
        **options: Any,
    ) -> None:
        self.setup, starts = setup_and_starts(
            GameEnv, game, num_players, start_positions, options, reward, observation
        )
        self._live = live = LearnerGames(
            self.setup, starts, 1, opponents, table, seat, threads, on_illegal, render_mode
        )
        self.observation_space, self.action_space = live.observation_space(), live.action_space()
        self.state_space = live.state_space()
        live.tables.keep_log(1, self.setup.max_decisions)
        self._over = False

    def reset(
        self, *, seed: int | None = None, options: Mapping[str, Any] | None = None
    ) -> tuple[Array, dict[str, Any]]:
        seed, live = seeds.check_seed(seed), self._live
        with live.lock:
            live.reset(None if seed is None else seeds.one_stream(seed), [position_in(options)])
            super().reset(seed=seed)
            self._over = False
            seen = self.setup.encoder.observe_one(live.records, seat := live.seats.item())
            live.show(seen["action_mask"])
            info = decision_info(seen["action_mask"], seat, live.opponents[0], False)
        return seen["observation"], for_recording(info)

    def step(self, action: Any) -> tuple[Array, float, bool, bool, dict[str, Any]]:
        # `LearnerGames.step` would do, but its arrays of one cost several times the game itself.
        if self._over:
            raise RuntimeError("the game is over; call reset()")
        live = self._live
        action, games = live.referee.one_action(action), live.games
        with live.lock:
            if live.referee.raises and not games["legal"][0, action]:
                live.referee.many_actions([action], games, live.all)  # It raises, and says why.
            if live.runs_users_code:  # Even an idle context manager would slow the step.
                with live.undone_on_failure():
                    observation, reward, ending, info = self._play(action)
            else:
                observation, reward, ending, info = self._play(action)
            self._over = ending != PLAYING
        return observation, reward, ending == FINISHED, ending == TRUNCATED, for_recording(info)

    def _play(self, action: int) -> tuple[Array, float, int, dict[str, Any]]:
        live, encoder = self._live, self.setup.encoder
        games, tables, seat = live.records, live.tables, live.seats.item()
        (kernel, owner, style), (row, mask) = live.step_kernel, encoder.empty_one()
        playing = games, seat, tables.owners, owner, style, tables.log
        illegal, reward, ending = kernel(action, *playing, encoder.lookup, row, mask)
        if ending == OTHERS_TO_ACT:
            tables.play_on()
            _, reward, ending = kernel(NOTHING, *playing, encoder.lookup, row, mask)
        observation = row if encoder.function is None else encoder.function(row[None])[0]
        info = decision_info(mask, seat, live.opponents[0], illegal)
        if ending != PLAYING:
            tables.end()
            info |= result_info(games, seat)
        if illegal:
            live.report_illegal()
        live.struggle_watch.count(1, illegal, ending == FINISHED, info.get("won", 0))
        live.show(mask)
        return observation, reward, ending, info

    def action_masks(self) -> Array:
        """The `int8` mask of the last observation, of shape `(actions,)`."""
        return np.asarray(self._live.action_masks()[0])

    @property
    def _history(self) -> list[int]:  # type: ignore[override]
        return self._live.tables.logged_actions(0)

    def replay(self) -> Replay:
        """The episode so far, with every seat's moves."""
        replay, live = super().replay(), self._live
        replay.players = np.roll(["learner", *live.opponents[0]], live.seats[0]).tolist()
        return replay
