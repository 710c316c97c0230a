"""Policies as they are typed for the arena: a spec, `name=spec`, or a pattern of files."""

import glob
import re
from typing import Any

from turkeypigs_env.policies.loading import names_a_policy

_LIKE_A_NAME = re.compile(r"[^=/\\(]+=.+")


def read_entry(typed: str) -> Any:
    """What is a spec as it stands, such as runs/lr=0.1/model.zip, has no name."""
    from turkeypigs_env.arena.entries import Named

    if names_a_policy(typed):
        return typed
    signs = (match.start() for match in re.finditer("=", typed))
    at = next((at for at in signs if names_a_policy(typed[at + 1 :])), None)
    if at is None and _LIKE_A_NAME.fullmatch(typed):  # Its spec will be refused, with a hint.
        at = typed.index("=")
    return typed if at is None else Named(typed[:at], typed[at + 1 :])


def read_entries(typed: list[str]) -> list[Any]:
    """Windows' shells leave bots/*.py as it is."""
    found = (sorted(glob.glob(each)) if "*" in each else [] for each in typed)
    return [
        read_entry(e) for each, files in zip(typed, found, strict=True) for e in files or [each]
    ]
