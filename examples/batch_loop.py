"""Every seat of many games at once: does the first seat have an edge?"""

import numpy as np

from turkeypigs_env import GameBatch, load_policy

GAME, GAMES = "three_little_pigs", 2048
# With autoreset, the first games to finish would be the short ones.
batch = GameBatch(GAME, num_games=GAMES, seed=0, autoreset=False)
policy = load_policy("heuristic", GAME, seed=0)

step = batch.reset()
while len(step.finished) < GAMES:
    step = batch.step(policy.act(step.observations, step.action_masks))
shares = step.won / step.won.sum(axis=1, keepdims=True).clip(min=1)
print("Win share by seat:", *np.round(shares.mean(axis=0), 3))
