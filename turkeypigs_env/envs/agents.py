"""One game with named agents: what the AEC and Parallel environments have in common."""

from typing import Any

import numpy as np
from gymnasium import spaces

from turkeypigs_env.envs import common
from turkeypigs_env.envs.rendering import RENDER_FPS, RENDER_MODES, Renderer
from turkeypigs_env.games import checks, seeds
from turkeypigs_env.games.chance import EPISODES, REPLACEMENTS, draw, pick_legal
from turkeypigs_env.games.compiled import Array
from turkeypigs_env.games.replay import Replay
from turkeypigs_env.games.setup import Setup


class AgentsGame:
    def __init__(
        self, game: str, reward: str, on_illegal: str, render_mode: str | None, options: Any
    ) -> None:
        self.setup = Setup(game, options, reward, common.ENV_KEYWORDS)
        self._game = self.setup.game
        self._referee = common.Referee(self.setup, on_illegal)
        self._renderer = Renderer(self._game, render_mode)
        self.render_mode = render_mode
        self.metadata = {
            "name": self._game.env_name,
            "render_modes": list(RENDER_MODES),
            "render_fps": RENDER_FPS,
            "is_parallelizable": False,  # By PettingZoo's converter; `parallel_env` is native.
        }
        self.possible_agents = [f"player_{seat}" for seat in range(self.setup.num_players)]
        self.agents: list[str] = []
        self._seats = {agent: seat for seat, agent in enumerate(self.possible_agents)}
        self.observation_spaces: dict[str, Any] = {
            agent: common.masked_observation_space(self._game) for agent in self.possible_agents
        }
        self.action_spaces: dict[str, Any] = {
            agent: spaces.Discrete(self._game.num_actions) for agent in self.possible_agents
        }
        self.state_space = common.state_box(self._game)
        self._sizes = self._game.observation.size, self._game.num_actions
        self._games: Array | None = None
        self._history: list[int] = []
        self._earned = np.zeros(self.setup.num_players)

    def observation_space(self, agent: str) -> Any:
        return self.observation_spaces[self.possible_agents[self._seat_of(agent)]]

    def action_space(self, agent: str) -> Any:
        return self.action_spaces[self.possible_agents[self._seat_of(agent)]]

    def state(self) -> Array:
        """Seat 0's observation, then all that is hidden. For centralised critics."""
        return np.asarray(self.setup.look_behind(self._started())[0])

    def snapshot(self) -> dict[str, Any]:
        """The referee's view as plain JSON data, hidden parts included."""
        return self.setup.snapshot(self._started()[0])

    def replay(self) -> Replay:
        """The episode so far."""
        self._started()
        replay = Replay.starting_at(self.setup, self._first[0])
        replay.actions = list(self._history)
        return replay

    def render(self) -> Any:
        return self._renderer.render(self._started()[0])

    def close(self) -> None:
        self._renderer.close()

    def _started(self) -> Array:
        if self._games is None:
            raise RuntimeError("call reset() before using the environment")
        return self._games

    def _seat_of(self, agent: str) -> int:
        return self._seats[checks.one_of(agent, "agent", self._seats)]

    def _begin(self, seed: int | None, options: Any) -> Array:
        if seed is None and self._games is not None:
            stream = self._games["streams"][:, EPISODES]
        else:
            stream = seeds.one_stream(seed)
        self._games = self.setup.deal(stream, [common.position_in(options)])
        self._first = self.setup.copy(self._games)
        self._history = []
        self.agents = list(self.possible_agents)
        if self.render_mode == "human":
            self.render()
        return self._games

    def _look(self, games: Array, seat: int) -> dict[str, Array]:
        observation, mask = np.empty(self._sizes[0], np.float32), np.empty(self._sizes[1], np.int8)
        self._game.kernels.look_one(games, seat, observation, mask)
        return {"observation": observation, "action_mask": mask}

    def _replacement(self, games: Array, agent: str, action: int) -> int:
        """What is played for an illegal action."""
        self._referee.object_to(games[0], agent, action)
        return pick_legal(games[0].legal, draw(games[0], REPLACEMENTS))
