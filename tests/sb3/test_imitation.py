"""`imitate` teaches any model, from any teacher, and `learn` can follow."""

import csv
from functools import partial
from pathlib import Path

import gymnasium
import numpy as np
import pytest
import torch
from gymnasium import spaces, wrappers
from sb3_contrib import MaskablePPO, RecurrentPPO
from stable_baselines3 import A2C, DQN, PPO
from stable_baselines3.common.env_util import make_vec_env
from stable_baselines3.common.logger import configure
from stable_baselines3.common.vec_env import DummyVecEnv, SubprocVecEnv, VecFrameStack, VecNormalize
from tensorboard.backend.event_processing.event_accumulator import EventAccumulator
from testkit import PIGS, TURKEY, VARIANTS, aec, decisions, last_legal, single

from turkeypigs_env import (
    convert_observation,
    evaluate,
    load_policy,
    make_sb3_vec_env,
    one_at_a_time,
    per_game,
    sample_position,
)
from turkeypigs_env.sb3 import MovePolicy, SelfPlay, imitate, imitation, ppo_settings

pytestmark = pytest.mark.filterwarnings("ignore:.*illegal action")


def move_model(game=TURKEY, seed=0, games=64, **keywords):
    env = make_sb3_vec_env(game, games, seed=0, observation="moves", **keywords)
    return MaskablePPO(MovePolicy, env, seed=seed, **ppo_settings(env))


def mlp(env=None, **keywords):
    return MaskablePPO("MlpPolicy", env or make_sb3_vec_env(TURKEY), seed=0, **keywords)


def weights(model):
    return torch.nn.utils.parameters_to_vector(model.policy.parameters()).detach().clone()


def agreement(model, teacher=last_legal):
    seen, masks = decisions(TURKEY, 64, 12)
    played = load_policy(model, TURKEY, deterministic=True).act(seen, masks)
    return (played == teacher(seen, masks)).mean()


def test_the_expert_teaches_the_actor_and_the_critic(game):
    model = move_model(game)
    assert imitate(model, steps=20_000) is model
    assert model.num_timesteps == 0
    assert evaluate(game, model, "heuristic", 400).win_share > 0.16
    seen, _ = decisions(game, 64, 60)
    values = model.policy.predict_values(torch.tensor(convert_observation(game, seen, "moves")))
    expected = (4 * load_policy("expert(budget=1)", game).win_chances(seen)[:, 0] - 1) / 3
    assert np.mean((values[:, 0].detach().numpy() - expected) ** 2) < 0.6 * expected.var()


def test_the_teacher_meets_the_environments_counts_and_start_positions():
    def counts_met(**keywords):
        met = set()

        def teacher(seen, masks):
            met.update(len(sample_position(TURKEY, row)["hands"]) for row in seen[:8])
            return last_legal(seen, masks)

        imitate(mlp(make_sb3_vec_env(TURKEY, num_players=[3, 5], **keywords)), teacher, steps=2000)
        return met

    assert counts_met() == {3, 5}
    assert counts_met(start_positions=aec(TURKEY, num_players=3).snapshot()) == {3}


def test_secret_choices_stay_mixed():
    seen, masks = decisions(TURKEY, 64, 30)
    policy = load_policy(imitate(move_model(), steps=20_000), TURKEY)
    likeliest = policy.probabilities(seen, masks)[masks[:, 0] == 1].max(axis=1)
    assert 0.5 < likeliest.mean() < 0.92


@pytest.mark.parametrize("algorithm", [PPO, A2C, DQN])
def test_a_model_without_masks_learns_legal_moves_and_keeps_them_in_learn(algorithm):
    small = {PPO: {"n_steps": 512}, A2C: {}, DQN: {"buffer_size": 2000}}[algorithm]
    model = imitate(algorithm("MlpPolicy", single(TURKEY), seed=0, **small), steps=30_000)
    seen, masks = decisions(TURKEY, 64, 20)
    for _ in range(2):
        assert masks[range(len(masks)), model.predict(seen)[0]].mean() > 0.85
        assert evaluate(TURKEY, model, "random", 400).win_share > 0.5
        model.learn(1024)


@pytest.mark.parametrize("observation", ["flat", "moves", "compact"])
def test_any_mode_rules_and_player_count(game, observation):
    table = {"num_players": 3, **VARIANTS[game]}
    model = mlp(make_sb3_vec_env(game, observation=observation, **table))
    imitate(model, steps=12_000)
    assert evaluate(game, model, "random", 400, **table).win_share > 0.42


