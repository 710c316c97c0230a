"""The manual's recipes are short, use public names, and run. Here they train for fewer steps."""

import ast
import importlib
import re

import pytest
from testkit import ROOT

PAGE = (ROOT / "docs/recipes.md").read_text()
RECIPES = dict(re.findall(r"^## ([^\n]+)\n.*?```python\n(.*?)```", PAGE, re.DOTALL | re.MULTILINE))
# For each recipe, a check of the numbers that it prints and of its variables.
CHECKS = {
    "Your own observations": lambda shown, **_: shown[0] > 0.35,
    "Mixed player counts": lambda shown, **_: len(shown) == 3 and shown[0] > shown[2],
    "Start positions": lambda shown, **_: shown[1] > shown[0],
    "Your own reward": lambda model, **_: len({each["r"] for each in model.ep_info_buffer}) > 10,
    "A text agent": lambda shown, **_: 0 <= shown[0] < 1,
    "Stopping early, and Optuna": lambda shown, arena, **_: (
        shown[0] >= 0.5 and arena.curve[-1].steps < 200_000
    ),
    "Export to ONNX": lambda shown, **_: shown[0] > 0.99,
    "House rules": lambda shown, **_: shown[0] > 0.6 and shown[1] > 0.2,
}


@pytest.mark.parametrize("title", RECIPES | CHECKS)
def test_a_recipe_is_short_and_imports_public_names(title):
    assert len(RECIPES[title].splitlines()) <= 15
    for node in ast.walk(ast.parse(RECIPES[title])):
        if isinstance(node, ast.ImportFrom) and node.module.startswith("turkeypigs_env"):
            assert node.module in ("turkeypigs_env", "turkeypigs_env.sb3")
            public = importlib.import_module(node.module).__all__
            assert {alias.name for alias in node.names} <= set(public)
        assert not (isinstance(node, ast.Attribute) and node.attr.startswith("_"))


@pytest.mark.slow
@pytest.mark.parametrize("title", RECIPES)
def test_a_recipe_runs(title):
    code = re.sub(r"\b(\d[\d_]*)0_000\b", r"\1_000", RECIPES[title])  # A tenth of the steps.
    code = re.sub(r"(games|replays)=200", r"\1=20", code)
    shown = []
    variables = {"shown": shown, "print": shown.append, "__name__": "__main__"}
    exec(code, variables)
    assert CHECKS[title](**variables), shown
