"""`turkeypigs_env.sb3` inside an ordinary `model.learn`."""

import zipfile
from collections import Counter
from pathlib import Path

import gymnasium
import numpy as np
import pytest
import torch
from sb3_contrib import MaskablePPO
from sb3_contrib.common.maskable.distributions import MaskableCategoricalDistribution
from stable_baselines3 import DQN
from stable_baselines3.common.callbacks import BaseCallback, CheckpointCallback
from stable_baselines3.common.vec_env import VecNormalize
from tensorboard.backend.event_processing.event_accumulator import EventAccumulator
from testkit import PIGS, TINY, TURKEY, VARIANTS, decisions, files_in, last_legal, single

from turkeypigs_env import (
    convert_observation,
    evaluate,
    exploit,
    load_policy,
    make_sb3_vec_env,
    train,
)
from turkeypigs_env.sb3 import ArenaCallback, MovePolicy, SelfPlay, ppo_settings
from turkeypigs_env.sb3.layers import LazyDistribution

ROLLOUT = 16 * 16


def moves_env(game=TURKEY, **keywords):
    return make_sb3_vec_env(game, 16, seed=0, observation="moves", **keywords)


def small(env, policy=MovePolicy, **keywords):
    settings = ppo_settings(env) | {"n_steps": 16, "batch_size": 128} | keywords
    return MaskablePPO(policy, env, seed=0, **settings)


def chances(spec, game=TURKEY):
    return load_policy(spec, game).probabilities(*decisions(game, 8, 12))


class Seated(BaseCallback):
    def __init__(self):
        super().__init__()
        self.names = Counter()

    def _on_step(self):
        self.names.update(name for info in self.locals["infos"] for name in info["opponents"])
        return True


class Rates(BaseCallback):
    def _on_training_start(self):
        self.rates = []

    def _on_rollout_start(self):
        self.rates.append(self.model.policy.optimizer.param_groups[0]["lr"])

    def _on_step(self):
        return True


class Sharpened(MovePolicy):
    def _get_action_dist_from_latent(self, latent_pi):
        return super()._get_action_dist_from_latent(2 * latent_pi)


@pytest.mark.parametrize("policy", [MovePolicy, Sharpened])
def test_a_move_policy_saves_loads_and_plays_as_it_trained(game, policy):
    model = small(moves_env(game), policy).learn(ROLLOUT)
    model.save("model.zip")
    model.policy.save("policy.pth")
    flat, masks = decisions(game, 8, 12)
    seen = torch.tensor(convert_observation(game, flat, "moves"))
    expected = model.policy.get_distribution(seen, masks).distribution.probs.detach().numpy()
    for spec in (model, "model.zip", MaskablePPO.load("model.zip")):
        assert chances(spec, game) == pytest.approx(expected, abs=1e-5)
    assert torch.equal(
        policy.load("policy.pth").predict_values(seen), model.policy.predict_values(seen)
    )
    MaskablePPO.load("model.zip", moves_env(game)).learn(ROLLOUT).save("more.zip")
    assert chances("more.zip", game) != pytest.approx(expected, abs=1e-5)


@pytest.mark.parametrize("players", [3, 5])
def test_every_weight_learns_at_any_table(game, players):
    model = small(moves_env(game, num_players=players, **VARIANTS[game] if players == 5 else {}))
    before = {name: weight.clone() for name, weight in model.policy.named_parameters()}
    after = dict(model.learn(2 * ROLLOUT).policy.named_parameters())
    unused = "victim" if (game, players) == (PIGS, 5) else "nothing"
    assert [n for n in before if torch.equal(before[n], after[n]) and unused not in n] == []
    assert all(weight.isfinite().all() for weight in after.values())


@pytest.mark.filterwarnings("ignore::torch.jit.TracerWarning", "ignore::DeprecationWarning")
def test_the_other_tables_in_a_batch_or_a_trace_change_no_result(game):
    three, five = (torch.tensor(moves_env(game, num_players=n).reset()) for n in (3, 5))
    network = small(moves_env(game)).policy.mlp_extractor
    together = network(torch.cat([three, five]))
    traced = torch.jit.trace(network, three)
    for whole, first, second in zip(together, network(three), traced(five), strict=True):
        torch.testing.assert_close(whole, torch.cat([first, second]))


