"""The network of trained policies, and the form of its inputs.

It is written once for NumPy and torch. NumPy needs many rows to repay its overhead, so there is
also a compiled form, for one decision. Its logits differ from those of `run_network` by rounding.
The rare decision that this could change is left to NumPy, so that the moves are the same.
"""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from turkeypigs_env.games.chance import pick_weighted
from turkeypigs_env.games.game import Game
from turkeypigs_env.games.layout import Layout, Part
from turkeypigs_env.games.record import NOTHING
from turkeypigs_env.jit import (
    Array,
    Record,
    clip,
    fill,
    inline,
    jit,
    record_dtype,
    softsign,
    workspace,
)
from turkeypigs_env.players.rows import add_values, softmax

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


# The compiled form

MAX_WIDTH = 256  # A wider network has enough arithmetic for NumPy.
ROUNDING = 5e-4  # Ten times the most that the logits of the shipped networks were seen to differ.
MIN_TEMPERATURE = 0.01  # Below it, rounding would decide too much.
_ONE = np.float32(1)  # A plain 1 would widen the arithmetic.


class Network(NamedTuple):
    """Each layer has a row of weights for each input, and then a row of biases."""

    probs: Array
    temperature: float
    move: Array
    summary: Array
    pooled: Array
    trunk: Array
    slot: Array
    context: Array
    choice: Array
    goals: Array
    trust: Array


def layers_of(weights: Mapping[str, Array]) -> list[Array]:
    stacks = (
        [weights[f"{name}.weight"].T, weights[f"{name}.bias"]] for name in Network._fields[2:]
    )
    return [np.ascontiguousarray(np.vstack(stack)) for stack in stacks]


_new_units = workspace(
    *((name, np.float32, (MOVE_SLOTS, MAX_WIDTH)) for name in ("embedded", "in_context")),
    *((name, np.float32, MAX_WIDTH) for name in ("pooled", "first", "hidden", "context", "goals")),
    ("scores", np.float32, (MOVE_SLOTS + 1, 1)),  # For each slot, and then the trust.
)


@jit
def _add_layer(outputs: Array, layer: Array, inputs: Array, rectify: bool) -> None:
    for index in range(len(layer)):
        factor = inputs[index] if index < len(layer) - 1 else _ONE
        if factor != 0:
            for unit in range(layer.shape[1]):
                outputs[unit] += factor * layer[index, unit]
    for unit in range(layer.shape[1] if rectify else 0):
        outputs[unit] = max(outputs[unit], np.float32(0))


@jit
def write_logits(net: Network, inputs: Record, logits: Array) -> None:
    units = _new_units()
    pooled, first, hidden = units.pooled[:], units.first[:], units.hidden[:]
    for slot in range(MOVE_SLOTS):
        _add_layer(units.embedded[slot][:], net.move, inputs.moves[slot][:], True)
        add_values(pooled, _ONE, units.embedded[slot][:])
    _add_layer(first, net.summary, inputs.summary[:], False)
    _add_layer(first, net.pooled, pooled, True)
    _add_layer(hidden, net.trunk, first, True)
    add_values(hidden, _ONE, first)
    _add_layer(units.context[:], net.context, hidden, False)
    _add_layer(units.goals[:], net.goals, hidden, False)
    _add_layer(units.scores[MOVE_SLOTS][:], net.trust, hidden, False)
    fill(logits, NO_SLOT_LOGIT)
    probs = net.probs[int(inputs.probs_row)]
    for keep in range(len(probs)):
        logits[keep] = 0
        for goal in range(probs.shape[1]):
            logits[keep] += probs[keep, goal] * units.goals[goal] * GOAL_SCALE
    for slot in range(MOVE_SLOTS):
        if inputs.actions[slot] >= 0:
            in_context = units.in_context[slot][:]
            add_values(in_context, _ONE, units.context[:])
            _add_layer(in_context, net.slot, units.embedded[slot][:], True)
            _add_layer(units.scores[slot][:], net.choice, in_context, False)
            logits[int(inputs.actions[slot])] = units.scores[slot, 0]
    for action in range(len(logits)):
        logits[action] += units.scores[MOVE_SLOTS, 0] * TRUST_SCALE * inputs.advice[action]


def chooser(
    game: Game, features: Features, write_inputs: Callable[[Record, Array], None]
) -> tuple[Callable[..., int], Callable[[], Record]]:
    """Return `choose` and `new_notes`, for `CompiledPlayer`. Its style is a `Network`."""
    view = features.layout.view

    @jit
    @game.namespace
    def choose_by_network(g: Record, net: Any, notes: Record, bits: np.uint64) -> int:
        weights = notes.weights[:]
        write_inputs(g, notes.row[:])
        write_logits(net, view(notes.row[:]), weights)
        for action in range(len(weights)):
            weights[action] = weights[action] if g.legal[action] else -np.inf
        softmax(weights, net.temperature, 0.0, weights)
        # The choice must hold for a draw a little lower and a little higher.
        doubt = np.uint64(ROUNDING / net.temperature * 2.0**63)
        chosen = pick_weighted(weights, bits)
        lower = pick_weighted(weights, np.subtract(bits, doubt))
        higher = pick_weighted(weights, np.add(bits, doubt))
        return chosen if lower == chosen and higher == chosen else NOTHING

    row, weights = ("row", np.float32, features.layout.size), ("weights", float, game.num_actions)
    return choose_by_network, workspace(row, weights)
