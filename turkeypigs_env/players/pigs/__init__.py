"""The built-in players of The Three Little Pigs."""

from turkeypigs_env.games.pigs import GAME
from turkeypigs_env.players.kernels import Players
from turkeypigs_env.players.pigs import expert, features, heuristic, luck, search

PLAYERS = Players(GAME, heuristic, search, features.FEATURES, expert, luck)
