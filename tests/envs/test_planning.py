"""GameBatch's calls for planners."""

import pickle

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats
from testkit import OPTIONS, PIGS, ROOT, TABLES, TURKEY, VARIANTS, aec, decisions, last_legal

from turkeypigs_env import (
    GameBatch,
    PolicyError,
    convert_observation,
    load_policy,
    observation_slices,
    per_game,
)


def under_way(game, count=16, steps=25, **keywords):
    batch = GameBatch(game, count, seed=0, **keywords)
    batch.reset()
    for _ in range(steps):
        batch.step(batch.random_actions())
    return batch


def to_the_end(batch, choose=lambda step: last_legal(None, step.action_masks)):
    steps = [batch.observe()]
    while len(steps[-1].finished) < batch.num_games:
        steps.append(batch.step(choose(steps[-1])))
    return steps


def distinct(rows):
    return len(np.unique(rows, axis=0))


def test_without_autoreset_a_game_stays_finished_and_its_action_is_ignored(game):
    batch, usual = under_way(game, steps=0, autoreset=False), under_way(game, steps=0)
    steps = to_the_end(batch, lambda step: np.where(step.terminated, -7, batch.random_actions()))
    last, first_ends = steps[-1], {}
    while len(first_ends) < 16:
        step = usual.step(usual.random_actions())
        first_ends = dict(zip(step.finished, step.scores.tolist(), strict=True)) | first_ends
    assert last.scores.tolist() == [first_ends[index] for index in range(16)]
    assert (np.diff([step.terminated * 1 for step in steps], axis=0) >= 0).all()
    assert np.array_equal(
        sum(step.rewards for step in steps) > 0, last.won & ~last.won.all(1)[:, None]
    )
    again = batch.step(batch.random_actions())
    assert np.array_equal(again.observations, last.observations)
    assert again.action_masks[:, -1].all()
    assert not again.rewards.any()
    assert not again.illegal_action.any()
    assert not batch.reset().terminated.any()


def test_an_illegal_action_is_named_among_finished_games():
    batch = under_way(PIGS, 64, steps=3, max_turns=2, autoreset=False)
    step, actions = batch.observe(), batch.random_actions()
    last = np.flatnonzero(~step.truncated)[-1]
    assert step.truncated[:last].any()
    actions[last] = batch.num_actions - 1
    with pytest.raises(ValueError, match=f"game {last}: action 70 is illegal"):
        batch.step(actions)


def test_observe_shows_the_last_step_and_changes_nothing(game):
    batch = under_way(game, reward="score")
    step, state = batch.step(batch.random_actions()), batch.state()
    seen = batch.observe()
    for name in ("observations", "action_masks", "seats"):
        assert np.array_equal(getattr(seen, name), getattr(step, name))
    assert not seen.rewards.any()
    assert np.array_equal(batch.state(), state)


@pytest.mark.parametrize(("name", "players"), TABLES)
@given(data=st.data())
def test_sampled_states_look_like_their_observations_and_play_on(name, players, data):
    options = data.draw(OPTIONS[name])
    seen, masks = (rows[::23] for rows in decisions(name, 4, 70, num_players=players, **options))
    needed = options if name == TURKEY else {}
    batch = GameBatch.from_observations(name, seen, samples=3, seed=0, **needed)
    step = batch.observe()
    assert (batch.num_players, batch.autoreset, step.seats.any()) == (players, False, False)
    assert np.array_equal(step.observations, seen.repeat(3, axis=0))
    assert np.array_equal(step.action_masks, masks.repeat(3, axis=0))
    batch.step(batch.random_actions())
    assert batch.play_out("random").shape == (3 * len(seen), players)


def test_samples_differ_in_what_is_hidden_and_a_seed_repeats_them(game):
    options = {"flowerpots": {"wood_door": [3, 2, 1, 0]}} if game == PIGS else {}
    seen = aec(game, **options).last()[0]
    first, same, other = (GameBatch.from_observations(game, seen, 40, s) for s in (1, 1, 2))
    assert distinct(first.state()) > 5
    assert np.array_equal(first.state(), same.state())
    assert not np.array_equal(first.state(), other.state())


def test_a_sampled_batch_has_its_mode_and_pays_only_what_is_earned_from_here(game):
    seen = under_way(game, steps=40).observe().observations
    batch = GameBatch.from_observations(game, seen, observation="compact", reward="score", seed=0)
    before = batch.snapshot(0)
    steps = to_the_end(batch, lambda _step: batch.random_actions())
    assert np.array_equal(steps[0].observations, convert_observation(game, seen, "compact"))
    points = aec(game, position=before)._live.games["points"][0, :4]
    assert np.array_equal(sum(step.rewards[0] for step in steps) + points, steps[-1].scores[0])


def test_observations_that_cannot_be_sampled_are_named(game):
    seen, three = decisions(game, 2, 9)[0], decisions(game, 2, 9, num_players=3)[0]
    over = to_the_end(
        batch := under_way(game, 1, autoreset=False), lambda _: batch.random_actions()
    )
    for observations, keywords, reason in [
        (np.vstack([seen, over[-1].observations]), {}, "observation 20 shows no game"),
        (np.vstack([seen, three]), {}, "3 and 4 players"),
        (three, {"num_players": 4}, "num_players is 4"),
        (convert_observation(game, seen, "compact"), {}, "that is the mode 'compact'"),
        (seen[:0], {}, "empty"),
        (seen, {"samples": 0}, "samples"),
        (seen, {"samples": 10**12}, "memory"),
        (seen, {"sampels": 2}, "samples"),
    ]:
        with pytest.raises(ValueError, match=reason):
            GameBatch.from_observations(game, observations, **keywords)


