"""Infos are built as columns, with a row for each seat, and then put in each library's form."""

from collections.abc import Mapping
from itertools import repeat
from typing import Any, TypeAlias

import numpy as np

from turkeypigs_env.games.record import MAX_SEATS
from turkeypigs_env.jit import Array

Columns: TypeAlias = dict[str, Array]
ILLEGAL_ACTION = "illegal_action"
# By player count and seat: the seats in play, clockwise from that one, and then the empty ones.
_COUNT, _SEAT, _PLACE = np.indices((MAX_SEATS + 1, MAX_SEATS, MAX_SEATS))
_CLOCKWISE = np.where(_PLACE < _COUNT, (_SEAT + _PLACE) % _COUNT.clip(1), _PLACE)


def decision_info(masks: Array, seats: Any, opponents: Any, illegal: Any) -> dict[str, Any]:
    """Takes columns, or the values of one row."""
    return {"action_mask": masks, "seat": seats, "opponents": opponents, ILLEGAL_ACTION: illegal}


def result_columns(games: Array, indices: Array, seats: Array) -> Columns:
    places = indices[:, None], _CLOCKWISE[games["num_players"][indices], seats]
    scores = games["points"][places].astype(np.int64)
    won = games["won"][indices, seats] != 0
    return _result(scores[:, 0].copy(), won, scores, games["eliminated"][places] != 0)


def result_info(games: Array, seat: int) -> dict[str, Any]:
    """One row of `result_columns`, for a single game."""
    places = _CLOCKWISE[games["num_players"].item(), seat]
    scores, won = games["points"].take(places).astype(np.int64), games["won"].item(seat) != 0
    return _result(scores.item(0), won, scores, games["eliminated"].take(places).astype(bool))


def _result(score: Any, won: Any, scores: Array, eliminated: Array) -> dict[str, Any]:
    return {"score": score, "won": won, "scores": scores, "eliminated": eliminated}


def as_dicts(columns: Columns) -> list[dict[str, Any]]:
    """A dict of Python values for each row.

    This takes a fifth of an SB3 step's time, so it copies a blank row and sets only true flags.
    """
    blank: dict[str, Any] = dict.fromkeys(columns, False)
    rows = list(map(dict.copy, repeat(blank, len(next(iter(columns.values()))))))
    for key, column in columns.items():
        if column.dtype.kind == "b" and column.ndim == 1:
            for index in column.nonzero()[0].tolist():
                rows[index][key] = True
        else:
            values = column if column.ndim > 1 else column.tolist()
            for row, value in zip(rows, values, strict=False):
                row[key] = value
    return rows


def as_vector_infos(columns: Mapping[str, Any], present: Array) -> dict[str, Any]:
    """Pad the `present` games' columns to cover every game, and add Gymnasium's `_key` masks."""

    def for_every_game(column: Any) -> Any:
        if isinstance(column, dict) or len(column) == len(present):
            return column
        blank = None if column.dtype == object else 0
        padded = np.full((len(present), *column.shape[1:]), blank, column.dtype)
        padded[present] = column
        return padded

    flags = {f"_{key}": present.copy() for key in columns}
    return {key: for_every_game(column) for key, column in columns.items()} | flags
