import copy
import pickle
import warnings

import numpy as np
import pytest
import torch
from gymnasium.utils.env_checker import data_equivalence
from sb3_contrib import MaskablePPO
from sb3_contrib.common.maskable.callbacks import MaskableEvalCallback
from stable_baselines3 import DQN, PPO
from stable_baselines3.common import env_util
from stable_baselines3.common.env_checker import check_env
from stable_baselines3.common.monitor import Monitor
from stable_baselines3.common.vec_env import DummyVecEnv, SubprocVecEnv, VecMonitor, VecNormalize
from testkit import IDS, PIGS, TURKEY, decisions, random_legal, single

from turkeypigs_env import evaluate, load_policy, make_sb3_vec_env

STRICT = {"on_illegal": "raise", "opponents": "random"}
SMALL = {"n_steps": 32, "batch_size": 32, "n_epochs": 1, "seed": 0}


def native(game, **keywords):
    return make_sb3_vec_env(game, 4, **STRICT | keywords)


def in_processes(game, method):
    keywords = {"vec_env_cls": SubprocVecEnv, "vec_env_kwargs": {"start_method": method}}
    return env_util.make_vec_env(f"turkeypigs_env:{IDS[game]}", 2, env_kwargs=STRICT, **keywords)


WAYS = {
    "make": lambda game: single(game, **STRICT),
    "dummy": lambda game: env_util.make_vec_env(IDS[game], 2, env_kwargs=STRICT),
    "fork": lambda game: in_processes(game, "fork"),
    "spawn": lambda game: in_processes(game, "spawn"),
    "native": native,
    "monitor": lambda game: VecMonitor(native(game)),
    "normalize": lambda game: VecNormalize(VecMonitor(native(game))),
}


def weights_of(model):
    return torch.nn.utils.parameters_to_vector(model.policy.parameters()).tolist()


@pytest.mark.filterwarnings("ignore:An illegal action")
def test_check_env(game):
    check_env(single(game))


@pytest.mark.filterwarnings("ignore:Evaluation environment is not wrapped", "ignore:.*fork")
@pytest.mark.parametrize("way", WAYS)
@pytest.mark.slow
def test_maskable_ppo_trains_and_is_evaluated_without_an_illegal_move(game, way):
    env, judged = WAYS[way](game), WAYS[way](game)
    callback = MaskableEvalCallback(judged, eval_freq=32, n_eval_episodes=4, verbose=0)
    model = MaskablePPO("MlpPolicy", env, **SMALL)
    before = weights_of(model)
    model.learn(256, callback)
    assert weights_of(model) != before
    assert -1 <= callback.best_mean_reward <= 1
    env.close(), judged.close()


@pytest.mark.parametrize(("kind", "keywords"), [(PPO, SMALL), (DQN, {"buffer_size": 500})])
def test_unmasked_algorithms_run_with_one_warning_and_then_play_legally(game, kind, keywords):
    with warnings.catch_warnings(record=True) as warned:
        warnings.simplefilter("always")
        model = kind("MlpPolicy", make_sb3_vec_env(game, 4), **keywords).learn(256)
    assert sum("illegal action" in str(each.message) for each in warned) == 1
    model.save("model")
    live, saved = (evaluate(game, spec, "random", 40) for spec in (model, "model.zip"))
    assert (live.by_seat, live.mean_score) == (saved.by_seat, saved.mean_score)


def test_one_seed_gives_equal_weights(game):
    def trained(seed):
        env = make_sb3_vec_env(game, 8, opponents=["random", "heuristic"])
        return weights_of(MaskablePPO("MlpPolicy", env, **SMALL | {"seed": seed}).learn(1024))

    assert trained(1) == trained(1) != trained(2)


