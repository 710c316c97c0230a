"""What all the ways in share: spaces, the checks of actions, and the treatment of illegal ones."""

import warnings
from collections.abc import Mapping
from typing import Any

import numpy as np
import psutil
from gymnasium import spaces

from turkeypigs_env.games import checks
from turkeypigs_env.games.compiled import Array, Record
from turkeypigs_env.games.game import Game
from turkeypigs_env.games.kernels import ALL_LEGAL
from turkeypigs_env.games.setup import Setup

ENV_KEYWORDS = ("reward", "on_illegal", "render_mode")
_CGROUP_LIMITS = ("/sys/fs/cgroup/memory.max", "/sys/fs/cgroup/memory/memory.limit_in_bytes")


def observation_box(game: Game) -> spaces.Box:
    return spaces.Box(game.observation.low, game.observation.high)


def masked_observation_space(game: Game) -> spaces.Dict:
    mask = spaces.Box(0, 1, (game.num_actions,), np.int8)
    return spaces.Dict({"observation": observation_box(game), "action_mask": mask})


def state_box(game: Game) -> spaces.Box:
    seen, hidden = game.observation, game.views.SECRETS
    return spaces.Box(np.append(seen.low, hidden.low), np.append(seen.high, hidden.high))


def final_info(g: Record, seat: int) -> dict[str, Any]:
    return {"score": int(g.points[seat]), "won": bool(g.won[seat])}


def position_in(options: Any) -> Any:
    if options is not None and not isinstance(options, Mapping):
        raise ValueError(f"options must be a mapping or None, not {checks.shown(options)}")
    return options.get("position") if options else None


def _memory_limit() -> int:
    limit = int(psutil.virtual_memory().available)
    for path in _CGROUP_LIMITS:
        try:
            with open(path) as file:
                limit = min(limit, int(file.read()))
        except (OSError, ValueError):
            continue
    return limit


def check_batch_size(count: Any, field: str, game: Game) -> int:
    count = checks.integer(count, field, 1)
    # Twice each: a record and its copy once finished; this step's arrays and the last one's.
    each = 2 * (game.state.STATE.itemsize + 4 * game.observation.size + game.num_actions + 128)
    if count * each > (limit := _memory_limit()):
        raise ValueError(
            f"{field}={count:,} needs about {count * each // 10**6:,} MB of memory, but "
            f"{limit // 10**6:,} MB is free: at most {limit // each:,} games fit"
        )
    return int(count)


class Referee:
    """Checks actions before any is played, so that a step that raises changes nothing."""

    def __init__(self, setup: Setup, on_illegal: str) -> None:
        self._setup = setup
        self.raises = checks.one_of(on_illegal, "on_illegal", ("raise", "random")) == "raise"
        self._warned = False

    def one_action(self, action: Any, field: str = "action") -> int:
        return checks.integer(action, field, 0, self._setup.game.wait)

    def many_actions(self, actions: Any, games: Array, chosen: Array) -> Array:
        """One action for each game goes in; those of the chosen games come out."""
        given = actions if isinstance(actions, np.ndarray) else _as_array(actions)
        if given.shape != (len(games),):
            raise ValueError(f"actions must have shape ({len(games)},), not {given.shape}")
        picked = given if len(chosen) == len(games) else given[chosen]
        if given.dtype.kind not in "iu":
            picked = np.array([self.one_action(given.item(i), f"actions[{i}]") for i in chosen])
        checked = np.require(picked, np.int64, ["C", "A", "W"])
        row = self._setup.game.kernels.first_illegal(games, chosen, checked, self.raises)
        if row != ALL_LEGAL:
            index = chosen[row]
            action = self.one_action(given.item(index), f"actions[{index}]")
            why = self._setup.why_illegal(games[index], action)
            raise ValueError(f"game {index}: {why}" if len(games) > 1 else why)
        return checked

    def object_to(self, g: Record, agent: str, illegal_action: int) -> None:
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
