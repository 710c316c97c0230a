"""What a player sees of a state, and what it remembers."""

from collections.abc import Container
from typing import Any

import numpy as np
import pyspiel

from turkeypigs_env.display.texts import get_text
from turkeypigs_env.games.setup import Setup
from turkeypigs_env.games.stepper import CHANCE_NODE
from turkeypigs_env.openspiel.node import Node
from turkeypigs_env.support import checks
from turkeypigs_env.support.compiled import Array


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
