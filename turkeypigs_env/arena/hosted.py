"""The seats of a bot that lives in another process."""

from collections.abc import Callable, Iterable
from typing import Any

import numpy as np

from turkeypigs_env.policies import Policy, PolicyError
from turkeypigs_env.policies.per_game import PerGamePolicy, Place
from turkeypigs_env.policies.tables import Tables
from turkeypigs_env.support.compiled import Array
from turkeypigs_env.workers.minded import LostError, MindedProcess, RemoteError

Forfeit = Callable[[int, PolicyError], None]


class HostedBot(PerGamePolicy):
    """A guarded bot at one set of tables. `forfeit` is told each failure, with its game."""

    def __init__(
        self,
        policy: Policy,
        process: MindedProcess,
        move_time: float | None,
        long_limit: float | None,
        forfeit: Forfeit,
    ) -> None:
        super().__init__(policy.setup, policy.name, None)
        self._process, self._forfeit = process, forfeit
        self._move_time, self._long_limit = move_time, long_limit
        self.decisions, self.seconds = 0, 0.0
        # For a lone game that is played again: how it failed there, and after how many decisions.
        self.earlier_failure: tuple[PolicyError, int] | None = None

    def _call_each(
        self, games: Array, method: str, places: list[Place], *columns: Iterable[Any]
    ) -> list[Any]:
        if not places:
            return []
        limit = self._move_time if method == "act" else self._long_limit
        given = [places, *(each if isinstance(each, np.ndarray) else [*each] for each in columns)]
        try:
            answers = self._process.call_each(method, given, len(places), limit)
        except LostError as error:
            index, seat = places[error.number]
            self._fail(index, self.failure(error, games[index], seat))
            return [None] * len(places)
        if method == "act":
            self.decisions += len(places)
            self.seconds += self._process.seconds
        for row, answer in enumerate(answers):
            if isinstance(answer, RemoteError):
                (index, seat), answers[row] = places[row], None
                self._fail(index, self.failure(answer, games[index], seat))
        return answers

    def _fail(self, index: int, failure: PolicyError) -> None:
        self._forfeit(index, failure)
        self._told.pop(index, None)

    def take_turns(self, tables: Tables[Any], owner: int) -> int:
        if self.earlier_failure and tables.games[0].decisions >= self.earlier_failure[1]:
            self._fail(0, self.earlier_failure[0])
        chosen, _ = tables.turns_of(owner)
        if len(chosen):
            actions = self._ask(tables.games, chosen)
            made = [action for action in actions if action is not None]
            tables.move(chosen[[each is not None for each in actions]], np.array(made, np.int64))
        return len(chosen)
