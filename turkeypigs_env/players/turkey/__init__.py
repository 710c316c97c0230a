"""The built-in players of Happy Turkey Day."""

from turkeypigs_env.games.turkey import GAME
from turkeypigs_env.players.kernels import Players
from turkeypigs_env.players.turkey import expert, features, heuristic, luck, search

PLAYERS = Players(GAME, heuristic, search, features.FEATURES, expert, luck)
