"""Our `pyspiel` game, state and observer classes, their registration, and `load_game`."""

import functools
import json
from collections.abc import Callable, Container, Mapping
from typing import Any
from urllib.parse import quote, unquote

import numpy as np
import pyspiel

from turkeypigs_env.display.by_game import get_text
from turkeypigs_env.display.wording import seat_names
from turkeypigs_env.games import get_game
from turkeypigs_env.games.encoder import FLAT
from turkeypigs_env.games.game import Game
from turkeypigs_env.games.kernels import CHANCE_NODE, TERMINAL
from turkeypigs_env.games.setup import DEFAULT_PLAYERS, Setup
from turkeypigs_env.jit import Array
from turkeypigs_env.openspiel_games.adapters import ADAPTERS
from turkeypigs_env.openspiel_games.node import STATE_FORMAT, Node, mean_returns, replayed
from turkeypigs_env.support import checks, files

_PLAYER_IDS = {CHANCE_NODE: int(pyspiel.PlayerId.CHANCE), TERMINAL: int(pyspiel.PlayerId.TERMINAL)}
# Without this error, OpenSpiel returns an empty tensor, and a network is built with no inputs.
NO_INFORMATION_TENSOR = "these games have no information state tensor; use observation_tensor"
_PRESENT = pyspiel.IIGObservationType(perfect_recall=False)


def _secrets(node: Node, known: Container[int]) -> str:
    return "".join(f" {action if seat in known else '?'}" for seat, action in node.secrets)


def describe(node: Node, known: Container[int]) -> str:
    """Describe the table in text, showing the secret choices of the `known` seats only."""
    table = get_text(node.setup.game).table(node.g, with_news=False)
    if node.to_act == CHANCE_NODE:
        return table.rpartition("\n")[0] + "\nChance is next."
    return table + (f"\nChosen:{_secrets(node, known)}" if node.secrets else "")


class Observer:
    """An OpenSpiel observer. Only a player's own view without perfect recall has a tensor, which
    is all zeros at a chance node."""

    def __init__(self, setup: Setup, kind: Any) -> None:
        self._setup, self._kind = setup, kind
        self.tensor: Array | None = None
        self.dict: dict[str, Array] = {}
        is_own_view = (
            kind.public_info and kind.private_info == pyspiel.PrivateInfoType.SINGLE_PLAYER
        )
        if is_own_view and not kind.perfect_recall:
            layout = setup.encoder.layout
            self.tensor = np.zeros(layout.size, np.float32)
            for part in layout.parts:
                view = self.tensor[layout.slices[part.name]]
                self.dict[part.name] = view.reshape(part.shape or (1,))

    def set_from(self, state: Any, player: int) -> None:
        seat = checks.integer(player, "player", 0, self._setup.num_players - 1)
        if self.tensor is None:
            return
        if state.node.to_act == CHANCE_NODE:
            self.tensor[:] = 0
        else:
            self.tensor[:] = self._setup.encoder.observe_one(state.node.games, seat)["observation"]

    def string_from(self, state: Any, player: int) -> str:
        node, kind = state.node, self._kind
        known: Container[int] = (player,)
        if kind.private_info != pyspiel.PrivateInfoType.SINGLE_PLAYER:
            is_all = kind.private_info == pyspiel.PrivateInfoType.ALL_PLAYERS
            known = range(self._setup.num_players * is_all)
        who = f"player {player}:" if known == (player,) else "all:"
        if not kind.public_info:  # A choice is private only until it is revealed.
            return who + _secrets(node, known)
        if kind.perfect_recall:
            return f"{who}{node.public}{_secrets(node, known)}"
        return f"{who}\n{describe(node, known)}"


