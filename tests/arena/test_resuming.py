"""A stopped run goes on only if it is surely the same run."""

import json
import shutil
from pathlib import Path

import pytest
from testkit import PIGS, TINY, TURKEY, files_in, last_legal, stop_half_way, tiny_model, write_files

from turkeypigs_env import compare, evaluate, tournament, train
from turkeypigs_env.cli.main import main

TEAM = {
    "team/bot.py": """
from pathlib import Path
from early import STEP

def play(seen, masks):
    import late
    way = STEP * late.STEP * int((Path(__file__).parent / "way.txt").read_text())
    with open("calls.log", "a") as log:
        log.write("called")
    return (masks if way > 0 else masks.cumsum(axis=-1)).argmax(axis=-1)
""",
    "team/early.py": "STEP = 1",
    "team/late.py": "STEP = 1",
    "team/way.txt": "1",
}


def play(policy, **keywords):
    return evaluate(**{"game": PIGS, "policy": policy, "games": 256, "out": "out"} | keywords)


def interrupt(policy, **keywords):
    with pytest.raises(KeyboardInterrupt):
        play(policy, progress=stop_half_way, **keywords)


def refused(reason, policy, **keywords):
    before = files_in("out")
    with pytest.raises(ValueError, match=f"cannot resume the run in .*{reason}"):
        play(policy, resume=True, **keywords)
    assert files_in("out") == before


@pytest.mark.parametrize(
    ("change", "reason"),
    [
        ({"seed": 1}, "its seed was 0, and is now 1"),
        ({"games": 512}, "its games was 256"),
        ({"opponents": "random"}, "its policies was"),
        ({"num_players": 2}, "its num_players was 4"),
        ({"split_dice": True}, "its split_dice was False"),
        ({"game": TURKEY}, "its game was"),
        ({"on_failure": "forfeit"}, "its on_failure was"),
        ({"replays": 1}, "its replays was 0"),
    ],
)
def test_another_request_is_refused(change, reason):
    interrupt("random")
    refused(reason, "random", **change)


def test_other_weights_in_a_pool_are_refused():
    interrupt("random", opponents=[("random", 1), ("heuristic", 1)])
    refused("weights", "random", opponents=[("random", 1), ("heuristic", 9)])


def test_entries_that_swap_their_names_are_refused():
    with pytest.raises(KeyboardInterrupt):
        tournament(PIGS, {"A": "heuristic", "B": "random"}, 64, out="out", progress=stop_half_way)
    with pytest.raises(ValueError, match="A has changed"):
        tournament(PIGS, {"A": "random", "B": "heuristic"}, 64, out="out", resume=True)


def test_each_file_of_a_bot_is_watched_but_not_its_log():
    write_files(TEAM)
    interrupt("team/bot.py")
    for name, text in TEAM.items():
        write_files({name: text.replace("1", "-1")})
        refused(f"has changed \\({name}\\)", "team/bot.py")
        write_files({name: text})
    told = []
    result = play("team/bot.py", resume=True, progress=lambda played, _: told.append(played))
    assert (told[0], result) == (128, play("team/bot.py", out=None))


@pytest.mark.slow
def test_files_that_only_a_worker_has_read_are_watched_in_a_project_that_has_moved(monkeypatch):
    write_files({f"first/{name}": text for name, text in TEAM.items()})
    monkeypatch.chdir("first")
    interrupt("team/bot.py", workers=2)
    monkeypatch.chdir(shutil.move(Path.cwd(), Path.cwd().with_name("second")))
    write_files({"team/late.py": "STEP = -1"})
    refused(r"late\.py", "team/bot.py")
    write_files(TEAM)
    assert play("team/bot.py", resume=True).games == 256


@pytest.mark.slow
def test_a_file_that_changes_during_a_run_stops_it():
    def edit(played, _total):
        write_files({"team/late.py": f"STEP = {played + 1}"})

    write_files(TEAM)
    with pytest.raises(ValueError, match=r"late\.py.* was changed during the run"):
        evaluate(PIGS, "team/bot.py", games=1024, workers=2, progress=edit)


def test_an_object_cannot_be_told_from_another():
    interrupt(last_legal)
    refused("cannot be told", last_legal)


def test_a_model_is_known_by_its_weights():
    tiny_model(PIGS, seed=1).save("model.zip")
    interrupt("model.zip")
    tiny_model(PIGS, seed=2).save("model.zip")
    refused(r"has changed \(weights\)", "model.zip")
    tiny_model(PIGS, seed=1).save("model.zip")
    assert play("model.zip", resume=True) == play("model.zip", out=None)


@pytest.mark.parametrize(
    "run",
    [
        lambda **more: evaluate(PIGS, "random", games=8, **more),
        lambda **more: compare(PIGS, "random", "heuristic", games=8, **more),
        lambda **more: tournament(PIGS, ["random", "heuristic"], 8, **more),
    ],
    ids=["evaluate", "compare", "tournament"],
)
def test_resume_starts_a_run_that_is_not_there_and_gives_one_that_has_ended(run):
    first = run(out="out", resume=True)
    before, told = files_in("out"), []
    assert run(out="out", resume=True, progress=lambda *done: told.append(done)) == first
    assert (files_in("out"), told) == (before, [])


def test_the_command_resumes(capsys):
    interrupt("random")
    line = ["evaluate", "pigs", "random", "--games=256", "--workers=1", "--out=out"]
    assert main(line) == 1
    assert "--resume" in capsys.readouterr().err
    assert main([*line, "--resume"]) == 0
    stored = json.loads(Path("out/results.json").read_text())
    assert stored["mean_score"] == play("random", out=None).mean_score


@pytest.mark.slow
def test_training_goes_on_only_against_the_same_opponent():
    def run(**more):
        return train(PIGS, out="out", **TINY | more)

    write_files(TEAM)
    first = run(steps=1, league="team/bot.py")
    write_files({"team/late.py": "STEP = -1"})
    with pytest.raises(ValueError, match=r"bot\.py has changed \(team/late\.py\)"):
        run(steps=first.steps + 1, resume=True)
    write_files(TEAM)
    assert run(steps=first.steps + 1, resume=True).steps > first.steps
    run(steps=1, league=[last_legal], overwrite=True)
    with pytest.raises(ValueError, match="cannot be told"):
        run(league=[last_legal], resume=True)