def test_an_observation_with_no_legal_move_is_refused():
    seen, at = decisions(TURKEY)[0], observation_slices(TURKEY)
    picking = seen[seen[:, at["owed"]].any(axis=1)][0]
    picking[at["coops"]] = 0
    with pytest.raises(ValueError, match="shows no game"):
        GameBatch.from_observations(TURKEY, picking)


def test_a_plan_for_another_scoring_is_refused():
    with pytest.raises(ValueError, match="not those of this scoring"):
        GameBatch.from_observations(TURKEY, decisions(TURKEY, **VARIANTS[TURKEY])[0])


def test_a_fork_has_the_same_future_and_its_own_life(game):
    batch = under_way(game, autoreset=False)
    before, twins, whole = batch.state(), batch.fork([3, 3, 5]), batch.fork(np.ones(16, bool))
    assert np.array_equal(twins.state(), before[[3, 3, 5]])
    assert np.array_equal(whole.random_actions(), batch.random_actions())
    shares = twins.play_out("heuristic")
    assert np.array_equal(batch.state(), before)
    assert np.array_equal(batch.play_out("heuristic")[[3, 3, 5]], shares)
    assert np.array_equal(batch.state()[[3, 3, 5]], twins.state())
    assert batch.fork([0], seed=1).snapshot(0) == batch.snapshot(0)


def test_a_seeded_fork_keeps_what_is_known_and_draws_the_rest_anew(game):
    batch = under_way(game, steps=8, **VARIANTS[game])
    forked, again = (batch.fork([2] * 40, seed=1) for _ in range(2))
    assert (forked.observe_all() == batch.observe_all()[2]).all()
    assert distinct(forked.state()) > 5
    forked.play_out("heuristic"), again.play_out("heuristic")
    assert distinct(forked.state()) == 40
    assert np.array_equal(forked.state(), again.state())


@pytest.mark.parametrize("indices", [[], [16], [0, -1], [0.5], [[0]], 3, [True], "ab", None])
def test_bad_indices_are_refused(indices):
    with pytest.raises(ValueError, match="indices"):
        under_way(TURKEY, steps=0).fork(indices)


@pytest.mark.parametrize(
    "call", ["observe()", "random_actions()", "fork([0])", "play_out('random')"]
)
def test_a_batch_must_be_reset_first(call):
    with pytest.raises(RuntimeError, match="reset"):
        eval(f"batch.{call}", {"batch": GameBatch(TURKEY, 2)})


def test_a_play_out_is_the_game_that_steps_would_give(game):
    batch = under_way(game, **({"max_turns": 60} if game == PIGS else {}))
    stepped, played = batch.fork(range(16)), batch.fork(range(16))
    won = to_the_end(stepped)[-1].won
    shares = played.play_out(last_legal)
    assert np.array_equal(played.state(), stepped.state())
    assert np.array_equal(shares, won / won.sum(axis=1, keepdims=True).clip(min=1))
    assert np.array_equal(played.play_out("random"), shares)
    assert not played.step(played.random_actions()).rewards.any()


def test_each_seat_has_its_own_policy_and_autoreset_deals_anew(game):
    batch = under_way(game, 200, steps=0)
    shares = batch.play_out(["random", "random", load_policy("pretrained", game), "random"])
    assert shares[:, 2].mean() > 0.7
    assert not batch.observe().terminated.any()
    with pytest.raises(ValueError, match="policy has 2 seats"):
        batch.play_out(["random", "heuristic"])


def test_bots_with_memory_play_out_and_a_failure_changes_no_game(game):
    results = []

    @per_game
    class Bot:
        def act(self, observation, mask):
            return last_legal(observation, mask)

        def finish(self, result):
            results.append(result.win_shares)

    batch = under_way(game, 4, autoreset=False)
    before = batch.state()
    with pytest.raises(PolicyError, match="illegal"):
        batch.play_out(["heuristic"] * 3 + [lambda seen, masks: masks.argmin(axis=1)])
    assert np.array_equal(batch.state(), before)
    assert batch.play_out([Bot, *["heuristic"] * 3]).tolist() == results


def test_random_actions_are_legal_and_uniform(game):
    batch = under_way(game, 40, steps=60)
    for index, mask in enumerate(batch.observe().action_masks):
        drawn = np.bincount(batch.fork([index] * 600).random_actions(), minlength=len(mask))
        assert np.array_equal(drawn > 0, mask)
        assert mask.sum() == 1 or stats.chisquare(drawn[mask == 1]).pvalue > 1e-4


def test_random_actions_have_a_stream_of_their_own(game):
    batch, twin = under_way(game), under_way(game)
    for _ in range(60):
        actions = batch.random_actions()
        assert not np.array_equal(batch.random_actions(), actions)
        assert np.array_equal(batch.step(actions).observations, twin.step(actions).observations)
    copy = pickle.loads(pickle.dumps(batch))
    assert np.array_equal(copy.random_actions(), batch.random_actions())
    batch.reset(seed=4), twin.reset(seed=4)
    assert np.array_equal(batch.random_actions(), twin.random_actions())


def test_a_released_batch_can_plan(game):
    batch = pickle.loads((ROOT / f"tests/stored/a09fc59/{game}/pickles/batch.pkl").read_bytes())
    assert batch.autoreset
    batch.step(batch.random_actions(), out=batch.observe())
    assert batch.fork([0, 1], seed=0).play_out("random").shape == (2, batch.num_players)
