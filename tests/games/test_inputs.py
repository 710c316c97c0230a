"""What users hand back is checked, and never assumed."""

import numpy as np
import pytest
from testkit import PIGS, TURKEY, VARIANTS, advanced, aec, decisions, run_python, single

from turkeypigs_env import (
    GameBatch,
    convert_observation,
    evaluate,
    load_policy,
    load_replay,
    observation_parts,
    per_game,
    review,
    review_habits,
)

SCORING = VARIANTS[TURKEY]


def test_another_scoring_is_given_or_refused():
    def reads_moves(_observations, masks):
        return masks.argmax(axis=-1)

    reads_moves.observation_mode = "moves"
    seen, masks = decisions(TURKEY, 8, 30, **SCORING)
    expected = decisions(TURKEY, 8, 30, observation="moves", **SCORING)[0]
    assert np.array_equal(convert_observation(TURKEY, seen, "moves", **SCORING), expected)
    for misread in (
        lambda: convert_observation(TURKEY, seen, "moves"),
        lambda: observation_parts(TURKEY, seen)["points"],
        lambda: observation_parts(TURKEY, seen, scoring={"cake": [0, 9]}),
        lambda: load_policy(reads_moves, TURKEY).act(seen, masks),
    ):
        with pytest.raises(ValueError, match="not those of this scoring"):
            misread()
    hands = observation_parts(TURKEY, seen, **SCORING)["hands"]
    assert np.array_equal(observation_parts(TURKEY, seen)["hands"], hands)


def test_imagined_games_have_the_rules_that_their_observation_shows():
    rules, told = {"bonus_cards": True, "split_dice": True, "wolf_target": "house"}, []

    @per_game
    class Listener:
        def start(self, seat, num_players, options, seed):
            told.append({key: options[key] for key in rules})

        def act(self, observation, mask):
            return mask.argmax()

    seen = decisions(PIGS, 1, 0, max_turns=3, **rules)[0]
    GameBatch.from_observations(PIGS, seen).play_out(Listener)
    assert told
    assert all(each == rules for each in told)
    with pytest.raises(ValueError, match="different rule options"):
        GameBatch.from_observations(PIGS, np.vstack([seen, decisions(PIGS, 1, 0)[0]]))


def test_rounding_noise_in_an_observation_changes_no_game(game):
    clean = decisions(game, 6, 60)[0]
    space = GameBatch(game, 1).observation_space
    noise = np.random.default_rng(0).uniform(-1e-4, 1e-4, clean.shape)
    ends = []
    for seen in (clean, (clean + noise).clip(space.low, space.high)):
        batch = GameBatch.from_observations(game, seen, seed=0)
        batch.play_out("heuristic")
        ends.append(batch.state())
    assert np.array_equal(*ends)


GARBLED = """
import contextlib, sys
import numpy as np
from testkit import decisions
from turkeypigs_env import GameBatch, convert_observation, load_policy

game, random, taken = sys.argv[1], np.random.default_rng(0), 0
space, policy = GameBatch(game, 1).observation_space, load_policy("heuristic", game)
for seen, mask in zip(*decisions(game, 12, 120)):
    for at in random.integers(len(seen), size=random.integers(1, 4)):
        seen[at] = random.choice([space.low[at], space.high[at], random.uniform(0, space.high[at])])
    for use in (
        lambda: GameBatch.from_observations(game, seen, seed=0).play_out("heuristic"),
        lambda: convert_observation(game, seen, "moves"),
        lambda: policy.act(seen, mask),
    ):
        with contextlib.suppress(ValueError):
            use()
            taken += 1
print(taken)
"""


@pytest.mark.slow
def test_no_observation_within_the_space_leads_compiled_code_out_of_bounds(game):
    assert int(run_python("-c", GARBLED, game, NUMBA_BOUNDSCHECK=1)) > 100


@pytest.mark.parametrize("action", [-13, 99, 1.5, 2**70])
def test_an_action_that_is_put_into_a_replay_is_checked(action):
    replay = advanced(aec(TURKEY), 5).replay()
    replay.actions[1] = action
    for use in (replay.positions, replay.last_state):
        with pytest.raises(ValueError, match=r"actions\[1\] must be an integer from 0 to 16"):
            use()


def test_a_long_range_is_refused_by_its_ends():
    batch = GameBatch(TURKEY, 4)
    batch.reset()
    with pytest.raises(ValueError, match=r"indices\[-1\] must be"):
        batch.fork(range(10**15))


def test_a_near_miss_of_a_reset_option_is_refused_and_others_pass(game):
    for env in (aec(game), single(game)):
        with pytest.raises(ValueError, match="did you mean 'position'"):
            env.reset(options={"Postion": {}})
        env.reset(options={"options": 1})


@pytest.mark.parametrize(("name", "write"), [("a.json", "save"), ("a.gif", "write_gif")])
def test_a_replay_replaces_only_a_file_of_its_own_kind(name, write, tmp_path):
    short, longer = (advanced(aec(TURKEY), steps).replay() for steps in (1, 6))
    getattr(short, write)(name)
    before = (tmp_path / name).read_bytes()
    getattr(longer, write)(name)
    assert (tmp_path / name).read_bytes() != before
    for mine in (b'{"game": "chess", "actions": []}', b"GIF89a of my holiday"):
        (tmp_path / name).write_bytes(mine)
        with pytest.raises(FileExistsError, match="of ours; choose another name"):
            getattr(short, write)(name)
        assert (tmp_path / name).read_bytes() == mine


@pytest.mark.slow
def test_forfeited_games_get_no_luck_back():
    result = evaluate(PIGS, lambda *_: 1 / 0, games=8, on_failure="forfeit", adjust_luck=True)
    assert (result.forfeits, result.win_share, result.luck) == (8, 0, 0)


def test_reviews_find_the_player_that_is_meant():
    evaluate(PIGS, "random", ["heuristic", "random"], 4, out="out", replays=4, max_turns=12)
    assert review_habits("out").player == "random"
    found = review(load_replay("out/replays/game_0000.json"))
    assert found.worst(seat=found.players[0]) == found.worst(seat=0) != []
    with pytest.raises(ValueError, match="seat must be one of"):
        found.worst(seat="nobody")
