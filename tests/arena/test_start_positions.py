"""Measuring from positions, such as the mistakes that a review saves."""

from pathlib import Path

import pytest
from testkit import TURKEY, VARIANTS, advanced, aec, cards, turkey_position

from turkeypigs_env import compare, evaluate, load_position, load_replay, review_habits
from turkeypigs_env.cli.main import main


def test_the_policy_takes_the_seat_that_is_to_act():
    hands = [cards(), cards(), cards(corn=6, beer=6), cards()]
    position = turkey_position(hands, farmer=2, fat=[9, 9, 0, 9])
    result = evaluate(TURKEY, "heuristic", games=40, start_positions=[position])
    assert (result.win_share, result.by_seat) == (1, (None, None, 1, None))


def test_workers_and_luck_change_no_game(game):
    positions = [advanced(aec(game, seed), 21).snapshot() for seed in range(5)]

    def measure(**keywords):
        return evaluate(game, "heuristic", games=1100, start_positions=positions, **keywords)

    assert measure().by_seat == measure(workers=2).by_seat
    plain, adjusted = (
        evaluate(game, "heuristic", games=40, start_positions=positions, adjust_luck=adjusts)
        for adjusts in (False, True)
    )
    assert adjusted.win_share + adjusted.luck == pytest.approx(plain.win_share)


def test_a_reviews_worst_mistakes_are_measured_under_their_own_rules(game, capsys):
    rules = VARIANTS[game]
    evaluate(game, "random", games=4, out="run", replays=4, **rules)
    habits = review_habits("run")
    costs = [move.cost for _, move in habits.mistakes]
    assert costs == sorted(costs, reverse=True)
    assert len(costs) == sum(habit.count for habit in habits.kinds)
    paths = habits.save_positions("drill", worst=7)
    assert list(map(load_position, paths)) == [move.position for _, move in habits.mistakes[:7]]
    assert habits.save_positions("drill", worst=3) == paths[:3]
    assert len(list(Path("drill").iterdir())) == 7

    assert main(["review", "run", "--worst=7", "--out=again"]) == 0
    assert {path.name for path in Path("again").iterdir()} == {path.name for path in paths}
    result = compare(game, "heuristic", "random", games=400, start_positions="drill", **rules)
    assert result.difference > 0
    assert [match.start_positions for match in result.matches] == [7, 7]
    assert main(["evaluate", game, "random", "--start-positions=drill"]) != 0
    assert "is a position of other rules" in capsys.readouterr().err


def test_a_run_from_positions_claims_no_par_and_resumes_only_with_the_same_ones(capsys):
    advanced(aec(TURKEY), 12).snapshot().save("start.json")
    line = "evaluate turkey random --games 40 --workers 1 --start-positions start.json --out run"
    assert main([*line.split(), "--replays=1"]) == 0
    printed, page = capsys.readouterr().out, Path("run/report.html").read_text()
    assert "from 1 start position" in printed
    assert " par " not in printed
    assert "--start-positions start.json" in page
    (replay,) = map(load_replay, Path("run/replays").iterdir())
    assert replay.positions()[0]["hands"] == load_position("start.json")["hands"]
    assert main([*line.split(), "--replays=1", "--resume"]) == 0
    advanced(aec(TURKEY), 18).snapshot().save("start.json")
    assert main([*line.split(), "--replays=1", "--resume"]) != 0
    assert "start_positions" in capsys.readouterr().err
