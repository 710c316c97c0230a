"""The SB3 callbacks in real use: nested, in pieces, on a full disk, and beside earlier runs."""

import errno
import os
from pathlib import Path
from unittest import mock

import numpy as np
import pytest
import torch
from sb3_contrib import MaskablePPO
from stable_baselines3 import PPO
from stable_baselines3.common.callbacks import (
    CallbackList,
    EveryNTimesteps,
    StopTrainingOnNoModelImprovement,
    StopTrainingOnRewardThreshold,
)
from stable_baselines3.common.evaluation import evaluate_policy
from stable_baselines3.common.vec_env import VecNormalize
from testkit import TABLES, TURKEY, VARIANTS, decisions, files_in, single, tiny_model

from turkeypigs_env import evaluate, load_policy, make_sb3_vec_env
from turkeypigs_env.sb3 import ArenaCallback, MovePolicy, SelfPlay

DIET_CARD = 5


def dieting(eagerness):
    """A model that wins less the more it diets."""
    model = tiny_model(TURKEY)
    model.policy.action_net.bias.data[DIET_CARD] = eagerness
    return model


def measure(model, opponents="random", games=400):
    callback = ArenaCallback(opponents, games=games, best_model_save_path="run")
    model.learn(0, callback=callback)
    return callback


def full_disk():
    return mock.patch.object(os, "fsync", side_effect=OSError(errno.ENOSPC, "No space left"))


def test_a_better_model_takes_the_place_of_an_earlier_runs_and_that_is_kept():
    measure(dieting(9))
    (earlier,) = files_in("run").values()
    measure(dieting(-9))
    assert files_in("run")["best_model_2.zip"] == earlier != files_in("run")["best_model.zip"]


def test_a_shorter_measurement_replaces_no_best_model():
    measure(dieting(9))
    before = files_in("run")
    with pytest.raises(ValueError, match="measured in 400 games"):
        measure(dieting(-9), games=8)
    assert files_in("run") == before


def test_a_worse_model_does_not_win_by_meeting_weaker_opponents_of_the_same_name():
    def rival(spec):
        policy = load_policy(spec, TURKEY, seed=0)
        return lambda seen, masks: policy.act(seen, masks)

    first = measure(dieting(-9), rival("heuristic"))
    before = files_in("run")
    second = measure(dieting(0), rival("random"))
    assert second.curve[0].win_share > first.best_win_share
    assert files_in("run") == before


def test_both_callbacks_go_on_after_the_disk_was_full():
    model = tiny_model(TURKEY)
    league = SelfPlay("random", every=64, folder="pool")
    arena = ArenaCallback("random", games=8, best_model_save_path="run")
    model.learn(64, callback=league)
    for callback in (league, arena):
        with full_disk(), pytest.raises(OSError, match="No space"):
            model.learn(64, callback=callback, reset_num_timesteps=False)
    model.learn(64, callback=[league, arena], reset_num_timesteps=False)
    later = SelfPlay("random", folder="pool")
    tiny_model(TURKEY).learn(0, callback=later)
    assert [each.name for each in later.snapshots[:-1]] == [each.name for each in league.snapshots]
    assert load_policy("run/best_model.zip", TURKEY).is_sb3


def test_learning_in_pieces_takes_each_model_once():
    model, league = tiny_model(TURKEY), SelfPlay("random", every=64)
    arena = ArenaCallback("random", every=64, games=4)
    for _ in range(3):
        model.learn(64, callback=[league, arena], reset_num_timesteps=False)
    assert [each.name.split("_at_")[1] for each in league.snapshots] == ["0", "64", "128", "192"]
    assert [point.steps for point in arena.curve] == [0, 64, 128, 192]


def test_a_child_callback_acts_when_its_parent_calls_it():
    league, arena = SelfPlay("random"), ArenaCallback("random", games=4)
    tiny_model(TURKEY).learn(256, callback=[EveryNTimesteps(128, c) for c in (league, arena)])
    assert [each.name for each in league.snapshots] == ["snapshot_0_at_128", "snapshot_1_at_256"]
    assert [point.steps for point in arena.curve] == [128, 256]


@pytest.mark.parametrize("change", ["set_env", "set_opponents"])
def test_self_play_follows_a_change_of_opponents(change):
    model, league = tiny_model(TURKEY), SelfPlay()
    model.learn(64, callback=league)
    if change == "set_env":
        model.set_env(make_sb3_vec_env(TURKEY, 8, opponents="heuristic(greedy)"))
    else:
        model.env.env_method("set_opponents", "heuristic(greedy)")
    model.learn(64, callback=league, reset_num_timesteps=False)
    model.env.reset()
    seated = {name.split("_")[0] for info in model.env.reset_infos for name in info["opponents"]}
    assert seated == {"heuristic(greedy)", "snapshot"}


def test_a_callbacks_file_keeps_its_statistics_through_sb3s_load():
    model = tiny_model(TURKEY, env=VecNormalize(make_sb3_vec_env(TURKEY, 8, seed=0))).learn(128)
    callback = ArenaCallback("random", games=4, best_model_save_path="run")
    model.learn(0, callback=callback, reset_num_timesteps=False)
    seen = decisions(TURKEY, 4, 5)
    specs = model, "run/best_model.zip", MaskablePPO.load("run/best_model.zip")
    live, *saved = (load_policy(spec, TURKEY).probabilities(*seen) for spec in specs)
    np.testing.assert_allclose(saved, [live, live], atol=1e-6)


