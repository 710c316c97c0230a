"""A `MovePolicy` under onnxruntime."""

from pathlib import Path

import numpy as np
import onnxruntime
import pytest
import torch
from sb3_contrib import MaskablePPO
from stable_baselines3.common.vec_env import VecNormalize
from testkit import ROOT, TURKEY, VARIANTS, decisions, tiny_model, write_files

from turkeypigs_env import evaluate, load_policy, make_sb3_vec_env
from turkeypigs_env.sb3 import MovePolicy, export_onnx


@pytest.mark.slow
def test_the_file_plays_the_models_moves_at_any_batch_size(game):
    model = MaskablePPO(MovePolicy, make_sb3_vec_env(game, observation="moves"), seed=0)
    for weights in model.policy.parameters():  # New output layers are nearly 0.
        weights.data += 0.1 * torch.randn_like(weights)
    model.save("model.zip")
    export_onnx("model.zip", "model.onnx")
    assert str(ROOT).encode() not in Path("model.onnx").read_bytes()

    session = onnxruntime.InferenceSession("model.onnx")
    options = {"num_players": 5, **VARIANTS[game]}
    seen, masks = decisions(game, 20, 100, observation="moves", **options)
    expected = model.predict(seen, action_masks=masks, deterministic=True)[0]
    for size in (1, 2, 7, len(seen)):
        actions, chances = session.run(
            None, {"observation": seen[:size], "action_mask": masks[:size]}
        )
        rows = np.arange(size)
        assert chances[rows, actions] == pytest.approx(chances[rows, expected[:size]], abs=1e-5)
        assert not chances[masks[:size] == 0].any()
    assert (actions == expected).mean() > 0.99

    bot = f"{ROOT / 'examples/onnx_bot.py'}(path='model.onnx', deterministic=True)"
    flat, _ = decisions(game, 20, 100, **options)
    assert np.array_equal(load_policy(bot, game, **options).act(flat, masks), actions)
    assert evaluate(game, str(ROOT / "examples/onnx_bot.py"), "random", 8).games == 8


def test_what_cannot_be_exported_is_refused_and_no_file_is_lost():
    env = make_sb3_vec_env(TURKEY, observation="moves")
    for model, message in [
        (tiny_model(TURKEY), "takes a model with a MovePolicy"),
        ("heuristic", "takes a model with a MovePolicy"),
        (MaskablePPO(MovePolicy, VecNormalize(env)), "VecNormalize"),
    ]:
        with pytest.raises(ValueError, match=message):
            export_onnx(model, "model.onnx")
    write_files({"model.onnx": "another program's"})
    with pytest.raises(FileExistsError):
        export_onnx(MaskablePPO(MovePolicy, env), "model.onnx")


@pytest.mark.parametrize("spec", ["model.onnx", "MODEL.ONNX(deterministic=True)", "missing.onnx"])
def test_an_onnx_spec_points_to_the_example(spec):
    write_files({"model.onnx": "", "MODEL.ONNX": ""})
    with pytest.raises(ValueError, match=r"examples/onnx_bot\.py"):
        load_policy(spec, TURKEY)
