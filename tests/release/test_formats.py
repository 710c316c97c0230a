"""A sample of every format that release ad45d58 added opens whole."""

import json
import pickle
import runpy
import shutil
import sys
from pathlib import Path

import numpy as np
import pins
import pyspiel
import pytest
import torch
from pins import LATEST
from sb3_contrib import MaskablePPO
from stable_baselines3.common.save_util import load_from_zip_file
from testkit import PIGS, ROOT, TURKEY, files_in

import turkeypigs_env as library
from turkeypigs_env import openspiel  # noqa: F401 - registers the games
from turkeypigs_env.arena.folder import load_results
from turkeypigs_env.sb3 import ArenaCallback, MovePolicy, SelfPlay


@pytest.fixture(autouse=True)
def _work_in_a_copy(_work_in_an_empty_folder):
    shutil.copytree(LATEST, ".", dirs_exist_ok=True)


def recorded(name):
    return json.loads(Path(name).read_text())


@pytest.mark.parametrize("setup", pins.SETUPS)
def test_the_other_modes_show_the_same_numbers(setup):
    with np.load("modes.npz") as expected:
        for mode, array in pins.mode_arrays(setup).items():
            np.testing.assert_allclose(array, expected[f"{setup}/{mode}"], atol=1e-5)


@pytest.mark.parametrize("name", ["files", "models"])
def test_a_pickled_game_keeps_its_opponents_and_what_they_remember(name):
    pickled = Path(f"{name}.pkl").read_bytes().replace(b"FOLDER", pins.FOLDER_IN_PICKLES)
    env = pickle.loads(pickle.dumps(pickle.loads(pickled)))
    assert pins.digest(pins.play("gymnasium", env, 30)) == recorded("futures.json")[name]


def test_models_snapshots_and_best_models_play_the_same(game):
    with np.load("models.npz") as expected:
        for spec in pins.model_specs(game):
            np.testing.assert_allclose(pins.probabilities(spec, game), expected[spec], atol=1e-4)


def test_a_model_goes_on_learning_with_its_pool_and_its_best_model():
    env = library.make_sb3_vec_env(PIGS, 2, seed=0, observation="moves", opponents="random")
    model, before = MaskablePPO.load(f"{PIGS}/model.zip", env), files_in(PIGS)
    league = SelfPlay("random", every=10**6, folder=f"{PIGS}/pool")
    arena = ArenaCallback("random", games=8, best_model_save_path=PIGS)
    model.learn(16, callback=[league, arena], reset_num_timesteps=False)
    names = [snapshot.name for snapshot in league.snapshots]
    assert (names[:2], names[-1][-5:]) == (["snapshot_0_at_0", "snapshot_1_at_16"], "at_32")
    assert set(files_in(PIGS).values()) >= set(before.values())


def test_a_turkey_model_keeps_its_network_through_loading_learning_and_saving():
    env = library.make_sb3_vec_env(TURKEY, 2, seed=0, observation="moves", opponents="random")
    path = f"{TURKEY}/pool/snapshot_1_at_16.zip"
    stored, model = load_from_zip_file(path)[1], MaskablePPO.load(path, env)
    assert len(model.policy.optimizer.state) == len(stored["policy.optimizer"]["state"]) > 0
    model.learn(16).save("further.zip")
    weights = MaskablePPO.load("further.zip").policy.state_dict()
    assert weights.keys() == stored["policy"].keys()
    assert not all(weights[name].equal(before) for name, before in stored["policy"].items())


def test_stored_weights_that_do_not_fit_a_new_model_leave_it_as_it_was():
    env = library.make_sb3_vec_env(TURKEY, observation="moves")
    model = MaskablePPO(MovePolicy, env, policy_kwargs={"net_arch": [5]})
    network = model.policy.mlp_extractor
    with pytest.raises(RuntimeError, match="size mismatch"):
        model.set_parameters(f"{TURKEY}/model.zip")
    assert model.policy.mlp_extractor is network


def test_the_experts_weights_give_the_same_values():
    values = pins.expert_values("expert/weights.npz")
    np.testing.assert_allclose(values, np.load("expert/values.npy"), atol=1e-4)


@pytest.mark.slow
def test_the_experts_training_goes_on_from_its_checkpoint(monkeypatch):
    saved = torch.load("expert/checkpoint.pt")
    torch.save(saved | {"rounds": 1}, "expert/checkpoint.pt")  # So that one round is left.
    monkeypatch.syspath_prepend(ROOT / "training")
    monkeypatch.setattr(sys, "argv", ["train_expert.py", PIGS, "--games=256", "--out=expert"])
    runpy.run_path(str(ROOT / "training/train_expert.py"), run_name="__main__")
    adams = (each["parts"][1]["state"][0] for each in (saved, torch.load("expert/checkpoint.pt")))
    before, after = (adam["step"] for adam in adams)
    assert after > before


def test_openspiel_states_open():
    for facts in recorded("openspiel.json").values():
        _, state = pyspiel.deserialize_game_and_state(facts.pop("text"))
        assert pins.openspiel_facts(state) == facts


@pytest.mark.parametrize("folder", ["evaluation", "comparison", "tournament"])
def test_results_open_and_their_manifest_tells_which_files_are_ours(folder):
    assert load_results(folder) == recorded(f"{folder}/results.json")
    library.evaluate(PIGS, "random", "random", 4, out=folder, overwrite=True)
    assert load_results(folder)["games"] == 4
    assert not Path(folder, "replays").exists()


@pytest.mark.slow
def test_a_training_run_goes_on_against_its_files():
    curve = recorded("training/training.json")["curve"]
    run = library.train(TURKEY, out="training", resume=True, steps=2500, verdict_games=4)
    assert [vars(point) for point in run.curve[: len(curve)]] == curve
    assert run.steps >= 2500
