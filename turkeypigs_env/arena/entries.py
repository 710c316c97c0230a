"""Loading, naming and checking a run's policies before any game, reporting all problems at once."""

import contextlib
import os
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from turkeypigs_env.arena.forfeits import Guard, practice_game
from turkeypigs_env.bots.batches import UserPolicy
from turkeypigs_env.bots.remote import RemoteBot, remote_from_policy
from turkeypigs_env.games.setup import Setup
from turkeypigs_env.policies.base import Policy, PolicyError, WrongGameError
from turkeypigs_env.specs import load_isolated
from turkeypigs_env.support import checks

MAX_NAME_LENGTH = 100


@dataclass(frozen=True)
class Named:
    """A spec with the name that results give it."""

    name: str
    spec: Any


def is_text(spec: Any) -> bool:
    return isinstance(spec.spec if isinstance(spec, Named) else spec, str | os.PathLike)


def load_entries(
    setup: Setup, specs: Sequence[Any], guard: Guard, trial: bool
) -> tuple[list[Policy], Exception | None]:
    """With `trial`, each user's bot first plays a practice game, unless it may forfeit.

    The trial games' error is returned. It waits until there is a folder to save its position in.
    """
    policies, problems, names = [], [], set[str]()
    for spec in specs:
        try:
            policy = _load(setup, spec, guard, names)
            policies.append(policy)
            if trial and policy.can_fail and not guard.forfeits:
                _try(policy, guard.move_time)
        except (ValueError, PolicyError) as error:
            problems.append(error)
    listed = "\n- ".join([f"{len(problems)} entries cannot play:", *map(str, problems)])
    if not all(isinstance(each, PolicyError) for each in problems):
        raise problems[0] if len(problems) == 1 else ValueError(listed)
    if len(problems) > 1:
        problems[0].args = (listed,)
    return policies, problems[0] if problems else None


def _load(setup: Setup, spec: Any, guard: Guard, taken: set[str]) -> Policy:
    """Load a spec. If it is `Named`, its name must not be `taken`, and is added to those."""
    if not isinstance(spec, Named):
        policy = load_isolated(setup, spec, guard.move_time, guard.is_on)
        if guard.move_time:
            policy.close()  # The run starts its process again, with a practice game.
        return policy
    name = checks.typed(spec.name, "an entry's name", str).strip()
    if not 0 < len(name) <= MAX_NAME_LENGTH:
        raise ValueError(f"a name has 1 to {MAX_NAME_LENGTH} characters, not {checks.shown(name)}")
    if name in taken:
        raise ValueError(f"two entries are named {name}")
    taken.add(name)
    try:
        policy = _load(setup, spec.spec, guard, taken)
    except WrongGameError:  # Left unwrapped, so that `benchmark` can skip that game.
        raise
    except ValueError as error:
        raise ValueError(f"{name}: {error}") from error
    policy.name = name
    return policy


def _try(policy: Policy, move_time: float | None) -> None:
    """Play a practice game in a process that then ends, so that the bot is left as it was."""
    if isinstance(policy, UserPolicy):
        policy.adapts = True
    try:
        bot = policy if isinstance(policy, RemoteBot) else remote_from_policy(policy, move_time)
    except ValueError:  # An object that cannot be sent to another process just skips the trial.
        return
    with contextlib.closing(bot):
        try:
            practice_game(bot)
        except KeyboardInterrupt as stop:
            stop.add_note(f"{policy.name} was being tried.")
            raise


def with_unique_names(policies: Sequence[Policy]) -> Sequence[Policy]:
    taken: set[str] = set()
    for policy in policies:
        name, count = policy.name, 1
        while policy.name in taken:
            count += 1
            policy.name = f"{name} #{count}"
        taken.add(policy.name)
    return policies
