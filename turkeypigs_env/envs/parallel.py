"""PettingZoo's Parallel interface. All of a round's secret choices are made in one step."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from pettingzoo import ParallelEnv

from turkeypigs_env.envs import common
from turkeypigs_env.envs.agents import AgentsGame
from turkeypigs_env.games import checks
from turkeypigs_env.games.compiled import Array
from turkeypigs_env.games.kernels import ENDED, ILLEGAL
from turkeypigs_env.games.record import FINISHED, TRUNCATED


class GameParallelEnv(AgentsGame, ParallelEnv):  # type: ignore[misc]
    def __init__(
        self,
        game: str,
        *,
        reward: str = "win",
        on_illegal: str = "random",
        render_mode: str | None = None,
        **options: Any,
    ) -> None:
        AgentsGame.__init__(self, game, reward, on_illegal, render_mode, options)

    def reset(self, seed: int | None = None, options: Any = None) -> tuple[Any, Any]:
        games = self._begin(seed, options)
        # Empty, as TorchRL takes any keys here to be all that will ever come.
        return self._look_all(games), {agent: {} for agent in self.agents}

    def step(self, actions: Mapping[str, Any]) -> tuple[Any, Any, Any, Any, Any]:
        games = self._started()
        if not self.agents:
            raise RuntimeError("the game is over; call reset()")
        g, agents = games[0], self.agents
        chosen = self._check(games, actions)
        infos: dict[str, dict[str, Any]] = {agent: {"illegal_action": False} for agent in agents}
        rewards = np.zeros(len(agents))
        seat = int(g["to_act"])
        for _ in chosen:
            action = chosen[seat]
            after = self._game.kernels.move_one(games, action, self._earned)
            if after == ILLEGAL:
                infos[agents[seat]]["illegal_action"] = True
                action = self._replacement(games, agents[seat], action)
                after = self._game.kernels.move_one(games, action, self._earned)
            self._history.append(action)
            rewards += self._earned
            seat = after
        if seat == ENDED:
            for agent in agents:
                infos[agent] |= common.final_info(g, self._seats[agent])
            self.agents = []
        if self.render_mode == "human":
            self.render()
        ending = int(g["ending"])
        return (
            self._look_all(games),
            dict(zip(agents, rewards.tolist(), strict=True)),
            dict.fromkeys(agents, ending == FINISHED),
            dict.fromkeys(agents, ending == TRUNCATED),
            infos,
        )

    def _look_all(self, games: Array) -> dict[str, dict[str, Array]]:
        seen = {agent: self._look(games, seat) for agent, seat in self._seats.items()}
        self._deciding = [s for a, s in self._seats.items() if not seen[a]["action_mask"][-1]]
        return seen

    def _check(self, games: Array, actions: Any) -> dict[int, int]:
        """The action of each seat that has a decision."""
        checks.mapping(actions, "actions", self._seats)
        chosen = {}
        for seat in self._deciding:
            agent = self.possible_agents[seat]
            if agent not in actions:
                raise ValueError(f"{agent} has a decision to make, but was given no action")
            chosen[seat] = self._referee.one_action(actions[agent], f"the action of {agent}")
            if not games["legal"][0, chosen[seat]]:
                self._referee.object_to(games[0], agent, chosen[seat])
        return chosen