def test_the_critic_learns_the_rewards_of_its_environment():
    model = imitate(mlp(make_sb3_vec_env(TURKEY, reward="score"), gamma=1), "heuristic", 12_000)
    first_values = model.policy.predict_values(torch.tensor(model.env.reset()))
    teachers_score = evaluate(TURKEY, "heuristic", "random").mean_score
    assert 0.3 * teachers_score < first_values.mean() < 1.2 * teachers_score


class Valuer:
    def __init__(self, unit=1.0):
        self.unit = unit

    def act(self, observation, mask):
        raise AssertionError("its values say more")

    def action_values(self, observation, mask):
        return np.where(mask, self.unit * np.arange(mask.shape[-1]), np.nan)


class Chances:
    act = Valuer.act

    def probabilities(self, observation, mask):
        return np.eye(mask.shape[1])[last_legal(observation, mask)]


@per_game
class Remembering:
    finished = 0

    def start(self, seat, num_players, options, seed):
        self.events = []

    def observe(self, events):
        self.events += events

    def act(self, observation, mask):
        return mask.nonzero()[0][-1]

    def finish(self, result):
        Remembering.finished += any(event["type"] == "reveal" for event in self.events)


@pytest.mark.parametrize(
    "teacher",
    [last_legal, Valuer(1e-3), Valuer(1e3), one_at_a_time(Valuer()), Chances(), Remembering],
)
def test_any_teacher(teacher):
    assert agreement(imitate(mlp(), teacher, 3000)) > 0.9
    assert teacher is not Remembering or Remembering.finished > 50


def test_a_teacher_from_a_file_gives_its_values():
    Path("bot.py").write_text(
        "import numpy as np\n"
        "class Bot:\n"
        "    def act(self, observation, mask): return mask.argmax(axis=1)\n"
        "    def action_values(self, observation, mask): return mask.cumsum(axis=1)\n"
    )
    assert agreement(imitate(mlp(), "bot.py", 3000)) > 0.9


def test_only_an_expert_without_a_budget_gets_the_one_for_teaching():
    shown = decisions(TURKEY, 16, 12)
    given, default = (load_policy(spec, TURKEY) for spec in ("expert(budget=1000)", "expert"))
    played = default.action_values(*shown)
    assert np.array_equal(given.teaching_values(*shown), played, equal_nan=True)
    assert 0 < np.nanmean(np.abs(default.teaching_values(*shown) - played)) < 0.03
    assert np.array_equal(default.action_values(*shown), played, equal_nan=True)


def test_under_vec_normalize_it_learns_the_statistics_too():
    env = VecNormalize(make_sb3_vec_env(TURKEY))
    model = imitate(mlp(env), last_legal, 3000)
    assert min(env.obs_rms.count, env.ret_rms.count) >= 3000
    assert agreement(model) > 0.9
    model.save("model.zip")
    with pytest.raises(ValueError, match="was trained under VecNormalize"):
        load_policy("model.zip", TURKEY)
    with pytest.raises(ValueError, match="its VecNormalize is new and empty"):
        load_policy(MaskablePPO.load("model.zip", VecNormalize(make_sb3_vec_env(TURKEY))), TURKEY)


def test_a_snapshots_statistics_are_not_paired_with_the_taught_weights():
    league = SelfPlay("random", folder="pool")
    mlp(VecNormalize(make_sb3_vec_env(TURKEY)), n_steps=4).learn(64, callback=league)
    path = f"pool/{league.snapshots[-1].name}.zip"
    model = MaskablePPO.load(path, VecNormalize(make_sb3_vec_env(TURKEY)))
    imitate(model, steps=64).save("model.zip")
    with pytest.raises(ValueError, match="was trained under VecNormalize"):
        load_policy("model.zip", TURKEY)


@pytest.mark.slow
def test_games_in_other_processes():
    name = "turkeypigs_env:turkeypigs/HappyTurkeyDay-v0"
    env = make_vec_env(name, 2, vec_env_cls=SubprocVecEnv)
    try:
        assert agreement(imitate(mlp(env), last_legal, 3000)) > 0.9
    finally:
        env.close()


def test_a_policy_that_is_shown_the_mask():
    env = single(TURKEY)
    space = spaces.Dict(observation=env.observation_space, action_mask=spaces.MultiBinary(17))
    env = wrappers.TransformObservation(
        env, lambda seen: {"observation": seen, "action_mask": env.unwrapped.action_masks()}, space
    )
    assert agreement(imitate(PPO("MultiInputPolicy", env, seed=0), last_legal, 3000)) > 0.9


def test_the_models_seed_fixes_the_result():
    first, again = (weights(imitate(move_model(), steps=300)) for _ in range(2))
    assert torch.equal(first, again)
    other = move_model()
    other.seed = 1
    assert not torch.equal(first, weights(imitate(other, steps=300)))


