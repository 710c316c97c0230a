"""PettingZoo's AEC interface. It checks call order and legality itself, as wrappers are slow."""

from collections.abc import Iterator, Mapping
from typing import Any

from pettingzoo import AECEnv

from turkeypigs_env.envs.agents import AgentsGame
from turkeypigs_env.envs.infos import ILLEGAL_ACTION
from turkeypigs_env.games.kernels import ENDED, ILLEGAL
from turkeypigs_env.games.observation_function import ModeOrFunction
from turkeypigs_env.games.record import TRUNCATED
from turkeypigs_env.games.setup import DEFAULT_PLAYERS, Setup
from turkeypigs_env.jit import Array


class GameAECEnv(AgentsGame, AECEnv):  # type: ignore[misc]
    """A game in PettingZoo's AEC interface. Each game's module has it as `env` and `raw_env`.

    An observation is a dict of `observation` (shape `(size,)`) and `action_mask`
    (`int8`, shape `(actions,)`). `reset(seed, options)` takes the option `"position"`.

    Args:
        game: The game's name. Leave it out in a game's own module.
        num_players: 3 to 5 turkeys, or 2 to 5 pigs.
        observation: The mode: `"flat"`, `"moves"` for what each move would do, or `"compact"` for
            bytes in place of `float32`. Or your own function, which turns a batch of flat
            observations into a batch of arrays.
        reward: `"win"` or `"score"`.
        on_illegal: For an action outside the mask: `"raise"`, or `"random"` to replace it.
        render_mode: `"ansi"`, `"rgb_array"`, `"human"` or None.
        max_cycles: Truncate an episode after this many decisions for each player, in all.
        options: The game's rule options.

    Examples:
        >>> env = happy_turkey_day_v0.env(num_players=3)
        >>> env.reset(seed=0)
        >>> seen, reward, terminated, truncated, info = env.last()
        >>> env.step(seen["action_mask"].argmax())
        >>> env.snapshot()["diet"]
        'sugar'
    """

    def __init__(
        self,
        game: str | None = None,
        *,
        num_players: int = DEFAULT_PLAYERS,
        observation: ModeOrFunction = "flat",
        reward: str = "win",
        on_illegal: str = "raise",
        render_mode: str | None = None,
        max_cycles: int | None = None,
        **options: Any,
    ) -> None:
        game = self.default_game if game is None else game
        setup = Setup.for_call(GameAECEnv, game, num_players, options, reward, observation)
        AgentsGame.__init__(self, setup, on_illegal, render_mode, max_cycles)
        self._pays_as_it_goes = reward == "score"
        self._steps = 0

    def reset(self, seed: int | None = None, options: Mapping[str, Any] | None = None) -> None:
        games = self._begin(seed, options)
        self.agent_selection = self.agents[games[0].to_act]
        self.rewards = dict.fromkeys(self.agents, 0.0)
        self._cumulative_rewards = dict.fromkeys(self.agents, 0.0)
        self.terminations = dict.fromkeys(self.agents, False)
        self.truncations = dict.fromkeys(self.agents, False)
        # Infos start empty if possible: if they have keys, TorchRL expects no others later.
        info = {} if self._live.referee.raises else {ILLEGAL_ACTION: False}
        self.infos: dict[str, dict[str, Any]] = {agent: dict(info) for agent in self.agents}
        self._steps += 1

    def observe(self, agent: str) -> dict[str, Array]:
        seat = self._seats[agent] if agent in self._seats else self._seat_of(agent)
        seen = self.setup.encoder.observe_one(self._live.games, seat)
        if agent != self.agent_selection:  # In AEC, even simultaneous choices are made in turn.
            seen["action_mask"][:-1], seen["action_mask"][-1] = 0, 1
        return seen

    def last(self, observe: bool = True) -> tuple[Any, float, bool, bool, dict[str, Any]]:
        self._in_play()
        agent = self.agent_selection
        return (
            self.observe(agent) if observe else None,
            self._cumulative_rewards[agent],
            self.terminations[agent],
            self.truncations[agent],
            self.infos[agent],
        )

    def agent_iter(self, max_iter: int = 2**63) -> Iterator[str]:  # type: ignore[override]
        self._live.check_started()
        return self._selections(max_iter)

    def _selections(self, max_iter: int) -> Iterator[str]:
        while self.agents and max_iter > 0:
            steps, max_iter = self._steps, max_iter - 1
            yield self.agent_selection
            if self._steps == steps and self.agents and max_iter > 0:
                raise RuntimeError("call step() or reset() in each pass of agent_iter()")

    def step(self, action: Any) -> None:
        games = self._in_play()
        agent = self.agent_selection
        if self.terminations[agent] or self.truncations[agent]:  # A wrapper may have set these.
            self._leave(agent, action)
            return
        if type(action) is not int or not 0 <= action < self._game.num_actions:
            action = self._live.referee.one_action(action)
        move = self._game.kernels.move_one
        seat = move(games, action, self._earned)
        illegal = seat == ILLEGAL
        if illegal:
            action = self._replacement(games, agent, action)
            seat = move(games, action, self._earned)
        self._history.append(action)
        self._steps += 1
        if illegal is not self.infos[agent].get(ILLEGAL_ACTION):
            self.infos = {**self.infos, agent: {ILLEGAL_ACTION: illegal}}
        if self._pays_as_it_goes or seat == ENDED:
            self._pay(agent)
        if seat == ENDED:
            self._end(truncated=bool(games[0].ending == TRUNCATED))
        elif self.max_cycles and len(self._history) >= self.max_cycles * len(self._seats):
            self._end(truncated=True)
        else:
            self.agent_selection = self.possible_agents[seat]
        if self._live.renderer.mode == "human":
            self.render()

    def _in_play(self) -> Array:
        if not self.agents:
            self._live.check_started()
            raise RuntimeError("the game is over and every agent has left; call reset()")
        return self._live.records

    def _pay(self, mover: str) -> None:
        self._cumulative_rewards[mover] = 0.0
        self.rewards = dict(zip(self.agents, self._earned.tolist(), strict=True))
        for agent, reward in self.rewards.items():
            self._cumulative_rewards[agent] += reward

    def _end(self, truncated: bool) -> None:
        self.terminations = dict.fromkeys(self.agents, not truncated)
        self.truncations = dict.fromkeys(self.agents, truncated)
        self.infos = self._with_results(self.infos)
        self.agent_selection = self.agents[0]

    def _leave(self, agent: str, action: Any) -> None:
        if action is not None:
            raise ValueError(f"the game is over, so {agent} must step with None, not {action!r}")
        self._steps += 1
        self.agents = [other for other in self.agents if other != agent]
        self.rewards = dict.fromkeys(self.agents, 0.0)
        del self._cumulative_rewards[agent]
        # Build new dicts, as the caller may still hold those from the game's last step.
        self.terminations = {other: self.terminations[other] for other in self.agents}
        self.truncations = {  # No game can go on with an empty seat.
            other: self.truncations[other] or not self.terminations[other] for other in self.agents
        }
        self.infos = {other: self.infos[other] for other in self.agents}
        if self.agents:
            self.agent_selection = self.agents[0]
