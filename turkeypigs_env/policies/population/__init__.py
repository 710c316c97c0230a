"""The population: many players of each game, in a training half and a held-out test half.

A player's name is its family and its variant. The test half is the standard benchmark's, so its
moves never change, and nothing that we ship may be trained or tuned on it.
"""

from functools import cache

import numpy as np

from turkeypigs_env.games import get_game, pigs, turkey
from turkeypigs_env.games.game import Game
from turkeypigs_env.games.setup import Setup
from turkeypigs_env.jit import Array
from turkeypigs_env.players import get_players, shipped_weights
from turkeypigs_env.policies.base import Identity, Policy, PolicyWithNotes, softmax_weights
from turkeypigs_env.policies.population import (
    pigs_held_out,
    pigs_training,
    turkey_held_out,
    turkey_training,
)
from turkeypigs_env.policies.population.script import PLAIN, Script, View
from turkeypigs_env.policies.trained import load_network
from turkeypigs_env.support import checks

# The specs that stand for a whole half, by split.
POOL_NAMES = {"train": "population", "test": "population(test)"}
_SPLITS = {"population(train)": "train", **{name: split for split, name in POOL_NAMES.items()}}
_BUILT_IN = ("heuristic", "heuristic(cautious)", "heuristic(greedy)", "pretrained")
_LEAGUE_NETWORKS = ("league_novice", "league_adept")
_SCRIPTS: dict[tuple[Game, str], dict[str, Script]] = {
    (turkey.GAME, "train"): turkey_training.SCRIPTS,
    (turkey.GAME, "test"): turkey_held_out.SCRIPTS | PLAIN,
    (pigs.GAME, "train"): pigs_training.SCRIPTS,
    (pigs.GAME, "test"): pigs_held_out.SCRIPTS | PLAIN,
}


def population(game: str, split: str = "train") -> list[str]:
    """List the specs of one half of a game's population. The list is a pool of opponents.

    Args:
        game: The game's name.
        split: `"train"`, or `"test"` for the players of `benchmark`. Do not train or tune on those.

    Examples:
        >>> population("happy_turkey_day")[:2]
        ['heuristic', 'heuristic(cautious)']
        >>> evaluate("happy_turkey_day", "random", population("happy_turkey_day"), 40).opponents
        'population'
    """
    return list(specs_of(get_game(game), checks.one_of(split, "split", POOL_NAMES)))


@cache
def specs_of(game: Game, split: str) -> tuple[str, ...]:
    scripts = _SCRIPTS[get_players(game).game, split]
    if split == "test":
        return tuple(f"population({player})" for player in scripts)
    return (*_BUILT_IN, *(f"population({player})" for player in (*_LEAGUE_NETWORKS, *scripts)))


def half_named(game: Game, spec: object) -> tuple[str, ...]:
    """Return the specs of the half that `spec` stands for, or nothing if it is any other spec."""
    split = _SPLITS.get("".join(spec.lower().split())) if isinstance(spec, str) else None
    return () if split is None else specs_of(game, split)


def pool_name(game: Game, names: list[str]) -> str:
    """Name a pool for results: by its half of the population, or else by its members."""
    halves = {specs_of(game, split): POOL_NAMES[split] for each, split in _SCRIPTS if each is game}
    return halves.get(tuple(names), ", ".join(names))


def _scripts_of(game: Game) -> dict[str, Script]:
    return _SCRIPTS[game, "train"] | _SCRIPTS[game, "test"]


class ScriptPolicy(PolicyWithNotes):
    def __init__(self, setup: Setup, name: str, player: str) -> None:
        super().__init__(setup, name)
        self.player = player
        self.has_exact_probabilities = not self._script.memory_size
        if self._script.memory_size:
            self.notes_dtype = np.dtype((np.float64, self._script.memory_size))

    @property
    def _script(self) -> Script:
        return _scripts_of(self.setup.game)[self.player]  # So a pickle holds only the name.

    def identity(self) -> Identity:
        return {"spec": f"population({self.player})"}

    def _weights(self, observations: Array, masks: Array, notes: Array | None) -> Array:
        memory = np.zeros((len(masks), 0)) if notes is None else notes
        logits = self._script.rate(View(self.setup, observations, masks, memory))
        return softmax_weights(logits, masks, 1.0)


def load_member(setup: Setup, name: str, player: str | None = None) -> Policy:
    game = get_players(setup.game).game
    if player is None or half_named(game, name):
        raise ValueError(
            f"{name} is a pool of opponents, and one policy is needed here; name one of its "
            "players, as in population(league_adept)"
        )
    scripts = _scripts_of(game)
    player = player.strip().lower() if isinstance(player, str) else player
    checks.one_of(player, "a player of the population", [*_LEAGUE_NETWORKS, *scripts])
    if player in scripts:
        return ScriptPolicy(setup, name, player)
    with shipped_weights(game, f"_{player}") as path:
        return load_network(setup, name, path)
