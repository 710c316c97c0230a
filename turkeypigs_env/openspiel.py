"""The OpenSpiel interface: load both games, use our policies there, and use its bots in our arena.

Importing this module registers the games. It needs the extra `openspiel`.
"""

# ruff: noqa: E402
from turkeypigs_env.support import checks

checks.require_extra("openspiel", "turkeypigs_env.openspiel")

from typing import Any

import numpy as np
import pyspiel
from open_spiel.python import policy as spiel_policy
from open_spiel.python.algorithms import mcts

from turkeypigs_env import aliases
from turkeypigs_env.bots.openspiel import from_openspiel
from turkeypigs_env.envs.batch import played_out
from turkeypigs_env.games.chance import EPISODES
from turkeypigs_env.games.encoder import FLAT, get_encoder
from turkeypigs_env.games.kernels import CHANCE_NODE, TERMINAL
from turkeypigs_env.games.record import MAX_SEATS
from turkeypigs_env.jit import Array
from turkeypigs_env.openspiel_games.game import OpenSpielGame, load_game
from turkeypigs_env.openspiel_games.node import Node, mean_returns
from turkeypigs_env.policies.base import Policy
from turkeypigs_env.specs import PolicySpec, policy_for

__all__ = ["PlayoutEvaluator", "as_bot", "as_policy", "from_openspiel", "load_game"]

_FIRST = np.zeros(1, np.int64)
_ANSWERS_KEPT, _MAX_PLAYOUTS = 100_000, 100_000


def _load(spec: Any, game: Any, seed: int | None) -> Policy:
    if not isinstance(game, OpenSpielGame):
        raise ValueError(
            f"game must be one of ours, as load_game gives them, not {checks.shown(game)}"
        )
    policy = policy_for(game.setup, spec)
    if seed is not None:
        policy.reset(seed)
    return policy


def _random_bits(random: np.random.Generator, shape: Any) -> Array:
    return np.asarray(random.integers(2**64, size=shape, dtype=np.uint64))


def _decision(state: Any, policy: Policy) -> Node:
    node = getattr(state, "node", None)
    if not isinstance(node, Node) or node.setup.game is not policy.setup.game:
        raise ValueError(f"{policy.name} was given a state of another game, {state.get_game()}")
    if node.to_act < 0:
        raise ValueError(f"{policy.name} was asked to move, but no player is to act")
    return node


class as_policy(spiel_policy.Policy):  # type: ignore[misc]
    """Make an OpenSpiel policy of ours, for `nash_conv`, best responses and the like.

    Args:
        spec: Any spec whose policy has `probabilities`.
        game: The `pyspiel.Game`.
        seed: For a policy whose probabilities depend on chance, as those of `search` do. It is
            asked once for each observation.

    Examples:
        >>> game = openspiel.load_game("happy_turkey_day")
        >>> state = game.new_initial_state()
        >>> for card in range(5):
        ...     state.apply_action(card)
        >>> openspiel.as_policy("random", game).action_probabilities(state)
        {6: 0.2, 7: 0.2, 8: 0.2, 9: 0.2, 10: 0.2}
    """

    def __init__(self, spec: PolicySpec, game: Any, seed: int | None = 0) -> None:
        self._policy = _load(spec, game, seed)
        super().__init__(game, list(range(game.num_players())))
        self._answers: dict[bytes, list[float]] = {}

    def action_probabilities(self, state: Any, player_id: int | None = None) -> dict[int, float]:
        node = _decision(state, self._policy)
        if player_id not in (None, node.to_act):
            raise ValueError(f"player {player_id} is not to act; player {node.to_act} is")
        seen = get_encoder(node.setup.game, FLAT).observe_one(node.games, node.to_act)
        if (key := seen["observation"].tobytes()) not in self._answers:
            if len(self._answers) == _ANSWERS_KEPT:
                self._answers.clear()
            self._answers[key] = self._policy.probabilities(*seen.values()).tolist()
        return {action: self._answers[key][action] for action in node.legal_actions()}


class as_bot(pyspiel.Bot):  # type: ignore[misc]
    """Make an OpenSpiel bot of any policy of ours. It plays whichever seat is to act.

    Args:
        spec: Any spec. One with memory needs a bot for each seat, and `restart` or `restart_at`
            before each game and `inform_action` during it, as `evaluate_bots` calls them.
        game: The `pyspiel.Game`.
        seed: For the bot's own chance.

    Examples:
        >>> game = openspiel.load_game("three_little_pigs", num_players=2)
        >>> bots = [openspiel.as_bot(spec, game, seed=0) for spec in ("heuristic", "random")]
        >>> pyspiel.evaluate_bots(game.new_initial_state(), bots, 0)
        [1.0, -1.0]
    """

    def __init__(self, spec: PolicySpec, game: Any, seed: int | None = None) -> None:
        super().__init__()
        self._policy, self._random = _load(spec, game, seed), np.random.default_rng(seed)
        self._is_seated = False

    def restart(self) -> None:
        self._policy.forget_games()
        self._is_seated = False

    def restart_at(self, _state: Any) -> None:
        self.restart()

    def step(self, state: Any) -> int:
        node = _decision(state, self._policy)
        games = node.setup.copy(node.games)
        games["streams"] = _random_bits(self._random, games["streams"].shape)
        if not self._is_seated:
            self._policy.begin_games(games, _FIRST, np.arange(MAX_SEATS)[None] == node.to_act)
            self._is_seated = True
        action = int(self._policy.decide_at(games, _FIRST, _random_bits(self._random, 1))[0])
        self.inform_action(state, node.to_act, action)
        return action

    def inform_action(self, state: Any, _player: int, action: int) -> None:
        if self._policy.has_memory and (after := state.node.after(action)).to_act == TERMINAL:
            self._policy.end_games(after.games)
            self.restart()


class PlayoutEvaluator(mcts.RandomRolloutEvaluator):  # type: ignore[misc]
    """An evaluator for OpenSpiel's Python MCTS and ISMCTS, whose playouts are compiled.

    Args:
        game: The `pyspiel.Game`.
        spec: Who plays every seat.
        playouts: How many it takes the mean of, up to 100,000.
        seed: It seeds the playouts.

    Examples:
        >>> game = openspiel.load_game("three_little_pigs", num_players=2)
        >>> openspiel.PlayoutEvaluator(game, "heuristic").evaluate(game.new_initial_state()).shape
        (2,)
    """

    def __init__(
        self, game: Any, spec: PolicySpec = "random", playouts: int = 16, seed: int | None = None
    ) -> None:
        super().__init__(checks.integer(playouts, "playouts", 1, _MAX_PLAYOUTS))
        self._policy, self._random = _load(spec, game, seed), np.random.default_rng(seed)

    def evaluate(self, state: Any) -> Array:
        setup = state.node.setup
        games = setup.stack(self._past_chance(state.node).games for _ in range(self.n_rollouts))
        games["streams"][:, EPISODES] = _random_bits(self._random, len(games))
        setup.game.kernels.redraw_chance(games)
        return mean_returns(setup, played_out(setup, games, self._policy, threads=1))

    def _past_chance(self, node: Node) -> Node:
        while node.to_act == CHANCE_NODE:
            outcomes, probs = zip(*node.outcomes(), strict=True)
            node = node.after(self._random.choice(outcomes, p=probs))
        return node


aliases.install(aliases.OF_OPENSPIEL)
