"""A turkey with memory. It learns its rivals' habits, and so how fat it can afford to get."""

import numpy as np

from turkeypigs_env import compare, observation_parts, per_game

GAME, DIET = "happy_turkey_day", 5


def best_action(seen, mask, points, margin):
    """`points` and `margin` are what each action card adds, and the lead in size after it."""
    hand, ratings = seen["hands"][0], np.zeros(len(mask))
    ratings[:6] = points - 1.5 * margin - 2 * np.maximum(margin + 1, 0)
    ratings[DIET] -= 15 * (hand @ seen["diet"] == 0)  # That diet would fail.
    ratings[6:11], ratings[11:16] = hand, seen["kind_gain"]  # Naming the diet, and picking.
    return np.where(mask, ratings, -np.inf).argmax()


@per_game
class Habit:
    """Whenever it eats, it goes to the one coop that it likes in this game."""

    def start(self, seat, num_players, options, seed):
        self.favourite = np.random.default_rng(seed).integers(DIET)

    def act(self, observation, mask):
        seen = observation_parts(GAME, observation)
        action = best_action(seen, mask, seen["card_gain"], seen["card_margin"])
        return self.favourite if action < DIET else action


@per_game
class Reader:
    def start(self, seat, num_players, options, seed):
        self.seat = seat
        self.counts = np.full((num_players, DIET + 1), 0.1)  # Of each seat's choices so far.

    def observe(self, events):
        for event in events:
            if event["type"] == "reveal":
                self.counts[range(len(self.counts)), event["choices"]] += 1

    def act(self, observation, mask):
        seen = observation_parts(GAME, observation)
        # Events number the seats from 0, and an observation goes clockwise from its observer.
        counts = np.roll(self.counts, -self.seat, axis=0)[1:]
        visits = (counts / counts.sum(axis=1, keepdims=True))[:, :DIET]
        feed, sizes = seen["coops"].sum(axis=1), seen["hands"][: len(self.counts)].sum(axis=1)
        taken = np.where(sizes[1:] <= sizes[0], 0.75, 0.4)  # The thinner turkey eats first.
        portion = np.append((1 - visits * taken[:, None]).prod(axis=0), 1)
        own_size = sizes[0] + portion * np.append(feed, -seen["hands"][0] @ seen["diet"])
        fattest_rival = (sizes[1:] + 0.8 * visits @ feed).max()
        return best_action(seen, mask, portion * seen["card_gain"], own_size - fattest_rival)


class Forgetful(Reader):
    def observe(self, events):
        pass


if __name__ == "__main__":
    print(compare(GAME, Reader, Forgetful, opponents=Habit).answer)
