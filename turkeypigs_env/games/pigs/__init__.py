"""The Three Little Pigs."""

from turkeypigs_env.games.game import Game
from turkeypigs_env.games.pigs import (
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
    name="three_little_pigs",
    title="The Three Little Pigs",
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
