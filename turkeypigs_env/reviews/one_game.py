"""The review of one game: every move, and each seat's mistakes and luck."""

from dataclasses import dataclass, field

import numpy as np

from turkeypigs_env.display.wording import player_names, seat_names
from turkeypigs_env.games.record import PLAYING, win_shares
from turkeypigs_env.replays import Replay, load_replay
from turkeypigs_env.reviews.moves import Move, Progress, analyse, judge, states_of
from turkeypigs_env.support import checks, files
from turkeypigs_env.support.compiled import Array


@dataclass(frozen=True, eq=False)
class Review:
    """The result of `review`. All figures are win shares.

    Attributes:
        players: A name for each seat.
        moves: A `Move` for each action of the replay, in order.
        mistakes: Each seat's total cost.
        luck: Each seat's total gain from cards, dice, spins and how the secret choices met.
        chances: Each seat's chance before each move and after the last: (moves + 1) x seats.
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


def review(replay: Replay | files.PathLike, seed: int = 0, *, progress: Progress = None) -> Review:
    """Judge each move of a game by the expert's values, and tell mistakes from luck.

    Args:
        replay: A `Replay` of at most 5,000 moves, or its path. The game need not be over.
        seed: For the expert's sampling.
        progress: Is told the moves judged so far, and their total.

    Examples:
        >>> env = happy_turkey_day_v0.env()
        >>> env.reset(seed=0)
        >>> env.step(6)
        >>> env.step(5)
        >>> review(env.replay()).worst()[0].kind
        'diets when it should eat'
    """
    replay = replay if isinstance(replay, Replay) else load_replay(replay)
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
        if states[after].event_count == states[now].event_count:  # Nobody has learnt anything.
            chances[after] = chances[now]
            secret.append(move)
            continue
        luck[now] = chances[after] - values[now, move.action]
        for choice in secret:
            luck[now, choice.seat] = chances[after, choice.seat] - choice.values[choice.action]
        secret.clear()
    mistakes = tuple(
        sum(m.cost for m in moves if m.seat == seat) + 0.0 for seat in range(len(names))
    )
    return Review(names, moves, mistakes, tuple(luck.sum(axis=0).tolist()), chances, luck)
