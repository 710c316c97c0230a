"""The games from which the turkey expert learns to read its rivals.

No player of the population's test half takes part. Seat 0 stands for the expert, so it has a strong
player, and only the choices of the other seats are learnt.
"""

import warnings
from typing import NamedTuple

import numpy as np
import rules_of_thumb
from numpy.random import Generator
from varied_rules import turkey_rules

from turkeypigs_env.games.encoder import FLAT, get_encoder
from turkeypigs_env.games.record import PLAYING
from turkeypigs_env.games.setup import Setup
from turkeypigs_env.games.turkey import GAME
from turkeypigs_env.games.turkey.state import CHOOSE, DECK_SIZE, NUM_ACTION_CARDS, NUM_COOPS
from turkeypigs_env.jit import Array, kernel
from turkeypigs_env.opponents import change_strangers, league_member
from turkeypigs_env.players import shipped_weights
from turkeypigs_env.players.expert import turkey_choices, turkey_expert, turkey_rivals
from turkeypigs_env.players.expert.network import pack
from turkeypigs_env.policies.base import sample_actions, softmax_weights
from turkeypigs_env.policies.expert import load_weights
from turkeypigs_env.policies.population import population
from turkeypigs_env.policies.population.script import View
from turkeypigs_env.policies.tables import Tables

MOST_ROUNDS = DECK_SIZE // NUM_COOPS
# Who sits in the rivals' seats, and how often. The first two make only their open moves as
# `heuristic`. Their secret choices follow random rules of thumb, or the expert's first guess.
RIVALS = [
    ("heuristic", 0.42),
    ("heuristic", 0.06),
    ("pretrained", 0.33),
    ("pretrained(temperature=1.5)", 0.02),
    ("stranger", 0.03),
    ("random", 0.014),
    *((spec, 0.009) for spec in population(GAME.name, "train")),
]
BY_THUMB, BY_GUESS, OWN_PLAYER = range(3)
TABLES_OF_ONE_KIND, OTHER_RULES = 0.5, 0.15  # Shares of the games.


class Games(NamedTuple):
    inputs: Array  # By game, round and rival.
    cards: Array  # The same. It is -1 in rounds after the game's end.


@kernel
def describe_rivals(games: Array, net: Array, inputs: Array, guesses: Array) -> None:
    for row in range(len(games)):
        g, round_ = games[row], turkey_choices.new_round()
        turkey_choices.guess(g, net, round_)
        for seat in range(1, g.num_players):
            turkey_rivals.describe(g, round_, seat, inputs[row, seat - 1])
            for card in range(NUM_ACTION_CARDS):
                guesses[row, seat, card] = np.log(round_.strategies[seat, card])


def play_games(count: int, random: Generator) -> Games:
    """Play games of one player count, under one set of rules."""
    players = int(random.choice([3, 4, 4, 4, 5]))
    rules = turkey_rules(random) if random.random() < OTHER_RULES else {}
    setup = Setup(GAME, {"num_players": players, **rules})
    specs, weights = zip(*RIVALS, strict=True)
    with warnings.catch_warnings(action="ignore"):  # `pretrained` warns of other rules.
        policies = [league_member(setup, spec) for spec in specs]
    change_strangers(policies, random)
    games = setup.deal(random.integers(2**63, size=count, dtype=np.uint64))
    tables = Tables(GAME, games, policies)
    with shipped_weights(GAME, "_expert") as path:
        net = pack(turkey_expert.NETWORKS, load_weights(path, GAME))

    # Each seat names the drawn player that it holds. At a table of one kind, all name the same.
    drawn = np.arange(count * players).reshape(count, players)
    drawn = np.where(random.random((count, 1)) < TABLES_OF_ONE_KIND, drawn[:, :1], drawn)
    owners = random.choice(len(specs), drawn.size, p=np.divide(weights, sum(weights)))
    tables.owners[:, :players], tables.owners[:, 0] = owners[drawn], OWN_PLAYER
    traits = rules_of_thumb.draw_traits(drawn.size, random)

    shape, size = (count, MOST_ROUNDS, players - 1), turkey_rivals.RIVALS.size
    played = Games(np.zeros((*shape, size), np.float16), np.full(shape, -1, np.int8))
    guesses = np.zeros((count, players, NUM_ACTION_CARDS))

    def choose(owner: int, chosen: Array, draws: Array) -> Array:
        seats = games["to_act"][chosen]
        seen, masks = get_encoder(GAME, FLAT).observe(games, chosen, seats)
        own = {name: trait[drawn[chosen, seats]] for name, trait in traits.items()}
        if owner == BY_THUMB:
            return rules_of_thumb.choose(View(setup, seen, masks, seen[:, :0]), own, random)
        logits = guesses[chosen, seats] / (0.15 + own["temperature"][:, None])
        return sample_actions(softmax_weights(logits, masks[:, :NUM_ACTION_CARDS], 1), draws)

    def move(is_secret: bool) -> int:
        """Make the moves that are due, either the secret or the open ones, and count them."""
        due, moves = (games["phase"] == CHOOSE) == is_secret, []
        for owner, policy in enumerate(policies):
            chosen, draws = tables.turns_of(owner)
            chosen, draws = chosen[due[chosen]], draws[due[chosen]]
            if len(chosen) and is_secret and owner in (BY_THUMB, BY_GUESS):
                moves.append((chosen, choose(owner, chosen, draws)))
            elif len(chosen):
                moves.append((chosen, policy.decide_at(games, chosen, draws)))
        for chosen, actions in moves:
            tables.move(chosen, actions)
        return len(moves)

    for round_ in range(MOST_ROUNDS):
        while move(is_secret=False):
            pass
        live = np.flatnonzero(games["ending"] == PLAYING)
        inputs, guessed = np.zeros((len(live), players - 1, size), np.float32), guesses[live]
        describe_rivals(games[live], net, inputs, guessed)
        played.inputs[live, round_], guesses[live] = inputs, guessed
        for _ in range(players):
            move(is_secret=True)
        played.cards[live, round_] = games["revealed"][live, 1:players]
    return played