class State(pyspiel.State):  # type: ignore[misc]
    def __init__(self, game: Any, node: Node) -> None:
        super().__init__(game)
        self.node = node

    def current_player(self) -> int:
        return _PLAYER_IDS.get(self.node.to_act, self.node.to_act)

    def is_terminal(self) -> bool:
        return self.node.to_act == TERMINAL

    def _legal_actions(self, _player: int) -> list[int]:
        return self.node.legal_actions()

    def chance_outcomes(self) -> list[tuple[int, float]]:
        return self.node.outcomes()

    def _apply_action(self, action: int) -> None:
        self.node = self.node.after(action)

    def _action_to_string(self, player: int, action: int) -> str:
        game, g = self.node.setup.game, self.node.g
        if player == pyspiel.PlayerId.CHANCE:
            is_next = action in dict(self.node.outcomes())
            return ADAPTERS[game].outcome_name(g, action) if is_next else f"outcome {action}"
        if checks.integer(action, "action", 0, game.wait) == game.wait:
            return "wait"
        known = g if player == self.node.to_act else None
        return get_text(game).action_name(action, known, seat_names(g, None))

    def returns(self) -> list[float]:
        returns: list[float] = mean_returns(self.node.setup, self.node.games).tolist()
        return returns

    def information_state_tensor(self, player: int | None = None) -> list[float]:
        raise NotImplementedError(NO_INFORMATION_TENSOR)

    def __str__(self) -> str:
        return describe(self.node, range(self.node.setup.num_players))

    def resample_from_infostate(self, player: int, sampler: Callable[[], float]) -> "State":
        """Sample a state that looks the same to `player`. Rivals' secret choices are uniform.

        Cards and tiles need no sampling, as they are not decided until a chance node reveals them.
        """
        node, history = self.node, self.history()
        checks.integer(player, "player", 0, node.setup.num_players - 1)
        if all(seat == player for seat, _ in node.secrets):
            clone: State = self.clone()
            return clone
        steps, cards = node.steps(), node.legal_actions()  # All seats have the same legal cards.
        for index, (seat, _) in enumerate(node.secrets, len(steps) - len(node.secrets)):
            if seat != player:
                steps[index] = cards[min(int(sampler() * len(cards)), len(cards) - 1)]
        given = len(steps) - len(history)  # Choices that were part of the starting position.
        state = State(
            self.get_game(), replayed(STATE_FORMAT, node.setup, node.start, steps[:given])
        )
        for step in steps[given:]:
            state.apply_action(step)
        return state


def _as_text(value: Any) -> str:
    """Encode as URL-quoted JSON: a parameter cannot be a list, and a comma in one would end it."""
    return quote(json.dumps(value, separators=(",", ":")), safe='[]{}:"')


def _from_text(text: str, name: str) -> Any:
    try:
        return files.tidy(files.parse_json(unquote(text)))
    except (ValueError, RecursionError) as error:
        raise ValueError(f"{name} must be JSON text, not {checks.shown(text)}: {error}") from None


def _json_parameters(game: Game) -> list[str]:
    return ["position", *(name for name, usual in game.options.DEFAULTS.items() if usual is None)]


def _parameters(setup: Setup, position: Any) -> dict[str, Any]:
    """Return the game's parameters in a canonical form, so that equal games have equal ones."""
    usual = Setup(setup.game, {}).options
    values = {"position": position} | {
        name: setup.game.options.DEFAULTS[name] if value == usual[name] else value
        for name, value in setup.options.items()
    }
    texts = {name: _as_text(values[name]) for name in _json_parameters(setup.game)}
    return {"players": setup.num_players, "observation": setup.encoder.mode} | values | texts


@functools.cache
def _game_type(game: Game) -> Any:
    kind = pyspiel.GameType
    return kind(
        short_name=f"python_{game.name}",
        long_name=f"Python {game.title}",
        dynamics=kind.Dynamics.SEQUENTIAL,
        chance_mode=kind.ChanceMode.EXPLICIT_STOCHASTIC,
        # The Pigs has no private information, but ISMCTS and others accept only this kind of game.
        information=kind.Information.IMPERFECT_INFORMATION,
        utility=kind.Utility.ZERO_SUM,
        reward_model=kind.RewardModel.TERMINAL,
        max_num_players=game.player_counts[-1],
        min_num_players=game.player_counts[0],
        provides_information_state_string=True,
        provides_information_state_tensor=False,
        provides_observation_string=True,
        provides_observation_tensor=True,
        parameter_specification=_parameters(Setup(game, {}), None),
    )


