"""What the users of Gymnasium, PettingZoo and their companions expect of an environment."""

import copy

import gymnasium
import numpy as np
import pettingzoo
import pygame
import pytest
import supersuit
import torch
from gymnasium.utils.env_checker import data_equivalence
from gymnasium.vector import AutoresetMode
from pettingzoo.utils import TerminateIllegalWrapper
from testkit import IDS, MODULES, PIGS, TURKEY, aec, is_over, run_python, single, wander

from turkeypigs_env import GameBatch, make_sb3_vec_env

ENVIRONMENTS = {
    "aec": MODULES[TURKEY].env,
    "parallel": MODULES[TURKEY].parallel_env,
    "gymnasium": lambda: single(TURKEY),
    "vector": lambda: gymnasium.make_vec(IDS[TURKEY], 2),
    "sb3": lambda: make_sb3_vec_env(TURKEY, 2),
    "batch": lambda: GameBatch(TURKEY, 2),
}


def both_vector_envs(mode=AutoresetMode.NEXT_STEP, **keywords):
    ours = gymnasium.make_vec(IDS[TURKEY], 3, autoreset_mode=mode, **keywords)
    return ours, gymnasium.make_vec(IDS[TURKEY], 3, "sync", {"autoreset_mode": mode}, **keywords)


@pytest.mark.parametrize("kind", ENVIRONMENTS)
def test_copies_of_a_used_environment_differ_after_a_reset_without_a_seed(kind):
    env = ENVIRONMENTS[kind]()
    env.reset()
    first, second = copy.deepcopy(env), copy.deepcopy(env)
    assert np.array_equal(first.state(), second.state())
    first.reset(), second.reset()
    assert not np.array_equal(first.state(), second.state())


def test_supersuits_copies_differ():
    env = MODULES[TURKEY].parallel_env()
    env.reset(seed=0)
    envs = supersuit.concat_vec_envs_v1(supersuit.pettingzoo_env_to_vec_env_v1(env), 8)
    assert len(np.unique(envs.reset()[0]["observation"][::4], axis=0)) > 5


@pytest.mark.slow
def test_gymnasium_converts_other_environments_infos_as_it_did():
    code = """
import numpy as np, torch, sys
from gymnasium.wrappers.array_conversion import array_conversion
if sys.argv[1]:
    import turkeypigs_env
for value in ("name", ("a", "b"), np.array([None]), np.zeros(2)):
    try:
        print(repr(array_conversion({"opponents": value}, torch))[:60].split(" at 0x")[0])
    except Exception as error:
        print(type(error))
"""
    assert run_python("-c", code, "") == run_python("-c", code, "with ours")


@pytest.mark.parametrize("kind", ENVIRONMENTS)
def test_a_render_mode_can_be_missing_or_late(kind):
    env = ENVIRONMENTS[kind]()
    env.reset()
    with pytest.warns(UserWarning, match="render_mode"):
        assert env.render() is None
    env.render_mode = "ansi"
    assert "Player 0" in str(env.render())
    with pytest.raises(ValueError, match="render_mode"):
        env.render_mode = "text"


def test_a_window_needs_nothing_that_plain_pygame_lacks(monkeypatch, capsys):
    monkeypatch.delattr(pygame, "Window")
    monkeypatch.setenv("SDL_VIDEODRIVER", "dummy")
    env = aec(TURKEY, render_mode="human")
    assert (pygame.display.get_surface().get_size(), capsys.readouterr().out) == ((960, 640), "")
    env.close()


def test_a_display_that_cannot_be_opened_gives_text(monkeypatch, capsys, tmp_path):
    monkeypatch.setenv("WAYLAND_DISPLAY", str(tmp_path / "no such socket"))
    aec(TURKEY, render_mode="human")
    assert "Player 0" in capsys.readouterr().out
    pygame.display.quit()


