"""Judging decisions, each by what its seat could see."""

from collections.abc import Callable, Hashable, Sequence
from dataclasses import dataclass, field
from typing import Any, TypeAlias

import numpy as np

from turkeypigs_env.display.teaching import TEACHING
from turkeypigs_env.display.texts import get_text
from turkeypigs_env.games.encoder import FLAT, get_encoder
from turkeypigs_env.games.game import Game
from turkeypigs_env.games.setup import Setup
from turkeypigs_env.policies.expert import Expert
from turkeypigs_env.replays import Replay
from turkeypigs_env.support import checks
from turkeypigs_env.support.compiled import Array, Record

MAX_MOVES = 5000  # More than the default `max_turns` allows.
NOTICEABLE = 0.0005  # A smaller cost shows as 0.000.
_AT_ONCE = 50

Progress: TypeAlias = Callable[[int, int], None] | None


@dataclass(frozen=True)
class Move:
    """One action of a replay, judged only on what its seat knew.

    Attributes:
        number: Its place in the replay's actions, from 0.
        seat, action: Who played what.
        best: The expert's best action there.
        cost: The win share that was given up: the value of `best` less that of `action`.
        action_name, best_name: The two in words.
        kind: The kind of mistake in words, or None if the cost is below 0.0005.
        values: The seat's expected win share after each legal action.
        position: The game before the move, for `reset(options={"position": ...})`.
    """

    number: int
    seat: int
    action: int
    best: int
    cost: float
    action_name: str
    best_name: str
    kind: str | None
    values: dict[int, float] = field(repr=False)
    position: dict[str, Any] = field(repr=False)


def states_of(replay: Replay) -> Array:
    """The game before each action, and after the last."""
    if (moves := len(replay.actions)) > MAX_MOVES:
        raise ValueError(f"the replay has {moves:,} moves; a review holds at most {MAX_MOVES:,}")
    return replay.setup.stack(replay.states())


def analyse(
    setup: Setup, states: Array, rows: Array, seed: Any, progress: Progress = None
) -> tuple[Array, Array]:
    """For these rows: values by action and seat (NaN if illegal), and each seat's win chance."""
    seed = checks.integer(seed, "seed", 0)
    expert, seats = Expert(setup, "expert"), states["to_act"][rows]
    seen, _ = get_encoder(setup.game, FLAT).observe(states, rows, seats)
    values = np.empty((len(rows), setup.game.num_actions, setup.num_players))
    weights = np.empty(values.shape[:2])
    for first in range(0, len(rows), _AT_ONCE):
        part = slice(first, first + _AT_ONCE)
        values[part], weights[part] = expert.analyse(seen[part], seed)
        if progress is not None:
            progress(min(part.stop, len(rows)), len(rows))
    places = (np.arange(setup.num_players) - seats[:, None]) % setup.num_players
    values = np.take_along_axis(values, places[:, None], axis=2)
    return values, np.nansum(weights[..., None] * values, axis=1)


def own_values(g: Record, values: Array) -> dict[int, float]:
    return {action: float(values[action, g.to_act]) for action in np.flatnonzero(g.legal).tolist()}


def ranked(game: Game, g: Record, values: dict[int, float], played: int | None = None) -> list[int]:
    """The best first. One stands for all that come to the same thing."""
    distinct: dict[Hashable, int] = {}
    for action in sorted(values, key=lambda action: (-values[action], action != played)):
        distinct.setdefault(TEACHING[game].gist(g, action), action)
    return list(distinct.values())


def judge(replay: Replay, number: int, g: Record, values: Array, names: Sequence[str]) -> Move:
    game, action, own = replay.setup.game, replay.actions[number], own_values(g, values)
    best = ranked(game, g, own, action)[0]
    cost, name = own[best] - own[action], get_text(game).action_name
    return Move(
        number=number,
        seat=int(g.to_act),
        action=action,
        best=best,
        cost=cost,
        action_name=name(action, g, names),
        best_name=name(best, g, names),
        kind=TEACHING[game].kind_of_mistake(g, action, best) if cost >= NOTICEABLE else None,
        values=own,
        position=replay.setup.snapshot(g),
    )
