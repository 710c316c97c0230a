"""The games that the expert plays against itself, as compiled code, for train_expert.py."""

from collections.abc import Callable
from dataclasses import replace
from pathlib import Path

import numpy as np

from turkeypigs_env.games import pigs, turkey
from turkeypigs_env.games.chance import OPPONENTS, below, draw, fraction, pick_legal
from turkeypigs_env.games.game import Game
from turkeypigs_env.games.pigs import draws as pigs_draws
from turkeypigs_env.games.pigs import rules as pigs_rules
from turkeypigs_env.games.pigs.state import TILE_REVEAL
from turkeypigs_env.games.record import NO_CHANCE, PLAYING
from turkeypigs_env.games.turkey import draws as turkey_draws
from turkeypigs_env.games.turkey import rules as turkey_rules
from turkeypigs_env.games.turkey.state import (
    CHOOSE,
    NUM_ACTION_CARDS,
    NUM_ACTIONS,
    NUM_OUTCOMES,
    STATE,
)
from turkeypigs_env.jit import Array, Record, inline, jit, kernel, record_dtype, workspace
from turkeypigs_env.jit.intrinsics import copy_record
from turkeypigs_env.players import get_players
from turkeypigs_env.players.expert import pigs_expert, turkey_expert
from turkeypigs_env.players.expert import turkey_choices as secret
from turkeypigs_env.players.expert.network import MOST_ITEMS, NUM_VALUES, SetNetwork
from turkeypigs_env.players.rows import add_values, copy_values

CHOICE_SAMPLES = 2


def sample_dtype(network: SetNetwork) -> np.dtype:
    return record_dtype(
        [
            ("inputs", np.float32, network.size),
            ("outputs", np.float32, MOST_ITEMS),
            ("targets", np.float32, MOST_ITEMS),
            ("count", np.int32),  # The number of items.
            ("is_leaf", np.int8),  # Whether searches end at such a position.
            ("is_last", np.int8),  # Whether this is the last sample of its game.
        ]
    )


def compile_self_play(
    game: Game, set_up: Callable[[Record], None], step: Callable[..., int]
) -> Callable[..., tuple[int, int]]:
    """Make a game's kernel from two compiled functions.

    `set_up` brings a blank game to the first position that the network values. `step` plays to the
    next such position, with a share `epsilon` of random moves, and makes its mean values the
    targets of `sample`. It returns how many `payoff_samples` it filled in, which train the second
    network.
    """
    network = get_players(game).expert.networks[0]
    value, describe = network.value, network.describe

    @kernel
    @replace(game.namespace, sources=Path(__file__).read_bytes())  # An edit here recompiles it.
    def self_play(
        games: Array, net: Array, epsilon: float, samples: Array, payoff_samples: Array
    ) -> tuple[int, int]:
        """Play blank games until `samples` is full. Return the sample and choice counts."""
        count = chosen = 0
        for index in range(len(games)):
            g = games[index]
            set_up(g)
            while g.ending == PLAYING and max(count, chosen + g.num_players) < len(samples):
                sample = samples[count]
                describe(g, sample.inputs[:])
                value(g, net, sample.outputs[:])
                chosen += step(g, net, epsilon, sample, payoff_samples[chosen:])
                sample.count, sample.is_last = g.num_players, g.ending != PLAYING
                count += 1
        return count, chosen

    return self_play


# Happy Turkey Day

_value = turkey_expert.NETWORK.value
_new_work = workspace(
    ("games", STATE, 1),
    ("notes", turkey_expert.NOTES, 1),
    ("values", np.float32, (NUM_ACTIONS, NUM_VALUES)),
    ("probs", np.float64, NUM_OUTCOMES),
)


@jit
def set_up_turkey(g: Record) -> None:
    turkey_rules.set_up(g)
    turkey_draws.shuffle_hidden(g)


@inline
def _explores(g: Record, share: float) -> bool:
    return fraction(draw(g, OPPONENTS)) < share


@jit
def _deal(g: Record, net: Array, expected: Array) -> None:
    work = _new_work()
    turkey_rules.outcome_probabilities(g, work.probs[:])
    for card in range(NUM_OUTCOMES):
        if work.probs[card] > 0:
            copy_record(work.games[0], g)
            turkey_rules.apply_outcome(work.games[0], card)
            _value(work.games[0], net, work.values[card])
            add_values(expected, work.probs[card], work.values[card])
    turkey_rules.apply_outcome(g, turkey_draws.draw_outcome(g))


@jit
def _choose_in_secret(
    g: Record, net: Array, epsilon: float, expected: Array, samples: Array
) -> None:
    """Try each seat's every card against sampled rivals, which averages out its own draw too."""
    round_, weight = secret.new_round(), 1 / CHOICE_SAMPLES
    secret.guess(g, net, round_)
    for _ in range(CHOICE_SAMPLES):
        choices = secret.value_choices(g, net, round_, secret.draw_choices(g, round_))
        add_values(expected, weight * (1 - g.num_players), round_.after[choices])
        for seat in range(g.num_players):
            for card in range(NUM_ACTION_CARDS):
                changed = secret.value_choices(
                    g, net, round_, secret.with_card(choices, seat, card)
                )
                after = round_.after[changed]
                add_values(expected, weight * round_.strategies[seat, card], after)
                spread = secret.spread_at(round_.before[seat])
                samples[seat].targets[card] += weight * after[seat] / spread
    for seat in range(g.num_players):
        sample = samples[seat]
        sample.count = NUM_ACTION_CARDS
        copy_values(sample.inputs[:], round_.inputs[seat])
        copy_values(sample.outputs[:], round_.guesses[seat])
        if _explores(g, epsilon):
            choices = secret.with_card(choices, seat, below(draw(g, OPPONENTS), NUM_ACTION_CARDS))
    secret.play_choices(g, choices)


@jit
def turkey_step(
    g: Record, net: Array, epsilon: float, sample: Record, payoff_samples: Array
) -> int:
    if g.chance_event != NO_CHANCE:
        sample.is_leaf = g.chance_subject == 0
        _deal(g, net, sample.targets[:])
        return 0
    if g.phase == CHOOSE:
        _choose_in_secret(g, net, epsilon, sample.targets[:], payoff_samples)
        return int(g.num_players)
    work = _new_work()
    turkey_rules.mark_legal(g)
    best = turkey_expert.best_open_move(g, net, work.notes[0], 1, work.values[:])
    copy_values(sample.targets[:], work.values[best])
    turkey_rules.apply_action(
        g, pick_legal(g.legal, draw(g, OPPONENTS)) if _explores(g, epsilon) else best
    )
    return 0


# The Three Little Pigs


@jit
def set_up_pigs(g: Record) -> None:
    pigs_rules.set_up(g)
    pigs_draws.shuffle_hidden(g)
    while g.chance_event == TILE_REVEAL:
        pigs_rules.apply_outcome(g, pigs_draws.draw_outcome(g))


@jit
def pigs_step(g: Record, net: Array, epsilon: float, sample: Record, _payoff_samples: Array) -> int:
    sample.is_leaf = True
    pigs_expert.play_turn(g, net, epsilon, sample.targets[:])
    return 0


SELF_PLAY = {
    turkey.GAME: compile_self_play(turkey.GAME, set_up_turkey, turkey_step),
    pigs.GAME: compile_self_play(pigs.GAME, set_up_pigs, pigs_step),
}