def test_the_lazy_distribution_is_sb3s():
    torch.manual_seed(0)
    logits, masks = 3 * torch.randn(4, 6), np.array([[0, 1, 1, 0, 1, 0]] * 4, np.int8)
    ours, theirs = LazyDistribution(logits), MaskableCategoricalDistribution(6)
    theirs.proba_distribution(logits)
    for mask in (masks, None, masks):
        ours.apply_masking(mask)
        theirs.apply_masking(mask)
        actions = theirs.sample()
        assert torch.allclose(ours.log_prob(actions), theirs.log_prob(actions), atol=1e-5)
        assert torch.allclose(ours.entropy(), theirs.entropy(), atol=1e-5)
        assert torch.allclose(ours.distribution.probs, theirs.distribution.probs)
        assert torch.equal(ours.mode(), theirs.mode())
    drawn = torch.nn.functional.one_hot(torch.stack([ours.sample() for _ in range(2000)]), 6)
    assert torch.allclose(drawn.float().mean(0), theirs.distribution.probs, atol=0.04)
    assert not drawn[..., masks[0] == 0].any()


def test_bad_use_is_explained():
    with pytest.raises(ValueError, match='needs an environment with observation="moves"'):
        small(make_sb3_vec_env(TURKEY, 16))
    with pytest.raises(ValueError, match="which the actor and the critic share"):
        small(moves_env(), policy_kwargs={"net_arch": {"pi": [8], "vf": [8]}})
    with pytest.raises(ValueError, match="ppo_settings needs an environment from make_sb3_vec_env"):
        ppo_settings(TURKEY)
    with pytest.raises(ValueError, match="SelfPlay needs an environment from make_sb3_vec_env"):
        DQN("MlpPolicy", gymnasium.make("CartPole-v1"), buffer_size=8).learn(8, callback=SelfPlay())
    with pytest.raises(ValueError, match="self_share"):
        SelfPlay(self_share=2)
    model = small(moves_env())
    for call in (lambda: train(TURKEY, start=model, **TINY), lambda: train(model)):
        with pytest.raises(ValueError, match=r"SelfPlay.*turkeypigs_env\.sb3"):
            call()


@pytest.mark.parametrize("games", [1, 7, 1000, 5000])
def test_the_settings_suit_the_number_of_games(games):
    settings = ppo_settings(VecNormalize(make_sb3_vec_env(TURKEY, games)))
    rollout = settings["n_steps"] * games
    assert "seed" not in settings
    assert rollout % settings["batch_size"] == 0
    assert 10_000 < rollout < 100_000


def test_the_learning_rate_falls_over_all_the_steps_that_the_model_counts():
    model, rates = small(moves_env()), []
    for keywords in ({}, {"reset_num_timesteps": False}, {}):
        seen = Rates()
        model.learn(4 * ROLLOUT, callback=seen, **keywords)
        rates.append([rate / 3e-3 for rate in seen.rates[1:]])
    fresh, resumed = ([1 - 0.98 * done / 8 for done in part] for part in ((2, 4, 6), (5, 6, 7)))
    assert rates == [pytest.approx(each) for each in (fresh, resumed, fresh)]


def test_self_play_seats_its_snapshots_and_loads_each_fixed_player_once():
    loads = []

    class Bot:
        def __init__(self):
            loads.append(self)

        act = staticmethod(last_legal)

    league, seated = (
        SelfPlay([Bot, "random"], self_share=0.5, every=ROLLOUT, max_snapshots=3),
        Seated(),
    )
    model = small(moves_env()).learn(8 * ROLLOUT, callback=[league, seated])
    assert len(loads) == 1
    assert len(league.snapshots) == 3
    assert np.array_equal(chances(league.snapshots[-1]), chances(model))
    assert not np.array_equal(chances(league.snapshots[0]), chances(model))
    del seated.names["heuristic"]  # The first games were dealt before the callback began.
    own = {name: count for name, count in seated.names.items() if name.startswith("snapshot_")}
    assert len(own) > 3
    assert seated.names.keys() - own.keys() == {"Bot", "random"}
    assert sum(own.values()) / seated.names.total() == pytest.approx(0.5, abs=0.1)


def test_self_play_keeps_the_opponents_that_the_environment_was_given():
    model = small(moves_env(opponents="heuristic(maverick)"))
    for _ in range(2):
        model.learn(3 * ROLLOUT, callback=[SelfPlay(), seated := Seated()])
        assert {n for n in seated.names if "snapshot" not in n} == {"heuristic(maverick)"}


def test_a_seed_repeats_self_play():
    models = [small(moves_env()).learn(3 * ROLLOUT, callback=SelfPlay()) for _ in range(2)]
    assert np.array_equal(*map(chances, models))


