"""A node as an OpenSpiel state: what a player sees of it, and what it remembers."""

from collections.abc import Callable, Container
from typing import Any

import numpy as np
import pyspiel

from turkeypigs_env.display.texts import get_text
from turkeypigs_env.display.wording import seat_names
from turkeypigs_env.games.setup import Setup
from turkeypigs_env.games.stepper import CHANCE_NODE, TERMINAL
from turkeypigs_env.openspiel.dialects import DIALECTS
from turkeypigs_env.openspiel.node import STATE_FORMAT, Node, mean_returns, replayed
from turkeypigs_env.support import checks
from turkeypigs_env.support.compiled import Array

_PLAYER_IDS = {CHANCE_NODE: int(pyspiel.PlayerId.CHANCE), TERMINAL: int(pyspiel.PlayerId.TERMINAL)}
# Left to itself, OpenSpiel gives an empty one, and a network is then built with no inputs.
NO_INFORMATION_TENSOR = "these games have no information state tensor; use observation_tensor"


def _secrets(node: Node, known: Container[int]) -> str:
    return "".join(f" {action if seat in known else '?'}" for seat, action in node.secrets)


def describe(node: Node, known: Container[int]) -> str:
    """The table, with the secret choices of the `known` seats."""
    table = get_text(node.setup.game).table(node.g, with_news=False)
    if node.to_act == CHANCE_NODE:
        return table.rpartition("\n")[0] + "\nChance is next."
    return table + (f"\nChosen:{_secrets(node, known)}" if node.secrets else "")


class Observer:
    """Only a player's own view of the present has a tensor. At a chance node it is all zeros."""

    def __init__(self, setup: Setup, kind: Any) -> None:
        self._setup, self._kind = setup, kind
        self.tensor: Array | None = None
        self.dict: dict[str, Array] = {}
        is_own_view = (
            kind.public_info and kind.private_info == pyspiel.PrivateInfoType.SINGLE_PLAYER
        )
        if is_own_view and not kind.perfect_recall:
            layout = setup.encoder.layout
            self.tensor = np.zeros(layout.size, np.float32)
            for part in layout.parts:
                view = self.tensor[layout.slices[part.name]]
                self.dict[part.name] = view.reshape(part.shape or (1,))

    def set_from(self, state: Any, player: int) -> None:
        seat = checks.integer(player, "player", 0, self._setup.num_players - 1)
        if self.tensor is None:
            return
        if state.node.to_act == CHANCE_NODE:
            self.tensor[:] = 0
        else:
            self.tensor[:] = self._setup.encoder.observe_one(state.node.games, seat)["observation"]

    def string_from(self, state: Any, player: int) -> str:
        node, kind = state.node, self._kind
        known: Container[int] = (player,)
        if kind.private_info != pyspiel.PrivateInfoType.SINGLE_PLAYER:
            is_all = kind.private_info == pyspiel.PrivateInfoType.ALL_PLAYERS
            known = range(self._setup.num_players * is_all)
        who = f"player {player}:" if known == (player,) else "all:"
        if not kind.public_info:  # A choice is private only until it is revealed.
            return who + _secrets(node, known)
        if kind.perfect_recall:
            return f"{who}{node.public}{_secrets(node, known)}"
        return f"{who}\n{describe(node, known)}"


class State(pyspiel.State):  # type: ignore[misc]
    def __init__(self, game: Any, node: Node) -> None:
        super().__init__(game)
        self.node = node

    def current_player(self) -> int:
        return _PLAYER_IDS.get(self.node.to_act, self.node.to_act)

    def is_terminal(self) -> bool:
        return self.node.to_act == TERMINAL

    def _legal_actions(self, _player: int) -> list[int]:
        return self.node.legal_actions()

    def chance_outcomes(self) -> list[tuple[int, float]]:
        return self.node.outcomes()

    def _apply_action(self, action: int) -> None:
        self.node = self.node.after(action)

    def _action_to_string(self, player: int, action: int) -> str:
        game, g = self.node.setup.game, self.node.g
        if player == pyspiel.PlayerId.CHANCE:
            is_next = action in dict(self.node.outcomes())
            return DIALECTS[game].outcome_name(g, action) if is_next else f"outcome {action}"
        if checks.integer(action, "action", 0, game.wait) == game.wait:
            return "wait"
        known = g if player == self.node.to_act else None
        return get_text(game).action_name(action, known, seat_names(g, None))

    def returns(self) -> list[float]:
        returns: list[float] = mean_returns(self.node.setup, self.node.games).tolist()
        return returns

    def information_state_tensor(self, player: int | None = None) -> list[float]:
        raise NotImplementedError(NO_INFORMATION_TENSOR)

    def __str__(self) -> str:
        return describe(self.node, range(self.node.setup.num_players))

    def resample_from_infostate(self, player: int, sampler: Callable[[], float]) -> "State":
        """A state that `player` cannot tell from this one. Its rivals' secret choices are uniform.

        Cards and tiles need no drawing: they are not settled until a chance node turns them up.
        """
        node, history = self.node, self.history()
        checks.integer(player, "player", 0, node.setup.num_players - 1)
        if all(seat == player for seat, _ in node.secrets):
            clone: State = self.clone()
            return clone
        steps, cards = node.steps(), node.legal_actions()  # Seats that choose at once share them.
        for index, (seat, _) in enumerate(node.secrets, len(steps) - len(node.secrets)):
            if seat != player:
                steps[index] = cards[min(int(sampler() * len(cards)), len(cards) - 1)]
        given = len(steps) - len(history)  # Choices that were part of the starting position.
        state = State(
            self.get_game(), replayed(STATE_FORMAT, node.setup, node.start, steps[:given])
        )
        for step in steps[given:]:
            state.apply_action(step)
        return state
