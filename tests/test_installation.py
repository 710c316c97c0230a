"""Imports and extras, each in a process of its own."""

import shutil

import pytest
from testkit import installed_copy, run_python

pytestmark = pytest.mark.slow


def test_it_runs_from_a_zip_archive():
    bundle = shutil.make_archive("bundle", "zip", installed_copy().parent)
    code = "import turkeypigs_env as t\nfor spec in 'pretrained', 'expert':\n"
    code += "    t.load_policy(spec, 'pigs')\nprint(t.__file__)"
    assert run_python("-c", code, PYTHONPATH=bundle, NUMBA_CACHE_DIR="cache").startswith(bundle)


def test_playing_and_evaluating_import_neither_torch_nor_graphics():
    loaded = run_python(
        "-c",
        "import sys, testkit, turkeypigs_env\n"
        "for game in testkit.GAMES:\n"
        "    testkit.single(game, opponents='pretrained', render_mode='rgb_array').reset()\n"
        "    turkeypigs_env.evaluate(game, 'pretrained', games=4)\n"
        "print(*sys.modules)",
    ).split()
    assert "turkeypigs_env.players.policy_net.network" in loaded
    assert not {"torch", "PIL", "pygame", "matplotlib", "ray", "starlette"} & set(loaded)


@pytest.mark.parametrize(
    ("missing", "call", "extra"),
    [
        ("stable_baselines3", "t.make_sb3_vec_env(game)", "train"),
        ("sb3_contrib", "t.train(game)", "train"),
        ("PIL", "testkit.aec(game, render_mode='rgb_array').render()", "render"),
        ("ray", "t.evaluate(game, 'random', ray='local')", "ray"),
    ],
)
def test_a_missing_extra_gives_the_line_that_mends_it(missing, call, extra):
    code = (
        f"import sys; sys.modules[{missing!r}] = None\n"
        "import testkit, turkeypigs_env as t; game = testkit.PIGS\n"
        f"try: {call}\n"
        "except ImportError as error: print(error)"
    )
    assert f'pip install "turkeypigs_env[{extra}]"' in run_python("-c", code)
