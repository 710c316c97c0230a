"""`observation=function` on every interface, and the checks of what it returns."""

import copy
import pickle
from functools import partial

import gymnasium
import numpy as np
import pytest
from gymnasium.utils.env_checker import check_env
from pettingzoo.test import api_test, parallel_api_test
from testkit import IDS, MODULES, TURKEY, aec, last_legal, single

from turkeypigs_env import GameBatch, make_sb3_vec_env, observation_slices, openspiel


def as_grid(flat):
    return np.tanh(flat[:, :60]).reshape(-1, 6, 10).astype(np.float64)


def in_aec(game, observation):
    env = aec(game, observation=observation)
    while True:
        seen, _, over, _, _ = env.last()
        yield seen["observation"][None], env.state()
        env.reset() if over else env.step(last_legal(None, seen["action_mask"]))


def in_parallel(game, observation):
    env = MODULES[game].parallel_env(observation=observation)
    seen = env.reset(seed=0)[0]
    while True:
        yield np.stack([each["observation"] for each in seen.values()]), env.state()
        actions = {agent: last_legal(None, each["action_mask"]) for agent, each in seen.items()}
        seen = env.step(actions)[0] if env.agents else env.reset()[0]


def in_gymnasium(game, observation):
    env = single(game, observation=observation)
    seen, info = env.reset(seed=0)
    while True:
        yield seen[None], env.state()
        step = env.reset() if "won" in info else env.step(last_legal(None, info["action_mask"]))
        seen, info = step[0], step[-1]


def in_vector(game, observation):
    env = gymnasium.make_vec(IDS[game], 3, observation=observation, autoreset_mode="same_step")
    env.reset(seed=0)
    while True:
        seen, *_, infos = env.step(last_legal(None, env.action_masks()))
        finals = [each for each in infos.get("final_obs", []) if each is not None]
        yield np.stack([*seen, *finals]), env.state()


def in_sb3(game, observation):
    env = make_sb3_vec_env(game, 3, seed=0, observation=observation)
    env.reset()
    while True:
        seen, _, _, infos = env.step(last_legal(None, env.action_masks()))
        finals = [info["terminal_observation"] for info in infos if "won" in info]
        yield np.stack([*seen, *finals]), env.state()


def in_batch(game, observation):
    batch = GameBatch(game, 3, seed=0, observation=observation, threads=2)
    step = batch.reset()
    while True:
        batch.step(batch.random_actions(), out=step)
        others = *batch.observe_all(), *step.final_observations, batch.fork([1]).observe_all()[0]
        yield np.concatenate([step.observations, *others]), batch.state()


@pytest.mark.parametrize("play", [in_aec, in_parallel, in_gymnasium, in_vector, in_sb3, in_batch])
def test_every_interface_shows_the_function_of_the_same_games(game, play):
    pairs = zip(range(400), play(game, "flat"), play(game, as_grid), strict=False)
    for _, (flat, state), (seen, same_state) in pairs:
        assert seen.dtype == np.float32
        assert np.array_equal(seen, as_grid(flat))
        assert np.array_equal(state, same_state)


@pytest.mark.filterwarnings("ignore")
def test_the_libraries_checkers_accept_it():
    api_test(MODULES[TURKEY].env(observation=as_grid), 50)
    parallel_api_test(MODULES[TURKEY].parallel_env(observation=as_grid), 50)
    check_env(single(TURKEY, observation=as_grid).unwrapped, skip_render_check=True)


@pytest.mark.parametrize(
    ("function", "message"),
    [
        (lambda flat: flat[0], r"returned the shape \(177,\)"),
        (lambda flat: flat.sum(axis=1), r"returned the shape \(64,\)"),
        (lambda flat: flat.T, r"returned the shape \(177, 64\)"),
        (lambda flat: flat[:, :0], "returned the shape"),
        (lambda flat: flat[:, : len(flat)], r"always have the same shape \(64,\)"),
        (lambda flat: None, "real numbers, not the type NoneType"),
        (lambda flat: {"hands": flat}, "real numbers, not the type dict"),
        (lambda flat: flat.astype(str), "real numbers"),
        (lambda flat: flat * 1j, "real numbers"),
        (lambda flat: np.where(flat == 1, np.nan, flat), "a NaN or an infinity"),
        (lambda flat: flat + np.inf, "a NaN or an infinity"),
        (lambda flat: flat - flat.mean(axis=0), "on that observation alone"),
        (lambda flat: flat["hands"], "raised IndexError"),
        (lambda: 0, "raised TypeError"),
    ],
)
def test_a_bad_function_is_refused_at_once(function, message):
    with pytest.raises(ValueError, match=f"the observation function .*{message}"):
        single(TURKEY, observation=function)


@pytest.mark.parametrize("interface", ["parallel", "gymnasium", "sb3", "batch"])
def test_a_step_that_meets_a_nan_changes_no_game(interface):
    spoiler = [0]

    def fragile(flat):
        return flat + spoiler[0]

    make, action = {
        "parallel": (MODULES[TURKEY].parallel_env, {f"player_{seat}": 6 for seat in range(4)}),
        "gymnasium": (partial(single, TURKEY, seat=0), 6),
        "sb3": (partial(make_sb3_vec_env, TURKEY, 2, seed=0, seat=0), np.array([6, 6])),
        "batch": (partial(GameBatch, TURKEY, 2, seed=0), [6, 6]),
    }[interface]
    env, twin = make(observation=fragile), make(observation=fragile)
    for each in (env, twin):
        each.reset() if interface == "sb3" else each.reset(seed=0)
    spoiler[0] = np.nan
    with pytest.raises(ValueError, match="NaN"):
        env.step(action)
    spoiler[0] = 0
    assert np.array_equal(env.state(), twin.state())
    env.step(action)
    twin.step(action)
    assert np.array_equal(env.state(), twin.state())


def test_a_function_may_suit_only_its_own_player_count():
    fifth = observation_slices(TURKEY)["hands"].stop - 1

    def for_four(flat):
        assert not flat[:, fifth].any()
        return flat

    assert single(TURKEY, observation=for_four).reset()[0].shape == (177,)
    with pytest.raises(ValueError, match="raised AssertionError"):
        single(TURKEY, observation=for_four, num_players=5)


def test_a_function_may_write_into_its_input_and_reuse_its_output():
    kept = np.zeros((999, 177), np.float32)

    def careless(flat):
        flat *= 2
        kept[: len(flat)] = flat
        return kept[: len(flat)]

    env, plain = single(TURKEY, observation=careless), single(TURKEY)
    first, info = env.reset(seed=0)
    env.step(last_legal(None, info["action_mask"]))
    assert np.array_equal(first, 2 * plain.reset(seed=0)[0])


@pytest.mark.parametrize("clone", [copy.deepcopy, lambda env: pickle.loads(pickle.dumps(env))])
def test_a_copy_has_the_function_and_the_same_future(clone):
    env = single(TURKEY, observation=as_grid)
    action = last_legal(None, env.reset(seed=0)[1]["action_mask"])
    twin = clone(env)
    assert twin.observation_space == env.observation_space
    assert np.array_equal(twin.step(action)[0], env.step(action)[0])


def test_openspiel_says_why_it_takes_no_function():
    with pytest.raises(ValueError, match="cannot hold a function"):
        openspiel.load_game(TURKEY, observation=as_grid)
