"""The `expert` policy, a search guided by a value network, and the file format of its weights."""

import copy
import zlib
from functools import cache
from pathlib import Path

import numpy as np
from numpy.typing import ArrayLike

from turkeypigs_env.games.game import Game
from turkeypigs_env.games.observations import (
    ObservationLike,
    check_observations,
    check_scoring,
    states_like,
)
from turkeypigs_env.games.setup import Setup
from turkeypigs_env.jit import Array
from turkeypigs_env.players import get_players, shipped_weights
from turkeypigs_env.players.expert.kernels import TEACHING
from turkeypigs_env.players.expert.network import NUM_VALUES, pack, weight_shapes
from turkeypigs_env.policies.base import Identity, PolicyWithNotes, WrongGameError
from turkeypigs_env.policies.scripted import MAX_BUDGET
from turkeypigs_env.policies.trained import check_finite
from turkeypigs_env.support import checks
from turkeypigs_env.support.archives import read_archive
from turkeypigs_env.support.files import hash_of

WEIGHTS_FORMAT, WEIGHTS_KIND = 1, "value network"
RIVALS_FORMAT, RIVALS_KIND = 0, "model of rivals"
_BUDGET_AT_ONCE = 100_000  # The budget of one kernel call, small so that Ctrl-C works promptly.


def load_weights(path: Path, game: Game) -> dict[str, Array]:
    about, weights = read_archive(path, WEIGHTS_KIND, WEIGHTS_FORMAT)
    if about.get("environment") != game.env_name:
        raise WrongGameError(str(path), checks.shown(about.get("environment")), game.env_name)
    shapes = {name: array.shape for name, array in weights.items()}
    if shapes != weight_shapes(get_players(game).expert.networks):
        raise ValueError(f"{path} does not hold the layers of an expert for {game.env_name}")
    check_finite(weights, path)
    return weights


@cache
def _weights_of_rivals(game: Game) -> dict[str, Array]:
    if not get_players(game).expert.rivals:
        return {}
    with shipped_weights(game, "_rivals") as path:
        return read_archive(path, RIVALS_KIND, RIVALS_FORMAT)[1]


