"""The network of trained policies, written once for NumPy and torch, and the form of its inputs."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from turkeypigs_env.games.layout import Layout, Part
from turkeypigs_env.jit import Array, Record, clip, inline, record_dtype, softsign

MOVE_SLOTS = 6  # How many moves a network scores individually.
GOAL_SCALE = 8.0  # Probabilities differ little between keeps, so they need large weights.
TRUST_SCALE = 4.0
NO_SLOT_LOGIT = -30.0  # The logit of a legal move that got no slot.


def named_inputs(**fields: Any) -> np.dtype[Any]:
    """Build a dtype for `record_view`. Each field is a count, a group, or (group, count)."""

    def form(field: Any) -> Any:
        if isinstance(field, int):
            return np.float32 if field == 1 else (np.float32, field)
        return field

    return record_dtype([(name, form(field)) for name, field in fields.items()])


def count_inputs(group: np.dtype[Any]) -> int:
    return group.itemsize // np.dtype(np.float32).itemsize


@dataclass(frozen=True)
class Features:
    """A network's input: a summary of the table, then MOVE_SLOTS moves of `move_size` numbers.

    Saved policies depend on every number, so a change needs a new `version` beside the old.
    """

    version: int
    summary_size: int
    move_size: int
    num_actions: int
    # `write(g, summary, moves, actions, advice)` fills the arrays, and returns a row of `probs`.
    write: Callable[[Record, Array, Array, Array, Array], int]
    # Returns probabilities by row, action and goal. The first actions use these in place of slots.
    probs: Callable[[], Array]

    @cached_property
    def layout(self) -> Layout:
        return Layout(
            [
                Part("summary", (self.summary_size,), "the table"),
                Part("moves", (MOVE_SLOTS, self.move_size), "what each move would do"),
                Part("actions", (MOVE_SLOTS,), "each move's action; NOTHING for an empty slot"),
                Part(
                    "advice", (self.num_actions,), "how far the heuristic rates each below its best"
                ),
                Part("probs_row", (), "the row of `probs` that applies"),
            ]
        )

    def unpack(self, rows: Any) -> tuple[Any, ...]:
        """Split a NumPy or torch batch into views of its parts."""
        summary, moves, *others, probs_row = (rows[:, at] for at in self.layout.slices.values())
        return summary, moves.reshape(len(rows), MOVE_SLOTS, -1), *others, probs_row[:, 0]


@inline
def scaled(value: float, unit: float) -> float:
    """Divide a value by its unit, and clip it so that no input grows large."""
    return clip(value / unit, 4.0)


@inline
def advise(g: Record, ratings: Array, unit: float, advice: Array) -> None:
    """Write into `advice` how far each legal action is rated below the best one."""
    best = -np.inf
    for action in range(len(advice)):
        best = max(best, ratings[action]) if g.legal[action] else best
    for action in range(len(advice)):
        advice[action] = 2 * softsign((ratings[action] - best) / unit) if g.legal[action] else 0.0


def layer_sizes(features: Features, width: int) -> dict[str, tuple[int, int]]:
    """Return each layer's input size and output size."""
    narrow = width // 3 // 8 * 8 + 8
    return {
        "move": (features.move_size, narrow),
        "summary": (features.summary_size, width),
        "pooled": (narrow, width),
        "trunk": (width, width),
        "slot": (narrow, narrow),
        "context": (width, narrow),
        "choice": (narrow, 1),
        "goals": (width, max(features.probs().shape[2], 1)),
        "trust": (width, 1),
        "value": (width, 1),
    }


def forward(
    layer: Callable[[str, Any], Any], relu: Callable[[Any], Any], summary: Any, moves: Any
) -> tuple[Any, Any, Any, Any]:
    """Return the move slots' logits, the dice goals' weights, the advice's weight and the value."""
    embedded = relu(layer("move", moves))
    hidden = relu(layer("summary", summary) + layer("pooled", embedded.sum(1)))
    hidden = hidden + relu(layer("trunk", hidden))
    in_context = relu(layer("slot", embedded) + layer("context", hidden)[:, None])
    goals = layer("goals", hidden) * GOAL_SCALE
    trust = layer("trust", hidden) * TRUST_SCALE
    return layer("choice", in_context)[..., 0], goals, trust, layer("value", hidden)[:, 0]


def run_network(
    features: Features, weights: Mapping[str, Array], rows: Array
) -> tuple[Array, Array]:
    """The logits of all actions, and the value, with NumPy alone."""

    def layer(name: str, inputs: Array) -> Array:
        outputs = inputs.reshape(-1, inputs.shape[-1]) @ weights[f"{name}.weight"].T
        outputs += weights[f"{name}.bias"]
        return np.reshape(outputs, (*inputs.shape[:-1], -1))

    summary, moves, actions, advice, probs_row = features.unpack(rows)
    slots, goals, trust, values = forward(layer, lambda x: np.maximum(x, 0, out=x), summary, moves)
    logits = np.full((len(rows), features.num_actions), NO_SLOT_LOGIT, np.float32)
    probs = features.probs()
    if probs.size:
        logits[:, : probs.shape[1]] = (probs[probs_row.astype(int)] @ goals[..., None])[..., 0]
    # Empty slots hold -1, so they land on "wait", which no deciding seat may play.
    logits[np.arange(len(rows))[:, None], actions.astype(int)] = slots
    return logits + trust * advice, values
