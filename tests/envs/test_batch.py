import copy
import multiprocessing
import pickle

import numpy as np
import pytest
from testkit import MODULES, PIGS, TABLES, VARIANTS, advanced, aec, is_over, random_legal

from turkeypigs_env import GameBatch
from turkeypigs_env.games import get_game

FIELDS = ("observations", "action_masks", "seats", "rewards", "terminated", "truncated")
FINALS = ("finished", "scores", "won", "final_observations")


def run(batch, steps=150, first=None):
    random, seen = np.random.default_rng(0), [first or batch.reset()]
    for _ in range(steps):
        seen.append(batch.step(random_legal(seen[-1].action_masks, random)))
    return seen


def contents(steps):
    return [getattr(step, field).tobytes() for step in steps for field in FIELDS + FINALS]


@pytest.mark.parametrize(("name", "players"), TABLES)
@pytest.mark.parametrize("reward", ["win", "score"])
def test_one_game_whichever_interface(name, players, reward):
    options = {"num_players": players, "reward": reward} | (
        VARIANTS[name] if reward == "score" else {}
    )
    batch, parallel = GameBatch(name, 1, seed=[7], **options), MODULES[name].parallel_env(**options)
    env, step, random = aec(name, 7, **options), batch.reset(), np.random.default_rng(0)
    together, _ = parallel.reset(seed=7)
    for _episode in range(3):
        pending, earned = {}, np.zeros(players)
        while not is_over(env):
            agent, seen = env.agent_selection, env.last()[0]
            assert agent == f"player_{step.seats[0]}"
            for key, array in zip(seen, (step.observations, step.action_masks), strict=True):
                assert seen[key].tolist() == array[0].tolist() == together[agent][key].tolist()
            pending[agent] = action = random_legal(seen["action_mask"], random)
            env.step(action)
            step = batch.step([action])
            assert step.rewards[0] == pytest.approx(list(env.rewards.values()))
            earned += step.rewards[0]
            if all(a in pending or together[a]["action_mask"][-1] for a in parallel.agents):
                together, rewards, *_, infos = parallel.step(pending)
                assert list(rewards.values()) == pytest.approx(earned)
                assert parallel.snapshot() == env.snapshot()
                pending, earned = {}, np.zeros(players)
        np.testing.assert_equal((infos, step.terminated[0]), (env.infos, True))
        assert step.eliminated.tolist() == [[info["eliminated"][0] for info in infos.values()]]
        assert step.scores.tolist() == [[info["score"] for info in infos.values()]]
        assert step.won.tolist() == [[info["won"] for info in infos.values()]]
        assert np.array_equal(
            step.final_observations[0], [o["observation"] for o in together.values()]
        )
        env.reset()
        together, _ = parallel.reset()
        assert batch.snapshot(0) == env.snapshot()


def test_threads_change_nothing(game):
    runs = [contents(run(GameBatch(game, 800, seed=1, threads=threads), 90)) for threads in (1, 3)]
    assert runs[0] == runs[1]


def _threaded_checksum(game):
    return run(GameBatch(game, 600, seed=1, threads=2), 5)[-1].observations.sum()


@pytest.mark.filterwarnings("ignore:.*fork.*:DeprecationWarning")
def test_a_forked_child_can_use_threads_too(game):
    expected = _threaded_checksum(game)
    with multiprocessing.get_context("fork").Pool(1) as pool:
        assert pool.apply_async(_threaded_checksum, [game]).get(60) == expected


def test_arrays_that_were_handed_out_stay_as_they_were(game):
    kept, at_once = run(GameBatch(game, 8, seed=2), 400), []
    batch, random = GameBatch(game, 8, seed=2), np.random.default_rng(0)
    step = batch.reset()
    for _ in kept:
        at_once += contents([step])
        step = batch.step(random_legal(step.action_masks, random))
    assert any(len(step.finished) for step in kept)
    assert contents(kept) == at_once


def test_a_view_of_a_step_is_never_written_to_again():
    batch = GameBatch(PIGS, 8, seed=0)
    batch.reset()
    kept = batch.step(batch.random_actions()).observations[2:].T[5:]
    before = kept.copy()
    for _ in range(20):
        batch.step(batch.random_actions())
    assert np.array_equal(kept, before)


def test_out_is_written_and_returned_with_nothing_stale(game):
    fresh, batch = run(GameBatch(game, 8, seed=2), 500), GameBatch(game, 8, seed=2)
    step, random = batch.reset(), np.random.default_rng(0)
    arrays = [getattr(step, field) for field in FIELDS]
    for expected in fresh[1:]:
        assert batch.step(random_legal(step.action_masks, random), out=step) is step
        assert contents([step]) == contents([expected])
    assert any(len(each.finished) for each in fresh)
    assert all(getattr(step, field) is array for field, array in zip(FIELDS, arrays, strict=True))


