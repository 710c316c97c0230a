"""A flat Monte Carlo player. It imagines games that look like its own, so it cannot cheat.

turkeypigs evaluate turkey examples/planner.py --games 100
turkeypigs evaluate pigs "examples/planner.py(game=pigs, playouts=300)" --against random --games 40

Whole games are too noisy to tell the pigs' 31 keeps apart, so there it loses to `heuristic`.
"""

import numpy as np

from turkeypigs_env import GameBatch, evaluate, per_game


@per_game
class Planner:
    def __init__(self, game="happy_turkey_day", playouts=1500):
        self.game, self.playouts = game, playouts

    def start(self, seat, num_players, options, seed):
        self.options, self.random = options, np.random.default_rng(seed)

    def act(self, observation, mask):
        actions = np.flatnonzero(mask)
        samples, seed = max(self.playouts // len(actions), 1), self.random.integers(2**32)
        guesses = GameBatch.from_observations(self.game, observation, samples, seed, **self.options)
        # Every action meets the same guesses, so that luck favours none.
        futures = guesses.fork(np.tile(np.arange(samples), len(actions)))
        futures.step(np.repeat(actions, samples))
        wins = futures.play_out("heuristic")[:, 0]  # The observer is seat 0.
        return actions[wins.reshape(len(actions), samples).mean(axis=1).argmax()]


if __name__ == "__main__":
    result = evaluate("happy_turkey_day", Planner, "heuristic", games=100)
    print(f"win share {result.win_share:.2f} against heuristic, where par is {result.par}")
