"""A run's policies: loaded, named and checked before any game, with every problem told at once."""

import contextlib
import os
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from turkeypigs_env.arena import trials
from turkeypigs_env.arena.guard import Guard, GuardedPolicy, end_processes
from turkeypigs_env.games.setup import Setup
from turkeypigs_env.policies import Policy, PolicyError, one_at_a_time, policy_for
from turkeypigs_env.policies.base import WrongGameError
from turkeypigs_env.policies.loading import names_python_file
from turkeypigs_env.policies.user import UserPolicy, UsersCode
from turkeypigs_env.support import checks
from turkeypigs_env.workers.minded import LateError, LostError, MindedProcess, RemoteError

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
        """With `trial` or a guard, users' bots are tried, and those of one decision are told."""
        self.policies: list[Policy] = []
        self._setup, self._guard, self._trial = setup, guard, trial
        self._problems: list[Exception] = []
        self._names: set[str] = set()
        with contextlib.closing(MindedProcess()) as self._process:
            for spec in specs:
                try:
                    self.policies.append(self._admit(spec))
                except ValueError as error:
                    self._problems.append(error)
        if not all(isinstance(each, PolicyError) for each in self._problems):
            raise self._problems[0] if len(self._problems) == 1 else ValueError(self._listed())

    def _listed(self) -> str:
        lines = (f"- {problem}" for problem in self._problems)
        return "\n".join([f"{len(self._problems)} entries cannot play:", *lines])

    def raise_failures(self) -> None:
        """Those in play wait for this, so that the run can first open a folder for the position."""
        if len(self._problems) > 1:
            self._problems[0].args = (self._listed(),)
        if self._problems:
            raise self._problems[0]

    def _admit(self, entry: Any) -> Policy:
        policy = self._load_named(entry) if isinstance(entry, Named) else self._load(entry)
        if not isinstance(policy, UsersCode) or not (self._trial or self._guard.is_on):
            return policy
        try:
            return self._tried(policy)
        except PolicyError as error:
            self._problems.append(error)
        except KeyboardInterrupt as stop:
            stop.add_note(f"{policy.name} was being tried.")
            raise
        return policy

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
        except WrongGameError:  # The benchmark leaves that game out.
            raise
        except ValueError as error:
            raise ValueError(f"{name}: {error}") from error
        policy.name = name
        return policy

    def _load(self, spec: Any) -> Policy:
        if self._guard.is_on and is_text(spec) and names_python_file(str(spec)):
            trials.check_file_loads(self._process, self._setup, str(spec))
        return policy_for(self._setup, spec)

    def _tried(self, policy: UsersCode) -> Policy:
        guard, hangs = self._guard, False
        if not trials.put_on_trial(self._process, policy, guard):
            return policy
        try:
            if self._takes_one_decision(policy):
                policy = UserPolicy(self._setup, policy.name, one_at_a_time(policy.player))
                trials.put_on_trial(self._process, policy, guard)
            if not guard.is_on and self._process.call("failure_in_a_deal", (), None):
                trials.play_a_deal(policy)  # It may need something that only this process has.
        except LostError as error:
            if not guard.is_on:
                raise PolicyError(f"the policy {policy.name} {error}", policy.name) from None
            hangs = isinstance(error, LateError)
        except RemoteError:  # Such as KeyboardInterrupt, which is no failure of a bot.
            pass
        if not guard.is_on:
            return policy
        guarded = GuardedPolicy(policy, guard, warms_up=not hangs)
        if self._trial and not guard.forfeits:
            try:
                trials.play_a_deal(guarded)
            finally:
                end_processes(guard)
        return guarded

    def _takes_one_decision(self, policy: UsersCode) -> bool:
        # A bot with `observe` is meant for `per_game`, and its failure will say so.
        is_declared = policy.has_memory or isinstance(policy.player, one_at_a_time)
        if is_declared or hasattr(policy.player, "observe"):
            return False
        return trials.takes_one_decision(self._process, policy, self._guard)


def named_apart(policies: Sequence[Policy]) -> Sequence[Policy]:
    taken: set[str] = set()
    for policy in policies:
        name, count = policy.name, 1
        while policy.name in taken:
            count += 1
            policy.name = f"{name} #{count}"
        taken.add(policy.name)
    return policies
