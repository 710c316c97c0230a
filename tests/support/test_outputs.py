"""Output folders: nothing of anyone's is lost, and a resumed run mixes nothing."""

import errno
import json
import os
import shutil
from pathlib import Path

import pytest
from testkit import PIGS, ROOT, TINY, files_in, last_legal, stop_half_way, write_files

from turkeypigs_env import PolicyError, evaluate, train, train_seeds
from turkeypigs_env.selfplay import many_seeds
from turkeypigs_env.support import writing

SHORT = TINY | {"steps": 1}
RUNS = {
    "arena": lambda **more: evaluate(PIGS, "random", "random", 8, out="out", replays=2, **more),
    "train": lambda **more: train(PIGS, out="out", **SHORT | more),
    "seeds": lambda **more: train_seeds(PIGS, 1, out="out", **SHORT | more),
}


def broken(_observation, _mask):
    raise KeyError


def resumed(policy, overwrite=False):
    """The games that were kept, having checked that the result is that of a new run."""
    told, match = [], (PIGS, policy, "random", 256)
    keywords = {"out": "out", "resume": not overwrite, "overwrite": overwrite}
    result = evaluate(*match, progress=lambda played, _: told.append(played), **keywords)
    assert result == evaluate(*match)
    return told[0]


def interrupt(policy, **keywords):
    with pytest.raises(KeyboardInterrupt):
        evaluate(PIGS, policy, "random", 256, out="out", progress=stop_half_way, **keywords)


@pytest.mark.parametrize("kind", RUNS)
def test_other_files_outlive_a_run_and_its_overwrite(kind):
    names = ["unfinished/notes.npz", "replays/game_mine.json", "replays/game_0007.json", ".lock"]
    names += ["failed_position.json", ".film.0123abcd.part", "tensorboard/events.out.tfevents.1"]
    mine = {prefix + name: "mine" for prefix in ("", "seed_0/") for name in names}
    write_files({f"out/{name}": text for name, text in mine.items()})
    RUNS[kind]()
    RUNS[kind](overwrite=True)
    assert files_in("out").items() >= dict.fromkeys(mine, b"mine").items()
    assert len(list(Path("out").rglob("*.turkeypigs"))) == (kind != "arena")


@pytest.mark.parametrize("overwrite", [False, True])
@pytest.mark.parametrize(
    ("kind", "name"),
    [
        *(("arena", name) for name in ("results.json", "replays/game_0001.json", "unfinished")),
        *(("train", name) for name in ("policy.npz", "curve.png", "tensorboard")),
        *(("seeds", name) for name in ("seeds.json", "seed_0/curve.csv")),
    ],
)
def test_a_file_in_the_way_is_named_and_nothing_is_touched(kind, name, overwrite):
    write_files({f"out/{name}": "mine"})
    with pytest.raises(FileExistsError, match=name):
        RUNS[kind](overwrite=overwrite)
    assert files_in("out") == {name: b"mine"}


def test_an_edited_result_is_replaced_only_when_asked():
    RUNS["arena"]()
    write_files({"out/results.csv": "edited", "out/replays/game_0001.json": "edited"})
    RUNS["arena"](resume=True)
    assert Path("out/results.csv").read_text() == "edited"
    evaluate(PIGS, "random", "random", 8, out="out", overwrite=True)
    assert Path("out/results.csv").read_text().startswith("game,")
    assert files_in("out/replays") == {"game_0001.json": b"edited"}


@pytest.mark.parametrize(
    ("kind", "slip"),
    [
        ("train", {"rival": broken}),
        ("train", {"league": [broken]}),
        ("train", {"progress": 3}),
        ("seeds", {"threads": 0}),
        ("seeds", {"start": "heuristic"}),
        ("seeds", {"league": [broken]}),
    ],
)
@pytest.mark.slow
def test_an_overwrite_that_fails_keeps_the_old_run(kind, slip):
    def results():
        return {name: data for name, data in files_in("out").items() if ".manifest" not in name}

    RUNS[kind]()
    before = results()
    with pytest.raises((ValueError, PolicyError)):
        RUNS[kind](overwrite=True, **slip)
    assert results() == before


def test_an_overwrite_that_fails_keeps_the_old_runs_games():
    interrupt("heuristic")
    with pytest.raises(PolicyError):
        evaluate(PIGS, broken, out="out", overwrite=True)
    assert resumed("heuristic") == 128
    assert not Path("out/failed_position.json").exists()


@pytest.mark.parametrize("kind", RUNS)
def test_a_live_run_keeps_others_out(kind):
    refusals = []

    def intrude(*_):
        with pytest.raises(FileExistsError, match="another process") as refusal:
            RUNS[kind](overwrite=True)
        refusals.append(refusal)

    RUNS[kind](progress=intrude)
    assert refusals


def test_an_interrupted_overwrite_is_resumed():
    RUNS["arena"]()
    interrupt("heuristic", overwrite=True)
    assert resumed("heuristic") == 128
    assert sorted(os.listdir("out"))[2:] == [
        "games.csv",
        "report.html",
        "results.csv",
        "results.json",
        "results.png",
    ]


def test_overwrite_starts_a_plain_run_anew():
    interrupt("heuristic")
    assert resumed("heuristic", overwrite=True) == 0