def test_an_out_that_does_not_fit_changes_no_game(game):
    batch = GameBatch(game, 4, seed=0)
    frozen, strided, before = batch.reset(), batch.observe(), batch.state()
    frozen.rewards.flags.writeable, strided.seats = False, np.zeros(8, np.int64)[::2]
    for out, reason in [
        (GameBatch(game, 3).reset(), "out.observations"),
        (GameBatch(game, 4, observation="compact").reset(), "out.observations"),
        (GameBatch(game, 4, num_players=3).reset(), "out.rewards"),
        (frozen, "out.rewards"),
        (strided, "out.seats"),
        (frozen.observations, "an earlier BatchStep"),
    ]:
        with pytest.raises(ValueError, match=reason):
            batch.step(batch.random_actions(), out=out)
    assert np.array_equal(batch.state(), before)


def test_games_differ_within_and_between_batches_and_leave_global_chance_alone(game):
    before = np.random.get_state()[1].tobytes()  # noqa: NPY002
    batches = [GameBatch(game, 200, seed=seed) for seed in (0, 1)]
    states = [row.tobytes() for batch in batches if batch.reset() for row in batch.state()]
    assert len(set(states)) == 400
    assert np.random.get_state()[1].tobytes() == before  # noqa: NPY002


def test_an_integer_seed_is_expanded_by_seed_sequence(game):
    batch = GameBatch(game, 3, seed=11)
    batch.reset()
    seed = int(np.random.SeedSequence(11).generate_state(3, np.uint64)[2])
    assert batch.snapshot(2) == aec(game, seed).snapshot()


def test_a_step_that_raises_changes_no_game(game):
    batch = GameBatch(game, 4, seed=0)
    good, before = batch.reset().action_masks.argmax(axis=1).tolist(), batch.state()
    for actions, reason in [
        ([*good[:3], batch.num_actions - 1], "game 3: action .* is illegal"),
        ([*good[:3], 99], r"actions\[3\]"),
        ([*good[:3], 2**70], r"actions\[3\]"),
        ([*good[:3], True], r"actions\[3\]"),
        (np.array([*good[:3], 2**63 + 1], np.uint64), r"actions\[3\]"),
        (np.array(good, float), r"actions\[0\]"),
        (good[:3], "shape"),
    ]:
        with pytest.raises(ValueError, match=reason):
            batch.step(actions)
        assert np.array_equal(batch.state(), before)


def test_replaced_actions_are_flagged_and_match_aec(game):
    batch, env = (
        GameBatch(game, 1, seed=[3], on_illegal="random"),
        aec(game, 3, on_illegal="random"),
    )
    batch.reset()
    wait = batch.num_actions - 1
    with pytest.warns(UserWarning, match="illegal"):
        flags = [(batch.step([wait]).illegal_action[0], env.step(wait))[0] for _ in range(20)]
    assert all(flags)
    assert batch.snapshot(0) == env.snapshot()


def test_positions_and_views_of_every_seat(game):
    env, batch = advanced(aec(game), 12), GameBatch(game, 2, seed=0)
    batch.reset(positions=[None, env.snapshot()])
    assert np.array_equal(
        batch.observe_all()[1], [env.observe(a)["observation"] for a in env.agents]
    )
    assert np.array_equal(batch.state()[1], env.state())
    with pytest.raises(ValueError, match=r"positions\[1\]"):
        batch.reset(positions=[None, {}])
    assert batch.snapshot(1) == env.snapshot()


def test_truncation_is_not_termination():
    steps = [s for s in run(GameBatch(PIGS, 4, seed=0, max_turns=2), 20) if len(s.finished)]
    assert steps
    assert all(
        s.truncated[s.finished].all() and not (s.terminated.any() or s.won.any()) for s in steps
    )


def test_copies_go_on_alike(game):
    batch = GameBatch(game, 8, seed=0)
    last = run(batch, 20)[-1]
    twins = [batch, copy.deepcopy(batch), pickle.loads(pickle.dumps(batch))]
    assert len({tuple(contents(run(twin, 200, last))) for twin in twins}) == 1


def test_a_batch_too_large_is_refused(game):
    with pytest.raises(ValueError, match=r"num_games=10,000,000,000 needs about .* MB"):
        GameBatch(game, 10**10)


def test_no_type_of_action_compiles_anew(game):
    batch = GameBatch(game, 4, seed=0, on_illegal="random")
    for kind in (np.int8, np.uint16, np.int32, np.int64):
        actions = np.repeat(batch.reset().action_masks.argmax(axis=1).astype(kind), 2)[::2]
        actions.flags.writeable = False
        batch.step(actions)
        aec(game, kind(1)).step(aec(game, 1).last()[0]["action_mask"].argmax().astype(kind))
    kernels = [*vars(get_game(game).kernels).values(), *vars(batch.setup.encoder.kernels).values()]
    assert {len(k.signatures) for k in kernels if hasattr(k, "signatures")} <= {0, 1}
