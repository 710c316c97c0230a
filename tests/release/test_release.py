"""The releases still hold: their games, players, pickles, files, names and flags."""

import json
import pickle
import shutil
from pathlib import Path

import numpy as np
import pins
import pytest
from pins import FIRST as STORED
from testkit import aec, files_in, overlap

import turkeypigs_env as library
from turkeypigs_env.arena.folder import load_results


def recorded(name, release=STORED):
    return json.loads((release / name).read_text())


@pytest.mark.parametrize("setup", pins.SETUPS)
def test_a_seed_gives_the_same_games_and_moves(setup):
    expected = {k: v for k, v in recorded("digests.json").items() if k.startswith(f"{setup}/")}
    del expected[f"{setup}/evaluate"]  # Since 0.2.0, the arena gives each game a deal of its own.
    assert {f"{setup}/{key}": value for key, value in pins.digests(setup).items()} == expected


@pytest.mark.parametrize("setup", pins.SETUPS)
def test_the_networks_see_and_say_the_same(setup):
    arrays = pins.network_arrays(setup)
    with np.load(STORED / "networks.npz") as expected:  # Other CPUs round their sums otherwise.
        for key, slack in (("inputs", 1e-5), ("probabilities", 1e-3)):
            np.testing.assert_allclose(arrays[key], expected[f"{setup}/{key}"], atol=slack)


@pytest.mark.parametrize("release", pins.RELEASES, ids=lambda folder: folder.name)
@pytest.mark.parametrize("interface", pins.INTERFACES)
@pytest.mark.parametrize("again", [False, True], ids=["as stored", "pickled again"])
def test_a_pickled_game_has_the_same_future(game, interface, again, release):
    env = pickle.loads((release / game / f"pickles/{interface}.pkl").read_bytes())
    env = pickle.loads(pickle.dumps(env)) if again else env
    future = pins.digest(pins.play(interface, env, 150))
    assert future == recorded("futures.json", release)[f"{game}/{interface}"]


def test_other_pickles_work(game):
    others = pickle.loads((STORED / game / "pickles/others.pkl").read_bytes())
    assert pins.digest(pins.use_others(game, others)) == recorded("futures.json")[f"{game}/others"]


def test_rules_positions_and_replays_open(game):
    folder = STORED / game
    replay = library.load_replay(folder / "replay.json")
    position = library.load_position(folder / "position.json")
    assert replay.to_data() == recorded(f"{game}/replay.json")
    assert (replay.positions()[20], replay.positions()[-1]["phase"]) == (position, "over")
    assert aec(game, position=position, **replay.setup.keywords).snapshot() == position
    rules = library.load_rules(folder / "rules.toml", game)
    assert aec(game, **rules).setup.keywords == aec(game).setup.keywords


def test_results_open_and_lie_within_todays_intervals(game):
    evaluation, tournament, benchmark = (
        load_results(STORED / game / name) for name in ("evaluation", "tournament", "benchmark")
    )
    assert evaluation == recorded(f"{game}/evaluation/results.json")
    replay = f"{game}/evaluation/replays/game_0000.json"
    assert library.load_replay(STORED / replay).to_data() == recorded(replay)
    for match in (evaluation, *tournament["matches"], benchmark["matches"][0]):
        pairing = match["policy"], match["opponents"]
        again = library.evaluate(game, *pairing, num_players=match["num_players"])
        assert overlap(again.interval, match["interval"])


def test_a_stopped_evaluation_is_kept_until_it_is_overwritten(game):
    before = files_in(shutil.copytree(STORED / game / "stopped", "out"))
    match = game, "heuristic", "random", 128
    with pytest.raises(ValueError, match="earlier versions kept none"):
        library.evaluate(*match, out="out", resume=True)
    assert files_in("out") == before
    assert library.evaluate(*match, out="out", overwrite=True) == library.evaluate(*match)


def test_a_training_run_plays_and_goes_on(game):
    shutil.copytree(STORED / game / "training", "run")
    summary = recorded(f"{game}/training/seed_0/training.json")
    match = summary["verdict"][-1]
    again = library.evaluate(game, "run/seed_0", *map(match.get, ("opponents", "games", "seed")))
    assert overlap(again.interval, match["interval"])
    (run,) = library.train_seeds(game, 1, out="run", resume=True, steps=3000, verdict_games=4).runs
    assert [vars(point) for point in run.curve[: len(summary["curve"])]] == summary["curve"]
    assert run.steps >= 3000
    assert run.recipe.items() >= (summary["recipe"] | {"steps": 3000}).items()
    seeds = json.loads(Path("run/seeds.json").read_text())
    assert seeds.keys() >= recorded(f"{game}/training/seeds.json").keys()


def test_every_released_call_still_fits_its_signature():
    callables = pins.public_callables()
    signatures = recorded("signatures.json", pins.LATEST)
    shown = ("Policy.act", "Policy.probabilities", "Policy.reset")  # Its other methods are private.
    signatures = {
        name: each
        for name, each in signatures.items()
        if name != "sb3" and (name in shown or not name.startswith("Policy."))
    }
    signatures["make_sb3_vec_env"][1][2] = "16"  # The changelog has the upgrade step.
    for name, released in signatures.items():
        now = pins.parameters(callables[name])
        for place, (parameter, kind, default) in enumerate(released):
            if kind == "POSITIONAL_OR_KEYWORD":
                assert now[place][:2] == [parameter, kind], name
            if default is not None:
                assert [parameter, default] in [[each[0], each[2]] for each in now], name
        for parameter, kind, default in now:
            is_new = parameter not in [each[0] for each in released]
            assert not is_new or default is not None or kind.startswith("VAR"), name


def test_every_released_flag_is_still_there():
    now, released = pins.flags(), recorded("flags.json", pins.LATEST)
    assert {flag: now.get(flag) for flag in released} == released
