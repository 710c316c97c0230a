"""Happy Turkey Day."""

from turkeypigs_env.games.game import Game
from turkeypigs_env.games.turkey import (
    features,
    heuristic,
    observation,
    options,
    position,
    rules,
    search,
    state,
)

GAME = Game(
    name="happy_turkey_day",
    title="Happy Turkey Day",
    version=0,
    package=__name__,
    state=state,
    options=options,
    rules=rules,
    views=observation,
    position=position,
    heuristic=heuristic,
    search=search,
    features=features.FEATURES,
)
