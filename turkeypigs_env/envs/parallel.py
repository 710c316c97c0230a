"""PettingZoo's Parallel interface. All of a round's secret choices are made in one step."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from pettingzoo import ParallelEnv

from turkeypigs_env.envs.agents import AgentsGame
from turkeypigs_env.envs.infos import ILLEGAL_ACTION
from turkeypigs_env.games.kernels import ENDED, ILLEGAL
from turkeypigs_env.games.observation_function import ModeOrFunction
from turkeypigs_env.games.record import FINISHED, TRUNCATED
from turkeypigs_env.games.setup import DEFAULT_PLAYERS, Setup
from turkeypigs_env.jit import Array
from turkeypigs_env.support import checks


class GameParallelEnv(AgentsGame, ParallelEnv):  # type: ignore[misc]
    """A game in PettingZoo's Parallel interface. Each game's module has it as `parallel_env`.

    Every agent gets an observation in each step, as in `GameAECEnv`. All secret choices of a round
    are made in one step. The action of a waiting seat is ignored, and may be left out.

    Args:
        max_cycles: Truncate an episode after this many steps.
        game, num_players, observation, reward, on_illegal, render_mode, options: As in
            `GameAECEnv`.

    Examples:
        >>> env = three_little_pigs_v0.parallel_env(num_players=2)
        >>> seen, infos = env.reset(seed=0)
        >>> actions = {agent: seen[agent]["action_mask"].argmax() for agent in env.agents}
        >>> seen, rewards, terminations, truncations, infos = env.step(actions)
        >>> rewards
        {'player_0': 0.0, 'player_1': 0.0}
    """

    def __init__(
        self,
        game: str | None = None,
        *,
        num_players: int = DEFAULT_PLAYERS,
        observation: ModeOrFunction = "flat",
        reward: str = "win",
        on_illegal: str = "random",
        render_mode: str | None = None,
        max_cycles: int | None = None,
        **options: Any,
    ) -> None:
        game = self.default_game if game is None else game
        setup = Setup.for_call(GameParallelEnv, game, num_players, options, reward, observation)
        AgentsGame.__init__(self, setup, on_illegal, render_mode, max_cycles)

    def reset(
        self, seed: int | None = None, options: Mapping[str, Any] | None = None
    ) -> tuple[Any, Any]:
        games, self._cycles = self._begin(seed, options), 0
        # Infos start empty: if they have keys, TorchRL expects no others later.
        return self._observe_all(games), {agent: {} for agent in self.agents}

    def step(self, actions: Mapping[str, Any]) -> tuple[Any, Any, Any, Any, Any]:
        games = self._live.games
        if not self.agents:
            raise RuntimeError("the game is over; call reset()")
        g, agents = games[0], self.possible_agents
        chosen = self._check(games, actions)
        infos: dict[str, dict[str, Any]] = {agent: {ILLEGAL_ACTION: False} for agent in agents}
        rewards, played = np.zeros(len(agents)), []
        seat = int(g["to_act"])
        with self._live.undone_on_failure():
            for _ in chosen:
                action = chosen[seat]
                after = self._game.kernels.move_one(games, action, self._earned)
                if after == ILLEGAL:
                    infos[agents[seat]][ILLEGAL_ACTION] = True
                    action = self._replacement(games, agents[seat], action)
                    after = self._game.kernels.move_one(games, action, self._earned)
                played.append(action)
                rewards += self._earned
                seat = after
            seen = self._observe_all(games)
        self._history += played
        self._cycles += 1
        is_cut_short = seat != ENDED and self._cycles == self.max_cycles
        if seat == ENDED or is_cut_short:
            infos = self._with_results(infos)
            self.agents = []
        if self.render_mode == "human":
            self.render()
        ending = int(g["ending"])
        return (
            seen,
            dict(zip(agents, rewards.tolist(), strict=True)),
            dict.fromkeys(agents, ending == FINISHED),
            dict.fromkeys(agents, ending == TRUNCATED or is_cut_short),
            infos,
        )

    def _observe_all(self, games: Array) -> dict[str, dict[str, Array]]:
        observe = self.setup.encoder.observe_one
        seen = {agent: observe(games, seat) for agent, seat in self._seats.items()}
        self._deciding = [s for a, s in self._seats.items() if not seen[a]["action_mask"][-1]]
        return seen

    def _check(self, games: Array, actions: Any) -> dict[int, int]:
        """Check and return the action of each seat that has a decision to make."""
        checks.mapping(actions, "actions", self._seats)
        chosen = {}
        for seat in self._deciding:
            agent = self.possible_agents[seat]
            if agent not in actions:
                raise ValueError(f"{agent} has a decision to make, but was given no action")
            chosen[seat] = self._live.referee.one_action(actions[agent], f"the action of {agent}")
            if not games["legal"][0, chosen[seat]]:
                self._live.referee.report_illegal(games[0], agent, chosen[seat])
        return chosen
