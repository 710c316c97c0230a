"""Observation spaces. SB3 saves a model's space, and thereby any function that the space holds."""

import numpy as np
from gymnasium import spaces

from turkeypigs_env.games.observation_function import ObservationFunction

_LARGEST = np.finfo(np.float32).max


class FunctionBox(spaces.Box):
    """The space of a user's function. Two are equal only if their functions agree."""

    def __init__(self, function: ObservationFunction) -> None:
        super().__init__(-_LARGEST, _LARGEST, function.shape, np.float32)
        self.observation_function = function

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, FunctionBox):
            return False
        mine, theirs = self.observation_function, other.observation_function
        return mine is theirs or mine.can_replace(theirs) or theirs.can_replace(mine)

    def __repr__(self) -> str:
        # SB3 prints two spaces that differ, whose functions may have the same name.
        function = self.observation_function
        results = f"{function.name}, whose sample results sum to {function.outputs.sum():g}"
        return f"Box({self.shape}, of the observation function {results})"
