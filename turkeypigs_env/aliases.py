"""Names that have moved, and that the pickles of an earlier release still use."""

import importlib
import sys

# Each old module, and the one that holds its contents now.
MOVED = {
    "turkeypigs_env.envs.common": "turkeypigs_env.envs.referee",
    "turkeypigs_env.games.names": "turkeypigs_env",
    "turkeypigs_env.games.pigs.heuristic": "turkeypigs_env.players.pigs.heuristic",
    "turkeypigs_env.games.replay": "turkeypigs_env.replays",
    "turkeypigs_env.games.turkey.heuristic": "turkeypigs_env.players.turkey.heuristic",
    "turkeypigs_env.reviews.moves": "turkeypigs_env.reviews.one_game",
}


def install() -> None:
    sys.modules.update({old: importlib.import_module(new) for old, new in MOVED.items()})
    package = importlib.import_module("turkeypigs_env")
    package.games.setup.sample_position = package.sample_position
