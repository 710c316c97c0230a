import re
from pathlib import Path

import pytest
from testkit import MODULES, ROOT, TURKEY, run_python

pytestmark = pytest.mark.frameworks


def test_torchrl_collects_masked_games_and_updates():
    moves = re.findall(r"moved by ([\d.]+)", run_python(ROOT / "examples/torchrl_ppo.py"))
    assert len(moves) == 3
    assert all(float(move) > 0 for move in moves)


def test_torchrl_plays_the_aec_environment_to_its_end(game):
    from torchrl.envs import PettingZooWrapper

    episode = PettingZooWrapper(MODULES[game].env(), use_mask=True, seed=0).rollout(5000)
    assert episode["next", "done"][-1]


def test_rllib_trains_and_its_result_enters_the_arena():
    script, out = ROOT / "training/rllib_self_play.py", Path("module").absolute()
    trained = run_python(script, TURKEY, "--iterations=1", "--batch=512", f"--out={out}")
    share = re.search(r"win share ([\d.]+)", trained)[1]
    spec = f"rllib_self_play:Trained(path='{out}')"
    command = ["-m", "turkeypigs_env", "evaluate", TURKEY, spec, "--against=random", "--workers=1"]
    assert re.search(rf"all +{share}", run_python(*command, PYTHONPATH=script.parent))
