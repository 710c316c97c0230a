"""A learner's opponents: pools of specs, and the league that `train` and `SelfPlay` share."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any, TypeAlias, TypeVar

import numpy as np

from turkeypigs_env.games.game import Game
from turkeypigs_env.games.setup import Setup
from turkeypigs_env.jit import Array
from turkeypigs_env.players.kernels import CALLER
from turkeypigs_env.policies.base import Policy
from turkeypigs_env.policies.population import half_named
from turkeypigs_env.policies.scripted import STRANGER, Stranger
from turkeypigs_env.policies.trained import NetworkPolicy
from turkeypigs_env.specs import PolicySpec, is_sb3_model, policy_for
from turkeypigs_env.support import checks

Pool: TypeAlias = PolicySpec | Sequence[PolicySpec | tuple[PolicySpec, float]]

DEFAULT_OPPONENTS = "heuristic"
MAX_POOL = 1000
# The style "maverick" and `search` are held out, so that they can serve as unseen test opponents.
DEFAULT_LEAGUE = (
    ("heuristic", 4.0),
    ("heuristic(cautious)", 1.0),
    ("heuristic(greedy)", 1.0),
    (STRANGER, 2.0),
    ("random", 2.0),
)
MAX_PAST_SELVES = 16

PastSelf = TypeVar("PastSelf")
# The share of tables at which one policy is given all of the other seats. Such tables play
# differently, and would be rare if each seat were drawn independently.
_TABLES_OF_ONE_KIND = 0.6


def read_pool(pool: Any, field: str, game: Game | None) -> list[tuple[Any, float]]:
    """Return (spec, weight) pairs from one spec, a list of specs, or a list of such pairs.

    Once the game is known, a half of its population becomes its players, who share its weight.
    """
    entries = checks.items(pool, field, 1, MAX_POOL) if isinstance(pool, list | tuple) else [pool]
    pairs = []
    for index, entry in enumerate(entries):
        name = f"{field}[{index}]"
        spec, weight = (
            checks.items(entry, name, 2) if isinstance(entry, list | tuple) else (entry, 1)
        )
        weight = checks.number(weight, f"the weight of {name}", 0, 1e12)
        members = (game and half_named(game, spec)) or [spec]
        pairs += [(member, weight / len(members)) for member in members]
    if not any(weight for _, weight in pairs):
        raise ValueError(f"{field} needs a weight above 0")
    return pairs


def load_opponents(setup: Setup, opponents: Any, table: Any) -> tuple[list[Policy], Array]:
    """Return the policies, and a row of their weights for each seat clockwise from the learner."""
    others = setup.num_players - 1
    if table is not None and opponents is not None:
        raise ValueError("give opponents or table, not both")
    if table is not None:
        seats = checks.items(table, "table, with a policy for each other seat,", others)
        return _load_table(setup, seats)
    pool = read_pool(DEFAULT_OPPONENTS if opponents is None else opponents, "opponents", setup.game)
    weights = np.tile([weight for _, weight in pool], (others, 1))
    return [policy_for(setup, spec) for spec, _ in pool], weights


def _load_table(setup: Setup, seats: list[Any]) -> tuple[list[Policy], Array]:
    """Load each seat's pool. A spec in several pools is loaded once, so it gets larger batches."""
    members: dict[Any, tuple[Policy, Array]] = {}
    for seat, entry in enumerate(seats):
        pool = read_pool(entry, f"table[{seat}]", setup.game)
        total = sum(weight for _, weight in pool)
        for spec, weight in pool:
            key = (seat, "alone") if spec is entry else id(spec)
            if key not in members:
                members[key] = policy_for(setup, spec), np.zeros(len(seats))
            members[key][1][seat] += weight / total
    policies, columns = zip(*members.values(), strict=True)
    return list(policies), np.column_stack(columns)


def freeze_models(setup: Setup, pool: Any) -> Any:
    """Copy a pool or a list of pools, replacing each SB3 model by a frozen policy."""
    if isinstance(pool, list | tuple):
        entries = [freeze_models(setup, entry) for entry in pool]
        return entries if isinstance(pool, list) else tuple(entries)
    return policy_for(setup, pool) if is_sb3_model(pool) else pool


def league_member(
    setup: Setup, spec: Any, load: Callable[[Setup, Any], Policy] = policy_for
) -> Policy:
    return Stranger(setup) if spec == STRANGER else load(setup, spec)


def change_strangers(members: list[Policy], random: np.random.Generator) -> None:
    for member in members:
        if isinstance(member, Stranger):
            member.change(random)


def remember(
    past: list[PastSelf],
    newest: PastSelf,
    random: np.random.Generator,
    most: int = MAX_PAST_SELVES,
) -> None:
    """Append `newest`. If the list is full, drop a random entry, so that some old ones stay."""
    while len(past) >= most:
        del past[random.integers(len(past))]
    past.append(newest)


class League:
    """The opponents in `train`: the learner itself, its past selves, and fixed policies."""

    def __init__(
        self,
        setup: Setup,
        fixed: Sequence[tuple[Policy, float]],
        self_share: float,
        past_share: float,
        past_selves: list[Mapping[str, Array]],
    ) -> None:
        self.past_selves = past_selves
        self._past_self = NetworkPolicy(setup, "past self", past_selves[-1])
        self.members: list[Policy] = [self._past_self, *(policy for policy, _ in fixed)]
        weights = np.array([weight for _, weight in fixed])
        rest = 1 - self_share - past_share
        self._bounds = np.cumsum([self_share, past_share, *(rest * weights / weights.sum())])

    def draw_owners(self, shape: tuple[int, int], random: np.random.Generator) -> Array:
        """Draw each seat's owner: CALLER for the learner itself, else an index into `members`."""
        owners = CALLER + np.searchsorted(self._bounds[:-1], random.random(shape), side="right")
        return np.where(random.random((shape[0], 1)) < _TABLES_OF_ONE_KIND, owners[:, :1], owners)

    def rotate(self, random: np.random.Generator) -> None:
        """Redraw the strangers and the past self. Using one at a time keeps its batches large."""
        self._past_self.weights = self.past_selves[random.integers(len(self.past_selves))]
        change_strangers(self.members, random)
