"""Make the expert's weights from nothing: python training/train_expert.py GAME

The expert plays itself under varied rules. Its value network learns by TD(lambda), with means in
place of what chance happened to bring. The same command goes on from the last checkpoint. Try the
result as "expert(weights='OUT/weights.npz')". To ship it, copy that file to
turkeypigs_env/players/weights/GAME_v0_expert.npz.
"""

import argparse
import io
import time
from pathlib import Path
from typing import Any

import numpy as np
import torch
from expert_games import SELF_PLAY, sample_dtype
from tqdm import tqdm
from varied_rules import draw_rules

from turkeypigs_env.games import GAMES
from turkeypigs_env.games.game import Game
from turkeypigs_env.games.setup import Setup
from turkeypigs_env.players import get_players
from turkeypigs_env.players.expert.network import WIDTH, SetNetwork, pack
from turkeypigs_env.policies.expert import WEIGHTS_FORMAT, WEIGHTS_KIND
from turkeypigs_env.sb3.muon import Muon
from turkeypigs_env.support.archives import write_archive
from turkeypigs_env.support.writing import write_atomically

GAMES_A_ROUND, GAMES_A_RULE, MOST_SAMPLES_A_GAME = 128, 4, 300
MEMORY, BATCH_SIZE, CHECKPOINT_SECONDS, CHECKPOINT_FORMAT = 400_000, 1024, 60, 1
# "trace" is lambda. "reuse" is how often each network sees a sample.
RECIPES = {
    "happy_turkey_day": {"games": 400_000, "trace": 0.5, "reuse": [4, 2], "learning_rate": 0.01},
    "three_little_pigs": {"games": 360_000, "trace": 0.6, "reuse": [4], "learning_rate": 0.01},
}
OTHER_POSITIONS = 0.2  # The share that is kept of those at which no search ends.


class Network(torch.nn.ParameterDict):
    """A `SetNetwork`, for batches."""

    def __init__(self, shape: SetNetwork) -> None:
        super().__init__()
        self.num_items = shape.items
        for name, rows in shape.rows.items():
            spread = {"biases": 0.0, "heads": 0.01, "total": 0.03}.get(name, rows**-0.5)
            self[name] = torch.nn.Parameter(spread * torch.randn(rows, WIDTH))

    def embed(self, inputs: torch.Tensor, is_there: torch.Tensor) -> tuple[torch.Tensor, ...]:
        """The last layer of each item, and that of the set."""
        context, items = inputs.tensor_split([len(self["context"])], dim=1)
        items, biases = items.unflatten(1, (-1, len(self["item"]))).contiguous(), self["biases"]
        context = torch.relu(context @ self["context"] + biases[0])
        shared = context @ self["context_to_item"] + biases[1]
        items = torch.relu(items @ self["item"] + shared[:, None]) * is_there[..., None]
        pool = items.sum(1) @ self["total"] + items.max(1).values @ self["peak"]
        pool = torch.relu(pool + context @ self["context_to_pool"] + biases[2])
        shared = pool @ self["pool_to_item"] + biases[3]
        middle = torch.relu(items @ self["middle"] + shared[:, None])
        return middle + torch.relu(middle @ self["last"] + biases[4]), pool

    def score(self, inputs: torch.Tensor, counts: torch.Tensor) -> tuple[torch.Tensor, ...]:
        """The scores of the items, and of the set."""
        is_there = torch.arange(self.num_items) < counts[:, None]
        last, pool = self.embed(inputs, is_there)
        return (last @ self["heads"][0]).masked_fill(~is_there, -1e4), pool @ self["heads"][1]


