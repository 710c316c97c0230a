"""How often the population's families agree on a move: python benchmarks/agreement.py GAME

All players are asked at every decision of the same games, which a mix of them plays. So those with
memory have seen the whole game. Two actions that have the same effect count as one move.
"""

import argparse
import re

import numpy as np
from strength import SEED

from turkeypigs_env import evaluate, population
from turkeypigs_env.display.by_game import TEACHING
from turkeypigs_env.games import GAMES
from turkeypigs_env.games.record import PLAYING
from turkeypigs_env.games.setup import Setup
from turkeypigs_env.policies.tables import Tables
from turkeypigs_env.specs import policy_for


def family_of(spec: str) -> str:
    return "league" if spec == "pretrained" else re.findall(r"^heuristic|\w+(?=_)", spec)[0]


def moves_of_all(setup: Setup, specs: list[str], count: int) -> np.ndarray:
    """Return each player's move, by decision. Decisions with only one move are left out."""
    random, policies = np.random.default_rng(SEED), [policy_for(setup, spec) for spec in specs]
    games = setup.deal(random.integers(2**63, size=count, dtype=np.uint64))
    tables, seated = (
        Tables(setup.game, games, policies),
        random.integers(len(specs), size=(count, 4)),
    )
    effect_of, moves = TEACHING[setup.game].equivalence_key, []
    while len(live := np.flatnonzero(games["ending"] == PLAYING)):
        draws = random.integers(2**64, size=(len(specs), len(live)), dtype=np.uint64)
        actions = np.array(
            [p.decide_at(games, live, d) for p, d in zip(policies, draws, strict=True)]
        )
        for g, chosen in zip(games[live], actions.T, strict=True):
            effects = {action: effect_of(g, action) for action in np.flatnonzero(g.legal).tolist()}
            if len(distinct := list(set(effects.values()))) > 1:
                moves.append([distinct.index(effects[action]) for action in chosen])
        tables.move(live, actions[seated[live, games["to_act"][live]], np.arange(len(live))])
    return np.array(moves)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("game", choices=GAMES)
    parser.add_argument("--games", type=int, default=400)
    game, games = (args := parser.parse_args()).game, args.games
    specs = [*population(game), *population(game, "test"), "random"]
    moves = moves_of_all(Setup(game, {}), specs, games)
    agreement = (moves[:, :, None] == moves[:, None]).mean(axis=0)
    np.fill_diagonal(agreement, np.nan)
    families = np.array([*map(family_of, specs[:-1]), "random"])
    names = list(dict.fromkeys(families[:-1].tolist()))
    print(f"{len(moves):,} decisions. With random: {np.nanmean(agreement[-1]):.0%}\n")
    print(f"| | {' | '.join(str(n + 1) for n in range(len(names)))} |\n|---|{'---:|' * len(names)}")
    for number, name in enumerate(names, 1):
        own = agreement[families == name]
        cells = [f"{100 * np.nanmean(own[:, families == other]):.0f}" for other in names[:number]]
        print(f"| {number}. {name} | {' | '.join(cells)} |{' |' * (len(names) - number)}")
    for spec in specs[:-1]:
        result = evaluate(game, spec, "heuristic", 5 * games, SEED)
        print(f"{spec} wins {result.win_share:.2f}, at {1e6 * result.seconds_per_decision:.0f} us")


if __name__ == "__main__":
    main()
