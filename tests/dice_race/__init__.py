"""A third game, with no options, players or display: take 3 points or roll a die, three times."""

from dice_race import observation, position, rules, state
from turkeypigs_env.games.game import Game

GAME = Game("dice_race", "Dice Race", 0, __name__, state, rules, observation, position)
