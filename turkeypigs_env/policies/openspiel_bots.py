"""Telling OpenSpiel's bots from other specs, without needing OpenSpiel."""

import functools
import sys
from collections.abc import Callable
from typing import Any

from turkeypigs_env.games.game import Game


def is_openspiel_bot(spec: Any) -> bool:
    if "pyspiel" not in sys.modules or hasattr(type(spec), "act"):
        return False
    from turkeypigs_env.openspiel.entrants import is_entrant

    return is_entrant(spec)


def entrant_factory(game: Game, spec: Any) -> Callable[[], Any]:
    from turkeypigs_env.openspiel.entrants import Entrant, check_seat_free

    check_seat_free(spec)
    return functools.partial(Entrant, game, spec)