def test_it_logs_and_shows_its_progress(capsys):
    imitate(mlp(tensorboard_log="board"), steps=640, progress_bar=True)
    assert "640/640" in capsys.readouterr().err
    regrets = EventAccumulator("board/imitate_1").Reload().Scalars("imitate/regret")
    assert [event.step for event in regrets] == list(range(32, 641, 32))
    model = PPO("MlpPolicy", single(TURKEY))
    model.set_logger(configure("own", ["csv"]))
    imitate(model, "random", 64)
    assert capsys.readouterr() == ("", "")
    *_, last = csv.DictReader(Path("own/progress.csv").read_text().splitlines())
    assert last["imitate/steps"] == "64"
    assert 0 < float(last["imitate/illegal_share"]) < 1


def test_it_forgets_the_oldest_decisions(monkeypatch):
    sizes, add = set(), imitation.ReplayBuffer.add

    def noting_the_size(buffer, *round_):
        sizes.add(buffer._returns.size)
        add(buffer, *round_)

    monkeypatch.setattr(imitation, "BUFFER_SIZE", 600)
    monkeypatch.setattr(imitation.ReplayBuffer, "add", noting_the_size)
    assert agreement(imitate(mlp(), last_legal, 3000)) > 0.9
    assert 500 < max(sizes) <= 600


def test_the_learning_rate_is_lowered_and_saved_unless_it_is_safe_or_kept():
    imitate(move_model(), steps=1).save("model.zip")
    assert MaskablePPO.load("model.zip").lr_schedule(1.0) == pytest.approx(1e-5)
    assert imitate(mlp(learning_rate=1e-8), steps=1).lr_schedule(1.0) == 1e-8
    assert imitate(mlp(), steps=1, lower_learning_rate=False).lr_schedule(1.0) == 3e-4


def test_an_interrupted_model_is_ready_for_learn():
    calls = []

    def impatient(observation, mask):
        calls.append(1)
        if len(calls) > 3:
            raise KeyboardInterrupt
        return last_legal(observation, mask)

    model = DQN("MlpPolicy", single(TURKEY), buffer_size=8)
    with pytest.raises(KeyboardInterrupt):
        imitate(model, impatient)
    assert model.learning_rate < 1e-5
    assert all(map(torch.equal, model.q_net.parameters(), model.q_net_target.parameters()))


@pytest.mark.slow
def test_learn_does_not_undo_it():
    """If `imitate` did not lower the learning rate, this win share would fall by 0.03.

    In the Pigs it would fall by too little for the test to notice, so they are left out.
    """
    model = imitate(move_model(TURKEY, games=256), steps=80_000)
    before = evaluate(TURKEY, model, "heuristic", 4000).win_share
    model.learn(100_000, callback=SelfPlay())
    assert evaluate(TURKEY, model, "heuristic", 4000).win_share > before - 0.025


def changed(change):
    env = single(TURKEY)
    return wrappers.TransformObservation(env, change, env.observation_space)


@pytest.mark.parametrize(
    ("make_env", "message"),
    [
        (lambda: gymnasium.make("CartPole-v1"), "imitate needs an environment from"),
        (lambda: VecFrameStack(make_sb3_vec_env(TURKEY), 2), "a wrapper has changed"),
        (lambda: changed(lambda seen: seen / 2), "a wrapper has changed"),
        (lambda: wrappers.TransformAction(single(TURKEY), int, None), "own actions"),
        (lambda: DummyVecEnv([partial(single, TURKEY, num_players=n) for n in (3, 4)]), "the same"),
    ],
)
def test_an_environment_that_it_cannot_read_leaves_the_model_as_it_was(make_env, message):
    model = PPO("MlpPolicy", make_env(), n_steps=64)
    before, attributes = weights(model), dict(vars(model))
    with pytest.raises(ValueError, match=message):
        imitate(model, steps=64)
    assert torch.equal(weights(model), before)
    assert vars(model).keys() == attributes.keys()
    assert all(vars(model)[name] is value for name, value in attributes.items())


def test_other_bad_use_is_explained():
    mlp().save("model.zip")
    for model, keywords, message in [
        (MaskablePPO.load("model.zip"), {}, "has no environment"),
        (RecurrentPPO("MlpLstmPolicy", single(TURKEY)), {}, "MaskablePPO, PPO, A2C or DQN"),
        (mlp(), {"steps": 0}, "steps"),
        (mlp(), {"teacher": "exprt"}, "did you mean"),
        (mlp(), {"teacher": load_policy("random", PIGS)}, "was made for three_little_pigs"),
        (mlp(), {"teacher": Valuer(np.inf)}, "a finite number for each legal action"),
    ]:
        with pytest.raises(ValueError, match=message), np.errstate(invalid="ignore"):
            imitate(model, **keywords)
