"""The checkpoint of a training run."""

from collections.abc import Mapping
from dataclasses import asdict, dataclass, field, fields
from pathlib import Path
from typing import Any

import numpy as np

from turkeypigs_env.arena.curves import CurvePoint
from turkeypigs_env.games import get_game
from turkeypigs_env.policies.league import MAX_PAST_SELVES
from turkeypigs_env.policies.trained import check_weights, weight_shapes
from turkeypigs_env.selfplay.recipe import Recipe
from turkeypigs_env.support import checks
from turkeypigs_env.support.archives import archive_bytes, blaming, read_archive
from turkeypigs_env.support.compiled import Array

CHECKPOINT_FORMAT = 0
CHECKPOINT = "checkpoint.npz"
_PLAIN_FIELDS = ("recipe", "start_recipe", "steps", "seconds", "sittings")
_LARGEST = 2**53


@dataclass
class Checkpoint:
    recipe: dict[str, Any]
    weights: Mapping[str, Array]
    start_recipe: dict[str, Any] | None = None  # How the policy that it began from was made.
    optimizer: Mapping[str, Array] = field(default_factory=dict)
    past_selves: list[Mapping[str, Array]] = field(default_factory=list)
    steps: int = 0
    seconds: float = 0.0
    sittings: int = 0  # How often it has been started. Each start gets deals of its own.
    curve: list[CurvePoint] = field(default_factory=list)
    opponents: dict[str, Any] | None = None  # The identity of each, by name.

    def to_bytes(self) -> bytes:
        groups = {"weights": self.weights, "optimizer": self.optimizer}
        groups |= {f"past_{index}": weights for index, weights in enumerate(self.past_selves)}
        about = {
            "kind": "checkpoint",
            "format": CHECKPOINT_FORMAT,
            **{key: getattr(self, key) for key in _PLAIN_FIELDS},
            "opponents": self.opponents,
            "curve": [asdict(point) for point in self.curve],
        }
        arrays = {f"{g}/{name}": a for g, group in groups.items() for name, a in group.items()}
        return archive_bytes(about, arrays)

    @classmethod
    def load(cls, folder: Path) -> "Checkpoint":
        about, arrays = read_archive(folder / CHECKPOINT, "checkpoint", CHECKPOINT_FORMAT)
        groups: dict[str, dict[str, Array]] = {}
        with blaming(folder / CHECKPOINT, "a checkpoint"):
            for key, array in arrays.items():
                group, name = key.split("/")
                groups.setdefault(group, {})[name] = array
            checkpoint = cls(
                weights=groups.pop("weights"),
                optimizer=groups.pop("optimizer", {}),
                past_selves=list(groups.values()),
                curve=[_point(each) for each in checks.typed(about["curve"], "curve", list)],
                opponents=about.get("opponents"),
                **{key: about[key] for key in _PLAIN_FIELDS},
            )
            checkpoint._check()
        return checkpoint

    def _check(self) -> None:
        Recipe.check_saved(self.recipe)
        checks.typed(self.opponents or {}, "opponents", dict)
        checks.integer(self.steps, "steps", 0, _LARGEST)
        checks.integer(self.sittings, "sittings", 0, _LARGEST)
        checks.number(self.seconds, "seconds", 0, _LARGEST)
        checks.items(self.past_selves, "past selves", 0, MAX_PAST_SELVES)
        game, width = get_game(self.recipe["game"]), self.recipe["width"]
        for weights in (self.weights, *self.past_selves):
            check_weights(game, weights, "it")
            if len(weights["trunk.bias"]) != width:
                raise ValueError("its network does not have the width that its recipe gives")
        # Fused Adam checks no shapes, and would write past an array. A parameter has all or none.
        expected: dict[str, tuple[int, ...]] = {}
        for index, shape in enumerate(weight_shapes(game, width).values()):
            state = {f"{index}.step": (), f"{index}.exp_avg": shape, f"{index}.exp_avg_sq": shape}
            if state.keys() <= self.optimizer.keys():
                expected |= state
        for name, array in self.optimizer.items():
            is_sound = array.dtype == np.float32 and np.isfinite(array).all()
            if expected.get(name) != array.shape or not is_sound:
                raise ValueError(f"its optimiser's {checks.shown(name)} does not fit the network")


def _point(data: Any) -> CurvePoint:
    names = [each.name for each in fields(CurvePoint)]
    for name, value in checks.mapping(data, "a point of its curve", names, names).items():
        checks.number(value, f"the curve's {name}", 0, _LARGEST)
    return CurvePoint(**data)
