"""Many games with policies in their seats. The environments, arena and self-play all use this."""

import time
from typing import Any

import numpy as np

from turkeypigs_env.games.game import Game
from turkeypigs_env.games.kernels import NO_LOG
from turkeypigs_env.games.record import MAX_SEATS
from turkeypigs_env.jit import Array
from turkeypigs_env.players.kernels import CALLER, CompiledPlayer, seating_kernels
from turkeypigs_env.policies.base import Policy
from turkeypigs_env.support.machine import run_on_threads


class Tables:
    is_single = False  # Whether this is the one game of an environment, which has no batches.

    def __init__(self, game: Game, games: Array, policies: list[Policy], threads: int = 1) -> None:
        self.game, self.games, self.policies, self.threads = game, games, policies, threads
        self.owners = np.full((len(games), MAX_SEATS), CALLER)  # Indices into `policies`.
        self.log = NO_LOG  # The actions of the first games, by decision.

    def keep_log(self, games: int, max_decisions: int) -> None:
        self.log = np.zeros((games, max_decisions), np.int8)

    def logged_actions(self, index: int) -> list[int]:
        actions: list[int] = self.log[index, : self.games["decisions"][index]].tolist()
        return actions

    def turns_of(self, owner: int) -> tuple[Array, Array]:
        """The games in which `owner` is to act, and random bits for each decision."""
        indices, draws = np.empty(len(self.games), np.int64), np.empty(len(self.games), np.uint64)
        count = seating_kernels(self.game).find_turns(
            self.games, self.owners, owner, indices, draws
        )
        return indices[:count], draws[:count]

    def move(self, indices: Array, actions: Array) -> Array:
        """Play the actions, and return a flag for each that was illegal and so was replaced."""
        replaced = np.empty(len(indices), bool)
        self.game.kernels.move(self.games, indices, actions, replaced, self.log)
        return replaced

    def compiled(self, owner: int) -> tuple[CompiledPlayer, Any] | None:
        policy = self.policies[owner]
        # A subclass may play other moves than its parent's kernel, so only its own kernel counts.
        return policy.compiled(self.is_single) if "compiled" in vars(type(policy)) else None

    def take_turns(self, owner: int) -> int:
        """Make at least one move wherever that policy is to act, and return the number of moves."""
        if compiled := self.compiled(owner):
            player, style = compiled
            arguments = (self.games, self.owners, owner, style, self.log)
            counts = run_on_threads(player.play_seats, len(self.games), self.threads, *arguments)
            if any(counts) or not player.may_pass:
                return sum(counts)
        chosen, draws = self.turns_of(owner)
        if len(chosen):
            self.move(chosen, self.policies[owner].decide_at(self.games, chosen, draws))
        return len(chosen)

    def begin(self, indices: Array) -> None:
        """Tell the policies with memory that these games were dealt and seated."""
        for owner, policy in enumerate(self.policies):
            if policy.has_memory:
                policy.begin_games(self.games, indices, self.seats_of(owner, indices))

    def seats_of(self, owner: int, indices: Array) -> Array:
        """Return a row for each of these games, which marks the seats that `owner` holds."""
        seats = np.arange(MAX_SEATS) < self.games["num_players"][indices, None]
        return np.asarray(seats & (self.owners[indices] == owner))

    def end(self) -> None:
        """Tell the policies with memory which games are over, before those are dealt again."""
        for policy in self.policies:
            if policy.has_memory:
                policy.end_games(self.games)

    def play_on(self) -> Array:
        """Play until each game ends or awaits the caller. Return moves and seconds by policy."""
        decisions, seconds = [0] * len(self.policies), [0.0] * len(self.policies)
        moved = True
        while moved:
            moved = False
            for owner in range(len(self.policies)):
                started = time.perf_counter()
                if moves := self.take_turns(owner):
                    decisions[owner] += moves
                    seconds[owner] += time.perf_counter() - started
                    moved = True
        self.end()
        return np.array([decisions, seconds]).T
