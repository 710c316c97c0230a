"""Loading, naming and checking a run's policies before any game, reporting all problems at once."""

import contextlib
import os
from collections.abc import Mapping, Sequence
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


def as_list(policies: Any) -> Any:
    return (
        [Named(*each) for each in policies.items()] if isinstance(policies, Mapping) else policies
    )


class Entries:
    def __init__(
        self, setup: Setup, specs: Sequence[Any], guard: Guard, trial: bool = False
    ) -> None:
        """With `trial`, each user's bot first plays a practice game, unless it may forfeit."""
        self.policies: list[Policy] = []
        self._setup, self._guard = setup, guard
        self._problems: list[Exception] = []
        self._names: set[str] = set()
        for spec in specs:
            try:
                policy = self._load_named(spec) if isinstance(spec, Named) else self._load(spec)
                self.policies.append(policy)
                if trial and policy.can_fail and not guard.forfeits:
                    _try(policy, guard.move_time)
            except (ValueError, PolicyError) as error:
                self._problems.append(error)
        if not all(isinstance(each, PolicyError) for each in self._problems):
            raise self._problems[0] if len(self._problems) == 1 else ValueError(self._listed())

    def _listed(self) -> str:
        lines = (f"- {problem}" for problem in self._problems)
        return "\n".join([f"{len(self._problems)} entries cannot play:", *lines])

    def raise_failures(self) -> None:
        """Raise the trial games' errors. They wait until there is a folder to save positions in."""
        if len(self._problems) > 1:
            self._problems[0].args = (self._listed(),)
        if self._problems:
            raise self._problems[0]

    def _load_named(self, entry: Named) -> Policy:
        name = checks.typed(entry.name, "an entry's name", str).strip()
        if not 0 < len(name) <= MAX_NAME_LENGTH:
            raise ValueError(
                f"a name has 1 to {MAX_NAME_LENGTH} characters, not {checks.shown(name)}"
            )
        if name in self._names:
            raise ValueError(f"two entries are named {name}")
        self._names.add(name)
        try:
            policy = self._load(entry.spec)
        except WrongGameError:  # Left unwrapped, so that `benchmark` can skip that game.
            raise
        except ValueError as error:
            raise ValueError(f"{name}: {error}") from error
        policy.name = name
        return policy

    def _load(self, spec: Any) -> Policy:
        policy = load_isolated(self._setup, spec, self._guard.move_time, self._guard.is_on)
        if self._guard.move_time:
            policy.close()  # The run starts its process again, with a practice game.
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
