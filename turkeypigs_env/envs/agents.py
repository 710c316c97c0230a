"""One game with named agents: what the AEC and Parallel environments have in common."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from gymnasium import spaces

from turkeypigs_env.envs import infos, migrations
from turkeypigs_env.envs.live_games import LiveGames, OneGame, check_limit, position_in
from turkeypigs_env.envs.rendering import METADATA
from turkeypigs_env.games import seeds
from turkeypigs_env.games.chance import REPLACEMENTS, draw, pick_legal
from turkeypigs_env.games.setup import Setup
from turkeypigs_env.jit import Array
from turkeypigs_env.support import checks


class AgentsGame(OneGame):
    default_game = ""  # Set by the classes in each game's own module.
    _migrate_format_0 = staticmethod(migrations.pettingzoo_env)

    def __init__(
        self, setup: Setup, on_illegal: str, render_mode: str | None, max_cycles: int | None
    ) -> None:
        self.max_cycles = check_limit(max_cycles, "max_cycles")
        self._live = live = LiveGames(setup, 1, on_illegal, render_mode)
        self.setup, self._game = setup, setup.game
        self.metadata = METADATA | {
            "name": self._game.env_name,
            "is_parallelizable": False,  # Use `parallel_env`, not PettingZoo's converter.
        }
        self.possible_agents = [f"player_{seat}" for seat in range(setup.num_players)]
        self.agents: list[str] = []
        self._seats = {agent: seat for seat, agent in enumerate(self.possible_agents)}
        self.observation_spaces: dict[str, Any] = {a: self._masked_space() for a in self._seats}
        self.action_spaces: dict[str, Any] = {agent: live.action_space() for agent in self._seats}
        self.state_space = live.state_space()
        self._history = []
        self._earned = np.zeros(setup.num_players)

    def observation_space(self, agent: str) -> Any:
        return self.observation_spaces[self.possible_agents[self._seat_of(agent)]]

    def action_space(self, agent: str) -> Any:
        return self.action_spaces[self.possible_agents[self._seat_of(agent)]]

    def _masked_space(self) -> spaces.Dict:
        mask = spaces.Box(0, 1, (self._game.num_actions,), np.int8)
        return spaces.Dict({"observation": self._live.observation_space(), "action_mask": mask})

    def _seat_of(self, agent: str) -> int:
        return self._seats[checks.one_of(agent, "agent", self._seats)]

    def _begin(self, seed: int | None, options: Any) -> Array:
        streams = None if seed is None else seeds.one_stream(seed)
        with self._live.lock:
            self._live.reset(streams, [position_in(options)])
        self._history = []
        self.agents = list(self.possible_agents)
        if self.render_mode == "human":
            self.render()
        return self._live.games

    def _with_results(self, latest: Mapping[str, dict[str, Any]]) -> dict[str, dict[str, Any]]:
        games, seats = self._live.games, self._seats.items()
        return {agent: latest[agent] | infos.result_info(games, seat) for agent, seat in seats}

    def _replacement(self, games: Array, agent: str, action: int) -> int:
        """Report an illegal action, which may raise, and return a random legal one instead."""
        self._live.referee.report_illegal(games[0], agent, action)
        return pick_legal(games[0].legal, draw(games[0], REPLACEMENTS))