class Trainer:
    """A network with its optimisers, and its latest samples."""

    def __init__(self, shape: SetNetwork, reuse: float) -> None:
        self.name, self.network, self.reuse = shape.name, Network(shape), reuse
        matrices = dict(self.network.items())
        vectors = [matrices.pop("biases"), matrices.pop("heads")]
        self.adam, self.muon = torch.optim.Adam(vectors, fused=True), Muon(matrices.values())
        self.memory, self.seen = np.zeros(MEMORY, sample_dtype(shape)), 0

    def weights(self) -> dict[str, np.ndarray]:
        return {f"{self.name}.{name}": each.detach().numpy() for name, each in self.network.items()}

    def loss(self, samples: np.ndarray) -> torch.Tensor:
        fields = ("inputs", "count", "targets")
        inputs, counts, targets = (torch.from_numpy(samples[field]) for field in fields)
        items, whole = self.network.score(inputs, counts)
        if self.name == "payoffs":  # Only the differences between the cards matter.
            return (items - targets).var(dim=1).mean()
        return torch.nn.functional.cross_entropy(torch.cat([items, whole[:, None]], 1), targets)

    def learn(self, samples: np.ndarray, rate: float, random: np.random.Generator) -> None:
        self.memory[(self.seen + np.arange(len(samples))) % MEMORY] = samples
        self.seen += len(samples)
        self.muon.param_groups[0]["lr"], self.adam.param_groups[0]["lr"] = rate, rate / 8
        recent = min(self.seen, MEMORY, 20_000 + self.seen // 5)  # The first are soon out of date.
        for _ in range(round(self.reuse * len(samples) / BATCH_SIZE)):
            rows = (self.seen - 1 - random.integers(recent, size=BATCH_SIZE)) % MEMORY
            self.network.zero_grad()
            self.loss(self.memory.take(rows)).backward()
            self.adam.step()
            self.muon.step()


def all_weights(trainers: list[Trainer]) -> dict[str, np.ndarray]:
    return {name: array for trainer in trainers for name, array in trainer.weights().items()}


def save_weights(path: Path, game: Game, weights: dict[str, np.ndarray], recipe: Any) -> None:
    about = {"kind": WEIGHTS_KIND, "format": WEIGHTS_FORMAT, "environment": game.env_name}
    write_archive(path, about | {"recipe": recipe}, weights)


def play(
    game: Game, trainers: list[Trainer], trace: float, random: np.random.Generator
) -> tuple[np.ndarray, np.ndarray]:
    """The samples of one round of games: of values, and of secret choices."""
    networks, rules = get_players(game).expert.networks, range(GAMES_A_ROUND // GAMES_A_RULE)
    blanks = [Setup(game, draw_rules(game.name, random)).blank(GAMES_A_RULE) for _ in rules]
    games = np.concatenate(blanks, dtype=game.state.STATE)
    games["streams"] = random.integers(2**64, size=games["streams"].shape, dtype=np.uint64)
    room, net = GAMES_A_ROUND * MOST_SAMPLES_A_GAME, pack(networks, all_weights(trainers))
    samples, choices = (np.zeros(room, sample_dtype(networks[index])) for index in (0, -1))
    epsilon = random.choice([0.01, 0.03, 0.3], p=[0.5, 0.4, 0.1])  # It must know weak play too.
    count, chosen = SELF_PLAY[game](games, net, epsilon, samples, choices)
    samples = samples[:count]
    td_errors = samples["targets"] - samples["outputs"]
    traces = np.where(samples["is_leaf"][1:], trace, 1) * (1 - samples["is_last"][:-1])
    for index in reversed(range(len(traces))):
        td_errors[index] += traces[index] * td_errors[index + 1]
    samples["targets"] = samples["outputs"] + td_errors
    return samples[random.random(count) < OTHER_POSITIONS + samples["is_leaf"]], choices[:chosen]


def train(game: Game, recipe: dict[str, Any], out: Path) -> None:
    torch.manual_seed(recipe["seed"])
    trainers = list(map(Trainer, get_players(game).expert.networks, recipe["reuse"]))
    parts = [part for trainer in trainers for part in (trainer.network, trainer.adam, trainer.muon)]
    checkpoint, done, rounds = out / "checkpoint.pt", 0, -(-recipe["games"] // GAMES_A_ROUND)
    about = {"format": CHECKPOINT_FORMAT, "game": game.name, **recipe}
    if checkpoint.exists():
        saved = torch.load(checkpoint)
        if saved.get("about") != about:
            raise SystemExit(f"{out} holds another run, {saved.get('about')}; give another --out")
        for part, state in zip(parts, saved["parts"], strict=True):
            part.load_state_dict(state)
        done = saved["rounds"]
    elif (out / "weights.npz").exists():
        raise SystemExit(f"{out} holds weights that are not from this run; give another --out")
    saved_at = time.monotonic()
    with tqdm(
        total=rounds, initial=done, desc=f"{GAMES_A_ROUND} games a round", unit="round"
    ) as bar:
        while done < rounds:
            random, done = np.random.default_rng([recipe["seed"], done]), done + 1
            rate = recipe["learning_rate"] * min(done / 10, 1.01 - done / rounds)
            errors = {}
            for trainer, samples in zip(
                trainers, play(game, trainers, recipe["trace"], random), strict=False
            ):
                errors[trainer.name] = (
                    f"{(samples['targets'] - samples['outputs']).std(axis=1).mean():.4f}"
                )
                trainer.learn(samples, rate, random)
            bar.set_postfix(errors, refresh=False)
            bar.update()
            if done == rounds or time.monotonic() > saved_at + CHECKPOINT_SECONDS:
                state = {"about": about, "rounds": done, "parts": [p.state_dict() for p in parts]}
                torch.save(state, buffer := io.BytesIO())
                write_atomically(checkpoint, buffer.getvalue())
                save_weights(out / "weights.npz", game, all_weights(trainers), about)
                saved_at = time.monotonic()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("game", choices=RECIPES)
    parser.add_argument("--games", type=int, help="default: as for the shipped weights")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--out", type=Path, help="default: runs/expert_GAME")
    args = parser.parse_args()
    torch.set_num_threads(1)
    recipe = (
        RECIPES[args.game] | {"seed": args.seed} | ({"games": args.games} if args.games else {})
    )
    train(GAMES[args.game], recipe, args.out or Path("runs") / f"expert_{args.game}")


if __name__ == "__main__":
    main()