@pytest.mark.filterwarnings("ignore:An illegal action")
@pytest.mark.parametrize(
    ("name", "options"), [(TURKEY, {}), (PIGS, {"max_turns": 25}), (PIGS, {"max_turns": 2})]
)
def test_it_agrees_with_dummy_vec_env(name, options):
    options = {"opponents": ["random", "heuristic"], "reward": "score", **options}
    ours = make_sb3_vec_env(name, 4, seed=[5, 6, 7, 8], **options)
    theirs = DummyVecEnv([lambda: Monitor(single(name, **options))] * 4)
    theirs.seed(5)
    assert np.array_equal(ours.reset(), theirs.reset())
    random, steps = np.random.default_rng(0), []
    for _ in range(120):
        actions = np.where(random.random(4) < 0.1, 3, random_legal(ours.action_masks(), random))
        steps.append((ours.step(actions), theirs.step(actions)))
        for info in steps[-1][1][-1]:
            info.get("episode", {}).pop("t", None)
        assert data_equivalence(ours.reset_infos, theirs.reset_infos, exact=True)
    # Compared only now, to show that later steps wrote to none of it.
    assert all(data_equivalence(first, second, exact=True) for first, second in steps)
    assert sum(first[2].sum() for first, _ in steps) > 10


def test_neighbouring_seeds_share_no_games_and_copies_go_on_alike(game):
    first, second = native(game), native(game)
    first.seed(0), second.seed(1)
    first.reset(), second.reset()
    assert len({row.tobytes() for env in (first, second) for row in env.state()}) == 8
    twins = [first, copy.deepcopy(first), pickle.loads(pickle.dumps(first))]
    assert len({twin.step(twin.action_masks().argmax(axis=1))[0].tobytes() for twin in twins}) == 1


def test_a_model_is_frozen_sampled_and_leaves_the_global_generators_alone(game):
    model = MaskablePPO("MlpPolicy", native(game), **SMALL).learn(128)
    model.save("model")
    seen, masks = decisions(game, 4, 20)
    expected = model.policy.get_distribution(torch.tensor(seen), masks).distribution.probs.detach()

    def generators():
        return np.random.get_state()[1].tobytes(), torch.get_rng_state().tolist()  # noqa: NPY002

    before = generators()
    policies = [load_policy(spec, game, seed=0) for spec in (model, "model.zip", "model")]
    assert len({tuple(policy.act(seen, masks)) for policy in policies}) == 1
    assert generators() == before
    greedy = load_policy("model.zip(deterministic=True)", game).act(seen, masks)
    assert (
        greedy.tolist() == model.predict(seen, action_masks=masks, deterministic=True)[0].tolist()
    )
    model.learn(256)
    for policy in [*policies, copy.deepcopy(policies[0]), pickle.loads(pickle.dumps(policies[0]))]:
        assert policy.probabilities(seen, masks) == pytest.approx(expected.numpy(), abs=1e-5)
    MaskablePPO("MlpPolicy", native(game, opponents=model), **SMALL).learn(128)


def test_a_normalised_model_uses_its_statistics_or_is_refused():
    env = VecNormalize(native(TURKEY))
    model = MaskablePPO("MlpPolicy", env, **SMALL).learn(256)
    model.save("model")
    env.save("stats.pkl")
    seen, masks = decisions(TURKEY, 4, 20)
    expected = model.predict(env.normalize_obs(seen), action_masks=masks, deterministic=True)[0]
    for spec in (model, "model.zip(normalize='stats.pkl')"):
        assert (
            load_policy(spec, TURKEY, deterministic=True).act(seen, masks).tolist()
            == expected.tolist()
        )
    with pytest.raises(ValueError, match="VecNormalize"):
        load_policy("model.zip", TURKEY)


def test_models_that_cannot_play_are_refused():
    for model, reason in [
        (PPO("MlpPolicy", single(TURKEY)), f"made for {TURKEY}_v0, not {PIGS}_v0"),
        (PPO("MlpPolicy", "CartPole-v1"), "another game or observation version"),
    ]:
        model.save("model")
        for spec in (model, "model.zip"):
            with pytest.raises(ValueError, match=reason):
                load_policy(spec, PIGS)
