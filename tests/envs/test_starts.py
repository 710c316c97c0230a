"""Mixed player counts, start positions, and the last info."""

import json
import pickle
from collections import Counter
from pathlib import Path

import gymnasium
import numpy as np
import pytest
from testkit import (
    IDS,
    PIGS,
    TURKEY,
    VARIANTS,
    advanced,
    aec,
    last_legal,
    play,
    random_legal,
    single,
    write_files,
)

from turkeypigs_env import GameBatch, load_position, make_sb3_vec_env, per_game


def episode(env, seed):
    info = env.reset(seed=seed)[1]
    while "won" not in info:
        _, reward, _, _, info = env.step(last_legal(None, info["action_mask"]))
    return reward, info


def test_a_mixed_episode_is_the_game_of_its_seed_at_that_count(game):
    mixed, counts = single(game, num_players=[3, 4, 5]), set()
    for seed in range(12):
        reward, info = episode(mixed, seed)
        counts.add(count := len(info["opponents"]) + 1)
        fixed = single(game, num_players=count)
        np.testing.assert_equal(episode(fixed, seed), (reward, info))
        assert mixed.replay().to_data() == fixed.replay().to_data()
        assert mixed.events() == fixed.events()
    assert counts == {3, 4, 5}


def test_each_episode_of_a_batch_draws_its_count():
    env = make_sb3_vec_env(TURKEY, 64, seed=0, num_players=(3, 5, 5, 5), opponents="random")
    env.reset()
    random, counts = np.random.default_rng(0), [[] for _ in range(64)]
    for _ in range(300):
        _, _, dones, infos = env.step(random_legal(env.action_masks(), random))
        for index in np.flatnonzero(dones):
            counts[index].append(len(infos[index]["opponents"]) + 1)
    drawn = Counter(count for own in counts for count in own)
    assert drawn.keys() == {3, 5}
    assert drawn[3] / drawn.total() == pytest.approx(0.25, abs=0.04)
    assert sum(len(set(own)) == 2 for own in counts) > 55


def test_opponents_are_told_each_episodes_count():
    told = []

    @per_game
    class Listener:
        def start(self, seat, num_players, options, seed):
            told.append(num_players)

        def act(self, observation, mask):
            return mask.argmax()

    table = [Listener, "pretrained", "heuristic(greedy)", "search(budget=8)"]
    env = single(TURKEY, num_players=[3, 5], table=table, seat=2)
    infos = [episode(env, seed)[1] for seed in range(8)]
    assert told == [len(info["opponents"]) + 1 for info in infos]
    assert {info["opponents"][1:] for info in infos} == {tuple(table[1:2]), tuple(table[1:])}


@pytest.mark.parametrize(
    ("keywords", "message"),
    [
        ({"num_players": []}, "num_players must be a list of 1 to"),
        ({"num_players": [3, 6]}, "num_players must be .* 3 to 5, not 6"),
        ({"num_players": [3, 4.5]}, "num_players must be"),
        ({"num_players": [3, [4]]}, "num_players must be"),
        ({"num_players": [3, 5], "seat": 3}, "seat must be .* 0 to 2"),
        ({"num_players": [3, 5], "table": ["random"] * 2}, "table"),
    ],
)
def test_bad_counts_are_refused(keywords, message):
    with pytest.raises(ValueError, match=message):
        single(TURKEY, **keywords)


def midgame(game, **options):
    """An environment in which seat 2 is to act. Among turkeys, two have chosen in secret."""
    env = advanced(aec(game, **options), 8)
    while (
        env.agent_selection != "player_2"
        or env.snapshot().get("farmer", 0) != 0
        or env.snapshot()["phase"] not in ("choose", "roll")
    ):
        advanced(env, 1)
    return env


def test_every_interface_starts_where_the_acting_seat_sees_the_position(game):
    source = midgame(game)
    seen, starts = source.last()[0]["observation"], {"start_positions": [source.snapshot()]}
    observation, info = single(game, **starts).reset(seed=0)
    assert (observation.tolist(), info["seat"]) == (seen.tolist(), 2)
    assert (gymnasium.make_vec(IDS[game], 3, **starts).reset()[0] == seen).all()

    env, restarts = make_sb3_vec_env(game, 8, seed=0, opponents="random", **starts), []
    restarts += list(env.reset())
    batch = GameBatch(game, 8, seed=0, **starts)
    restarts += list(batch.reset().observations)
    for _ in range(400):
        observations, _, dones, _ = env.step(last_legal(None, env.action_masks()))
        step = batch.step(batch.random_actions())
        restarts += [*observations[dones], *step.observations[step.finished]]
        assert (step.seats[step.finished] == 2).all()
    batch.play_out("random")
    assert len(restarts) > 32
    assert (np.vstack([*restarts, batch.observe().observations]) == seen).all()


@pytest.mark.parametrize(
    ("name", "field"), [(TURKEY, "deck"), (TURKEY, "choices"), (PIGS, "stacks")]
)
def test_what_is_hidden_is_dealt_anew(name, field):
    starts = {"start_positions": midgame(name).snapshot()}
    env, batch = single(name, opponents="random", **starts), GameBatch(name, 12, seed=0, **starts)
    batch.reset()
    in_turn = [env.reset(seed=seed) and env.snapshot() for seed in range(12)]
    for positions in (in_turn, map(batch.snapshot, range(12))):
        assert len({json.dumps(position[field]) for position in positions}) > 6
    env.reset(seed=3)
    assert env.snapshot() == in_turn[3]


