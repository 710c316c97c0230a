"""Names for numbers."""

from typing import Any

from turkeypigs_env.games import checks, get_game
from turkeypigs_env.games.compiled import Array
from turkeypigs_env.games.setup import Setup, check_observations, imagined


def action_name(game: str, action: int, observation: Any = None) -> str:
    """An action in words. Given the observation too, it names the dice or house concerned."""
    found = get_game(game)
    action = checks.integer(action, "action", 0, found.wait)
    if action == found.wait:
        return "wait"
    g = None if observation is None else imagined(Setup(found, {}), observation, None, 0)[0]
    return str(found.text.action_name(action, g if g is not None and g.to_act == 0 else None))


def observation_slices(game: str) -> dict[str, slice]:
    """Where each named part lies in the flat observation."""
    return dict(get_game(game).observation.slices)


def observation_parts(game: str, observation: Any) -> dict[str, Array]:
    """One observation or a batch as named parts, each in its own shape, with scaling undone."""
    found = get_game(game)
    return found.observation.split(check_observations(found, observation))
