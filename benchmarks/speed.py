"""Our speed beside the peers', in one run: python benchmarks/speed.py

Random legal play at four seats, with an observation and a mask for every decision. Only real
decisions count, and choosing the action is on the clock. `make benchmark` installs the peers.
"""

import argparse
import math
import os
import sys
from functools import partial

import gymnasium
import pettingzoo
from contestants import (
    aec,
    compact_batch,
    game_batch,
    open_spiel_pig,
    pgx_batch,
    rates,
    vec_env,
)
from playouts import playout_seconds
from stable_baselines3.common.vec_env import DummyVecEnv

import turkeypigs_env
from turkeypigs_env.games import GAMES

BATCHES, BIG_BATCH = (1024, 4096), 40_960
BATCH_LOOPS = {"flat": game_batch, "compact": compact_batch}
PGX_GAMES = ("tic_tac_toe", "sparrow_mahjong", "backgammon")


def show(measured: dict[str, float], peers: list[str]) -> None:
    for name, rate in measured.items():
        ratios = [f"{rate / measured[peer]:.1f}x {peer}" for peer in peers if name not in peers]
        print(f"  {name}: {rate:,.0f} a second", *ratios, sep=", ", flush=True)


def aec_loop(seconds: float) -> None:
    players = {g: aec(partial(pettingzoo.make, "aec", f"turkeypigs/{g}-v0")) for g in GAMES}
    peers = {
        "tictactoe-v3": aec(partial(pettingzoo.make, "aec", "classic/tictactoe-v3")),
        "OpenSpiel pig": open_spiel_pig(),
    }
    show(rates(players | peers, seconds), list(peers))


def batch(seconds: float) -> None:
    import pgx

    players, peers = {}, []
    for game in GAMES:
        for mode, loop in BATCH_LOOPS.items():
            one = turkeypigs_env.GameBatch(game, 1, observation=mode)
            name = f"{game}, {mode} ({one.observation_space.shape[0]} / {one.num_actions})"
            players |= {(name, size): loop(game, size, threads=2) for size in BATCHES}
    for game, env in ((game, pgx.make(game)) for game in PGX_GAMES):
        peers.append(f"{game} ({math.prod(env.observation_shape)} / {env.num_actions})")
        players |= {(peers[-1], size): pgx_batch(game, size) for size in BATCHES}
    by_size = rates(players, seconds)
    print("  In brackets: the numbers in an observation / the actions.")
    show({name: max(by_size[name, size] for size in BATCHES) for name, _ in by_size}, peers)


def sb3_vec_env(seconds: float) -> None:
    ours = partial(turkeypigs_env.make_sb3_vec_env, num_envs=1024, seed=0, opponents="random")
    players = {game: vec_env(partial(ours, game), masked=True) for game in GAMES}
    poles = partial(DummyVecEnv, [partial(gymnasium.make, "CartPole-v1")] * 1024)
    show(rates(players | {"CartPole-v1": vec_env(poles, masked=False)}, seconds), ["CartPole-v1"])


def growth(seconds: float) -> None:
    for game in GAMES:
        for mode, loop in BATCH_LOOPS.items():
            players = {size: loop(game, size, threads=2) for size in (BATCHES[-1], BIG_BATCH)}
            small, big = (1e9 / rate for rate in rates(players, seconds).values())
            print(f"  {game}, {mode}: {small:.0f} ns, then {big:.0f} ns, {big / small:.2f}x")


def planner(_seconds: float) -> None:
    for game in GAMES:
        ours, theirs = (1e6 * seconds for seconds in playout_seconds(game))
        print(f"  {game}: {ours:.1f} us a playout, {ours / theirs:.2f}x search's {theirs:.1f} us")


PARTS = {part.__name__: part for part in (aec_loop, batch, sb3_vec_env, growth, planner)}

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seconds", type=float, default=3, help="for each contestant")
    parser.add_argument("--only", nargs="+", choices=PARTS, default=list(PARTS))
    given = parser.parse_args()
    os.environ.setdefault("JAX_PLATFORMS", "cpu")
    sys.stdout.reconfigure(line_buffering=True)
    for name in given.only:
        print(name)
        PARTS[name](given.seconds)
