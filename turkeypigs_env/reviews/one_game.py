"""The review of one game: each move, judged by what its seat could see, and each seat's luck."""

from collections.abc import Callable, Hashable, Sequence
from dataclasses import dataclass, field
from typing import Any, TypeAlias

import numpy as np

from turkeypigs_env.display.by_game import TEACHING, get_text
from turkeypigs_env.display.wording import player_names, seat_names
from turkeypigs_env.games.encoder import FLAT, get_encoder
from turkeypigs_env.games.game import Game
from turkeypigs_env.games.positions import Position
from turkeypigs_env.games.record import PLAYING, win_shares
from turkeypigs_env.games.recording import Recording
from turkeypigs_env.games.setup import Setup
from turkeypigs_env.jit import Array, Record
from turkeypigs_env.policies.expert import Expert
from turkeypigs_env.support import checks, files

MAX_MOVES = 5000  # More than the default `max_turns` allows.
NOTICEABLE = 0.0005  # A smaller cost shows as 0.000.
_AT_ONCE, _MOVES_SHOWN = 50, 6

CountProgress: TypeAlias = Callable[[int, int], None] | None


@dataclass(frozen=True)
class Move:
    """One action of a replay, judged only on what its seat knew.

    Attributes:
        number: Its place in the replay's actions, from 0.
        seat, action: Who played what.
        best: The expert's best action there.
        cost: The win share that was given up: the value of `best` less that of `action`.
        action_name, best_name: Those two actions in words.
        kind: The kind of mistake in words, or None if the cost is below 0.0005.
        values: The seat's expected win share after each legal action.
        position: The game before the move, for `start_positions` or `reset`.
        by_stand_in: Whether the seat had forfeited. Such a move has no cost, and is no mistake.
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
    position: Position = field(repr=False)
    by_stand_in: bool = field(default=False, repr=False)


def states_of(replay: Recording) -> Array:
    """The game before each action, and after the last."""
    if (moves := len(replay.actions)) > MAX_MOVES:
        raise ValueError(f"the replay has {moves:,} moves; a review holds at most {MAX_MOVES:,}")
    return replay.setup.stack(replay.scored_states())


def analyse(
    setup: Setup, states: Array, rows: Array, seed: Any, progress: CountProgress = None
) -> tuple[Array, Array]:
    """Return these rows' values by action and seat (NaN if illegal), and each seat's win chance."""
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
    """Return the actions, best first, with only one of each set of equivalent actions."""
    distinct: dict[Hashable, int] = {}
    for action in sorted(values, key=lambda action: (-values[action], action != played)):
        distinct.setdefault(TEACHING[game].equivalence_key(g, action), action)
    return list(distinct.values())


def best_moves(
    game: Game, g: Record, values: dict[int, float], names: Sequence[str], played: int | None = None
) -> list[tuple[int, str, float]]:
    """Return the action, name and value of the best few moves, and of the one that was played."""
    shown = enumerate(ranked(game, g, values, played))
    actions = [action for rank, action in shown if rank < _MOVES_SHOWN or action == played]
    return [(a, get_text(game).action_name(a, g, names), values[a]) for a in actions]


def judge(replay: Recording, number: int, g: Record, values: Array, names: Sequence[str]) -> Move:
    game, action, own = replay.setup.game, replay.actions[number], own_values(g, values)
    best = ranked(game, g, own, action)[0]
    by_stand_in = g.to_act in replay.seats_forfeited_by(number)
    cost, name = 0.0 if by_stand_in else own[best] - own[action], get_text(game).action_name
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
        by_stand_in=by_stand_in,
    )


@dataclass(frozen=True, eq=False)
class Review:
    """The result of `review`. All figures are win shares.

    Attributes:
        players: A name for each seat.
        moves: A `Move` for each action of the replay, in order.
        mistakes: Each seat's total cost.
        luck: Each seat's total gain from cards, dice, spins and how the secret choices met.
        chances: Each seat's chance before each move and after the last: (moves + 1) x seats.
            It is 0 once the seat has forfeited.
        luck_by_move: The luck that came with each move: moves x seats.
    """

    players: tuple[str, ...]
    moves: tuple[Move, ...] = field(repr=False)
    mistakes: tuple[float, ...]
    luck: tuple[float, ...]
    chances: Array = field(repr=False)
    luck_by_move: Array = field(repr=False)

    def worst(self, count: int = 5, seat: int | str | None = None) -> list[Move]:
        """The costliest mistakes, of all seats or of one: its number, or its name in `players`."""
        if isinstance(seat, str):
            seat = checks.name_index(seat, "seat", self.players)
        elif seat is not None:
            checks.integer(seat, "seat", 0, len(self.players) - 1)
        mistakes = (move for move in self.moves if move.kind and seat in (None, move.seat))
        return sorted(mistakes, key=lambda move: -move.cost)[: checks.integer(count, "count", 0)]


def review(
    replay: Recording | files.PathLike, seed: int = 0, *, progress: CountProgress = None
) -> Review:
    """Judge each move of a game by the expert's values, and tell mistakes from luck.

    Args:
        replay: A `Replay` of at most 5,000 moves, or its path. The game need not be over.
        seed: For the expert's sampling.
        progress: It is called with the moves judged so far, and their total.

    Examples:
        >>> env = happy_turkey_day_v0.env()
        >>> env.reset(seed=0)
        >>> env.step(6)
        >>> env.step(5)
        >>> review(env.replay()).worst()[0].kind
        'diets when it should eat'
    """
    replay = replay if isinstance(replay, Recording) else Recording.load(replay)
    setup, states = replay.setup, states_of(replay)
    names = tuple(seat_names(states[0], player_names(replay.players)))
    rows = np.flatnonzero(states["ending"] == PLAYING)
    chances = win_shares(states["won"][:, : setup.num_players])
    values, chances[rows] = analyse(setup, states, rows, seed, progress)
    moves = tuple(judge(replay, n, states[n], values[n], names) for n in range(len(replay.actions)))
    luck = np.zeros((len(moves), setup.num_players))
    secret: list[Move] = []
    for move in moves:
        now, after = move.number, move.number + 1
        if states[after].event_count == states[now].event_count:  # The move was a secret choice.
            chances[after] = chances[now]
            secret.append(move)
            continue
        luck[now] = chances[after] - values[now, move.action]
        for choice in secret:
            luck[now, choice.seat] = chances[after, choice.seat] - choice.values[choice.action]
        secret.clear()
    for seat, move_number in replay.forfeits:  # If the move is None, the slice is the whole game.
        chances[move_number:, seat] = luck[move_number:, seat] = 0
    mistakes = tuple(
        sum(m.cost for m in moves if m.seat == seat) + 0.0 for seat in range(len(names))
    )
    return Review(names, moves, mistakes, tuple(luck.sum(axis=0).tolist()), chances, luck)
