"""The network as compiled code, for one decision. NumPy needs many rows to repay its overhead.

Its logits differ from those of `network.run_network` by rounding. The rare decision that this could
change is left to NumPy, so that the moves are the same.
"""

from collections.abc import Callable, Mapping
from typing import Any, NamedTuple

import numpy as np

from turkeypigs_env.games.chance import pick_weighted
from turkeypigs_env.games.game import Game
from turkeypigs_env.games.record import NOTHING
from turkeypigs_env.jit import Array, Record, fill, jit, workspace
from turkeypigs_env.players.policy_net.network import (
    GOAL_SCALE,
    MOVE_SLOTS,
    NO_SLOT_LOGIT,
    TRUST_SCALE,
    Features,
)
from turkeypigs_env.players.rows import add_values, mix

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
        mix(weights, net.temperature, 0.0, weights)
        # The choice must hold for a draw a little lower and a little higher.
        doubt = np.uint64(ROUNDING / net.temperature * 2.0**63)
        chosen = pick_weighted(weights, bits)
        lower = pick_weighted(weights, np.subtract(bits, doubt))
        higher = pick_weighted(weights, np.add(bits, doubt))
        return chosen if lower == chosen and higher == chosen else NOTHING

    row, weights = ("row", np.float32, features.layout.size), ("weights", float, game.num_actions)
    return choose_by_network, workspace(row, weights)
