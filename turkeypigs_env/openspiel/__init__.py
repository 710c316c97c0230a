"""Both games in OpenSpiel. Importing this registers them; it needs the extra `openspiel`."""

# ruff: noqa: E402
from turkeypigs_env.support import extras

extras.require("openspiel", "turkeypigs_env.openspiel")

from turkeypigs_env.openspiel.dialects import DIALECTS
from turkeypigs_env.openspiel.entrants import from_openspiel
from turkeypigs_env.openspiel.game import load_game, register
from turkeypigs_env.openspiel.players import PlayoutEvaluator, as_bot, as_policy

__all__ = ["PlayoutEvaluator", "as_bot", "as_policy", "from_openspiel", "load_game"]

for _game in DIALECTS:
    register(_game)