class OpenSpielGame(pyspiel.Game):  # type: ignore[misc]
    def __init__(self, setup: Setup, position: Any) -> None:
        game, players, adapter = setup.game, setup.num_players, ADAPTERS[setup.game]
        start, secrets = None, list[int]()
        if position is not None:
            position = adapter.sort_hidden(setup.snapshot(setup.restore(position)[0]))
            start, secrets = adapter.split_secrets(position)
        info = pyspiel.GameInfo(
            num_distinct_actions=game.num_actions,
            max_chance_outcomes=game.state.NUM_OUTCOMES,
            num_players=players,
            min_utility=-1 / (players - 1),
            max_utility=1.0,
            utility_sum=0.0,
            max_game_length=setup.max_decisions,
        )
        super().__init__(_game_type(game), info, _parameters(setup, position))
        self.setup, self._position = setup, position
        self._root = replayed(STATE_FORMAT, setup, start, secrets)

    def new_initial_state(self) -> State:
        return State(self, self._root)

    def max_chance_nodes_in_history(self) -> int:
        return ADAPTERS[self.setup.game].max_chance_nodes(self._root.g)

    def information_state_tensor_size(self) -> int:
        raise NotImplementedError(NO_INFORMATION_TENSOR)

    information_state_tensor_shape = information_state_tensor_size

    def make_py_observer(self, iig_obs_type: Any = None, params: Any = None) -> Observer:
        if isinstance(iig_obs_type, dict):  # Given no type, OpenSpiel passes `params` first.
            iig_obs_type, params = None, iig_obs_type
        if params:
            raise ValueError("an observer takes no parameters; give the game `observation`")
        return Observer(self.setup, iig_obs_type or _PRESENT)

    def __reduce__(self) -> tuple[Any, ...]:
        return OpenSpielGame, (self.setup, self._position)


def register(game: Game) -> None:
    # OpenSpiel releases its factories after Python has shut down, which is safe only for a class.
    class Registered(OpenSpielGame):
        def __init__(self, parameters: Mapping[str, Any]) -> None:
            options, counts = dict(parameters), game.player_counts
            options |= {name: _from_text(options[name], name) for name in _json_parameters(game)}
            players = checks.integer(options.pop("players"), "players", counts[0], counts[-1])
            position, mode = options.pop("position"), options.pop("observation")
            setup = Setup(game, options | {"num_players": players}, observation=mode)
            super().__init__(setup, position)

    pyspiel.register_game(_game_type(game), Registered)


def load_game(
    game: str,
    *,
    num_players: int | None = None,
    position: Mapping[str, Any] | None = None,
    observation: str = FLAT,
    **options: Any,
) -> Any:
    """Make a `pyspiel.Game` from the keywords that our environments take.

    Args:
        game: The game's name.
        num_players: By default as many as the position has, or else 4.
        position: Where play starts. The order of its deck or buried tiles is left to chance.
        observation: The mode of `observation_tensor`.
        options: The game's rule options.

    Examples:
        >>> game = openspiel.load_game("three_little_pigs", num_players=2, bonus_cards=True)
        >>> game.new_initial_state().chance_outcomes()
        [(0, 0.75), (1, 0.25)]
    """
    seats = position.get(get_game(game).position.BY_SEAT) if isinstance(position, Mapping) else None
    if num_players is None:
        num_players = len(seats) if isinstance(seats, list) else DEFAULT_PLAYERS
    if callable(observation):
        raise ValueError(
            "OpenSpiel rebuilds a game from its parameters, which cannot hold a function. Give a "
            "named observation, and apply the function to observation_tensor"
        )
    setup = Setup.for_call(load_game, game, num_players, options, observation=observation)
    if setup.game not in ADAPTERS:
        raise ValueError(f"{game} is not in OpenSpiel")
    return OpenSpielGame(setup, position)


for _game in ADAPTERS:
    register(_game)