@pytest.mark.parametrize("change", [np.sqrt, lambda seen: seen * (np.arange(len(seen)) < 20)])
def test_a_model_that_learns_from_altered_observations_is_refused_everywhere(change):
    from gymnasium.wrappers import TransformObservation

    env = TransformObservation(single(TURKEY), lambda seen: change(np.abs(seen)), None)
    model = tiny_model(TURKEY, env=env).learn(16)
    model.save("model.zip")
    for spec in (model, "model.zip"):
        with pytest.raises(ValueError, match="a wrapper has changed"):
            evaluate(TURKEY, spec, games=4)
    for callback in (SelfPlay(), ArenaCallback(games=4)):
        with pytest.raises(ValueError, match="a wrapper has changed"):
            tiny_model(TURKEY, env=env).learn(16, callback=callback)
    assert not list(Path().glob("run*"))


@pytest.mark.parametrize("mode", ["flat", "moves", "compact"])
@pytest.mark.parametrize(("name", "players"), TABLES)
def test_a_model_that_learns_from_plain_observations_is_never_refused(name, players, mode):
    env = make_sb3_vec_env(name, 64, 0, num_players=players, observation=mode, **VARIANTS[name])
    model = tiny_model(name, env=env, n_steps=24)
    for _ in range(3):
        assert load_policy(model.learn(1, reset_num_timesteps=False), name).observation_mode == mode


def test_plain_evaluate_policy_refuses_a_model_that_needs_masks():
    from sb3_contrib.common.maskable import evaluation

    model = tiny_model(TURKEY)
    with pytest.raises(ValueError, match="no action masks"):
        evaluate_policy(model, model.env, 8, warn=False)
    assert -1 / 3 <= evaluation.evaluate_policy(model, model.env, 8, warn=False)[0] <= 1


def test_move_policy_names_the_algorithm_that_it_needs():
    with pytest.raises(ValueError, match="use sb3_contrib's MaskablePPO"):
        PPO(MovePolicy, make_sb3_vec_env(TURKEY, observation="moves"))


@pytest.mark.filterwarnings("ignore::torch.jit.TracerWarning", "ignore::DeprecationWarning")
def test_move_policy_is_traced_for_any_batch_and_takes_new_logits(game):
    env = make_sb3_vec_env(game, 8, seed=0, observation="moves")
    policy, seen = MaskablePPO(MovePolicy, env, n_steps=8).policy, torch.as_tensor(env.reset())
    network = policy.mlp_extractor.eval()
    torch.testing.assert_close(torch.jit.trace(network, seen[:1])(seen), network(seen))
    logits = torch.eye(8, env.action_space.n)
    chosen = policy.get_distribution(seen).actions_from_params(logits, deterministic=True)
    assert chosen.tolist() == list(range(8))


def test_the_default_number_of_games_makes_a_rollout_of_usual_size():
    assert make_sb3_vec_env(TURKEY).num_envs * 2048 == 32_768


def test_a_threshold_stops_learning_and_leaves_the_model_that_reached_it():
    for threshold, is_reached in ((0.1, True), (0.99, False)):
        stop = StopTrainingOnRewardThreshold(threshold)
        arena = ArenaCallback("random", every=64, games=200, callback_on_new_best=stop)
        model = dieting(0)
        before = model.policy.action_net.weight.clone()
        model.learn(256, callback=arena)
        assert (len(arena.curve) == 1) == is_reached
        assert torch.equal(model.policy.action_net.weight, before) == is_reached


def test_learning_stops_without_improvement_and_can_go_on():
    stop = StopTrainingOnNoModelImprovement(max_no_improvement_evals=2)
    arena = ArenaCallback("random", every=64, games=40, callback_after_eval=stop)
    model = tiny_model(TURKEY, learning_rate=0).learn(6400, callback=arena)
    assert [point.steps for point in arena.curve] == [0, 64, 128, 192]
    stop.max_no_improvement_evals = 99
    model.learn(128, callback=arena, reset_num_timesteps=False)
    assert model.num_timesteps > 300


def test_children_in_a_list_find_their_parent_and_other_things_are_refused():
    stop = CallbackList([StopTrainingOnRewardThreshold(0.1)])
    model = dieting(0).learn(640, callback=ArenaCallback("random", callback_on_new_best=stop))
    assert model.num_timesteps < 64
    with pytest.raises(ValueError, match="callback_after_eval must be"):
        ArenaCallback(callback_after_eval=print)


def test_the_arena_shares_its_games_among_the_player_counts():
    def share(counts):
        env = make_sb3_vec_env(TURKEY, 8, num_players=counts, opponents="random")
        arena = ArenaCallback("random", games=3000)
        tiny_model(TURKEY, env=env).learn(64, callback=[arena, SelfPlay()])
        return arena.curve[0].win_share

    assert share([3, 5]) == pytest.approx((share(3) + share(5)) / 2, abs=0.025)
