"""The population: many players of each game, in a training half and a held-out test half."""

from turkeypigs_env.games import pigs, turkey
from turkeypigs_env.games.setup import Setup
from turkeypigs_env.policies.base import Policy
from turkeypigs_env.policies.population import (
    pigs_held_out,
    pigs_training,
    turkey_held_out,
    turkey_training,
)
from turkeypigs_env.policies.population.script import ScriptPolicy
from turkeypigs_env.support import checks

_SCRIPTS = {
    turkey.GAME: turkey_training.SCRIPTS | turkey_held_out.SCRIPTS,
    pigs.GAME: pigs_training.SCRIPTS | pigs_held_out.SCRIPTS,
}


def load_member(setup: Setup, name: str, player: str | None = None) -> Policy:
    scripts = _SCRIPTS[setup.game]
    player = checks.one_of(player, "player", scripts)
    return ScriptPolicy(setup, name, player, scripts[player])
