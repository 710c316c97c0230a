"""The words with which each game is taught: its rules in brief, and its kinds of mistake."""

from collections.abc import Hashable
from typing import Protocol

from turkeypigs_env.display.pigs import teaching as pigs_teaching
from turkeypigs_env.display.turkey import teaching as turkey_teaching
from turkeypigs_env.games import pigs, turkey
from turkeypigs_env.games.game import Game
from turkeypigs_env.support.compiled import Record


class TeachingModule(Protocol):
    def rules(self, g: Record) -> list[str]:
        """Paragraphs, for the options of this game."""

    def kind_of_mistake(self, g: Record, action: int, best: int) -> str: ...

    def gist(self, g: Record, action: int) -> Hashable:
        """Equal for actions that come to the same thing."""


TEACHING: dict[Game, TeachingModule] = {turkey.GAME: turkey_teaching, pigs.GAME: pigs_teaching}
