"""Search for the numbers of a heuristic style: python training/tune_heuristic.py GAME

An evolution strategy on their logarithms. A candidate and its mirror image play the same deals
against the current style, an earlier one and random players.
"""

import argparse

import numpy as np

from turkeypigs_env.arena.matches import Chunk, against_a_pool, play_chunk
from turkeypigs_env.games import GAMES, seeds
from turkeypigs_env.games.setup import Setup
from turkeypigs_env.players import get_players
from turkeypigs_env.policies.base import Policy
from turkeypigs_env.specs import policy_for

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("game", choices=GAMES)
parser.add_argument("--generations", type=int, default=200)
args = parser.parse_args()

PAIRS, GAMES_EACH, STEP = 10, 500, 2.2
game, random = GAMES[args.game], np.random.default_rng(0)
start = next(iter(get_players(game).styles.values()))
history = [np.log(start)]


def player(setup: Setup, logs: np.ndarray) -> Policy:
    policy = policy_for(setup, "heuristic")
    policy.style = start._make(np.exp(logs).tolist())
    return policy


def fitness(setup: Setup, logs: np.ndarray, rivals: list[Policy], chunk: Chunk) -> float:
    candidate = player(setup, logs)
    shares = [play_chunk(setup, [candidate, rival], chunk).shares[:, 0].mean() for rival in rivals]
    return np.dot(shares, [1.0, 0.6, 0.7])


for generation in range(args.generations):
    done, logs = generation / args.generations, history[-1]
    players = int(random.choice(game.player_counts)) if generation % 2 else 4
    setup = Setup(game, {"num_players": players})
    earlier = history[random.integers(len(history))]
    rivals = [player(setup, logs), player(setup, earlier), policy_for(setup, "random")]
    lineups = against_a_pool(GAMES_EACH, players, [1], 0)
    chunk = Chunk(seeds.derive("tuning", generation, len(lineups)), lineups)
    directions, reach = random.normal(size=(PAIRS, len(logs))), 0.5 - 0.2 * done
    gains = [
        fitness(setup, logs + reach * way, rivals, chunk)
        - fitness(setup, logs - reach * way, rivals, chunk)
        for way in directions
    ]
    history.append(logs + STEP * (1 - 0.85 * done) * np.dot(gains, directions) / PAIRS)
print(start._make(np.exp(history[-1]).round(3).tolist()))
