"""Your own policy in the arena. The file is also a spec for the command line:

turkeypigs evaluate turkey examples/own_policy.py:hungry_but_wary
"""

import numpy as np

from turkeypigs_env import observation_parts, tournament

GAME = "happy_turkey_day"


def hungry_but_wary(observations: np.ndarray, masks: np.ndarray) -> np.ndarray:
    """Take points, but stay thinner than the fattest rival. A policy is given whole batches."""
    seen = observation_parts(GAME, observations)
    hand, margin = seen["hands"][..., 0, :], seen["card_margin"]
    ratings = np.zeros(masks.shape)
    ratings[..., :6] = seen["card_gain"] - 1.5 * margin - 2 * np.maximum(margin + 1, 0)
    ratings[..., 5] -= 15 * ((hand * seen["diet"]).sum(axis=-1) == 0)  # That diet would fail.
    ratings[..., 6:11] = hand  # Naming the diet.
    ratings[..., 11:16] = seen["kind_gain"]  # Picking from a shared coop.
    return np.where(masks, ratings, -np.inf).argmax(axis=-1)


if __name__ == "__main__":
    result = tournament(GAME, [hungry_but_wary, "random", "heuristic"], games=1000)
    for each in result.ratings:
        print(f"{each.policy}: {each.rating:+.0f} Elo, win share {each.win_share:.2f}")
