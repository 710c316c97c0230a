"""A learner with nothing to learn from is told so, once."""

import warnings

import numpy as np
import pytest
from testkit import TURKEY, single

from turkeypigs_env import load_policy, make_sb3_vec_env


def advice_while_playing(choose, steps=600, num_envs=32, **keywords):
    env = make_sb3_vec_env(TURKEY, num_envs, seed=0, **keywords)
    seen = env.reset()
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        for _ in range(steps):
            seen = env.step(choose(seen, env.action_masks()))[0]
    return [str(each.message) for each in caught if "remedies" in str(each.message)]


def dieter(_, masks):
    return np.where(masks[:, 5], 5, masks.argmax(axis=1))


def waiter(_, masks):
    return np.full(len(masks), masks.shape[1] - 1)


def test_a_learner_that_never_wins_is_told_the_remedies_once():
    (advice,) = advice_while_playing(dieter)
    assert "almost never won" in advice
    assert "illegal" not in advice
    for remedy in ('opponents="random"', "masks", 'reward="score"', "imitate"):
        assert remedy in advice


def test_so_is_one_that_mostly_plays_illegal_moves():
    (advice,) = advice_while_playing(waiter, opponents="random")
    assert "most of its moves were illegal" in advice
    assert "never won" not in advice


def test_one_that_does_both_is_still_told_once():
    assert len(advice_while_playing(waiter)) == 1


@pytest.mark.parametrize(
    "case",
    [
        {"choose": lambda *shown: load_policy("heuristic", TURKEY, seed=0).act(*shown)},
        {"choose": dieter, "reward": "score"},
        {"choose": dieter, "steps": 100},
        {"choose": dieter, "steps": 30, "num_envs": 1024},
    ],
    ids=["wins", "has a signal", "few episodes", "first episodes of many games"],
)
def test_others_are_not(case):
    assert advice_while_playing(**case) == []


def test_the_warning_points_at_the_code_that_steps_a_gymnasium_environment():
    env = single(TURKEY, opponents="random")

    def play():
        for seed in range(200):
            env.reset(seed=seed)
            while not env.step(16)[2]:
                pass

    with pytest.warns(UserWarning, match="illegal") as caught:
        play()
    assert [each.filename for each in caught if "remedies" in str(each.message)] == [__file__]
