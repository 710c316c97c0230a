"""The standard benchmark."""

import json
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from testkit import PIGS, TURKEY

from turkeypigs_env import benchmark, population
from turkeypigs_env.arena import benchmarks
from turkeypigs_env.arena.statistics import share_interval
from turkeypigs_env.cli.main import main
from turkeypigs_env.games import get_game

STANDARD_GAMES = benchmarks.GAMES_EACH


@pytest.fixture(autouse=True)
def small_benchmark(monkeypatch):
    monkeypatch.setattr(benchmarks, "GAMES_EACH", 20)


def test_it_seats_each_held_out_player_and_then_mixes_them(game):
    result, held_out = benchmark("heuristic", game), population(game, "test")
    mixed = [("population(test)", count) for count in get_game(game).player_counts]
    tables = [(match.opponents, match.num_players) for match in result.matches]
    assert (result.version, tables) == ("standard-v1", [*((s, 4) for s in held_out), *mixed])
    met = {name for table in result.matches[-1].records["opponents"] for name in table.split(", ")}
    assert len(met) > 9
    assert met <= set(held_out)

    scores = [(match.win_share - match.par) / (1 - match.par) for match in result.matches]
    assert result.score == pytest.approx(np.mean(scores))
    assert result.worst is result.matches[np.argmin(scores)]
    assert result.interval[0] < result.score < result.interval[1]

    # The interval is widest for a policy that wins half of its games.
    halves = share_interval(np.arange(STANDARD_GAMES) % 2.0)
    even = [replace(match, win_share=0.5, interval=halves) for match in result.matches]
    assert 0.025 < np.diff(replace(result, matches=even).interval) < 0.03


def test_it_says_when_its_rules_are_not_the_standard_ones():
    assert benchmark("random", PIGS, max_turns=2).version == "standard-v1+custom"


def test_the_command_prints_and_saves_the_score(capsys):
    assert main(["benchmark", "heuristic", "--game=turkey", "--workers=1", "--out=out"]) == 0
    result, stored = (
        benchmark("heuristic", TURKEY),
        json.loads(Path("out/results.json").read_text()),
    )
    assert (stored["score"], stored["interval"]) == (result.score, list(result.interval))
    assert stored["worst"]["opponents"] == result.worst.opponents
    for text in (capsys.readouterr().out, Path("out/report.html").read_text()):
        assert f"scores {result.score:.3f}" in text


@pytest.mark.parametrize(("game", "total"), [(TURKEY, 8589), (PIGS, 4340)])
def test_its_games_never_change(game, total):
    """People cite its scores. Other deals or moves need a new version name."""
    assert benchmark("heuristic", game).records["score"].sum() == total
