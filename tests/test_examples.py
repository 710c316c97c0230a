"""The examples, the training scripts and the README's code run, and give what they promise."""

import re
import runpy
import shlex
import sys
from argparse import Namespace
from itertools import product
from pathlib import Path

import pytest
from testkit import PIGS, ROOT, TURKEY

from turkeypigs_env import evaluate, load_policy, load_replay
from turkeypigs_env.cli.main import _parser
from turkeypigs_env.selfplay.recipe import Recipe

pytestmark = pytest.mark.slow


@pytest.fixture
def run(capsys, monkeypatch):
    def run_script(path, *arguments):
        monkeypatch.setattr(sys, "argv", [path, *arguments])
        runpy.run_path(str(ROOT / path), run_name="__main__")
        return capsys.readouterr().out

    return run_script


def shares_in(text):
    return [float(share) for share in re.findall(r"win share ([\d.]*\d)", text)]


def test_random_aec_game(run):
    scores = re.findall(r"score (\d+)", run("examples/random_aec_game.py"))
    assert (
        list(map(int, scores))
        == load_replay("random_game.json").positions()[-1]["result"]["scores"]
    )


def test_parallel_api(run):
    lines = run("examples/parallel_api.py").splitlines()
    assert lines[0].endswith("as the diet | wait | wait")
    assert "wait" not in lines[1]
    assert sum(map(float, re.findall(r": (-?[\d.]+)", lines[-1]))) == pytest.approx(0)


def readmes_code():
    return re.findall(r"```python\n(.*?)```", (ROOT / "README.md").read_text(), re.DOTALL)


@pytest.mark.filterwarnings("error::UserWarning")
def test_the_readmes_gymnasium_code_draws_a_rising_curve(run):
    code = readmes_code()[0].replace("verbose=1", "verbose=1, seed=0")
    Path("shorter.py").write_text(code.replace("80_000", "30_000"))
    printed = run(str(Path("shorter.py").resolve()))
    curve = list(map(float, re.findall(r"ep_rew_mean +\| +(\S+)", printed)))
    assert sum(curve[-3:]) / 3 > sum(curve[:3]) / 3 + 0.1


def test_sb3_in_ten_lines_is_the_readmes_code(run):
    code = readmes_code()[1]
    assert (ROOT / "examples/sb3_in_ten_lines.py").read_text().endswith(code)
    Path("shorter.py").write_text(code.replace("800_000", "20_000").replace("1_000_000", "20_000"))
    assert "That is above par" in run(str(Path("shorter.py").resolve()))
    assert evaluate(TURKEY, "agent.zip", "random", 400).win_share > 0.7


def test_own_policy(run):
    ranking = re.findall(r"^(\w+):", run("examples/own_policy.py"), re.MULTILINE)
    assert ranking == ["heuristic", "hungry_but_wary", "random"]


def test_reading_habits_pays(run):
    assert run("examples/reading_habits.py").startswith("Reader is better than Forgetful")


def test_batch_loop(run):
    shares = list(map(float, run("examples/batch_loop.py").split(":")[1].split()))
    assert sum(shares) == pytest.approx(1, abs=0.005)
    assert shares[0] > shares[3]


def test_the_planner_enters_the_arena_and_beats_random_players(game):
    spec = f"{ROOT / 'examples/planner.py'}(game={game}, playouts=100)"
    assert evaluate(game, spec, "random", games=32).interval[0] > 0.25


def test_the_text_agent_makes_all_its_own_moves(run):
    printed = run("examples/text_agent.py")
    assert len(shares_in(printed)) == printed.count("\n0 of its") == 2


def test_the_text_agent_copes_with_replies_that_are_no_move(game):
    example, prompts = runpy.run_path(str(ROOT / "examples/text_agent.py")), []

    def second_try(prompt):
        prompts.append(prompt)
        return re.search("The moves are: ([^,]+)|$", prompt)[1] or "Let me think."

    learns, mute = (example["TextAgent"](game, ask) for ask in (second_try, lambda prompt: None))
    for agent in (learns, mute):
        evaluate(game, agent, "random", games=4)
    assert learns.random_moves == 0 < learns.moves
    assert mute.random_moves == mute.moves > 0
    assert "Let me think." in prompts[1]


def test_optuna_prunes_trials(run):
    printed = run("examples/optuna_search.py", "--trials=6", "--steps=40000")
    assert int(re.search(r"(\d+) pruned", printed)[1]) > 0
    assert shares_in(printed)[0] > 0.25


def test_every_example_has_a_test():
    tests = "".join(path.read_text() for path in (ROOT / "tests").rglob("test_*.py"))
    assert [
        p.name for p in (ROOT / "examples").glob("*.py") if f"examples/{p.name}" not in tests
    ] == []


