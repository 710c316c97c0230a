"""Every seat of many games at once: does the first seat have an edge?"""

import numpy as np

from turkeypigs_env import GameBatch, load_policy

GAME, GAMES = "three_little_pigs", 2048
batch = GameBatch(GAME, num_games=GAMES, seed=0)
policy = load_policy("heuristic", GAME, seed=0)

# Only each slot's first game counts: the first games to finish would be the short ones.
wins, waiting = np.zeros(4), np.ones(GAMES, bool)
step = batch.reset()
while waiting.any():
    step = batch.step(policy.act(step.observations, step.action_masks))
    won = step.won[waiting[step.finished]]
    wins += (won / won.sum(axis=1, keepdims=True).clip(min=1)).sum(axis=0)
    waiting[step.finished] = False
print("Win share by seat:", *np.round(wins / GAMES, 3))
