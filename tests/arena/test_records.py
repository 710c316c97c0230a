"""`result.records`, games.csv and `aggregate`."""

import csv
import os
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from testkit import PIGS, TURKEY, last_legal

from turkeypigs_env import aggregate, benchmark, compare, evaluate, load_replay, tournament
from turkeypigs_env.arena import benchmarks
from turkeypigs_env.arena.aggregates import bootstrap_errors

AWKWARD = {'=1+1,"Zoë";-2\nx': "random", "#b": "heuristic"}
RUNS = {
    "evaluate": lambda **more: evaluate(TURKEY, "random", "population", 24, **more),
    "with luck": lambda **more: evaluate(PIGS, "random", games=8, adjust_luck=True, **more),
    "compare": lambda **more: compare(PIGS, "random", "heuristic", games=8, **more),
    "tournament": lambda **more: tournament(PIGS, AWKWARD, 8, **more),
    "benchmark": lambda **more: benchmark("heuristic", TURKEY, **more),
}


@pytest.fixture(autouse=True)
def small_benchmark(monkeypatch):
    monkeypatch.setattr(benchmarks, "GAMES_EACH", 20)


@pytest.mark.parametrize("run", RUNS.values(), ids=RUNS)
def test_records_give_back_each_figure_and_survive_in_the_folder(run):
    result = run(out="out")
    frame = pd.DataFrame(result.records)
    assert not frame.duplicated(["policy", "game_number", "seat"]).any()
    for number, match in enumerate(getattr(result, "matches", [result])):
        rows = frame[frame["match"] == number].reset_index(drop=True)
        pd.testing.assert_frame_equal(rows, pd.DataFrame(match.records))
        assert (set(rows["policy"]), len(rows)) == ({match.policy}, match.games)
        assert rows["share"].mean().clip(0, 1) == pytest.approx(match.win_share)
        assert rows.groupby("seat")["share"].mean().clip(0, 1).tolist() == pytest.approx(
            match.by_seat
        )
        assert rows["score"].mean() == pytest.approx(match.mean_score)
        assert rows["eliminated"].sum() == match.eliminations
    saved = pd.read_csv("out/games.csv")
    numbers = ["game_number", "seat", "share", "score"]
    assert list(saved) == list(frame)
    pd.testing.assert_frame_equal(saved[numbers], frame[numbers])
    pd.testing.assert_frame_equal(pd.DataFrame(run(out="out", resume=True).records), frame)


def test_a_row_tells_the_game_that_was_played():
    records = evaluate(TURKEY, "heuristic", "population", 8, out="out", replays=8).records
    for number, seat in zip(records["game_number"], records["seat"], strict=True):
        replay = load_replay(f"out/replays/game_{number:04}.json")
        end, clockwise = replay.positions()[-1]["result"], np.roll(replay.players, -seat)
        assert ", ".join(clockwise) == f"heuristic, {records['opponents'][number]}"
        assert records["score"][number] == end["scores"][seat]
        assert (records["share"][number] > 0) == (seat in end["winners"])


def test_luck_is_what_was_taken_off_the_real_share():
    plain, adjusted = (evaluate(PIGS, "heuristic", games=8, adjust_luck=on) for on in (False, True))
    assert adjusted.records["luck"].any()
    real = adjusted.records["share"] + adjusted.records["luck"]
    assert real == pytest.approx(plain.records["share"])


def test_compared_policies_share_their_game_numbers():
    frame = pd.DataFrame(RUNS["compare"]().records)
    seats = frame.pivot(index="game_number", columns="policy", values="seat")
    assert (seats["random"] == seats["heuristic"]).all()


def test_mixed_tables_have_a_row_for_every_seat_and_names_stay_text():
    result = RUNS["tournament"](out="out")
    mixed = pd.DataFrame(result.records).query("match == 2")
    assert len(mixed) == 4 * result.mixed_games
    shares = mixed.groupby("policy")["share"].mean().to_dict()
    assert shares == pytest.approx({each.policy: each.win_share for each in result.ratings})
    with open("out/games.csv", encoding="utf-8-sig", newline="") as file:
        assert not any(cell.startswith("=") for row in csv.reader(file) for cell in row)


def test_a_forfeit_is_marked():
    records = evaluate(
        PIGS, lambda seen, masks: masks.argmin(1), games=4, on_failure="forfeit"
    ).records
    assert (records["forfeited"].all(), records["share"].any()) == (True, False)


def test_a_users_own_games_file_is_never_replaced():
    os.mkdir("out")
    Path("out/games.csv").write_text("mine")
    with pytest.raises(FileExistsError, match=r"games\.csv was not written by a run"):
        RUNS["evaluate"](out="out", overwrite=True)
    assert Path("out/games.csv").read_text() == "mine"


def test_runs_count_equally_and_their_spread_widens_the_interval():
    alike = [evaluate(TURKEY, "heuristic", games=games, seed=games) for games in (400, 400, 800)]
    result = aggregate(alike)
    assert result.mean == pytest.approx(np.mean([each.win_share for each in alike]))
    apart = aggregate([*alike[1:], evaluate(TURKEY, "random", games=400)])
    assert np.diff(apart.interval) > 2 * np.diff(result.interval)
    assert apart.interval[0] == 0


def test_copies_of_one_run_still_have_the_doubt_of_its_games():
    for one in (evaluate(TURKEY, "heuristic", games=800), RUNS["benchmark"]()):
        assert aggregate([one] * 5).interval == pytest.approx(one.interval, abs=0.015)


@pytest.mark.parametrize("runs", [3, 5, 10])
def test_the_interval_covers_the_true_mean(runs):
    random, held = np.random.default_rng(runs), 0
    for _ in range(100):
        strengths = 0.4 + random.normal(0, 0.05, (runs, 1))
        games = (random.random((runs, 400)) < strengths).astype(float)
        low, high = games.mean() + bootstrap_errors(games)
        held += low <= 0.4 <= high
    assert held >= 91


def test_aggregate_says_what_it_cannot_join():
    one = evaluate(TURKEY, last_legal, games=4)
    for results, message in [
        ([one], "one for each training seed"),
        (one, "must be a list"),
        ([one, 0.3], "evaluate or benchmark"),
        ([one, RUNS["benchmark"]()], "differ in their kind"),
        ([one, evaluate(TURKEY, last_legal, "random", 4)], "differ in their opponents"),
        ([one, evaluate(TURKEY, last_legal, games=4, num_players=3)], "num_players"),
    ]:
        with pytest.raises(ValueError, match=message):
            aggregate(results)
