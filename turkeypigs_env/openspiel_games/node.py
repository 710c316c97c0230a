"""A node of a game's tree, with the history of steps that led to it."""

import operator
from typing import Any, NamedTuple

import numpy as np

from turkeypigs_env.games.kernels import CHANCE_NODE, IMPOSSIBLE, TERMINAL, next_to_act
from turkeypigs_env.games.setup import Setup
from turkeypigs_env.jit import Array, Record
from turkeypigs_env.support import checks

STATE_FORMAT = 1


def mean_returns(setup: Setup, games: Array) -> Array:
    returns = np.zeros(setup.num_players)
    setup.game.stepper.add_returns(games, returns)
    return returns / len(games)


class Node(NamedTuple):
    """An immutable game state with its history. All clones of an OpenSpiel state share one node."""

    setup: Setup
    start: dict[str, Any] | None  # The position at the root, or None to start before the deal.
    games: Array  # An array of one state record.
    to_act: int
    public: str = ""  # The actions and chance outcomes that all seats know, joined by spaces.
    secrets: tuple[tuple[int, int], ...] = ()  # The (seat, action) pairs not yet revealed.

    @property
    def g(self) -> Record:
        return self.games[0]

    def after(self, step: int) -> "Node":
        games, step = self.setup.copy(self.games), operator.index(step)
        to_act = self.setup.game.stepper.step_once(games, step)
        if to_act == IMPOSSIBLE:
            raise ValueError(self._why_impossible(step))
        is_between_seats = self.to_act >= 0 and to_act >= 0
        if is_between_seats and games["event_count"][0] == self.games["event_count"][0]:
            secrets = (*self.secrets, (self.to_act, step))  # The action caused no public event.
            return Node(self.setup, self.start, games, to_act, self.public, secrets)
        revealed = "".join(f" {action}" for _, action in self.secrets)
        return Node(self.setup, self.start, games, to_act, f"{self.public}{revealed} {step}")

    def _why_impossible(self, step: int) -> str:
        if self.to_act == CHANCE_NODE:
            return f"{step} is none of this node's chance_outcomes()"
        if self.to_act == TERMINAL:
            return "the game is over"
        return self.setup.why_illegal(self.g, step)

    def outcomes(self) -> list[tuple[int, float]]:
        probs = np.zeros(self.setup.game.state.NUM_OUTCOMES)
        if self.to_act == CHANCE_NODE:
            self.setup.game.stepper.list_probabilities(self.games, probs)
        possible = probs.nonzero()[0]
        return list(zip(possible.tolist(), probs[possible].tolist(), strict=True))

    def legal_actions(self) -> list[int]:
        actions: list[int] = self.games["legal"][0].nonzero()[0].tolist()
        return actions

    def steps(self) -> list[int]:
        return [*map(int, self.public.split()), *(action for _, action in self.secrets)]

    def __deepcopy__(self, _memo: Any) -> "Node":
        return self

    def __reduce__(self) -> tuple[Any, ...]:
        """Pickle the steps, which outlive changes to the record's layout. OpenSpiel uses pickle."""
        return replayed, (STATE_FORMAT, self.setup, self.start, self.steps())


def replayed(version: int, setup: Setup, start: dict[str, Any] | None, steps: list[int]) -> Node:
    checks.format_version(version, "the serialised state", STATE_FORMAT)
    games = setup.blank(1) if start is None else setup.restore(start)
    if start is None:
        setup.game.stepper.begin_undealt(games)
    node = Node(setup, start, games, next_to_act(games[0]))
    for step in steps:
        node = node.after(step)
    return node
