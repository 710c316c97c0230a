"""The Three Little Pigs."""

from turkeypigs_env.games.game import Game
from turkeypigs_env.games.pigs import draws, moves, observation, options, position, rules, state

GAME = Game(
    name="three_little_pigs",
    title="The Three Little Pigs",
    version=0,
    package=__name__,
    state=state,
    rules=rules,
    observer=observation,
    position=position,
    options=options,
    draws=draws,
    moves=moves,
    compact=observation,
    events=position,
)
