"""The fields that every game's state record has, and helpers for seats, events and rewards."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from turkeypigs_env.games.chance import NUM_STREAMS
from turkeypigs_env.jit import Array, Record, as_index, inline, record_dtype
from turkeypigs_env.support import checks

MAX_SEATS = 5
NOBODY = NOTHING = -1
PLAYING, FINISHED, TRUNCATED = range(3)
NO_CHANCE = 0  # Each game numbers its kinds of chance event from 1.
EVENTS_KEPT = 64  # More than any one action can cause.
EVENT_WIDTH = 8
CACHE_LINE, _HEAD = 64, 48

# These come first, so that shared compiled helpers find them at the same place in every game.
_COMMON_FIELDS = [
    ("events", np.int8, (EVENTS_KEPT, EVENT_WIDTH)),  # A ring buffer of recent public events.
    ("num_players", np.int64),
    ("to_act", np.int64),  # The seat with the decision.
    ("phase", np.int64),
    ("decisions", np.int64),  # The number of decisions made in this episode.
    ("event_count", np.int64),
    ("points", np.int32, MAX_SEATS),  # Each seat's own points; the final scores once over.
    ("won", np.int8, MAX_SEATS),
    ("eliminated", np.int8, MAX_SEATS),
    ("rewards_score", np.int8),  # 1 for reward="score", 0 for reward="win".
    ("streams", np.uint64, NUM_STREAMS),
    ("paid", np.float64, MAX_SEATS),  # The return that each seat has been given so far.
    ("ending", np.int64),  # PLAYING, FINISHED or TRUNCATED.
    ("chance_event", np.int8),  # The kind of event that play is waiting for, or NO_CHANCE.
    ("chance_subject", np.int8),  # What that event concerns, such as the dice that are kept.
]


def state_dtype(num_actions: int, fields: list[Any]) -> np.dtype[Any]:
    """Return a game's dtype: the common fields, the acting seat's action mask, then `fields`."""
    return record_dtype([*_COMMON_FIELDS, ("legal", np.int8, num_actions), *fields])


def _in_each_line(first: int, last: int) -> list[int]:
    """Return offsets that touch every cache line of a byte range, however the record is aligned."""
    return [*range(first, last, CACHE_LINE), last]


def _offset(state: np.dtype[Any], name: str) -> int:
    return int(state.fields[name][1])  # type: ignore[index]


def prefetch_offsets(state: np.dtype[Any]) -> list[int]:
    """Return the offsets to prefetch for a move: all but the events and the tails of long rows."""
    heads, end = list[int](), state.itemsize
    for name in reversed(state.names or ()):  # Fields with long rows must come last in a record.
        if state[name].ndim < 2 or (row := state[name].itemsize // state[name].shape[0]) <= _HEAD:
            break
        heads += range(_offset(state, name), end, row)
        end = _offset(state, name)
    spans = [(_offset(state, "num_players"), end), *((head, head + _HEAD) for head in heads)]
    return [offset for start, stop in spans for offset in _in_each_line(start, stop - 1)]


def mask_offsets(state: np.dtype[Any]) -> list[int]:
    """Return the offsets to prefetch before reading a game's legal actions."""
    last = _offset(state, "legal") + state["legal"].itemsize - 1
    return _in_each_line(_offset(state, "ending"), last)


@inline
def clockwise(g: Record, seat: int, steps: int) -> int:
    """The seat `steps` (at most a full circle) after `seat`."""
    other = seat + steps
    return as_index(other - g.num_players if other >= g.num_players else other)


@inline
def steps_to(g: Record, seat: int, other: int) -> int:
    """How far clockwise `other` sits from `seat`."""
    return as_index(other - seat if other >= seat else other - seat + g.num_players)


@inline
def await_chance(g: Record, event: int, subject: int) -> None:
    g.chance_event, g.chance_subject = event, subject


@inline
def next_event(g: Record) -> int:
    return as_index(g.event_count % EVENTS_KEPT)


@inline
def note(g: Record, kind: int, details: tuple[int, ...]) -> int:
    """Record a public event, and return its row in `g.events`."""
    event = next_event(g)
    g.event_count += 1
    g.events[event, 0] = kind
    for index in range(len(details)):
        g.events[event, 1 + index] = details[index]
    return event


def events_between(ring: Array, first: int, last: int) -> list[list[int]]:
    """Return those of events `first` to `last - 1`, the newest, that the ring still holds."""
    count = min(last - first, EVENTS_KEPT)
    start = (last - count) % EVENTS_KEPT
    rows: list[list[int]] = ring[start : start + count].tolist()
    return rows if len(rows) == count else rows + ring[: count - len(rows)].tolist()


def events_since(g: Record, count: int) -> list[list[int]]:
    """Return the events after the first `count`, except any that the record has overwritten."""
    return events_between(g.events, max(count, 0), int(g.event_count))


@inline
def win_share(g: Record, seat: int) -> float:
    winners = 0
    for other in range(g.num_players):
        winners += int(g.won[other])
    return 1.0 / winners if g.won[seat] else 0.0


def win_shares(won: Array) -> Array:
    """`win_share` for arrays, with the seats on the last axis."""
    return np.asarray(won / np.maximum(won.sum(axis=-1, keepdims=True), 1))


@inline
def win_reward(share: Any, num_players: Any) -> Any:
    """The reward for a share of the win: 1 for a sole winner, and 0 at par."""
    return (num_players * share - 1) / (num_players - 1)


@inline
def earned(g: Record, seat: int) -> float:
    """The seat's return so far."""
    if g.rewards_score:
        return float(g.points[seat])
    if g.ending != FINISHED:
        return 0.0
    for other in range(g.num_players):
        if g.won[other]:
            return float(win_reward(win_share(g, seat), g.num_players))
    return 0.0


@inline
def collect_reward(g: Record, seat: int) -> float:
    """What the seat has earned since it was last paid."""
    now = earned(g, seat)
    reward = now - g.paid[seat]
    g.paid[seat] = now
    return float(reward)


@inline
def collect_rewards(g: Record, rewards: Array) -> None:
    is_due = g.rewards_score or g.ending != PLAYING
    for seat in range(g.num_players):
        rewards[seat] = collect_reward(g, seat) if is_due else 0.0


@inline
def reset_episode(g: Record) -> None:
    g.ending = PLAYING
    g.decisions = g.event_count = 0
    g.chance_event = NO_CHANCE
    for seat in range(MAX_SEATS):
        g.won[seat] = g.eliminated[seat] = 0


def optional_name_index(value: Any, field: str, names: Sequence[str]) -> int:
    return NOTHING if checks.one_of(value, field, [*names, None]) is None else names.index(value)


def optional_name(index: int, names: Sequence[str]) -> str | None:
    return None if index == NOTHING else names[index]
