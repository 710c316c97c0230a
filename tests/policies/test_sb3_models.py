"""SB3 models as policies: each plays as it would itself, or the error says what to do."""

import copy
import importlib
import io
import json
import pickle
import sys
import warnings
import zipfile
from pathlib import Path

import gymnasium
import numpy as np
import pytest
import torch
from sb3_contrib import ARS, MaskablePPO
from stable_baselines3 import DQN
from stable_baselines3.common.vec_env import DummyVecEnv, VecFrameStack, VecNormalize
from testkit import IDS, PIGS, TURKEY, decisions, single, stop_half_way, write_files

from turkeypigs_env import evaluate, load_policy, make_sb3_vec_env

pytestmark = pytest.mark.filterwarnings("ignore:An illegal action")
NORMALIZED = "model.zip(normalize='stats.pkl')"


def games(game=TURKEY):
    return make_sb3_vec_env(game, 4, opponents="random")


def with_masks():
    env = single(TURKEY, opponents="random")
    mask = gymnasium.spaces.Box(0, 1, (17,), np.int8)
    space = gymnasium.spaces.Dict(observation=env.observation_space, action_mask=mask)
    return gymnasium.wrappers.TransformObservation(
        env, lambda seen: {"observation": seen, "action_mask": env.action_masks()}, space
    )


def trained(env, **settings):
    kind = "MultiInputPolicy" if env.observation_space.shape is None else "MlpPolicy"
    model = MaskablePPO(kind, env, n_steps=16, batch_size=16, n_epochs=1, seed=0, **settings)
    model.learn(64).save("model")
    if isinstance(env, VecNormalize):
        env.save("stats.pkl")
    return model


def chances(spec):
    return load_policy(spec, TURKEY).probabilities(*decisions(TURKEY, 2, 5)).tolist()


def test_episodes_reach_the_logger():
    model = trained(games()).learn(256)
    assert {episode["r"] for episode in model.ep_info_buffer} >= {1, -1 / 3}
    assert min(episode["l"] for episode in model.ep_info_buffer) > 5


@pytest.mark.parametrize("make", [games, lambda: DummyVecEnv([with_masks])], ids=["flat", "dict"])
def test_no_route_loses_the_statistics_in_silence(make):
    model = trained(VecNormalize(make()))
    policy = load_policy(NORMALIZED, TURKEY)
    twin = pickle.loads(pickle.dumps(copy.deepcopy(policy)))
    assert chances(model) == chances(twin) != chances("model.zip(normalize=False)")
    new_statistics = MaskablePPO.load("model", VecNormalize(make()))
    for spec in ("model.zip", MaskablePPO.load("model"), new_statistics):
        with pytest.raises(ValueError, match=r"VecNormalize.*stats\.pkl"):
            load_policy(spec, TURKEY)
    model.set_env(make())
    with pytest.raises(ValueError, match="normalize=False"):
        load_policy(model, TURKEY)


def test_models_that_need_no_statistics_play_in_silence():
    dqn = DQN("MlpPolicy", games(), buffer_size=100).learn(20)
    dqn.save("dqn")
    rewards_only = trained(VecNormalize(games(), norm_obs=False))
    with warnings.catch_warnings(action="error"):
        assert chances("model.zip") == chances(rewards_only) == chances(NORMALIZED)
        assert chances("dqn.zip") == chances(DQN.load("dqn", games())) == chances(dqn)


def test_changed_or_wrong_statistics_are_noticed():
    env = trained(VecNormalize(games())).get_env()
    with pytest.raises(KeyboardInterrupt):
        evaluate(TURKEY, NORMALIZED, "random", 128, out="out", progress=stop_half_way)
    env.obs_rms.mean += 1
    env.save("stats.pkl")
    with pytest.raises(ValueError, match=r"has changed \(statistics\)"):
        evaluate(TURKEY, NORMALIZED, "random", 128, out="out", resume=True)
    for wrong, reason in ((VecNormalize(games(PIGS)), "other observations"), ([], "not a Vec")):
        Path("stats.pkl").write_bytes(pickle.dumps(wrong))
        with pytest.raises(ValueError, match=reason):
            load_policy(NORMALIZED, TURKEY)


