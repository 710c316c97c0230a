"""`seat_advantages` credits each seat with its own rewards and values."""

import numpy as np
import pytest
import torch

from turkeypigs_env import GameBatch, seat_advantages


def by_definition(seats, rewards, values, dones, gamma, gae_lambda):
    """One game's (advantage, is valid) for its first decision, by plain recursion."""
    seat = seats[0]
    for later in range(1, len(seats) + 1):
        earned = rewards[:later, seat].sum()
        if dones[later - 1]:
            return earned - values[0], True
        if later < len(seats) and seats[later] == seat:
            rest = (each[later:] for each in (seats, rewards, values, dones))
            ahead = values[later] + gae_lambda * by_definition(*rest, gamma, gae_lambda)[0]
            return earned + gamma * ahead - values[0], True
    return 0.0, False


@pytest.mark.parametrize("seed", range(5))
def test_it_is_gae_along_each_seats_decisions(seed):
    random = np.random.default_rng(seed)
    shape, settings = (14, 6), random.random(2)
    rollout = (
        random.integers(3, size=shape),
        random.normal(size=(*shape, 3)),
        random.normal(size=shape),
        random.random(shape) < 0.12,
    )
    advantages, valid = seat_advantages(*rollout, *settings)
    for step, game in np.ndindex(shape):
        expected = by_definition(*(each[step:, game] for each in rollout), *settings)
        assert (advantages[step, game], valid[step, game]) == pytest.approx(expected)


@pytest.mark.parametrize("reward", ["win", "score"])
def test_in_real_games_a_seats_first_decision_earns_its_whole_return(game, reward):
    batch = GameBatch(game, 4, seed=0, reward=reward, autoreset=False)
    steps = [batch.reset()]
    while not steps[-1].terminated.all():
        steps.append(batch.step(batch.random_actions()))
    seats = np.array([step.seats for step in steps[:-1]])
    rewards = np.array([step.rewards for step in steps[1:]])
    dones = np.array([step.terminated for step in steps[1:]], float)
    advantages, valid = seat_advantages(seats, rewards, torch.zeros(seats.shape), dones, 1, 1)
    assert valid.all()
    assert advantages.dtype == np.float32
    assert rewards.any()
    assert advantages[0] == pytest.approx(rewards.sum(axis=0)[range(4), seats[0]], abs=1e-4)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"rewards": np.zeros((2, 3))}, "rewards must be steps x games x seats"),
        ({"values": np.zeros((2, 3, 1))}, r"values must be steps x games, which is \(2, 3\)"),
        ({"seats": np.full((2, 3), -1)}, "seats must be whole numbers from 0 to 3"),
        ({"gamma": 2}, "gamma"),
    ],
)
def test_bad_input_is_explained(change, message):
    good = dict.fromkeys(["seats", "values", "dones"], np.zeros((2, 3)))
    with pytest.raises(ValueError, match=message):
        seat_advantages(**good | {"rewards": np.zeros((2, 3, 4))} | change)