class Expert(PolicyWithNotes):
    """The `Policy` that `load_policy("expert", game)` gives. It can also say why it moves.

    Without `memory`, its answers depend on the observation alone: the same one always gets the
    same values. Load it with the options of the game, as an observation shows no scoring table.

    Args:
        setup, name: As for `Policy`.
        budget: About how many positions it may value for one decision.
        weights: The path of your own file from `training/train_expert.py`.
        memory: Learn each rival's habits from the game's reveals. In Happy Turkey Day it then plays
            only at a table, as in the arena, and not through `act` or the methods below. In The
            Three Little Pigs this changes nothing.

    Examples:
        >>> expert = load_policy("expert", "three_little_pigs", num_players=2)
        >>> step = GameBatch("three_little_pigs", 1, seed=0, num_players=2).reset()
        >>> seen, mask = step.observations[0], step.action_masks[0]
        >>> expert.win_chances(seen).shape
        (2,)
        >>> values = expert.action_values(seen, mask)
        >>> bool(values[expert.act(seen, mask)] == values[mask == 1].max())
        True
    """

    _has_default_budget = False  # An expert in a stored pickle may lack this attribute.

    def __init__(
        self,
        setup: Setup,
        name: str,
        budget: int | None = None,
        weights: str | None = None,
        memory: bool = False,
    ) -> None:
        super().__init__(setup, name)
        kernels = get_players(setup.game).expert
        self._has_default_budget = budget is None
        budget = kernels.default_budget if budget is None else budget
        self.budget = checks.integer(budget, "budget", 1, MAX_BUDGET)
        if checks.boolean(memory, "memory") and kernels.rivals:
            self.notes_dtype = kernels.notes_dtype
        if weights is None:
            with shipped_weights(setup.game, "_expert") as path:
                self.weights = load_weights(path, setup.game)
        else:
            self.weights = load_weights(Path(checks.typed(weights, "weights", str)), setup.game)

    @property
    def has_exact_probabilities(self) -> bool:  # type: ignore[override]
        # It randomises only its secret choices. With memory, their odds depend on earlier rounds.
        return bool(get_players(self.setup.game).expert.rivals) and not self.has_memory

    def identity(self) -> Identity:
        settings = {"budget": str(self.budget), "memory": str(self.has_memory)}
        return {"weights": hash_of(self._all_weights().values()), **settings}

    def win_chances(self, observation: ObservationLike) -> Array:
        """Each seat's expected win share, clockwise from the observer, if all play well later.

        The shape is `(players,)` or `(batch, players)`. Any seat may ask, until the game is over.
        The shares sum to less than 1 if the game may end with no winner.
        """
        self.check_has_no_memory()
        rows = check_observations(self.setup.game, observation)
        if not rows.size:
            return np.zeros((0, self.setup.num_players))
        check_scoring(self.setup, np.atleast_2d(rows))
        games = self._games_like(np.atleast_2d(rows))
        values, weights = self._analyse(games)
        chances = np.einsum("ga,gas->gs", weights, values)[:, : games["num_players"].max()]
        return np.asarray(chances if rows.ndim == 2 else chances[0])

    def action_values(self, observation: ObservationLike, action_mask: ArrayLike) -> Array:
        """The observer's expected win share after each action, and NaN for the illegal ones.

        It has the shape of the mask. A secret choice is valued against the mixed strategies that
        the expert expects of its rivals. Waiting is worth the observer's win chance.
        """
        rows, masks, deciding, is_batch = self._checked(observation, action_mask)
        values = np.full(masks.shape, np.nan)
        if deciding.any():
            games = self._decisions(rows[deciding], masks[deciding])
            own = self._analyse(games)[0][..., 0]
            values[deciding] = np.where(games["legal"], own, np.nan)
        values[~deciding, self.setup.game.wait] = self.win_chances(rows[~deciding])[:, 0]
        return values if is_batch else np.asarray(values[0])

    def action_weights(self, observations: Array, masks: Array, draws: Array) -> Array:
        return self._analyse(self._decisions(observations, masks))[1]

    def _weights(self, observations: Array, masks: Array, notes: Array | None) -> Array:
        # A table's own observations and masks need no checks, which would have to be compiled.
        return self._analyse(self._games_like(observations), notes)[1]

    def teaching_values(self, observations: Array, masks: Array) -> Array:
        teacher = copy.copy(self)
        teacher.notes_dtype = None  # A student sees only the observation, and so does its teacher.
        teacher.budget = TEACHING if self._has_default_budget else self.budget
        return teacher.action_values(observations, masks)

    def analyse(self, observations: Array, seed: int) -> tuple[Array, Array]:
        """Return each seat's values by action, and the action probabilities. Checks no input."""
        games = self._games_like(observations, seed)
        values, weights = self._analyse(games)
        is_legal = games["legal"][..., None] != 0
        return np.where(is_legal, values[..., : self.setup.num_players], np.nan), weights

    def packed_weights(self) -> Array:
        kernels = get_players(self.setup.game).expert
        return pack([*kernels.networks, *kernels.rivals], self._all_weights())

    def _all_weights(self) -> dict[str, Array]:
        return self.weights | _weights_of_rivals(self.setup.game)

    def _games_like(self, observations: Array, seed: int = 0) -> Array:
        """Sample a state for each observation, seeded by its hash so that results repeat."""
        marks = np.array([zlib.crc32(row, seed % 2**32) for row in observations], np.uint64)
        return states_like(self.setup, observations, marks)

    def _decisions(self, observations: Array, masks: Array) -> Array:
        allowed = self.determinize(observations, masks, np.zeros(len(masks), np.uint64))["legal"]
        check_scoring(self.setup, observations)
        games = self._games_like(observations)
        games["legal"] = allowed
        return games

    def _analyse(self, games: Array, notes: Array | None = None) -> tuple[Array, Array]:
        """Return every seat's value after each action of the seat to act, and action weights."""
        kernels = get_players(self.setup.game).expert
        notes = np.zeros(len(games), kernels.notes_dtype) if notes is None else notes
        weights = np.zeros(games["legal"].shape)
        values = np.zeros((*weights.shape, NUM_VALUES), np.float32)
        net, size = self.packed_weights(), _BUDGET_AT_ONCE // (self.budget + 50) + 1
        for first in range(0, len(games), size):
            rows = slice(first, first + size)
            kernels.analyse_each(
                games[rows], net, notes[rows], self.budget, values[rows], weights[rows]
            )
        return values.clip(0, 1), weights
