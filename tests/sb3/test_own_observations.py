"""A model that learnt from a user's function is shown that function's output, or is refused."""

import threading
from pathlib import Path

import numpy as np
import pytest
import torch
from gymnasium.wrappers import TransformObservation
from sb3_contrib import MaskablePPO
from stable_baselines3 import DQN
from stable_baselines3.common.vec_env import SubprocVecEnv, VecNormalize
from testkit import PIGS, TURKEY, decisions, run_python, single, tiny_model, write_files

from turkeypigs_env import (
    evaluate,
    load_policy,
    make_sb3_vec_env,
    observation_slices,
    review_habits,
)
from turkeypigs_env.sb3 import ArenaCallback, MovePolicy, SelfPlay, imitate


def backwards(flat):
    """It keeps the size of "flat", so no shape can give a mix-up away."""
    return np.tanh(flat[:, ::-1])


def environment(function=backwards, game=TURKEY):
    return make_sb3_vec_env(game, 8, seed=0, opponents="random", observation=function)


def opinionated(env):
    model = tiny_model(TURKEY, env=env).learn(64)
    model.policy.action_net.weight.data *= 300
    return model


def assert_sees(spec, model, function=backwards):
    flat, masks = decisions(TURKEY, 8, 20)
    with torch.no_grad():
        seen = torch.as_tensor(function(flat), dtype=torch.float32)
        expected = model.policy.get_distribution(seen, masks).distribution.probs.numpy()
    assert load_policy(spec, TURKEY).probabilities(flat, masks) == pytest.approx(expected, abs=1e-3)


def test_a_model_has_its_function_live_saved_and_loaded():
    model = opinionated(environment())
    model.save("model.zip")
    loaded = MaskablePPO.load("model.zip"), MaskablePPO.load("model.zip", environment())
    for spec in (model, "model.zip", *loaded):
        assert_sees(spec, model)
    with pytest.raises(ValueError, match="happy_turkey_day"):
        load_policy("model.zip", PIGS)


@pytest.mark.slow
def test_it_goes_to_workers_and_commands_after_its_module_is_gone():
    write_files({"mine.py": "SCALE = 3\ndef features(flat):\n    return SCALE * flat[:, 5:90]"})
    script = (
        "import mine, testkit, turkeypigs_env as library\n"
        "env = library.make_sb3_vec_env('turkey', 8, seed=0, observation=mine.features)\n"
        "model = testkit.tiny_model('turkey', env=env)\n"
        "model.policy.action_net.weight.data *= 300\n"
        "model.save('model.zip')\n"
        "print(library.evaluate('turkey', model, 'random', 300, workers=2).mean_score)"
    )
    score = float(run_python("-c", script))
    write_files({"mine.py": "def features(flat):\n    return -flat[:, 5:90]"})
    assert evaluate(TURKEY, "model.zip", "random", 300, on_failure="forfeit").mean_score == score
    Path("mine.py").unlink()
    line = "evaluate turkey model.zip --against random --games 300 --workers 2 --out run"
    printed = run_python("-m", "turkeypigs_env", *line.split(), "--replays=4")
    assert f"Mean score {score:.1f}," in printed
    assert review_habits("run").games == 4


def test_the_callbacks_and_imitate_show_the_function():
    model = tiny_model(TURKEY, env=environment())
    imitate(model, "heuristic", steps=2000)
    league = SelfPlay("random", every=64, folder="pool")
    arena = ArenaCallback("random", games=8, best_model_save_path="run")
    model.policy.action_net.weight.data *= 300
    model.learn(0, callback=[league, arena])
    for spec in (
        league.snapshots[-1],
        arena.best,
        "run/best_model.zip",
        *Path("pool").glob("*.zip"),
    ):
        assert_sees(spec, model)
    model.learn(640, callback=league)
    assert any(len(set(info["opponents"]) - {"random"}) for info in model.env.reset_infos)


