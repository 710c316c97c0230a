"""`adjust_luck`: the same games and the same mean, with less noise."""

import json
from pathlib import Path

import numpy as np
import pytest
from testkit import PIGS, TURKEY, VARIANTS, stop_half_way

from turkeypigs_env import compare, evaluate, load_policy
from turkeypigs_env.arena.evaluation import duel
from turkeypigs_env.arena.luck import LuckRemover
from turkeypigs_env.arena.matches import Chunk, play_chunk
from turkeypigs_env.cli.main import main
from turkeypigs_env.games import seeds
from turkeypigs_env.policies.expert import Expert
from turkeypigs_env.policies.scripted import RandomPolicy

pytestmark = pytest.mark.slow


def test_the_same_games_give_a_narrower_interval(game):
    plain, adjusted = (
        evaluate(game, "heuristic(greedy)", "heuristic(cautious)", 200, adjust_luck=each)
        for each in (False, True)
    )
    assert plain.luck is None
    assert adjusted.win_share + adjusted.luck == pytest.approx(plain.win_share)
    assert adjusted.mean_score == plain.mean_score
    assert np.diff(adjusted.interval) < 0.8 * np.diff(plain.interval)
    assert np.mean(adjusted.by_seat) == pytest.approx(adjusted.win_share)


def luck_by_round(game, policy, opponents, rounds):
    options = {"num_players": 3, **VARIANTS[game]}
    first, other = (load_policy(spec, game, **options) for spec in (policy, opponents))
    match = duel(first.setup, [first, other], 3 * rounds, 0)
    chunk = Chunk(seeds.expand(0, 3 * rounds), match.lineups, measures_luck=True)
    return play_chunk(match.setup, match.policies, chunk).luck.reshape(rounds, 3).mean(axis=1)


def errors_from_zero(luck):
    return abs(luck.mean()) / luck.std() * len(luck) ** 0.5


def test_luck_has_mean_zero_with_a_useless_network(game, monkeypatch):
    packed = Expert.packed_weights

    def shuffled(expert):
        random = np.random.default_rng(0)
        expert.weights = {n: random.permuted(a) for n, a in expert.weights.items()}
        return packed(expert)

    monkeypatch.setattr(Expert, "packed_weights", shuffled)
    luck = luck_by_round(game, "heuristic(maverick)", "random", 100)
    assert luck.std() > 0.02
    assert errors_from_zero(luck) < 3


def test_false_probabilities_would_show(game, monkeypatch):
    assert errors_from_zero(luck_by_round(game, "random", "heuristic", 40)) < 3
    good = load_policy("heuristic", game, num_players=3, **VARIANTS[game])
    monkeypatch.setattr(
        RandomPolicy,
        "action_weights",
        lambda _self, *decisions: good.action_weights(*decisions) + 0.05 * decisions[1],
    )
    assert errors_from_zero(luck_by_round(game, "random", "heuristic", 40)) > 3


def test_luck_counts_as_far_as_it_explained_earlier_rounds():
    random = np.random.default_rng(0)
    luck, noise = random.normal(0, 0.3, (2, 2000, 4))
    for weight in (0, 0.5, 1):
        shares = 0.3 + weight * luck + noise / 10
        whole, remover = LuckRemover().adjust(shares, luck), LuckRemover()
        assert whole[100:].std() == pytest.approx(0.03, rel=0.05)
        parts = [remover.adjust(shares[part], luck[part]) for part in np.s_[:7, 7:]]
        np.testing.assert_allclose(np.vstack(parts), whole)
    shares[50] += 1
    changed = LuckRemover().adjust(shares, luck)
    assert changed[50] - 1 == pytest.approx(whole[50])
    assert (changed[51] != whole[51]).all()


def test_a_run_resumes_and_is_not_taken_for_a_plain_one():
    run = {"game": PIGS, "policy": "pretrained", "games": 160, "adjust_luck": True}
    with pytest.raises(KeyboardInterrupt):
        evaluate(**run, out="out", progress=stop_half_way, replays=1)
    assert evaluate(**run, out="out", resume=True, replays=1) == evaluate(**run, workers=2)
    assert len(list(Path("out/replays").iterdir())) == 1
    assert "--adjust-luck" in Path("out/report.html").read_text()
    assert json.loads(Path("out/results.json").read_text())["luck"] != 0
    with pytest.raises(ValueError, match="its adjust_luck was True"):
        evaluate(**run | {"adjust_luck": False}, out="out", resume=True, replays=1)
    with pytest.raises(ValueError, match="adjust_luck must be True or False"):
        evaluate(**run | {"adjust_luck": "no"})


def test_a_comparison_is_clear_sooner():
    rivals = (TURKEY, "heuristic", "heuristic(greedy)")
    plain, adjusted = compare(*rivals), compare(*rivals, adjust_luck=True)
    assert plain.better == adjusted.better == "heuristic"
    assert adjusted.games < plain.games
    assert adjusted.interval[0] < adjusted.difference < adjusted.interval[1]


def test_the_commands_say_that_luck_was_taken_off(capsys):
    flags = ["--adjust-luck", "--games=8", "--workers=1"]
    assert main(["evaluate", "pigs", "heuristic", *flags]) == 0
    assert "was luck" in capsys.readouterr().out
    assert main(["compare", "pigs", "heuristic", "random", *flags]) == 0
    assert "Luck has been taken off" in capsys.readouterr().out
