"""Games in play, played to their ends by any policies."""

from typing import Any

import numpy as np

from turkeypigs_env.games import seeds
from turkeypigs_env.games.chance import OPPONENTS
from turkeypigs_env.games.record import PLAYING
from turkeypigs_env.games.setup import Setup
from turkeypigs_env.policies.loading import policy_for
from turkeypigs_env.policies.tables import Tables
from turkeypigs_env.support import checks
from turkeypigs_env.support.compiled import Array


def played_out(setup: Setup, games: Array, policy: Any, threads: int) -> Array:
    """A copy of the games, each at its end. `policy` is a spec, or a list with one a seat."""
    players = setup.num_players
    is_list = isinstance(policy, list | tuple)
    specs = checks.per_seat(policy, "policy", players) if is_list else [policy] * players
    keys = [spec if isinstance(spec, str) else id(spec) for spec in specs]
    distinct = dict(zip(keys, specs, strict=True))  # Each is loaded once, and gets larger batches.
    policies = [policy_for(setup, spec) for spec in distinct.values()]
    for index, each in enumerate(policies):
        if each.can_fail:  # Only users' bots have chance of their own.
            stream = int(games["streams"][0, OPPONENTS])
            each.reset(int(seeds.expand([stream, index], 1)[0]) % 2**32)
    tables = Tables(setup.game, setup.copy(games), policies, threads)
    tables.owners[:, :players] = [list(distinct).index(key) for key in keys]
    tables.begin(np.flatnonzero(games["ending"] == PLAYING))
    tables.play_on()
    return tables.games
