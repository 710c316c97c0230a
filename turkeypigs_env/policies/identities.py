"""Whether a policy is still the one that a stopped run has played with."""

from typing import Any

from turkeypigs_env.policies.base import Policy
from turkeypigs_env.policies.files_read import WRITTEN, hash_now
from turkeypigs_env.policies.hosted import Hosted


def check_unchanged(policy: Policy, saved: Any) -> None:
    """Raise with the reason, unless it is. `saved` is the `identity` that the run kept."""
    if (now := policy.identity()) is None or not isinstance(saved, dict):
        raise ValueError(
            f"whether {policy.name} has changed cannot be told. That needs a bot to be given as "
            "its file, such as bot.py, both times"
        )
    for part in now | saved:
        # A file that the bot reads only in play has not been read yet.
        if saved.get(part) not in (WRITTEN, now.get(part) or hash_now(part)):
            raise ValueError(f"{policy.name} has changed ({part})")
    if isinstance(policy, Hosted):
        policy.player.note_files(saved)
