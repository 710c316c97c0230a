"""SB3's model files. Those that we write also hold a note, and `VecNormalize`'s statistics."""

import copy
import io
import json
import zipfile
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import cloudpickle
import torch
from gymnasium import spaces
from stable_baselines3.common.base_class import BaseAlgorithm
from stable_baselines3.common.save_util import json_to_data

from turkeypigs_env.policies.normalization import CARRIED_STATISTICS, SAVED_STATISTICS
from turkeypigs_env.support import checks, files, user_code, writing
from turkeypigs_env.support.archives import blaming, checked_zip

MAX_MODEL_BYTES = 2_000_000_000
NOTE_FORMAT = 2
_NOTE = "turkeypigs.json"
_NEEDED = ("policy_class", "policy_kwargs", "observation_space", "action_space")
# These tell which observations the model trained on, and so whether it needs VecNormalize.
_CLUES = ("_last_obs", "_last_original_obs", "num_timesteps", "buffer_size", CARRIED_STATISTICS)


def write_model(path: Path, model: BaseAlgorithm, kind: str, note: Mapping[str, Any]) -> None:
    """SB3's `load` passes over our note."""
    contents, model = io.BytesIO(), copy.copy(model)
    normalizer = model.get_vec_normalize_env()
    vars(model)[CARRIED_STATISTICS] = normalizer and (
        model.num_timesteps,
        cloudpickle.dumps(normalizer),
    )
    model.save(contents, exclude=["_last_obs", "_last_original_obs"])  # They are most of its size.
    with zipfile.ZipFile(contents, "a") as archive:
        archive.writestr(_NOTE, writing.json_bytes({"format": NOTE_FORMAT, "kind": kind, **note}))
    writing.write_atomically(path, contents.getvalue())


def read_note(path: Path, kind: str) -> dict[str, Any] | None:
    """None, unless we wrote the file as that kind."""
    contents = files.read_bytes(path, MAX_MODEL_BYTES)
    with blaming(path, "an SB3 model's"):
        archive = checked_zip(contents, MAX_MODEL_BYTES)
        if _NOTE not in archive.namelist():
            return None
        note = checks.typed(files.parse_json(archive.read(_NOTE).decode()), "its note", dict)
    checks.format_version(note.get("format"), str(path), NOTE_FORMAT)
    return note if note.get("kind") == kind else None


def read_model(path: Path) -> tuple[Mapping[str, Any], Any]:
    """Only what play needs, so that a schedule from a module that is absent does no harm."""
    user_code.allow_imports_from(Path.cwd())
    contents = files.read_bytes(path, MAX_MODEL_BYTES)
    with blaming(path, "an SB3 model's"):
        archive = checked_zip(contents, MAX_MODEL_BYTES)
        saved = files.parse_json(archive.read("data").decode())
        wanted = {key: saved[key] for key in (*_NEEDED, *saved.keys() & _CLUES)}
        weights = torch.load(io.BytesIO(archive.read("policy.pth")), "cpu", weights_only=True)
        for key, tensor in weights.items():
            checks.typed(tensor, key, torch.Tensor)
    try:
        data = json_to_data(json.dumps(wanted))
        if missing := [key for key in _NEEDED if key not in data]:  # SB3 has warned, and gone on.
            raise ImportError(f"its {missing[0]} names something that is gone")
    except user_code.FAILURES as error:
        raise ValueError(
            f"{path} needs code that cannot be loaded: {user_code.describe(error)}. If that is "
            "your own module, work in its folder or add that to PYTHONPATH"
        ) from error
    with blaming(path, "an SB3 model's"):
        for key in ("observation_space", "action_space"):
            checks.typed(data[key], key, spaces.Space)
        if SAVED_STATISTICS in archive.namelist():
            data[SAVED_STATISTICS] = archive.read(SAVED_STATISTICS)
    return data, weights
