"""The manual's recipes are short, use public names, and run. Here they train for fewer steps."""

import ast
import importlib
import re
import shlex
import sys
from pathlib import Path

import pytest
from testkit import ROOT

from turkeypigs_env import evaluate
from turkeypigs_env.arena import benchmarks

PAGE = (ROOT / "docs/recipes.md").read_text()
RECIPES = dict(re.findall(r"^## ([^\n]+)\n.*?```python\n(.*?)```", PAGE, re.DOTALL | re.MULTILINE))


def the_zoo_has_trained(**_):
    (path,) = Path().glob(re.search(r"turkeypigs evaluate turkey (logs\S+)", PAGE)[1])
    return evaluate("turkey", path, "random", 400).interval[0] > 0.25


# For each recipe, a check of what it prints and of its variables.
CHECKS = {
    "Your own features": lambda shown, **_: shown[0] > 0.35,
    "Your own reward": lambda model, **_: len({each["r"] for each in model.ep_info_buffer}) > 10,
    "A curriculum": lambda shown, **_: len(shown) == 3 and shown[0] > shown[2] > 0.2,
    "Practice on mistakes": lambda shown, **_: shown[1] > shown[0],
    "One network in all seats": lambda shown, **_: shown[0] > 0.35,
    "Stopping early": lambda shown, arena, **_: shown[0] >= 0.5 and arena.curve[-1].steps < 200_000,
    "Optuna": lambda shown, study, **_: shown[0] > min(trial.value for trial in study.trials),
    "RL Zoo": the_zoo_has_trained,
    "Several seeds for a paper": lambda summary, **_: (
        summary.interval[0] < min(summary.runs) < max(summary.runs) < summary.interval[1]
        and Path("benchmark_1/games.csv").exists()
    ),
    "Export to ONNX": lambda shown, **_: shown[0] > 0.99,
    "A text agent": lambda shown, **_: 0 <= shown[0] < 0.5,
    "A contest": lambda shown, result, **_: (
        shown[0] == "House"
        and result.forfeits["Dieter"] > 0 == result.forfeits["Dice"]
        and "Dieter" in Path("cup/report.html").read_text()
    ),
    "House rules": lambda shown, **_: shown[0] > 0.6 and shown[1] > 0.2,
}
# These replacements apply in order, so the last one sees the steps that the first has cut.
SHORTER = {
    r"\b(\d[\d_]*)0_000\b": r"\1_000",  # A tenth of the steps.
    r"(games|replays)=200": r"\1=20",
    r"games=40\b": "games=8",
    r"create_study\(": "create_study(sampler=optuna.samplers.RandomSampler(0), ",
    r"n_trials=8": "n_trials=2",
    r"seed in range\(5\)": "seed in range(2)",
    r"learn\(50_000\)": "learn(10_000)",
}


@pytest.mark.parametrize("title", RECIPES | CHECKS)
def test_a_recipe_is_short_and_imports_public_names(title):
    longest = 30 if title == "One network in all seats" else 15  # That one is a whole algorithm.
    assert len(RECIPES[title].splitlines()) <= longest
    for node in ast.walk(ast.parse(RECIPES[title])):
        if isinstance(node, ast.ImportFrom) and node.module.startswith("turkeypigs_env"):
            assert node.module in ("turkeypigs_env", "turkeypigs_env.sb3")
            public = importlib.import_module(node.module).__all__
            assert {alias.name for alias in node.names} <= set(public)
        assert not (isinstance(node, ast.Attribute) and node.attr.startswith("_"))


@pytest.mark.slow
@pytest.mark.parametrize("title", RECIPES)
def test_a_recipe_runs(title, monkeypatch):
    import torch

    code = RECIPES[title]
    for pattern, shorter in SHORTER.items():
        code = re.sub(pattern, shorter, code)
    monkeypatch.setattr(benchmarks, "GAMES_EACH", 20)
    if title == "RL Zoo":
        Path("zoo.py").write_text(code)
        command = re.search(r"python (zoo\.py.*)", PAGE)[1]
        monkeypatch.setattr(sys, "argv", [*shlex.split(command), "--seed=0"])
    torch.manual_seed(0)
    shown = []
    variables = {"shown": shown, "__name__": "__main__"}
    variables["print"] = lambda *values: shown.extend(values)
    exec(code, variables)
    assert CHECKS[title](**variables), shown