@pytest.mark.parametrize(
    "make",
    [
        lambda: small(make_sb3_vec_env(PIGS, 16), "MlpPolicy"),
        lambda: small(single(PIGS, observation="moves"), n_steps=128),
        lambda: DQN("MlpPolicy", moves_env(PIGS), buffer_size=1024),
    ],
    ids=["MlpPolicy", "Gymnasium", "DQN"],
)
@pytest.mark.filterwarnings("ignore:.*illegal")
def test_the_callbacks_serve_other_models(make):
    model, seated, arena = make(), Seated(), ArenaCallback("random", games=4, every=10**6)
    steps = 256 if model.n_envs == 1 else 1024
    model.learn(steps, callback=[SelfPlay(self_share=1, every=10**6), seated, arena])
    assert "snapshot_0_at_0" in seated.names
    assert [point.steps for point in arena.curve] == [0, steps]


def test_a_saved_pool_goes_on_and_replaces_nothing():
    first = SelfPlay(every=ROLLOUT, max_snapshots=3, folder="pool")
    small(moves_env()).learn(4 * ROLLOUT, callback=first).save("model.zip")
    before, second = files_in("pool"), SelfPlay(every=10**6, folder="pool")
    model = MaskablePPO.load("model.zip", moves_env())
    model.learn(ROLLOUT, callback=second, reset_num_timesteps=False)
    for old, new in zip(first.snapshots, second.snapshots[:3], strict=True):
        assert old.name == new.name
        assert np.array_equal(chances(old), chances(new))
    assert second.snapshots[-1].name == f"snapshot_5_at_{5 * ROLLOUT}"
    assert files_in("pool").items() > before.items()
    with pytest.raises(ValueError, match="was made for happy_turkey_day"):
        small(moves_env(PIGS)).learn(ROLLOUT, callback=SelfPlay(folder="pool"))


def test_all_of_it_under_vec_normalize_with_tensorboard_and_other_callbacks(game):
    arena = ArenaCallback("random", games=40, every=2 * ROLLOUT, best_model_save_path="best")
    league, checkpoints = SelfPlay(folder="pool"), CheckpointCallback(32, "checkpoints")
    model = small(VecNormalize(moves_env(game)), tensorboard_log="board", device="auto")
    model.learn(4 * ROLLOUT, callback=[league, arena, checkpoints])
    board = EventAccumulator("board/MaskablePPO_1").Reload()
    for key, field in (("", "win_share"), ("_low", "low"), ("_high", "high")):
        logged = [(event.step, event.value) for event in board.Scalars(f"arena/win_share{key}")]
        assert logged == [(p.steps, pytest.approx(getattr(p, field))) for p in arena.curve]
    assert arena.best_win_share == max(point.win_share for point in arena.curve)
    assert np.array_equal(chances("best/best_model.zip", game), chances(arena.best, game))
    newest = f"pool/{league.snapshots[-1].name}.zip"
    assert np.array_equal(chances(newest, game), chances(model, game))
    assert MaskablePPO.load(newest).num_timesteps == 4 * ROLLOUT


def test_only_a_better_model_replaces_the_best_one():
    def learn(opponents="random"):
        arena = ArenaCallback(opponents, games=200, best_model_save_path="run")
        small(moves_env()).learn(ROLLOUT, callback=arena)
        return arena

    first, kept = learn(), files_in("run")
    assert learn().best_win_share == first.best_win_share
    with pytest.raises(ValueError, match="measured with other opponents or rules"):
        learn("heuristic")
    assert files_in("run") == kept
    small(moves_env()).save("run/best_model.zip")
    own = files_in("run")
    with pytest.raises(ValueError, match="was not written by ArenaCallback"):
        learn()
    assert files_in("run") == own


def test_a_later_format_of_our_note_is_refused():
    Path("run").mkdir()
    with zipfile.ZipFile("run/best_model.zip", "w") as archive:
        archive.writestr("turkeypigs.json", '{"format": 3, "kind": "best model"}')
    with pytest.raises(ValueError, match="format"):
        small(moves_env()).learn(1, callback=ArenaCallback(best_model_save_path="run"))


def test_so_is_a_later_format_of_the_network():
    model = small(moves_env())
    model.policy.mlp_extractor.format += 1
    model.save("model.zip")
    with pytest.raises(ValueError, match="format"):
        MaskablePPO.load("model.zip")


def test_a_model_plays_everywhere_with_no_extra_word():
    model = small(moves_env())
    model.save("model.zip")
    live, saved = (evaluate(TURKEY, spec, games=16, num_players=5) for spec in (model, "model.zip"))
    assert live.mean_score == saved.mean_score
    env = single(TURKEY, table=[model, "model.zip", [("random", 1), ("model.zip", 0)]])
    assert env.reset(seed=0)[1]["opponents"] == ("MaskablePPO", "model.zip", "random")
    assert exploit(TURKEY, model, steps=1, out="attack", **TINY).evaluation.games == 40
