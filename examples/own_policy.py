"""Your own policy in the arena. From this folder it is also a spec for the command line:

turkeypigs evaluate happy_turkey_day own_policy:hungry_but_wary --against random
"""

import numpy as np

from turkeypigs_env import observation_parts, tournament

GAME = "happy_turkey_day"


def hungry_but_wary(observations: np.ndarray, masks: np.ndarray) -> np.ndarray:
    """Take the most points that do not make us fattest. A policy is given whole batches."""
    seen = observation_parts(GAME, observations)
    ratings = np.zeros(masks.shape)
    ratings[..., :6] = seen["card_gain"] - 10 * seen["card_fattest"]  # Coops and the diet card.
    ratings[..., 11:16] = seen["kind_gain"]  # Picking from a shared coop.
    return np.where(masks, ratings, -np.inf).argmax(axis=-1)


if __name__ == "__main__":
    result = tournament(GAME, [hungry_but_wary, "random", "heuristic"], games=1000)
    for each in result.ratings:
        print(f"{each.policy}: {each.rating:+.0f} Elo, win share {each.win_share:.2f}")
