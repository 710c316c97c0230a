"""The checks of actions, and the treatment of illegal ones."""

import warnings
from typing import Any

import numpy as np

from turkeypigs_env.games.kernels import ALL_LEGAL
from turkeypigs_env.games.setup import Setup
from turkeypigs_env.support import checks
from turkeypigs_env.support.compiled import Array, Record


def check_limit(limit: Any, field: str) -> int | None:
    """An episode's length. For no limit, Gymnasium and PettingZoo also say -1."""
    is_unlimited = limit is None or (checks.is_integer(limit) and limit == -1)
    return None if is_unlimited else checks.integer(limit, field, 1)


class Referee:
    """Checks actions before any is played, so that a step that raises changes nothing."""

    def __init__(self, setup: Setup, on_illegal: str) -> None:
        self._setup = setup
        self.raises = checks.one_of(on_illegal, "on_illegal", ("raise", "random")) == "raise"
        self._warned = False

    def one_action(self, action: Any, field: str = "action") -> int:
        return checks.integer(action, field, 0, self._setup.game.wait)

    def many_actions(self, actions: Any, games: Array, indices: Array) -> Array:
        """One action for each game goes in; those of the games at `indices` come out."""
        given = actions if isinstance(actions, np.ndarray) else _as_array(actions)
        if given.shape != (len(games),):
            raise ValueError(f"actions must have shape ({len(games)},), not {given.shape}")
        picked = given if len(indices) == len(games) else given[indices]
        if given.dtype.kind not in "iu":
            picked = np.array([self.one_action(given.item(i), f"actions[{i}]") for i in indices])
        checked = np.array(picked, np.int64)  # A copy, which is cheaper than checking its flags.
        row = self._setup.game.kernels.first_illegal(games, indices, checked, self.raises)
        if row != ALL_LEGAL:
            index = indices[row]
            action = self.one_action(given.item(index), f"actions[{index}]")
            why = self._setup.why_illegal(games[index], action)
            raise ValueError(f"game {index}: {why}" if len(games) > 1 else why)
        return checked

    def report_illegal(self, g: Record, agent: str, illegal_action: int) -> None:
        if self.raises:
            raise ValueError(f"{agent}: {self._setup.why_illegal(g, illegal_action)}")
        self.warn_once()

    def warn_once(self) -> None:
        if not self._warned:
            self._warned = True
            warnings.warn(
                "An illegal action was replaced by a random legal one. Use the action mask, or "
                'pass on_illegal="raise". This environment will not warn again.',
                stacklevel=3,
            )


def _as_array(actions: Any) -> Array:
    """Lists stay objects, so that a bool or float among integers is not converted unseen."""
    if isinstance(actions, list | tuple) and set(map(type, actions)) != {int}:
        return np.fromiter(actions, object, len(actions))
    return np.asarray(actions)
