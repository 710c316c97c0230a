"""Modules that have moved, and that the pickles of an earlier release still name.

Each mapping gives the module that now holds an old one's contents. Those that need an extra are
installed by the package that needs it, which unpickling imports first.
"""

import importlib
import sys
from collections.abc import Mapping

OF_THE_CORE = {
    "display.texts": ".",
    "envs.batch_step": ".envs.batch",
    "envs.common": ".envs.live_games",
    "envs.companions": ".envs.third_party",
    "envs.referee": ".envs.live_games",
    "games.names": ".",
    "games.pigs.heuristic": ".players.scripted.pigs_heuristic",
    "games.replay": ".replays",
    "games.turkey.heuristic": ".players.scripted.turkey_heuristic",
    "games.user_files": ".",
    "players.pigs.heuristic": ".players.scripted.pigs_heuristic",
    "players.turkey.heuristic": ".players.scripted.turkey_heuristic",
    "policies.bot_files": ".bots.importing",
    "policies.league": ".policies.scripted",
    "policies.loading": ".specs",
    "policies.per_game": ".bots.per_game",
    "policies.user": ".bots.batches",
    "reviews.moves": ".reviews.one_game",
}
OF_SB3 = {"sb3.arena_callback": ".sb3.callbacks", "sb3.self_play": ".sb3.callbacks"}
OF_OPENSPIEL = {
    "openspiel.entrants": ".bots.openspiel",
    "openspiel.game": ".openspiel_games.game",
    "openspiel.node": ".openspiel_games.node",
    "openspiel.players": ".openspiel",
    "openspiel.state": ".openspiel_games.game",
}


def install(moved: Mapping[str, str]) -> None:
    for old, new in moved.items():
        sys.modules[f"{__package__}.{old}"] = importlib.import_module(new, __package__)


def install_core() -> None:
    """Call this once the package has its public names."""
    install(OF_THE_CORE)
    # This function moved out of a module that still exists, so no module can stand in for it.
    package = sys.modules[__package__]
    package.games.setup.sample_position = package.sample_position