def test_the_hidden_parts_of_a_position_change_no_game():
    position = midgame(TURKEY).snapshot()
    deck = position["deck"]
    other = position | {"choices": [1, 1, None, None]}
    other["deck"] = [*deck[-10::-1], *deck[:-10:-1]]  # Thanksgiving stays in the last nine.
    assert position["choices"] != other["choices"]
    first, second = (single(TURKEY, start_positions=[each]) for each in (position, other))
    for seed in range(5):
        np.testing.assert_equal(episode(first, seed), episode(second, seed))


def test_a_game_from_a_position_has_a_replay_and_can_be_pickled(game):
    env = single(game, start_positions=midgame(game).snapshot())
    env.reset(seed=0)
    twin = pickle.loads(pickle.dumps(env))
    np.testing.assert_equal(episode(env, 1), episode(twin, 1))
    assert env.replay().positions()[-1] == env.snapshot()


def test_positions_come_from_files_and_folders_with_any_of_the_counts():
    Path("drill").mkdir()
    sources = [midgame(TURKEY, num_players=count) for count in (3, 4, 5)]
    sources[0].snapshot().save("drill/first.json")
    text = "\ufeff" + json.dumps(sources[1].snapshot(), indent=2).replace("\n", "\r\n")
    write_files({"drill/SECOND.JSON": text, "drill/notes.txt": "", "drill/._first.json": "\0"})
    sources[2].snapshot().save("third.json")
    starts = ["drill", Path("third.json")]
    env = make_sb3_vec_env(TURKEY, 60, seed=0, num_players=[3, 4, 5], start_positions=starts)
    expected = {source.last()[0]["observation"].tobytes() for source in sources}
    assert {row.tobytes() for row in env.reset()} == expected


def test_a_position_of_other_rules_is_refused_by_name(game):
    position, option = (
        midgame(game, **VARIANTS[game]).snapshot(),
        r"scoring\.beer is \[0, -1, 4|bonus_cards is True",
    )
    position.save("house.json")
    assert load_position("house.json") == position
    with pytest.raises(
        ValueError, match=f"house.json is a position of other rules: its ({option})"
    ):
        single(game, start_positions="house.json")
    with pytest.raises(ValueError, match=r"start_positions\[1\] is a position of other rules"):
        single(game, start_positions=["house.json", midgame(game).snapshot()], **VARIANTS[game])


def test_bad_positions_are_refused_by_name():
    Path("empty").mkdir()
    midgame(PIGS).snapshot().save("pigs.json")
    midgame(TURKEY, num_players=3).snapshot().save("three.json")
    advanced(aec(TURKEY)).snapshot().save("over.json")
    write_files({"cut.json": '{"game": "hap'})
    for given, message in [
        ("pigs.json", "pigs.json.*game is 'three_little_pigs'"),
        ("three.json", "three.json.*hands"),
        ("over.json", "over.json.*over"),
        ("cut.json", "cut.json"),
        ("missing", "missing"),
        ("empty", "the folder empty holds no positions"),
        ([], "start_positions must be a list of 1 to"),
        ([7], r"start_positions\[0\].*mapping"),
    ]:
        with pytest.raises((ValueError, FileNotFoundError), match=message):
            single(TURKEY, start_positions=given)
    with pytest.raises(ValueError, match="seat or start_positions, not both"):
        single(PIGS, start_positions="pigs.json", seat=0)


def test_editing_a_snapshots_options_leaves_its_environment_alone():
    env = aec(PIGS)
    before = json.dumps(env.replay().to_data())
    options = env.snapshot().options
    options["bonus_cards"] = True
    options["flowerpots"]["straw_roof"][0] = 3
    assert json.dumps(env.replay().to_data()) == before


def test_a_position_replaces_only_a_position(game):
    position = aec(game).snapshot()
    position.save("ours.json")
    play(env := aec(game), last_legal(None, env.last()[0]["action_mask"])).save("ours.json")
    assert load_position("ours.json") != position
    write_files({"theirs.json": "{}"})
    with pytest.raises(FileExistsError):
        position.save("theirs.json")


@pytest.mark.parametrize("count", [3, 5])
def test_the_last_info_has_every_seat_clockwise(game, count):
    env, eliminations = single(game, num_players=count), 0
    for seed in range(6):
        info = episode(env, seed)[1]
        result, empty = env.snapshot()["result"], [0] * (5 - count)
        is_out = np.isin(range(count), result.get("eliminated", []))
        for key, by_seat in {"scores": result["scores"], "eliminated": is_out}.items():
            assert info[key].tolist() == [*np.roll(by_seat, -info["seat"]), *empty]
        eliminations += info["eliminated"].sum()
    assert (eliminations > 0) == (game == TURKEY)


@pytest.mark.parametrize("mode", ["next_step", "same_step"])
def test_a_vector_environment_has_a_row_of_scores_for_each_game(mode):
    envs = gymnasium.make_vec(IDS[TURKEY], 6, autoreset_mode=mode, num_players=[3, 5])
    envs.reset(seed=0)
    while not (step := envs.step(last_legal(None, envs.action_masks())))[2].any():
        assert "scores" not in step[4]
    infos = step[4].get("final_info", step[4])
    assert infos["scores"].shape == infos["eliminated"].shape == (6, 5)
    assert np.array_equal(infos["scores"][:, 0], infos["score"])
    assert np.array_equal(infos["_scores"], step[2])
