"""Make the turkey expert's model of its rivals: python training/train_rivals.py

The model is a set of types of player, with a prior over them. All of it is fitted to predict the
next secret choice in the games of rival_games.py, both from the table alone and from the game's
earlier reveals. To ship the result, copy it to
turkeypigs_env/players/weights/happy_turkey_day_v0_rivals.npz. A run has no checkpoints.
"""

import argparse
from pathlib import Path

import numpy as np
import torch
from rival_games import Games, play_games
from tqdm import trange
from train_expert import Network

from turkeypigs_env.games.turkey.state import NUM_ACTION_CARDS
from turkeypigs_env.players.expert.network import WIDTH
from turkeypigs_env.players.expert.turkey_rivals import (
    BLIND_SHARE,
    NUM_TYPES,
    RIVALS,
    TABLE_OF_ONE_TYPE,
)
from turkeypigs_env.policies.expert import RIVALS_FORMAT, RIVALS_KIND
from turkeypigs_env.sb3.muon import Muon
from turkeypigs_env.support.archives import write_archive

GAMES_A_SET, GAMES_A_STEP = 1024, 48
RECIPE = {"sets": 160, "steps": 9000, "learning_rate": 0.02, "weight_of_prior": 1.0, "seed": 0}


def side_by_side(blocks: torch.Tensor) -> torch.Tensor:
    return torch.cat(blocks.split(WIDTH), dim=1)


def losses(network: Network, inputs: torch.Tensor, cards: torch.Tensor) -> torch.Tensor:
    """The cross-entropy of the cards without memory, and with it. `expect` makes the same sums."""
    is_played = cards >= 0
    last, pool = network.embed(inputs[is_played].float(), torch.ones(1, NUM_ACTION_CARDS).bool())
    logits, types = last @ side_by_side(network["types"]), (*cards.shape, NUM_TYPES)
    played = logits.softmax(1)[torch.arange(len(logits)), cards[is_played].long()]
    likelihoods, priors = torch.zeros(types), torch.zeros(types)  # Both are logarithms.
    likelihoods[is_played] = (BLIND_SHARE / NUM_ACTION_CARDS + (1 - BLIND_SHARE) * played).log()
    priors[is_played] = (pool @ side_by_side(network["prior"])).log_softmax(-1)
    evidence = likelihoods.cumsum(1) - likelihoods
    fits = evidence - (priors + evidence).logsumexp(-1, keepdim=True)
    shared = np.log(TABLE_OF_ONE_TYPE) + fits.sum(2, keepdim=True) - fits
    beliefs = (priors + fits + torch.nn.functional.softplus(shared)).log_softmax(-1)
    return -(torch.stack([priors, beliefs]) + likelihoods).logsumexp(-1)[:, is_played].mean(1)


def fit(sets: list[Games], recipe: dict[str, float], random: np.random.Generator) -> Network:
    torch.manual_seed(recipe["seed"])
    network, steps = Network(RIVALS), int(recipe["steps"])
    matrices = dict(network.items())
    others = [matrices.pop(name) for name in ("biases", "heads", "types", "prior")]
    network["prior"].data /= 10  # All types start about equally likely.
    adam, muon = torch.optim.Adam(others, fused=True), Muon(matrices.values())
    for step in (bar := trange(steps, desc="fitting", unit="step")):
        rate = recipe["learning_rate"] * min((step + 1) / 20, 1.01 - step / steps)
        muon.param_groups[0]["lr"], adam.param_groups[0]["lr"] = rate, rate / 2
        games, rows = (
            sets[random.integers(len(sets))],
            random.integers(GAMES_A_SET, size=GAMES_A_STEP),
        )
        without, with_memory = losses(network, *(torch.from_numpy(each[rows]) for each in games))
        network.zero_grad()
        (recipe["weight_of_prior"] * without + with_memory).backward()
        adam.step()
        muon.step()
        bar.set_postfix(without=without.item(), with_memory=with_memory.item(), refresh=False)
    return network


def save(network: Network, recipe: dict[str, float], path: Path) -> None:
    weights = {f"{RIVALS.name}.{name}": each.detach().numpy() for name, each in network.items()}
    write_archive(path, {"kind": RIVALS_KIND, "format": RIVALS_FORMAT, "recipe": recipe}, weights)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    for name, default in RECIPE.items():
        parser.add_argument(f"--{name.replace('_', '-')}", type=type(default), default=default)
    parser.add_argument("--out", type=Path, default=Path("runs/rivals.npz"))
    recipe = vars(parser.parse_args())
    if (out := recipe.pop("out")).exists():
        raise SystemExit(f"{out} exists; give another --out")
    torch.set_num_threads(1)
    randoms = np.random.default_rng(recipe["seed"]).spawn(recipe["sets"] + 1)
    sets = [play_games(GAMES_A_SET, randoms[n]) for n in trange(recipe["sets"], desc="playing")]
    save(fit(sets, recipe, randoms[-1]), recipe, out)
    print(f"Wrote {out}")


if __name__ == "__main__":
    main()
