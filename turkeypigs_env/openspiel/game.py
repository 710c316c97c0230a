"""The games that OpenSpiel loads, and their parameters."""

import functools
import json
from collections.abc import Mapping
from typing import Any
from urllib.parse import quote, unquote

import pyspiel

from turkeypigs_env.games import get_game
from turkeypigs_env.games.encoder import FLAT
from turkeypigs_env.games.game import Game
from turkeypigs_env.games.setup import DEFAULT_PLAYERS, Setup
from turkeypigs_env.openspiel.dialects import DIALECTS
from turkeypigs_env.openspiel.node import STATE_FORMAT, replayed
from turkeypigs_env.openspiel.state import NO_INFORMATION_TENSOR, Observer, State
from turkeypigs_env.support import checks, files

_PRESENT = pyspiel.IIGObservationType(perfect_recall=False)


def _as_text(value: Any) -> str:
    """A parameter cannot hold a list, and a comma would end it in the game's string."""
    return quote(json.dumps(value, separators=(",", ":")), safe='[]{}:"')


def _from_text(text: str, name: str) -> Any:
    try:
        return files.tidy(files.parse_json(unquote(text)))
    except (ValueError, RecursionError) as error:
        raise ValueError(f"{name} must be JSON text, not {checks.shown(text)}: {error}") from None


def _json_parameters(game: Game) -> list[str]:
    return ["position", *(name for name, usual in game.options.DEFAULTS.items() if usual is None)]


def _parameters(setup: Setup, position: Any) -> dict[str, Any]:
    """In one form for each meaning."""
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
        # The pigs hide nothing, but ISMCTS and other algorithms take no other kind of game.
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
        game, players, dialect = setup.game, setup.num_players, DIALECTS[setup.game]
        start, secrets = None, list[int]()
        if position is not None:
            position = dialect.sort_hidden(setup.snapshot(setup.restore(position)[0]))
            start, secrets = dialect.split_secrets(position)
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
        return DIALECTS[self.setup.game].max_chance_nodes(self._root.g)

    def information_state_tensor_size(self) -> int:
        raise NotImplementedError(NO_INFORMATION_TENSOR)

    information_state_tensor_shape = information_state_tensor_size

    def make_py_observer(self, iig_obs_type: Any = None, params: Any = None) -> Observer:
        if isinstance(iig_obs_type, dict):  # OpenSpiel leaves out a type that is not given.
            iig_obs_type, params = None, iig_obs_type
        if params:
            raise ValueError("an observer takes no parameters; give the game `observation`")
        return Observer(self.setup, iig_obs_type or _PRESENT)

    def __reduce__(self) -> tuple[Any, ...]:
        return OpenSpielGame, (self.setup, self._position)


def register(game: Game) -> None:
    # OpenSpiel drops its factories after Python has ended, which only a class survives.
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
    setup = Setup.for_call(load_game, game, num_players, options, observation=observation)
    if setup.game not in DIALECTS:
        raise ValueError(f"{game} is not in OpenSpiel")
    return OpenSpielGame(setup, position)
