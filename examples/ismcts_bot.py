"""OpenSpiel's ISMCTS in our arena. Needs the extra `openspiel`.

turkeypigs evaluate pigs examples/ismcts_bot.py --against random --games 40
"""

import numpy as np
from open_spiel.python.algorithms.ismcts import ISMCTSBot

from turkeypigs_env import evaluate
from turkeypigs_env.bots.openspiel import from_openspiel
from turkeypigs_env.openspiel import PlayoutEvaluator

SIMULATIONS = 40


@from_openspiel
def ismcts(game, seat, seed):
    random, evaluator = np.random.RandomState(seed), PlayoutEvaluator(game, "random", 16, seed)
    bot = ISMCTSBot(game, evaluator, 1.0, SIMULATIONS, random_state=random)
    # Its own resampler takes no seed, so runs would not repeat.
    bot.set_resampler(lambda state, player: state.resample_from_infostate(player, random.rand))
    return bot


if __name__ == "__main__":
    for name in ("happy_turkey_day", "three_little_pigs"):
        result = evaluate(name, ismcts, "random", games=40)
        print(f"{name}: win share {result.win_share:.2f} against random, where par is {result.par}")