def test_the_demo_script(run):
    flags = ["--imitate=5000", "--steps=1", "--players=3", "--opponents=random", "--seed=1"]
    printed = run("training/train_maskable_ppo.py", TURKEY, *flags)
    before, after = shares_in(printed)
    assert after > before + 0.1
    assert printed.count("against heuristic") == 2
    assert load_policy(f"runs/maskable_ppo_{TURKEY}.zip", TURKEY).name.endswith(".zip")


def test_the_baselines_script_trains_and_reports(capsys, tmp_path):
    script = runpy.run_path(str(ROOT / "training/baselines.py"))
    learners = ["flat", "taught_stock", "taught"]
    args = Namespace(size=0.0005, seeds=1, games=8, learners=learners, out=tmp_path)
    for game, learner in product((TURKEY, PIGS), learners):
        script["train_one"](args, game, learner, 0)
    script["report"](args)
    rows = [line.split("|")[1].strip(" *") for line in capsys.readouterr().out.split("\n")[2:7]]
    assert rows == [
        "Happy Turkey Day, untaught",
        "MlpPolicy on flat",
        "Happy Turkey Day, taught by `expert`",
        "stock PPO on flat",
        "MovePolicy with SelfPlay",
    ]
    assert Path("baselines_size_0.0005.png").exists()


def test_one_network_learns_in_all_seats_of_a_batch(run):
    against_random, _ = shares_in(run("training/ppo_on_game_batch.py", "--steps=800000"))
    assert against_random > 0.45


def test_learning_on_aec(run):
    before, after = shares_in(run("training/learn_on_aec.py", "--episodes=3000"))
    assert after > before + 0.1


def test_tuning_moves_the_style(run):
    printed = run("training/tune_heuristic.py", PIGS, "--generations=1")
    tuned = {name: float(value) for name, value in re.findall(r"(\w+)=([\d.]+)", printed)}
    usual = load_policy("heuristic", PIGS).style._asdict()
    assert tuned.keys() == usual.keys()
    factors = [tuned[name] / usual[name] for name in usual]
    assert all(0.7 < factor < 1.4 for factor in factors)
    assert sum(abs(factor - 1) > 0.005 for factor in factors) > len(factors) / 2


def test_the_recipes_are_those_of_the_shipped_policies(game):
    script = runpy.run_path(str(ROOT / "training/pretrained.py"))
    shipped = load_policy("pretrained", game).about["recipe"]
    for stage in reversed(script["STAGES"][game]):
        expected = Recipe.from_keywords(game, stage).to_data() | {"start": shipped["start"]}
        assert {key: shipped[key] for key in expected} == expected
        assert shipped["steps_trained"] >= stage["steps"]
        shipped = shipped["start_recipe"]
    assert (shipped is not None) == (game == PIGS)  # The pigs began by imitation.


@pytest.mark.slow
def test_the_expert_teaches_a_new_network():
    taught = runpy.run_path(str(ROOT / "training/pretrained.py"))["imitate"](100_000, width=32)
    taught.stop_sampling()
    assert evaluate(PIGS, taught, "random", 400).win_share > 0.75


@pytest.mark.slow
def test_the_recipe_of_pretrained_runs_from_end_to_end(game, monkeypatch, capsys):
    size = 0.002 if game == PIGS else 0.0001
    monkeypatch.setattr(sys, "argv", ["pretrained.py", game, f"--size={size}"])
    script = runpy.run_path(str(ROOT / "training/pretrained.py"), run_name="__main__")
    assert "5 players, against heuristic" in capsys.readouterr().out
    made = load_policy(script["start"], game).about["recipe"]
    assert made["steps_trained"] >= size * script["STAGES"][game][-1]["steps"]
    assert made["start_recipe"]["seed"] == 0


PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
PAGES_WITH_COMMANDS = [page for page in PAGES if "\nturkeypigs " in page.read_text()]


@pytest.mark.parametrize("page", PAGES_WITH_COMMANDS, ids=lambda page: page.name)
def test_the_docs_commands_parse(page):
    for command in re.findall(r"^turkeypigs (.*)", page.read_text(), re.MULTILINE):
        assert callable(_parser().parse_args(shlex.split(command, comments=True)).run)


def test_exact_exploitability(run):
    shown = run("examples/exact_exploitability.py", "--positions=1", "--iterations=30")
    gains = dict(zip(*map(str.split, shown.splitlines()), strict=True))
    assert float(gains["CFR"]) < 0.02
    assert float(gains["expert"]) < float(gains["random"])