@pytest.mark.slow
def test_an_interrupted_overwrite_of_seeds_goes_on_with_none_of_the_old_runs():
    train_seeds(PIGS, 2, out="out", **SHORT)
    with pytest.raises(KeyboardInterrupt):
        train_seeds(PIGS, 2, out="out", overwrite=True, progress=stop_half_way, gamma=0.9, **SHORT)
    runs = train_seeds(PIGS, 2, out="out", resume=True, verdict_games=4).runs
    assert [run.recipe["gamma"] for run in runs] == [0.9, 0.9]


@pytest.mark.parametrize("blow", ["full disk", "open file"])
def test_results_are_replaced_all_or_none(blow, monkeypatch):
    def fill_the_disk(_descriptor):
        if list(Path("out").glob(".results.json.*")):
            raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))

    def hold_open(draft, path, replace=os.replace):
        if path.name == "results.json":
            raise PermissionError(errno.EACCES, "Access is denied")
        replace(draft, path)

    def results():
        return {name: data for name, data in files_in("out").items() if "results" in name}

    RUNS["arena"]()
    before = results()
    with monkeypatch.context() as patch:
        patch.setattr(writing, "_PAUSES", [0])
        patch.setattr(os, *(("fsync", fill_the_disk) if "disk" in blow else ("replace", hold_open)))
        with pytest.raises(OSError, match=r"results\.json: (No space|.*close it)"):
            evaluate(PIGS, "heuristic", "random", 256, out="out", overwrite=True)
    assert results() == before
    assert resumed("heuristic") == 256


def test_a_file_that_is_briefly_open_is_waited_for(monkeypatch):
    refusals = [PermissionError(errno.EACCES, "Access is denied")] * 2

    def replace(draft, path, replace=os.replace):
        if refusals:
            raise refusals.pop()
        replace(draft, path)

    monkeypatch.setattr(os, "replace", replace)
    writing.write_atomically("file", b"whole")
    assert files_in(".") == {"file": b"whole"}


def test_the_table_has_a_byte_order_mark_only_if_it_needs_one():
    def café(observation, mask):
        return last_legal(observation, mask)

    for policy, start in ((last_legal, b"game,"), (café, b"\xef\xbb\xbfgame,")):
        evaluate(PIGS, policy, "random", 4, out="out", overwrite=True)
        assert Path("out/results.csv").read_bytes().startswith(start)


@pytest.mark.parametrize("kind", RUNS)
def test_a_folder_with_a_run_needs_resume_or_overwrite(kind):
    RUNS[kind]()
    before = files_in("out")
    with pytest.raises(FileExistsError, match=r"already holds a run.*--resume.*--overwrite"):
        RUNS[kind]()
    assert files_in("out") == before


def test_a_kill_as_results_are_replaced_leaves_none_of_the_old_ones(monkeypatch):
    def note_what_a_kill_would_leave(draft, path, replace=os.replace):
        replace(draft, path)
        texts = [file.read_text() for file in Path("out").glob("results.[cj]*")]
        moments.append({"heuristic" in text for text in texts})

    RUNS["arena"]()
    moments = []
    monkeypatch.setattr(os, "replace", note_what_a_kill_would_leave)
    evaluate(PIGS, "heuristic", "random", 8, out="out", overwrite=True)
    assert {False} in moments
    assert moments[-1] == {True}
    assert {False, True} not in moments


def test_a_released_folder_can_be_overwritten():
    shutil.copytree(ROOT / f"tests/stored/a09fc59/{PIGS}/training", "out")
    shutil.copytree(ROOT / f"tests/stored/a09fc59/{PIGS}/evaluation", "out", dirs_exist_ok=True)
    assert RUNS["seeds"](overwrite=True).runs[0].recipe["width"] == 16
    assert RUNS["arena"](overwrite=True).games == 8


def test_further_seeds_keep_the_earlier_summary():
    RUNS["seeds"]()
    first = files_in("out")
    RUNS["seeds"](seed=7)
    assert json.loads(Path("out/seeds.json").read_text())["seeds"] == [7]
    assert files_in("out")["seeds_0_to_0.json"] == first["seeds.json"]


@pytest.mark.slow
def test_a_node_with_its_own_disk_neither_returns_nor_touches_the_run_there(monkeypatch):
    def on_another_disk(work, tasks, *_):
        for key, task in tasks.items():
            os.rename("out", "ours"), os.rename("theirs", "out")
            result = work(task)
            os.rename("out", "theirs"), os.rename("ours", "out")
            yield key, result

    RUNS["seeds"]()
    theirs = files_in(shutil.copytree("out", "theirs"))
    monkeypatch.setattr(many_seeds, "run_tasks", on_another_disk)
    monkeypatch.setattr(many_seeds, "check_workers", lambda *_: None)
    (new,) = RUNS["seeds"](overwrite=True, gamma=0.9, ray="mock").runs
    (longer,) = RUNS["seeds"](resume=True, steps=new.steps + 1, ray="mock").runs
    assert (longer.recipe["gamma"], longer.curve[:-1]) == (0.9, new.curve)
    assert longer.verdict[0].policy == str(longer.policy)
    assert json.loads(Path("out/seed_0/training.json").read_text())["steps"] == longer.steps
    assert files_in("theirs") == theirs
    assert len(list(Path("out/seed_0/tensorboard").iterdir())) == 2
