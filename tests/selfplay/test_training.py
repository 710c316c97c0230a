import errno
import json
import os
import signal
import subprocess
import sys
import time
from pathlib import Path

import numpy as np
import pytest
import torch
from tensorboard.backend.event_processing.event_accumulator import EventAccumulator
from testkit import PIGS, TINY, TURKEY, last_legal, python_environment

from turkeypigs_env import evaluate, exploit, load_policy, train, train_seeds
from turkeypigs_env.games import seeds
from turkeypigs_env.games.setup import Setup
from turkeypigs_env.opponents import League
from turkeypigs_env.players import compute_features, get_players
from turkeypigs_env.players.policy_net.network import run_network
from turkeypigs_env.selfplay.folder import Checkpoint
from turkeypigs_env.selfplay.ppo import Collector, Learner
from turkeypigs_env.selfplay.recipe import Hyperparameters


def weights_in(run):
    return {name: array.tolist() for name, array in Checkpoint.load(Path(run)).weights.items()}


@pytest.mark.parametrize(("hidden_type", "slack"), [(torch.float32, 1e-3), (torch.bfloat16, 0.3)])
def test_torch_and_numpy_run_the_same_network(game, hidden_type, slack):
    setup, policy = Setup(game, {}), load_policy("pretrained", game)
    learner = Learner(setup.game, Hyperparameters(width=len(policy.weights["trunk.bias"])), 0)
    learner.load_weights(policy.weights)
    rows, masks = compute_features(
        setup.game, setup.deal(seeds.batch_streams(0, 200)), np.arange(200)
    )
    logits, values = run_network(get_players(setup.game).features, policy.weights, rows)
    learner.network.hidden_type = hidden_type
    torch_logits, torch_values = learner.network.run(rows)
    assert torch_logits[masks == 1] == pytest.approx(logits[masks == 1], abs=slack, rel=slack / 10)
    assert torch_values == pytest.approx(values, abs=slack / 10)


def test_every_seat_is_credited_with_its_own_result(monkeypatch):
    setup = Setup(TURKEY, {})
    settings = Hyperparameters(
        num_games=8, rollout_steps=2000, self_share=1, past_share=0, gae_lambda=1
    )
    learner = Learner(setup.game, settings, 0)
    league = League(setup, [(load_policy("random", TURKEY), 1)], 1, 0, [learner.weights])
    collector = Collector([setup], league, settings, np.random.default_rng(0))
    tables, expected, unfinished = collector.tables, {}, {index: [] for index in range(8)}
    move, count = tables.move, iter(range(10**6))

    def watched(chosen, actions):
        for index in chosen:
            unfinished[index].append((next(count), int(tables.games[index].to_act)))
        move(chosen, actions)
        for index in (index for index in chosen if tables.games[index].ending):
            won = tables.games[index].won
            for row, seat in unfinished[index]:
                expected[row] = (4 * won[seat] / won.sum() - 1) / 3 if won.any() else 0
            unfinished[index] = []

    monkeypatch.setattr(tables, "move", watched)
    rollout = collector.collect(learner.network.run)
    returns = (rollout.values + rollout.advantages)[list(expected)]
    assert len(expected) > 1000
    assert returns == pytest.approx(list(expected.values()), abs=1e-4)


@pytest.mark.slow
def test_training_learns_and_leaves_a_usable_run(game):
    reports = []
    run = train(
        game,
        steps=500_000,
        rollout_steps=16384,
        width=48,
        verdict_games=400,
        progress=lambda share, _: reports.append(share),
    )
    assert run.curve[0].win_share < 0.06 < run.curve[-1].low
    assert (reports[0], reports[-1]) == (0, 1)
    against_random = run.verdict[-1]
    assert against_random.win_share > 0.6
    assert (
        evaluate(game, f"runs/{game}", "random", 400, against_random.seed).win_share
        == against_random.win_share
    )
    assert json.loads((run.folder / "training.json").read_text())["steps"] == run.steps >= 500_000
    assert (run.folder / "curve.png").stat().st_size > 5000
    logged = EventAccumulator(str(run.folder / "tensorboard")).Reload().Scalars("arena/win_share")
    assert logged[-1].value == pytest.approx(run.curve[-1].win_share)


@pytest.mark.slow
def test_a_seed_repeats_with_a_mix_of_player_counts():
    runs = [
        train(PIGS, out=o, seed=s, steps=2000, num_players=[2, 5], **TINY)
        for o, s in zip("abc", (1, 1, 2), strict=True)
    ]
    assert weights_in("a") == weights_in("b") != weights_in("c")
    assert [match.num_players for match in runs[0].verdict] == [2, 5, 2, 5]


