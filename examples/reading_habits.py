"""A turkey with memory. It learns which coops its rivals like, and eats where they will not.

turkeypigs evaluate turkey examples/reading_habits.py:Reader --against examples/reading_habits.py:Habit
"""

import numpy as np

from turkeypigs_env import compare, observation_parts, per_game

GAME, COOPS, DIET = "happy_turkey_day", 5, 5


@per_game
class Habit:
    """Picks a favourite coop for the game, and nearly always goes there."""

    def start(self, seat, num_players, options, seed):
        self.random = np.random.default_rng(seed)
        self.favourite = self.random.integers(COOPS)

    def act(self, observation, mask):
        if mask[self.favourite] and self.random.random() < 0.8:
            return self.favourite
        return self.random.choice(np.flatnonzero(mask))


@per_game
class Reader:
    def start(self, seat, num_players, options, seed):
        self.seat = seat
        self.counts = np.full((num_players, COOPS + 1), 0.2)  # Each seat's choices so far.

    def observe(self, events):
        for event in events:
            if event["type"] == "reveal":
                self.counts[range(len(self.counts)), event["choices"]] += 1

    def act(self, observation, mask):
        seen = observation_parts(GAME, observation)
        rivals = np.delete(self.counts, self.seat, axis=0)
        alone = (1 - rivals / rivals.sum(axis=1, keepdims=True)).prod(axis=0)
        portion = np.append(0.4 + 0.6 * alone[:COOPS], 1)  # A shared coop gives less.
        hand, margin = seen["hands"][0], seen["card_margin"]
        ratings = np.zeros(len(mask))
        ratings[:6] = portion * seen["card_gain"] - 1.5 * margin - 2 * np.maximum(margin + 1, 0)
        ratings[DIET] -= 15 * (hand @ seen["diet"] == 0)  # That diet would fail.
        ratings[6:11], ratings[11:16] = hand, seen["kind_gain"]
        return np.where(mask, ratings, -np.inf).argmax()


class Forgetful(Reader):
    def observe(self, events):
        pass


if __name__ == "__main__":
    print(compare(GAME, Reader, Forgetful, opponents=Habit).answer)
