"""The scoring option of Happy Turkey Day. Its default stands in for the printed scoring table."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from turkeypigs_env.games.turkey.state import CARDS_PER_KIND, KINDS, NUM_KINDS
from turkeypigs_env.jit import Array, Record
from turkeypigs_env.support import checks

DEFAULTS: dict[str, Any] = {"scoring": None}
MAX_POINTS = 1000
_COUNTS = CARDS_PER_KIND + 1
_STAND_IN = [cards * (cards + 1) // 2 for cards in range(_COUNTS)]
_TYPICAL_COUNT = 6


def _points(value: Any, field: str) -> int:
    return checks.integer(value, field, -MAX_POINTS, MAX_POINTS)


def check_options(options: Mapping[str, Any]) -> dict[str, Any]:
    given = {} if options["scoring"] is None else options["scoring"]
    checks.mapping(given, "scoring", [*KINDS, "full_set", "most"])
    scoring: dict[str, Any] = {}
    for kind in KINDS:
        field = f"scoring.{kind}"
        row = checks.items(given.get(kind, _STAND_IN), field, 1, _COUNTS)
        row = checks.integers(row, field, -MAX_POINTS, MAX_POINTS)
        scoring[kind] = row + row[-1:] * (_COUNTS - len(row))
    scoring["full_set"] = _points(given.get("full_set", 0), "scoring.full_set")
    most = checks.mapping(given.get("most", {}), "scoring.most", KINDS)
    scoring["most"] = {kind: _points(most.get(kind, 0), f"scoring.most.{kind}") for kind in KINDS}
    return {"scoring": scoring}


def store_options(g: Record, options: Mapping[str, Any]) -> None:
    scoring = options["scoring"]
    g.kind_points[:] = [scoring[kind] for kind in KINDS]
    g.full_set_points = scoring["full_set"]
    g.most_points[:] = [scoring["most"][kind] for kind in KINDS]
    spread = np.ptp(g.kind_points[:, : _TYPICAL_COUNT + 1], axis=1).mean()
    spread += abs(g.full_set_points) / 2 + np.abs(g.most_points).sum() / NUM_KINDS
    g.point_scale = _STAND_IN[_TYPICAL_COUNT] / max(spread, 1)


def shown_options(games: Array) -> dict[str, Any]:
    return {}
