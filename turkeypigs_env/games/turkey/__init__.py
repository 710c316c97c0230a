"""Happy Turkey Day."""

from turkeypigs_env.games.game import Game
from turkeypigs_env.games.turkey import draws, moves, observation, options, position, rules, state

GAME = Game(
    name="happy_turkey_day",
    title="Happy Turkey Day",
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
