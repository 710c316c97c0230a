"""What `adjust_luck` and `review` achieve: python benchmarks/luck.py GAME"""

import argparse
import time
from unittest import mock

import numpy as np
from strength import SEED
from tqdm import trange

import turkeypigs_env
from turkeypigs_env import evaluate, load_policy, review
from turkeypigs_env.arena.luck import LuckRemover
from turkeypigs_env.games import GAMES
from turkeypigs_env.policies.expert import Expert

DUEL = ("heuristic(greedy)", "heuristic(cautious)")
SLIPS = 0.1


def narrowing(game: str, policy: str, opponents: str, games: int) -> None:
    widths, seconds = [], []
    for adjusts in (False, True):
        evaluate(game, policy, opponents, 4, adjust_luck=adjusts)
        started = time.process_time()
        result = evaluate(game, policy, opponents, games, SEED, adjust_luck=adjusts)
        widths.append(result.interval[1] - result.interval[0])
        seconds.append((time.process_time() - started) / games)
    print(
        f"{policy} against {opponents}: {(widths[0] / widths[1]) ** 2:.1f} times fewer games, "
        f"at {1e3 * seconds[1]:.2f} ms a game in place of {1e3 * seconds[0]:.2f}",
        flush=True,
    )


def coverage(game: str, runs: int, truth: float) -> None:
    seeds = trange(SEED + 2, SEED + 2 + runs, leave=False)
    results = [evaluate(game, *DUEL, 200, seed, adjust_luck=True) for seed in seeds]
    held = sum(result.interval[0] <= truth <= result.interval[1] for result in results)
    shares = [result.win_share for result in results]
    print(
        f"{held} of {runs} intervals of 200 games hold {truth:.4f}. Their mean is "
        f"{np.mean(shares):.4f} +- {1.96 * np.std(shares) / runs**0.5:.4f}",
        flush=True,
    )


def with_a_useless_network(game: str, games: int) -> None:
    """Its luck is taken off in full, though the regression would drop it."""
    expert, random = load_policy("expert", game), np.random.default_rng(SEED)
    expert.weights = {name: random.permuted(array) for name, array in expert.weights.items()}
    with (
        mock.patch.object(Expert, "packed_weights", return_value=expert.packed_weights()),
        mock.patch.object(
            LuckRemover, "adjust", lambda _, won, luck: won - luck.reshape(won.shape)
        ),
    ):
        result = evaluate(game, *DUEL, games, SEED, adjust_luck=True)
    low, high = result.interval
    print(f"with shuffled weights: {result.win_share:.4f} ({low:.4f} to {high:.4f})", flush=True)


def slips(game: str, games: int) -> None:
    good, random = load_policy("pretrained", game, seed=SEED), np.random.default_rng(SEED)
    env, costs, seconds = getattr(turkeypigs_env, GAMES[game].env_name).env(), ([], []), []
    env.reset(seed=0)
    review(env.replay())  # Compiles.
    for number in trange(games, leave=False):
        env.reset(seed=SEED + number)
        slipped = []
        while not any(env.last()[2:4]):
            seen, mask = env.last()[0].values()
            slipped.append(random.random() < SLIPS)
            env.step(random.choice(np.flatnonzero(mask)) if slipped[-1] else good.act(seen, mask))
        started = time.perf_counter()
        moves = review(env.replay()).moves
        seconds.append(time.perf_counter() - started)
        for move, is_slip in zip(moves, slipped, strict=True):
            costs[is_slip].append(move.cost)
    own, random_ones = map(np.mean, costs)
    print(
        f"pretrained's moves cost {own:.4f}, and random ones {random_ones / own:.1f} times as "
        f"much. A review takes {np.mean(seconds):.2f} s, and at most {max(seconds):.2f}"
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("game", choices=GAMES)
    parser.add_argument("--games", type=int, default=2000, help="the others scale with it")
    args = parser.parse_args()
    narrowing(args.game, *DUEL, args.games)
    narrowing(args.game, "pretrained", "heuristic", args.games // 2)
    narrowing(args.game, "search", "heuristic", args.games // 5)
    truth = evaluate(args.game, *DUEL, 250 * args.games, SEED + 1).win_share
    coverage(args.game, max(args.games // 20, 1), truth)
    with_a_useless_network(args.game, 2 * args.games)
    slips(args.game, max(args.games // 40, 1))


if __name__ == "__main__":
    main()