def test_a_run_is_never_overwritten_unasked():
    train(TURKEY, out="run", steps=1, **TINY)
    Path("run/notes.txt").write_text("mine")
    before = weights_in("run")
    for keywords, error, reason in [
        ({}, FileExistsError, "--resume"),
        ({"resume": True, "width": 32}, ValueError, "width=16"),
        ({"overwrite": True, "learning_rate": -1}, ValueError, "learning_rate"),
        ({"overwrite": True, "start": "heuristic"}, ValueError, "start must be"),
        ({"resume": True, "out": "elsewhere"}, FileNotFoundError, "no checkpoint"),
    ]:
        with pytest.raises(error, match=reason):
            train(TURKEY, **{"out": "run"} | keywords)
    assert weights_in("run") == before
    train(TURKEY, out="run", steps=1, seed=1, overwrite=True, **TINY)
    assert weights_in("run") != before
    assert Path("run/notes.txt").read_text() == "mine"


def test_after_a_full_disk_it_resumes_with_its_league_and_optimiser(monkeypatch):
    def fill_the_disk(share, _point):
        def no_space(_descriptor):
            raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))

        if share > 0.5:
            monkeypatch.setattr(os, "fsync", no_space)

    with pytest.raises(OSError, match=r"cannot write .*run.*: No space"):
        train(TURKEY, out=Path("run").absolute(), steps=4000, progress=fill_the_disk, **TINY)
    monkeypatch.setattr(os, "fsync", lambda _descriptor: None)
    assert not list(Path("run").glob(".*.part"))
    before = Checkpoint.load(Path("run"))
    run = train(TURKEY, out="run", resume=True, verdict_games=40)
    after = Checkpoint.load(Path("run"))
    assert 2000 < before.steps < 4000 <= run.steps
    assert list(run.curve[: len(before.curve)]) == before.curve
    assert after.optimizer["0.step"] == len(run.curve) - 1 > before.optimizer["0.step"]
    assert len(after.past_selves) == len(run.curve)
    assert np.array_equal(
        after.past_selves[1]["trunk.weight"], before.past_selves[1]["trunk.weight"]
    )
    assert after.start_count == 2


@pytest.mark.parametrize("blow", [signal.SIGINT, signal.SIGKILL])
@pytest.mark.slow
def test_a_stopped_process_resumes(blow):
    flags = [f"--{key.replace('_', '-')}={value}" for key, value in TINY.items()]
    command = [
        sys.executable,
        "-m",
        "turkeypigs_env",
        "train",
        "turkey",
        "--steps=3e5",
        "--out=run",
        *flags,
    ]
    restore = lambda: signal.signal(signal.SIGINT, signal.default_int_handler)  # noqa: E731
    with subprocess.Popen(
        command, env=python_environment(), stderr=subprocess.PIPE, text=True, preexec_fn=restore
    ) as process:
        while not (Path("run/checkpoint.npz").exists() and Checkpoint.load(Path("run")).steps):
            assert process.poll() is None, process.stderr.read()
            time.sleep(0.1)
        with pytest.raises(FileExistsError, match="another process"):
            train(TURKEY, out="run", resume=True)
        process.send_signal(blow)
        said = process.communicate(timeout=60)[1]
    assert ("--resume" in said) == (blow == signal.SIGINT)
    assert "Traceback" not in said
    steps = Checkpoint.load(Path("run")).steps
    assert (
        steps
        < train(TURKEY, out="run", resume=True, steps=steps + 1, verdict_games=4).steps
        < steps + 2000
    )


@pytest.mark.slow
def test_it_can_start_from_pretrained(game):
    run = train(
        game,
        start="pretrained",
        steps=1,
        learning_rate=1e-6,
        num_games=32,
        rollout_steps=1024,
        verdict_games=4,
    )
    assert run.curve[0].win_share > 0.18
    train(game, resume=True, steps=run.steps + 1, verdict_games=4)
    recipe = load_policy(run.policy, game).about["recipe"]
    assert recipe["start"] == "pretrained"
    assert recipe["start_recipe"] == load_policy("pretrained", game).about["recipe"]


@pytest.mark.slow
def test_exploit_finds_the_flaw_of_a_simple_policy():
    result = exploit(
        TURKEY,
        last_legal,
        steps=60_000,
        num_games=128,
        rollout_steps=4096,
        width=16,
        verdict_games=400,
    )
    assert result.evaluation.opponents == "last_legal"
    assert result.gain == pytest.approx(result.evaluation.win_share - 0.25)
    assert 0.4 < result.interval[0] <= result.gain <= result.interval[1]


@pytest.mark.slow
def test_seeds_are_the_runs_that_train_makes_alone():
    result = train_seeds(TURKEY, 2, seed=4, out="many", steps=2000, workers=2, **TINY)
    alone = train(TURKEY, out="one", seed=5, steps=2000, **TINY)
    assert weights_in("many/seed_5") == weights_in("one") != weights_in("many/seed_4")
    spread = result.spreads[-1]
    assert spread.win_shares[1] == alone.verdict[-1].win_share
    assert (spread.mean, spread.deviation) == pytest.approx(
        (np.mean(spread.win_shares), np.std(spread.win_shares, ddof=1))
    )
    longer = train_seeds(TURKEY, 2, seed=4, out="many", steps=3000, resume=True, verdict_games=4)
    assert [len(run.curve) for run in longer.runs] == [len(alone.curve) + 1] * 2
