"""Train the networks of the population: python training/population_networks.py GAME

The family `league` comes from `train`. The family `plain` comes from ppo_on_game_batch.py, so it
has only played itself, and knows nothing of the heuristic. The shipped files are part of the
benchmark, and a new run gives slightly different ones. So this writes to --out.
"""

import argparse
import runpy
import shutil
import sys
from pathlib import Path

from turkeypigs_env import train
from turkeypigs_env.games import get_game
from turkeypigs_env.support.archives import write_archive

# Each network's training steps and seed.
LEAGUE = {"league_novice": (200_000, 1), "league_adept": (3_000_000, 2)}
PLAIN = {"plain_novice": (3_000_000, 3), "plain_adept": (8_000_000, 4)}
LEAGUE_WIDTH = 32

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("game")
parser.add_argument("--out", type=Path, default=Path("runs/population"))
args = parser.parse_args()
game = get_game(args.game)

for name, (steps, seed) in LEAGUE.items():
    folder = args.out / f"{game.env_name}_{name}"
    recipe = {"steps": steps, "seed": seed, "width": LEAGUE_WIDTH, "verdict_games": 400}
    counts = list(game.player_counts)
    train(game.name, num_players=counts, out=folder, overwrite=True, **recipe)
    shutil.copy(folder / "policy.npz", folder.with_suffix(".npz"))

for name, (steps, seed) in PLAIN.items():
    sys.argv[1:] = [game.name, f"--steps={steps}", f"--seed={seed}"]
    agent = runpy.run_path(str(Path(__file__).with_name("ppo_on_game_batch.py")))["agent"]
    weights = {
        key: tensor.half().numpy()  # Half precision keeps the package small.
        for key, tensor in agent.state_dict().items()
        if not key.startswith("critic")
    }
    about = {"kind": "plain network", "format": 0, "steps": steps, "seed": seed}
    write_archive(args.out / f"{game.env_name}_{name}.npz", about, weights)
