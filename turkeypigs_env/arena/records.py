"""A run's records: a row for each game and measured seat, as a dict of columns."""

from collections.abc import Sequence
from functools import cache
from pathlib import Path
from typing import Any, TypeAlias

import numpy as np

from turkeypigs_env.arena.matches import Match, Outcome
from turkeypigs_env.arena.reports import as_text, csv_bytes, from_text
from turkeypigs_env.jit import Array

Records: TypeAlias = dict[str, Array]

# Each column's type. A column of text holds references to few strings, and so stays small.
_TYPES: dict[str, Any] = {
    **dict.fromkeys(["game", "policy", "opponents"], object),
    **dict.fromkeys(["num_players", "match", "game_number", "seat", "score"], np.int64),
    **dict.fromkeys(["share", "luck"], np.float64),
    **dict.fromkeys(["eliminated", "truncated", "forfeited"], bool),
}
_ROWS_AT_ONCE = 100_000


class Result:
    """A result. Its records are not a field, so that it compares and saves as a summary."""

    records: Records

    def to_data(self) -> dict[str, Any]:
        raise NotImplementedError

    def rows(self) -> list[dict[str, Any]]:
        raise NotImplementedError

    def keep_records(self, records: Records) -> None:
        vars(self)["records"] = records
        for number, match in enumerate(getattr(self, "matches", ())):
            rows = slice(*np.searchsorted(records["match"], [number, number + 1]))
            match.keep_records({name: column[rows] for name, column in records.items()})


def records_of(matches: Sequence[Match], outcomes: Sequence[Outcome]) -> Records:
    """Games are numbered through the run. Matches that have the same deals share their numbers."""
    sizes = {match.number: len(each.shares) for match, each in zip(matches, outcomes, strict=True)}
    firsts = dict(zip(sizes, np.cumsum([0, *sizes.values()]), strict=False))
    parts = [
        _records_of_match(index, match, outcome, firsts[match.number])
        for index, (match, outcome) in enumerate(zip(matches, outcomes, strict=True))
    ]
    return {name: np.concatenate([part[name] for part in parts]) for name in parts[0]}


def _records_of_match(index: int, match: Match, outcome: Outcome, first_number: int) -> Records:
    games, players = outcome.shares.shape
    places = players if match.measures_all_seats else 1
    # Names are joined once for each distinct lineup, as a run may have millions of games.
    codes = np.ravel_multi_index(tuple(match.lineups[:games].T), [len(match.policies)] * players)
    _, firsts, table_of_game = np.unique(codes, return_index=True, return_inverse=True)
    names = np.array([policy.name for policy in match.policies], object)[match.lineups[firsts]]
    others = [[", ".join(np.roll(row, -place)[1:]) for place in range(places)] for row in names]
    shares = outcome.shares if match.measures_all_seats else outcome.measured_shares()[:, None]
    columns = {
        "game": np.array(match.setup.game.name, object),
        "num_players": players,
        "match": index,
        "policy": names[table_of_game, :places],
        "opponents": np.array(others, object)[table_of_game],
        "game_number": first_number + np.arange(games)[:, None],
        "seat": outcome.seats[:, :places],
        "share": shares,
        **({} if outcome.luck is None else {"luck": outcome.shares[:, :places] - shares}),
        "score": outcome.scores[:, :places],
        "eliminated": outcome.eliminated[:, :places],
        "truncated": outcome.truncated[:, None],
        "forfeited": outcome.reasons[:, :places],
    }
    return {
        name: np.broadcast_to(column, (games, places)).astype(_TYPES[name]).ravel()
        for name, column in columns.items()
    }


def records_as_csv(records: Records) -> bytes:
    starts = range(0, len(records["share"]), _ROWS_AT_ONCE)
    parts = ([_as_cells(c[at : at + _ROWS_AT_ONCE]) for c in records.values()] for at in starts)
    return csv_bytes(records, (row for columns in parts for row in zip(*columns, strict=True)))


def _as_cells(column: Array) -> list[Any]:
    if column.dtype == object:
        return list(map(cache(as_text), column))
    cells: list[Any] = (column.astype(int) if column.dtype == bool else column).tolist()
    return cells


def read_records(path: Path) -> Records:
    """Read a games.csv that is still as a run wrote it."""
    with path.open(encoding="utf-8-sig", newline="") as file:
        dtype = [(name, _TYPES[name]) for name in file.readline().strip().split(",")]
        texts: Any = {at: cache(from_text) for at, (_, kind) in enumerate(dtype) if kind is object}
        rows = np.loadtxt(
            file, dtype, comments=None, delimiter=",", converters=texts, ndmin=1, quotechar='"'
        )
    return {name: rows[name].copy() for name, _ in dtype}
