"""The strength figures of the docs: python benchmarks/strength.py GAME

Their seed is used in no tuning or training.
"""

import argparse
from typing import Any

from turkeypigs_env import evaluate
from turkeypigs_env.games import GAMES

SEED = 424_242
AT_EVERY_COUNT = {
    "heuristic": "random",
    "search": "heuristic",
    "pretrained": "heuristic",
    "expert": "pretrained",
    "expert(memory=True)": "pretrained",
}
AT_FOUR = {
    "pretrained": ("random", "heuristic(maverick)", "search"),
    "expert": ("heuristic", "search"),
    "expert(memory=True)": ("heuristic", "search"),
}


def report(game: str, policy: str, opponents: str, games: int, **keywords: Any) -> Any:
    is_slow = policy.startswith("expert")
    result = evaluate(game, policy, opponents, games, SEED, adjust_luck=is_slow, **keywords)
    low, high = result.interval
    print(
        f"{policy} against {opponents}, {result.num_players} players: {result.win_share:.3f} "
        f"({low:.3f} to {high:.3f}), {1e6 * result.seconds_per_decision:,.1f} us a decision",
        flush=True,
    )
    return result


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("game", choices=GAMES)
    parser.add_argument("--only", nargs="+", choices=AT_EVERY_COUNT, default=list(AT_EVERY_COUNT))
    parser.add_argument("--workers", type=int, default=1)
    args = parser.parse_args()
    for policy in args.only:
        rows = [(AT_EVERY_COUNT[policy], players) for players in GAMES[args.game].player_counts]
        for opponents, players in rows + [(other, 4) for other in AT_FOUR.get(policy, ())]:
            games = 2000 if "search" in (policy, opponents) or "expert" in policy else 10_000
            report(args.game, policy, opponents, games, num_players=players, workers=args.workers)


if __name__ == "__main__":
    main()