def test_predict_and_a_compiled_policy_play_as_their_model():
    model = trained(games())
    expected = chances(model)
    assert chances(model.predict) == expected
    model.policy = torch.compile(model.policy, backend="eager")
    model.save("model")
    assert chances(model) == chances("model.zip") == expected


def test_ars_plays_its_best_legal_action():
    model = ARS("MlpPolicy", single(TURKEY), zero_policy=False, seed=0)
    model.save("model")
    seen, masks = decisions(TURKEY, 8, 8)
    own = model.predict(seen)[0]
    is_legal = masks[np.arange(len(own)), own] == 1
    played = load_policy("model.zip", TURKEY).act(seen, masks)
    assert played[is_legal].tolist() == own[is_legal].tolist() != []


def test_what_cannot_play_is_told_what_to_do():
    model = trained(games())
    model.policy.save("policy.pth")
    data = bytearray(Path("model.zip").read_bytes())
    data[data.index(b"policy.pth") + 30_000] ^= 1
    Path("damaged.zip").write_bytes(data)
    for spec, advice in [
        *((bare, "model itself") for bare in (model.policy, model.policy.predict, "policy.pth")),
        (trained(VecFrameStack(games(), 2)), "wrapper that stacks"),
        ("damaged.zip", "damaged.*checksum"),
    ]:
        with pytest.raises(ValueError, match=advice):
            load_policy(spec, TURKEY)


def test_a_saved_model_needs_only_the_module_of_its_network(monkeypatch):
    layers = "from torch.nn import ReLU\nclass Mine(ReLU): ..."
    write_files({"own/own_layers.py": layers, "own/own_rates.py": "def rate(left): return left"})
    with monkeypatch.context() as patch:
        patch.syspath_prepend("own")
        layers, rates = map(importlib.import_module, ("own_layers", "own_rates"))
        settings = {"learning_rate": rates.rate, "policy_kwargs": {"activation_fn": layers.Mine}}
        expected = chances(trained(games(), **settings))
    del sys.modules["own_layers"], sys.modules["own_rates"]
    with pytest.raises(ValueError, match=r"own_layers.*PYTHONPATH"):
        load_policy("model.zip", TURKEY)
    Path("own/own_layers.py").rename("own_layers.py")
    importlib.invalidate_caches()
    assert chances("model.zip") == expected


def test_environments_with_a_trained_model_as_opponent_can_be_copied():
    model = trained(VecNormalize(games()))
    one = single(TURKEY, table=[model, "random", model.predict])
    many = gymnasium.make_vec(IDS[TURKEY], 2, opponents=[(model, 2), ("random", 1)])
    for env in (one, many):
        action = env.reset(seed=0)[1]["action_mask"].argmax(axis=-1)
        twins = [copy.deepcopy(env), pickle.loads(pickle.dumps(env)), env]
        assert len({twin.step(action)[0].tobytes() for twin in twins}) == 1


@pytest.mark.parametrize("odd", ["space", "weights", "nesting"])
def test_a_sound_archive_with_odd_contents_is_called_damaged(odd):
    trained(games())
    with zipfile.ZipFile("model.zip") as model:
        entries = {name: model.read(name) for name in model.namelist()}
    if odd == "weights":
        torch.save({"bias": 1}, weights := io.BytesIO())
        entries["policy.pth"] = weights.getvalue()
    else:
        change = {"action_space": 17} if odd == "space" else {"extra": [[]] * 500_001}
        entries["data"] = json.dumps(json.loads(entries["data"]) | change)
    with zipfile.ZipFile("odd.zip", "w") as archive:
        for name, contents in entries.items():
            archive.writestr(name, contents)
    with pytest.raises(ValueError, match=r"odd\.zip is damaged"):
        load_policy("odd.zip", TURKEY)