@pytest.mark.parametrize("part", ["phase", "own_choice", "hands"])
def test_a_model_is_refused_once_its_function_gives_other_results(part):
    scale = np.ones(177)
    model = opinionated(environment(lambda flat: scale * flat))
    policy, at = load_policy(model, TURKEY), observation_slices(TURKEY)[part]
    scale[at.stop - 4 : at.stop] = 2  # Of the hands, this is one that four players never have.
    for spec in (model, policy):
        with pytest.raises(ValueError, match="no longer gives what it gave"):
            evaluate(TURKEY, spec, games=4)
        with pytest.raises(ValueError, match="no longer gives what it gave"):
            single(TURKEY, opponents=spec)


def test_a_wrapper_that_changes_the_functions_output_is_refused():
    env = TransformObservation(single(TURKEY, observation=backwards), np.negative, None)
    with pytest.raises(ValueError, match="observations that a wrapper has changed"):
        evaluate(TURKEY, tiny_model(TURKEY, env=env), games=4)


def test_a_saved_model_is_refused_if_a_file_that_its_function_reads_has_changed():
    np.save("scale.npy", 1.0)
    opinionated(environment(lambda flat: flat * np.load("scale.npy"))).save("model.zip")
    np.save("scale.npy", 2.0)
    with pytest.raises(ValueError, match="no longer gives"):
        load_policy("model.zip", TURKEY)
    Path("scale.npy").unlink()
    with pytest.raises(ValueError, match="FileNotFoundError"):
        load_policy("model.zip", TURKEY)


def test_a_function_that_cannot_be_pickled_loses_no_model():
    lock = threading.Lock()

    def locking(flat):
        with lock:
            return backwards(flat)

    model = opinionated(environment(locking))
    with pytest.warns(UserWarning, match="left out of this copy"):
        model.save("model.zip")
    with pytest.raises(ValueError, match=r"was not saved.*SB3's load"):
        load_policy("model.zip", TURKEY)
    assert_sees(MaskablePPO.load("model.zip", environment(locking)), model)


@pytest.mark.parametrize("other", ["flat", np.tanh])
def test_sb3_refuses_an_environment_with_other_observations(other):
    model = opinionated(environment())
    model.save("model.zip")
    for change in (model.set_env, lambda env: MaskablePPO.load("model.zip", env)):
        with pytest.raises(ValueError, match="Observation spaces do not match"):
            change(environment(other))
    with pytest.raises(ValueError, match="Observation spaces do not match"):
        tiny_model(TURKEY, env=environment(other)).set_env(environment())


def test_vec_normalize_comes_after_the_function():
    env = VecNormalize(environment())
    model = opinionated(env)
    model.save("model.zip")
    env.save("stats.pkl")
    for spec in (model, "model.zip(normalize='stats.pkl')"):
        assert_sees(spec, model, lambda flat: env.normalize_obs(backwards(flat)))
    with pytest.raises(ValueError, match="VecNormalize"):
        load_policy("model.zip", TURKEY)


@pytest.mark.filterwarnings("ignore:An illegal action")
def test_a_saved_dqn_is_refused_only_if_it_was_normalised():
    for name, env in {"plain": environment(), "scaled": VecNormalize(environment())}.items():
        DQN("MlpPolicy", env, buffer_size=999, seed=0).learn(400).save(name)
    assert evaluate(TURKEY, "plain.zip", "random", 4).games == 4
    with pytest.raises(ValueError, match="VecNormalize"):
        load_policy("scaled.zip", TURKEY)


@pytest.mark.slow
def test_a_model_from_subprocesses_has_the_function():
    env = SubprocVecEnv([lambda: single(TURKEY, observation=backwards, opponents="random")] * 2)
    model = opinionated(env)
    model.learn(0, callback=ArenaCallback("random", games=8)).save("model.zip")
    env.close()
    for spec in (model, "model.zip"):
        assert_sees(spec, model)


def test_move_policy_says_what_it_reads():
    with pytest.raises(ValueError, match="moves"):
        MaskablePPO(MovePolicy, environment())
