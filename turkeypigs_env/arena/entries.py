"""A run's policies: loaded, named and checked before any game, with every problem told at once."""

import contextlib
import os
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from turkeypigs_env.arena.guard import Guard, practise
from turkeypigs_env.games.setup import Setup
from turkeypigs_env.policies import Policy, PolicyError
from turkeypigs_env.policies.base import WrongGameError
from turkeypigs_env.policies.hosted import Hosted, host, load_apart
from turkeypigs_env.policies.loading import kind_of
from turkeypigs_env.policies.user import UserPolicy
from turkeypigs_env.support import checks, user_code
from turkeypigs_env.workers.packing import pack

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
        """With `trial`, each user's bot must first get through a game, unless it may forfeit."""
        self.policies: list[Policy] = []
        self._setup, self._guard = setup, guard
        self._problems: list[Exception] = []
        self._names: set[str] = set()
        for spec in specs:
            try:
                policy = self._load_named(spec) if isinstance(spec, Named) else self._load(spec)
                self.policies.append(policy)
                if trial and policy.can_fail and not guard.forfeits:
                    self._try(policy)
            except (ValueError, PolicyError) as error:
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
        setup, guard = self._setup, self._guard
        if guard.is_on and is_text(spec) and kind_of(text := str(spec).strip()) == "sb3":
            policy: Policy = host(setup, text, text, {"spec": text}, guard.move_time)
        else:
            policy = load_apart(setup, spec, guard.move_time)
        is_users = policy.can_fail or policy.is_sb3 or user_code.is_users_class(type(policy))
        if guard.is_on and is_users and not isinstance(policy, Hosted):
            policy = self._hosted(policy)
        if isinstance(policy, Hosted) and guard.move_time:
            policy.player.close()  # The run starts it with a game that is off the clock.
        return policy

    def _hosted(self, policy: Policy) -> Hosted:
        packed = pack(policy, "leave out the clock and forfeits")
        return host(self._setup, policy.name, packed, policy.identity(), self._guard.move_time)

    def _try(self, policy: Policy) -> None:
        """In a process that then ends, so that the bot is left as it was."""
        if isinstance(policy, UserPolicy):
            policy.adapts = True
        try:
            bot = policy if isinstance(policy, Hosted) else self._hosted(policy)
        except ValueError:  # An object that cannot leave this process can still play in it.
            return
        with contextlib.closing(bot.player):
            try:
                practise(bot)
            except KeyboardInterrupt as stop:
                stop.add_note(f"{policy.name} was being tried.")
                raise


def named_apart(policies: Sequence[Policy]) -> Sequence[Policy]:
    taken: set[str] = set()
    for policy in policies:
        name, count = policy.name, 1
        while policy.name in taken:
            count += 1
            policy.name = f"{name} #{count}"
        taken.add(policy.name)
    return policies