@pytest.mark.parametrize("limit", [3, 17, -1])
@pytest.mark.parametrize("mode", [AutoresetMode.NEXT_STEP, AutoresetMode.SAME_STEP])
def test_max_episode_steps_is_gymnasiums_own(limit, mode):
    ours, theirs = both_vector_envs(mode, max_episode_steps=limit, opponents="random")
    masks = ours.reset(seed=[1, 2, 3])[1]["action_mask"]
    theirs.reset(seed=[1, 2, 3])
    cuts = 0
    for _ in range(60):
        step = ours.step(masks.argmax(axis=1))
        assert data_equivalence(step, theirs.step(masks.argmax(axis=1)), exact=True)
        masks, cuts = step[-1]["action_mask"], cuts + step[3].sum()
    assert (cuts > 0) == (limit > 0)


def test_seeds_of_none_and_partial_resets_are_gymnasiums_own():
    def told(envs):
        envs.reset(seed=[1, 2, 3])
        yield envs.reset(seed=[None, 5, None])[0]
        seen, infos = envs.reset(options={"reset_mask": np.array([False, True, True])})
        yield seen, {key: flags for key, flags in infos.items() if key.startswith("_")}
        yield envs.reset(seed=[None] * 3)[0]

    assert data_equivalence(*(list(told(envs)) for envs in both_vector_envs()), exact=True)


def test_numpy_to_torch_leaves_the_names_whole():
    names = ("heuristic",) * 3
    assert gymnasium.wrappers.NumpyToTorch(single(TURKEY)).reset()[1]["opponents"] == names
    for envs in (*both_vector_envs(), *both_vector_envs(AutoresetMode.SAME_STEP)):
        envs, endings = gymnasium.wrappers.vector.NumpyToTorch(envs), 0
        infos = envs.reset(seed=0)[1]
        for _ in range(25):
            seen, _, terminated, _, infos = envs.step(infos["action_mask"].argmax(dim=1))
            endings += terminated.sum()
        assert (type(seen), infos["opponents"][0], endings > 2) == (torch.Tensor, names, True)


def test_max_cycles_truncates(game):
    env = pettingzoo.make("aec", f"turkeypigs/{game}-v0", max_cycles=2, num_players=3)
    env.reset(seed=0)
    assert (len(list(wander(env))), env.last()[2:4]) == (6, (False, True))
    env = pettingzoo.make("parallel", f"turkeypigs/{game}-v0", max_cycles=2)
    (seen, _), cuts = env.reset(seed=0), []
    while env.agents:
        seen, *_, truncations, _ = env.step({a: seen[a]["action_mask"].argmax() for a in seen})
        cuts.append(set(truncations.values()))
    assert cuts == [{False}, {True}]


def test_a_subclass_is_heard():
    class Halved(MODULES[PIGS].raw_env):
        def observe(self, agent):
            return super().observe(agent)["observation"] / 2

    env = Halved(num_players=2)
    env.reset(seed=0)
    assert np.array_equal(2 * env.last()[0], aec(PIGS, num_players=2).last()[0]["observation"])


@pytest.mark.filterwarnings("ignore:An illegal action")
@pytest.mark.parametrize("ended", ["one agent", "all agents", "by an illegal move"])
def test_agents_that_a_wrapper_ends_can_leave(ended):
    env = aec(PIGS, on_illegal="random")
    if ended == "by an illegal move":
        env = TerminateIllegalWrapper(env, -1)
        env.reset(), env.last(), env.step(70)
    else:
        env.terminations |= dict.fromkeys(["player_1"] if "one" in ended else env.agents, True)
    left = []
    for agent in env.agent_iter(20):
        left += [agent] * is_over(env)
        env.step(None if is_over(env) else env.last()[0]["action_mask"].argmax())
    assert (sorted(left), env.agents) == (env.possible_agents, [])


def test_a_pettingzoo_without_a_registry_will_do():
    code = "import pettingzoo; del pettingzoo.register; import turkeypigs_env as t\n"
    assert run_python("-c", code + "print(t.three_little_pigs_v0.env().max_num_agents)") == "4\n"
