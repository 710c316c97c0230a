"""Reading and writing SB3 model files. Ours add a JSON note and `VecNormalize`'s statistics."""

import copy
import io
import zipfile
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import cloudpickle
import torch
from gymnasium import spaces
from stable_baselines3.common.base_class import BaseAlgorithm
from stable_baselines3.common.save_util import load_from_zip_file

from turkeypigs_env.policies.normalization import CARRIED_STATISTICS, SAVED_STATISTICS
from turkeypigs_env.support import checks, files, user_code, writing
from turkeypigs_env.support.archives import as_file_error, checked_zip

MAX_MODEL_BYTES = 2_000_000_000
NOTE_FORMAT = 2
_NOTE = "turkeypigs.json"
_NEEDED = ("policy_class", "policy_kwargs", "observation_space", "action_space")
# These tell which observations the model trained on, and so whether it needs VecNormalize.
_CLUES = ("_last_obs", "_last_original_obs", "num_timesteps", "buffer_size", CARRIED_STATISTICS)


def write_model(path: Path, model: BaseAlgorithm, kind: str, note: Mapping[str, Any]) -> None:
    """Save the model with its statistics and a JSON note, which SB3's `load` ignores."""
    contents, model = io.BytesIO(), copy.copy(model)
    normalizer = model.get_vec_normalize_env()
    vars(model)[CARRIED_STATISTICS] = normalizer and (
        model.num_timesteps,
        cloudpickle.dumps(normalizer),
    )
    model.save(contents, exclude=["_last_obs", "_last_original_obs"])  # They would bloat the file.
    with zipfile.ZipFile(contents, "a") as archive:
        archive.writestr(_NOTE, writing.json_bytes({"format": NOTE_FORMAT, "kind": kind, **note}))
    writing.write_atomically(path, contents.getvalue())


def read_note(path: Path, kind: str) -> dict[str, Any] | None:
    """Return the file's note, or None unless `write_model` wrote the file with this `kind`."""
    contents = files.read_bytes(path, MAX_MODEL_BYTES)
    with as_file_error(path, "an SB3 model's"):
        archive = checked_zip(contents, MAX_MODEL_BYTES)
        if _NOTE not in archive.namelist():
            return None
        note = checks.typed(files.parse_json(archive.read(_NOTE).decode()), "its note", dict)
    checks.format_version(note.get("format"), str(path), NOTE_FORMAT)
    return note if note.get("kind") == kind else None


def read_model(path: Path) -> tuple[Mapping[str, Any], Any]:
    """Return (attributes, weights). Unneeded attributes are skipped, as they may not unpickle."""
    user_code.allow_imports_from(Path.cwd())
    contents = files.read_bytes(path, MAX_MODEL_BYTES)
    with as_file_error(path, "an SB3 model's"):
        archive = checked_zip(contents, MAX_MODEL_BYTES)
        saved = files.parse_json(archive.read("data").decode())
        skipped = dict.fromkeys(saved.keys() - {*_NEEDED, *_CLUES})
    try:
        data, weights, _ = load_from_zip_file(io.BytesIO(contents), True, skipped, "cpu")
        if data is None or not data.keys() >= {*_NEEDED}:  # SB3 only warns of a missing class.
            raise ImportError("its policy class, or one of its settings, is gone")
    except user_code.FAILURES as error:
        raise ValueError(
            f"{path} cannot be loaded: {user_code.describe(error)}. If it needs a module of your "
            "own, work in that module's folder or add the folder to PYTHONPATH"
        ) from error
    with as_file_error(path, "an SB3 model's"):
        for key in ("observation_space", "action_space"):
            checks.typed(data[key], key, spaces.Space)
        for key, tensor in checks.typed(weights["policy"], "policy.pth", dict).items():
            checks.typed(tensor, key, torch.Tensor)
        if SAVED_STATISTICS in archive.namelist():
            data[SAVED_STATISTICS] = archive.read(SAVED_STATISTICS)
    return data, weights["policy"]
