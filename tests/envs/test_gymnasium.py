import copy
import pickle
import re
from collections import Counter

import gymnasium
import numpy as np
import pytest
from gymnasium.utils.env_checker import check_env, data_equivalence
from gymnasium.vector import AutoresetMode
from testkit import IDS, PIGS, TURKEY, aec, cards, last_legal, random_legal, single, turkey_position

pytestmark = pytest.mark.filterwarnings("ignore:An illegal action")
POOL = ["random", "heuristic"]


def finish(env, info):
    earned, over = 0.0, False
    while not over:
        _, reward, terminated, truncated, info = env.step(info["action_mask"].argmax())
        earned, over = earned + reward, terminated or truncated
    return earned, info


def test_check_env(game):
    check_env(single(game))


@pytest.mark.parametrize("reward", ["win", "score"])
def test_the_learner_gets_what_it_earned_on_any_move(game, reward):
    env = single(game, reward=reward, opponents="random", on_illegal="raise")
    seats = set()
    for seed in range(30):
        earned, info = finish(env, env.reset(seed=seed)[1])
        result, seat = env.snapshot()["result"], info["seat"]
        seats.add(seat)
        assert (info["score"], info["won"]) == (result["scores"][seat], seat in result["winners"])
        start = env.replay().positions()[0]
        if reward == "score":
            dealt = sum(n * (n + 1) // 2 for n in start["hands"][seat]) if game == TURKEY else 0
            assert earned == info["score"] - dealt
        elif result["winners"]:
            assert earned == pytest.approx((4 * info["won"] / len(result["winners"]) - 1) / 3)
    assert seats == {0, 1, 2, 3}


def test_the_seed_gives_the_same_game_as_aec_whoever_the_opponents_are(game):
    for opponents in POOL:
        env = single(game, opponents=opponents)
        finish(env, env.reset(seed=4)[1])
        twin = aec(game, 4)
        for action in env.replay().actions:
            twin.step(action)
        assert twin.snapshot() == env.snapshot()


def test_a_game_that_ends_before_the_first_decision_is_delivered_by_a_wait():
    env = single(PIGS, max_turns=1, seat=2, on_illegal="raise")
    assert np.flatnonzero(env.reset(seed=0)[1]["action_mask"]).tolist() == [70]
    assert env.step(70)[1:4] == (0, False, True)
    with pytest.raises(RuntimeError, match="reset"):
        env.step(70)


def test_it_starts_from_a_position_and_plays_on_to_the_learner():
    env = single(TURKEY, num_players=3, seat=1)
    env.reset(options={"position": turkey_position([cards()] * 3)})
    assert [choice is None for choice in env.snapshot()["choices"]] == [False, True, True]


def test_pools_tables_and_changes_of_opponents(game):
    envs = gymnasium.make_vec(
        IDS[game], 500, opponents=[("random", 3), ("heuristic", 1), ("search", 0)]
    )
    drawn = Counter(name for names in envs.reset(seed=0)[1]["opponents"] for name in names)
    assert drawn.keys() == set(POOL)
    assert drawn["random"] / 1500 == pytest.approx(0.75, abs=0.04)

    env = single(game, table=["random", "heuristic", last_legal], seat=2)
    _, info = env.reset(seed=0)
    twin = copy.deepcopy(env)
    env.set_opponents("heuristic(greedy)")
    assert finish(env, info)[1]["opponents"] == ("random", "heuristic", "last_legal")
    finish(twin, info)
    assert env.snapshot() == twin.snapshot()
    assert env.replay().players == ["heuristic", "last_legal", "learner", "random"]
    assert env.reset()[1]["opponents"] == ("heuristic(greedy)",) * 3


@pytest.mark.parametrize(
    ("keywords", "reason"),
    [
        ({"seat": 4}, "seat must be an integer from 0 to 3"),
        ({"table": POOL}, "list of 3"),
        ({"table": ["random"] * 3, "opponents": "random"}, "not both"),
        ({"opponents": []}, "opponents must be a list"),
        ({"opponents": [("random", -1)]}, "weight"),
        ({"opponents": "heuristics"}, "did you mean 'heuristic'"),
        ({"oponents": "random"}, "did you mean 'opponents'"),
    ],
)
def test_bad_keywords_are_named(keywords, reason):
    with pytest.raises(ValueError, match=reason):
        single(TURKEY, **keywords)


def test_a_failing_opponent_leaves_every_game_as_it_was(game):
    broken = False

    def moody(observation, mask):
        return 1 / 0 if broken else last_legal(observation, mask)

    envs = gymnasium.make_vec(IDS[game], 32, opponents=moody)
    masks = envs.reset(seed=0)[1]["action_mask"]
    before, broken = envs.state(), True
    with pytest.raises(RuntimeError, match=r"moody.*ZeroDivisionError"):
        envs.step(last_legal(None, masks))
    assert np.array_equal(envs.state(), before)


@pytest.mark.parametrize("mode", [AutoresetMode.NEXT_STEP, AutoresetMode.SAME_STEP])
@pytest.mark.parametrize(
    ("name", "options"), [(TURKEY, {}), (PIGS, {"max_turns": 25}), (PIGS, {"max_turns": 2})]
)
def test_the_vector_env_agrees_with_sync_vector_env(mode, name, options):
    options = {"opponents": POOL, "reward": "score", **options}
    native = gymnasium.make_vec(IDS[name], 5, autoreset_mode=mode, **options)
    looped = gymnasium.vector.SyncVectorEnv(
        [lambda: single(name, **options)] * 5, autoreset_mode=mode
    )
    assert native.metadata["autoreset_mode"] is mode
    ours, theirs = (envs.reset(seed=[5, 6, 7, 8, 9]) for envs in (native, looped))
    random, endings = np.random.default_rng(0), 0
    for _ in range(120):
        assert data_equivalence(ours, theirs, exact=True)
        masks = ours[-1]["action_mask"]
        actions = np.where(random.random(5) < 0.1, 3, random_legal(masks, random))
        ours, theirs = native.step(actions), looped.step(actions)
        endings += (ours[2] | ours[3]).sum()
    assert endings > 10


@pytest.mark.parametrize("observation", ["flat", "moves", np.negative])
def test_a_single_game_agrees_with_the_vector_env_as_its_opponents_change(game, observation):
    options = {"observation": observation, "reward": "score"}
    one = gymnasium.vector.SyncVectorEnv([lambda: single(game, **options)])
    many = gymnasium.make_vec(IDS[game], 1, **options)
    ours, theirs = one.reset(seed=[3]), many.reset(seed=[3])
    random = np.random.default_rng(0)
    for opponents in ("random", last_legal, ["heuristic(greedy)", last_legal], "heuristic"):
        for _ in range(45):
            assert data_equivalence(ours, theirs, exact=True)
            assert one.envs[0].action_masks().tolist() == ours[-1]["action_mask"][0].tolist()
            actions = random_legal(ours[-1]["action_mask"], random)
            ours, theirs = one.step(actions), many.step(actions)
        one.envs[0].set_opponents(opponents)
        many.set_opponents(opponents)


def test_a_pickle_holds_nothing_that_was_compiled(game):
    env = single(game, opponents="pretrained")
    _, info = env.reset(seed=0)
    env.step(info["action_mask"].argmax())
    assert not re.search(b"numba|policy_net|_layers|step_kernel", pickle.dumps(env))


def test_the_action_of_a_game_that_resets_is_not_checked():
    envs = gymnasium.make_vec(IDS[PIGS], 1, max_turns=1, seat=1, on_illegal="raise")
    envs.reset(seed=0)
    assert envs.step([70])[3].all()
    assert not envs.step([-5])[3].any()


def test_without_autoreset_the_mask_says_which_games_restart():
    envs = gymnasium.make_vec(IDS[PIGS], 2, autoreset_mode="Disabled", max_turns=1, seat=1)
    envs.reset(seed=0)
    envs.step([70, 70])
    with pytest.raises(RuntimeError, match="reset_mask"):
        envs.step([70, 70])
    before = envs.state()
    envs.reset(options={"reset_mask": np.array([False, True])})
    assert (envs.state() == before).all(axis=1).tolist() == [True, False]


@pytest.mark.parametrize("opponents", ["heuristic", "pretrained", "search(budget=10)"])
def test_copies_and_threads_give_the_same_games(game, opponents):
    count = 4 if "search" in opponents else 600
    envs, threaded = (
        gymnasium.make_vec(IDS[game], count, opponents=opponents, threads=n) for n in (1, 2)
    )
    threaded.reset(seed=3)
    envs.reset(seed=3)
    twins = [envs, threaded, copy.deepcopy(envs), pickle.loads(pickle.dumps(envs))]
    for twin in twins:
        for _ in range(25):
            twin.step(twin.action_masks().argmax(axis=1))
    assert len({twin.state().tobytes() for twin in twins}) == 1
