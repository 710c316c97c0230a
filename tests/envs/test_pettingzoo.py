import numpy as np
import pettingzoo
import pytest
from pettingzoo import test as checks
from pettingzoo.test.state_test import state_test
from testkit import MODULES, PIGS, TABLES, TURKEY, VARIANTS, advanced, aec, legal, play, wander

pytestmark = [
    pytest.mark.filterwarnings("ignore:An illegal action"),
    pytest.mark.filterwarnings("ignore:Observation (is not|space for each)"),  # It is a Dict.
]


@pytest.mark.parametrize(("name", "players"), TABLES)
@pytest.mark.parametrize("reward", ["win", "score"])
def test_api(name, players, reward):
    options = {"num_players": players, "reward": reward} | (
        VARIANTS[name] if reward == "score" else {}
    )
    checks.api_test(MODULES[name].env(**options), num_cycles=300)
    checks.parallel_api_test(MODULES[name].parallel_env(**options), num_cycles=300)


def test_seeds_state_and_rendering(game):
    module = MODULES[game]
    checks.seed_test(module.env)
    checks.parallel_seed_test(module.parallel_env)
    state_test(module.env(on_illegal="random"), module.parallel_env())
    checks.render_test(module.env)


@pytest.mark.parametrize(
    ("kind", "base"), [("aec", pettingzoo.AECEnv), ("parallel", pettingzoo.ParallelEnv)]
)
def test_the_registry_knows_the_games(game, kind, base):
    env = pettingzoo.make(kind, f"turkeypigs/{game}-v0", num_players=3)
    assert isinstance(env, base)
    assert (str(env), env.possible_agents) == (f"{game}_v0", ["player_0", "player_1", "player_2"])


def test_spaces_do_not_depend_on_players_or_options(game):
    first, second = aec(game), aec(game, num_players=3, **VARIANTS[game])
    assert first.observation_space("player_0") == second.observation_space("player_2")
    assert first.action_space("player_0").n == {TURKEY: 17, PIGS: 71}[game]
    assert first.state_space == second.state_space


@pytest.mark.parametrize(
    ("name", "keywords", "reason"),
    [
        (TURKEY, {"num_players": 2}, "num_players must be an integer from 3 to 5"),
        (PIGS, {"num_players": 4.0}, "num_players must be an integer from 2 to 5"),
        (PIGS, {"bonus_card": True}, "did you mean 'bonus_cards'.*max_turns.*render_mode"),
        (TURKEY, {"bonus_cards": True}, "unknown key 'bonus_cards'.*scoring"),
        (PIGS, {"bonus_cards": "no"}, "True or False"),
        (PIGS, {"wolf_target": "pig"}, "'player', 'house'"),
        (PIGS, {"max_turns": 0}, "max_turns"),
        (PIGS, {"flowerpots": {"wood_door": [4, 0, 0, 0]}}, r"wood_door\[0\].* 0 to 3"),
        (TURKEY, {"scoring": {"beer": []}}, "scoring.beer must be a list of 1 to 15"),
        (TURKEY, {"scoring": {"most": {"cake": 1001}}}, "scoring.most.cake"),
        (TURKEY, {"reward": "points"}, "'win', 'score'"),
        (TURKEY, {"on_illegal": "skip"}, "'raise', 'random'"),
        (TURKEY, {"render_mode": "text"}, "'ansi'"),
    ],
)
def test_a_bad_keyword_is_named(name, keywords, reason):
    with pytest.raises(ValueError, match=reason):
        MODULES[name].env(**keywords)


@pytest.mark.parametrize("action", [None, 6.0, "6", True, -1, 17, 2**70, [6], np.array([6])])
@pytest.mark.parametrize("on_illegal", ["raise", "random"])
def test_what_is_no_action_always_raises(action, on_illegal):
    env = aec(TURKEY, on_illegal=on_illegal)
    before = env.snapshot()
    with pytest.raises(ValueError, match="integer from 0 to 16"):
        env.step(action)
    assert env.snapshot() == before


@pytest.mark.parametrize("action", [6, np.uint8(6), np.int32(6), np.array(6)])
def test_every_kind_of_integer_is_an_action(action):
    assert play(aec(TURKEY), action)["diet"] == "sugar"


def test_an_illegal_action_can_be_replaced_with_one_warning():
    env = aec(TURKEY, on_illegal="random")
    with pytest.warns(UserWarning, match="illegal action") as warned:
        play(env, 0, 16, 16)
    assert len(warned) == 1
    assert [env.infos[a]["illegal_action"] for a in env.agents] == [True, True, False, False]
    play(env, 0, 0)
    while env.agent_selection != "player_0":
        env.step(legal(env)[0])
    env.step(legal(env)[0])
    assert env.infos["player_0"] == {"illegal_action": False}


def test_calls_out_of_order_say_what_to_do(game):
    env = MODULES[game].env()
    for call in (env.last, env.state, env.snapshot, env.agent_iter, lambda: env.step(0)):
        with pytest.raises(RuntimeError, match=r"reset\(\)"):
            call()
    env.reset(seed=0)
    with pytest.raises(RuntimeError, match=r"step\(\)"):
        list(env.agent_iter())
    with pytest.raises(ValueError, match="None"):
        advanced(env).step(0)


def test_only_the_selected_agent_has_a_decision(game):
    env = aec(game)
    wait = env.action_space("player_0").n - 1
    for _ in wander(env):
        for agent in env.agents:
            allowed = np.flatnonzero(env.observe(agent)["action_mask"]).tolist()
            assert wait not in allowed if agent == env.agent_selection else allowed == [wait]


def test_a_used_environment_equals_a_new_one(game):
    used = advanced(aec(game, 1))
    used.reset(seed=2, options={"other": "ignored"})
    new = aec(game, 2)
    assert np.array_equal(used.state(), new.state())
    assert advanced(used).snapshot() == advanced(new).snapshot()


def test_truncation_scores_as_usual_and_has_no_winner():
    env = advanced(aec(PIGS, max_turns=30))
    assert all(env.truncations.values())
    assert not any(env.terminations.values())
    assert (env.snapshot()["turn"], env.snapshot()["result"]["winners"]) == (30, [])
    assert set(env.rewards.values()) == {0}


def test_parallel_takes_all_secret_choices_at_once_and_ignores_those_who_wait():
    env = MODULES[TURKEY].parallel_env(num_players=3, on_illegal="raise")
    seen, _ = env.reset(seed=0)
    assert [np.flatnonzero(seen[a]["action_mask"]).tolist() for a in env.agents[1:]] == [[16], [16]]
    env.step({"player_0": 6, "player_1": "anything"})
    before = env.snapshot()
    for actions, reason in [
        ({"player_0": 0, "player_1": 1}, "player_2 has a decision"),
        ({"player_0": 0, "player_1": 1, "player_2": 7}, "player_2: action 7"),
        ({"player_0": 0, "player_1": 1, "player_9": 2}, "player_9"),
    ]:
        with pytest.raises(ValueError, match=reason):
            env.step(actions)
        assert env.snapshot() == before
    env.step({"player_0": 0, "player_1": 1, "player_2": 2})
    assert env.snapshot()["revealed"] == [0, 1, 2]
