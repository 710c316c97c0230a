"""A game: its modules, and the compiled code that is made from them."""

import pkgutil
from functools import cached_property
from typing import Any

from turkeypigs_env.games.kernels import Dealer, Kernels, Stepper
from turkeypigs_env.games.protocols import GameModules


class Game(GameModules):
    @cached_property
    def dealer(self) -> Dealer:
        return Dealer(self)

    @cached_property
    def kernels(self) -> Kernels:
        return Kernels(self, self.dealer)

    @cached_property
    def stepper(self) -> Stepper:
        return Stepper(self)

    def __reduce__(self) -> tuple[Any, ...]:
        return pkgutil.resolve_name, (f"{self.package}:GAME",)
