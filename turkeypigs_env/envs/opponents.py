"""Who sits with the learner."""

from collections.abc import Sequence
from typing import Any, TypeAlias

import numpy as np

from turkeypigs_env.games.setup import Setup
from turkeypigs_env.policies import Policy, policy_for
from turkeypigs_env.policies.loading import PolicySpec, is_sb3_model
from turkeypigs_env.support import checks
from turkeypigs_env.support.compiled import Array

Pool: TypeAlias = PolicySpec | Sequence[PolicySpec | tuple[PolicySpec, float]]

DEFAULT_OPPONENTS = "heuristic"
MAX_POOL = 1000


def read_pool(pool: Any, field: str) -> list[tuple[Any, float]]:
    """Specs and weights, from one spec, a list of them, or a list of (spec, weight) pairs."""
    entries = checks.items(pool, field, 1, MAX_POOL) if isinstance(pool, list | tuple) else [pool]
    pairs = []
    for index, entry in enumerate(entries):
        name = f"{field}[{index}]"
        spec, weight = (
            checks.items(entry, name, 2) if isinstance(entry, list | tuple) else (entry, 1)
        )
        pairs.append((spec, checks.number(weight, f"the weight of {name}", 0, 1e12)))
    if not any(weight for _, weight in pairs):
        raise ValueError(f"{field} needs a weight above 0")
    return pairs


def load_opponents(setup: Setup, opponents: Any, table: Any) -> tuple[list[Policy], Array]:
    """The policies, and a row of their weights for each seat clockwise from the learner."""
    others = setup.num_players - 1
    if table is not None and opponents is not None:
        raise ValueError("give opponents or table, not both")
    if table is not None:
        seats = checks.items(table, "table, with a policy for each other seat,", others)
        return _load_table(setup, seats)
    pool = read_pool(DEFAULT_OPPONENTS if opponents is None else opponents, "opponents")
    weights = np.tile([weight for _, weight in pool], (others, 1))
    return [policy_for(setup, spec) for spec, _ in pool], weights


def _load_table(setup: Setup, seats: list[Any]) -> tuple[list[Policy], Array]:
    """A spec that is in the pools of several seats is loaded once, and so gets larger batches."""
    members: dict[Any, tuple[Policy, Array]] = {}
    for seat, entry in enumerate(seats):
        pool = read_pool(entry, f"table[{seat}]")
        total = sum(weight for _, weight in pool)
        for spec, weight in pool:
            key = (seat, "alone") if spec is entry else id(spec)
            if key not in members:
                members[key] = policy_for(setup, spec), np.zeros(len(seats))
            members[key][1][seat] += weight / total
    policies, columns = zip(*members.values(), strict=True)
    return list(policies), np.column_stack(columns)


def freeze_models(setup: Setup, pool: Any) -> Any:
    """The same pool or table, with each SB3 model in it replaced by its policy."""
    if isinstance(pool, list | tuple):
        entries = [freeze_models(setup, entry) for entry in pool]
        return entries if isinstance(pool, list) else tuple(entries)
    return policy_for(setup, pool) if is_sb3_model(pool) else pool
