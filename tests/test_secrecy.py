"""No bot or planner can know the cards from elsewhere, and nothing private is shared or run."""

import copy
import csv
import json
import pickle
from pathlib import Path

import numpy as np
import pytest
from testkit import MODULES, TURKEY, advanced, aec, tiny_model, write_files

from turkeypigs_env import GameBatch, compare, evaluate, load_policy, load_replay, tournament
from turkeypigs_env.arena.reports import as_csv
from turkeypigs_env.games import seeds


def decks_in(folder):
    replays = map(load_replay, sorted(Path(folder, "replays").iterdir()))
    return [(tuple(each.position["deck"]), each.players) for each in replays]


def test_every_game_has_its_own_deal_and_the_seats_are_balanced():
    tournament(TURKEY, ["heuristic", "random"], 16, out="out", replays=1000)
    games = decks_in("out")
    assert len({deck for deck, _ in games}) == len(games) > 32
    assert [players.index("heuristic") for _, players in games[:16]] == [0, 1, 2, 3] * 4


def test_compare_gives_both_policies_the_same_deals():
    compare(TURKEY, "heuristic", "random", games=8, out="out", replays=8)
    decks = [deck for deck, _ in decks_in("out")]
    assert (decks[:8], len(set(decks))) == (decks[8:], 8)


def test_no_large_seed_gives_the_chance_of_another_purpose_or_match():
    large = [0, 1, 2**32, 2**32 + 1, 2**64, 2**64 + 1, 2**128, 2**128 + 1]
    drawn = [seeds.expand(seed, 1) for seed in large] + [
        seeds.derive(purpose, seed, 1, number)
        for purpose in ("deals", "learning curve", "verdict")
        for seed in large
        for number in (0, 1)
    ]
    assert len(np.unique(drawn)) == len(drawn)


@pytest.mark.parametrize("seed", [0, list(range(200))], ids=["one", "a list"])
def test_imagined_games_share_no_future_with_those_that_they_came_from(seed):
    def next_cards(batch):
        return np.array([batch.snapshot(index)["deck"][:5] for index in range(200)])

    real = GameBatch(TURKEY, 200, seed=seed)
    seen = real.reset().observations
    guessed = GameBatch.from_observations(TURKEY, seen, seed=seed)
    child = real.fork(range(200), seed)
    lineage = [real, guessed, child, child.fork(range(200), seed), guessed.fork(range(200), seed)]
    for first, second in ((0, 1), (0, 2), (0, 3), (2, 3), (1, 4)):
        assert (next_cards(lineage[first]) == next_cards(lineage[second])).mean() < 0.26
    streams = [batch._live.records["streams"][:, 1] for batch in lineage[:4]]
    assert len(np.unique(streams)) == 800


@pytest.mark.parametrize("clone", [copy.deepcopy, lambda env: pickle.loads(pickle.dumps(env))])
def test_copies_that_are_reset_without_a_seed_deal_their_own_games(clone):
    def dealt(env, **seed):
        env.reset(**seed)
        return json.dumps(env.snapshot())

    for env in (advanced(aec(TURKEY), 5), MODULES[TURKEY].parallel_env()):
        env.reset(seed=0)
        assert len({dealt(clone(env)) for _ in range(6)}) == 6
        assert dealt(clone(env), seed=3) == dealt(env, seed=3)


def test_the_report_has_no_folder_and_no_source_of_an_entry(tmp_path):
    write_files({"private/bot.py": "def play(seen, masks):\n    return 1 / 0  # my-password"})
    entries = [str(tmp_path / "private/bot.py"), "random"]
    tournament(TURKEY, entries, 4, on_failure="forfeit", out="out")
    page = Path("out/report.html").read_text()
    assert "ZeroDivisionError" in page
    assert [each for each in ("my-password", "private", tmp_path.name) if each in page] == []
    assert "my-password" in Path("out/results.json").read_text()


@pytest.mark.parametrize("name", ["=1+1", "a;=1+1", 'a;"@b', "a\t-1", "a\n+1", "a; =1", ";=;="])
@pytest.mark.parametrize("delimiter", ",;\t")
def test_no_cell_is_a_formula_however_a_spreadsheet_splits(name, delimiter):
    lines = as_csv([{"game": "x", "policy": name, "gain": 1}]).decode().splitlines()
    cells = [cell for row in csv.reader(lines, delimiter=delimiter) for cell in row]
    assert [cell for cell in cells if cell.strip().startswith(tuple("=+-@"))] == []


class Trap:
    def __reduce__(self):
        return open, (str(Path("sprung").absolute()), "w")


@pytest.mark.parametrize(
    ("file", "spec"),
    [
        ("policy.npz", "policy.npz"),
        ("POLICY.NPZ", "POLICY.NPZ"),
        ("run/policy.npz", "run"),
        ("policy.npz.zip", "policy.npz"),
    ],
)
def test_a_file_with_the_name_of_one_of_ours_runs_no_code(file, spec):
    model = tiny_model(TURKEY)
    model.policy_kwargs = {"trap": Trap()}
    model.save("model.zip")
    Path("run").mkdir()
    Path("model.zip").rename(file)
    with pytest.raises(ValueError, match=r"is not a policy file|there is no policy"):
        evaluate(TURKEY, spec, games=4)
    assert not Path("sprung").exists()


def test_no_file_takes_the_name_of_a_built_in_player():
    names = ["random", "heuristic", "search", "pretrained", "expert"]
    for name in names:
        tiny_model(TURKEY).save(name)
    assert not any(load_policy(name, TURKEY).is_sb3 for name in names)
    assert load_policy("expert.zip", TURKEY).is_sb3
