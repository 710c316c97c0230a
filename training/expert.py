"""Make the expert's weights from nothing: python training/expert.py GAME

The expert plays itself under varied rules. Its network learns to value each position as the search
does, by TD(lambda) with means in place of what chance happened to bring. The same command goes on
from the last checkpoint. Try the result as expert(weights=OUT/weights.npz); to ship it, copy that
file to turkeypigs_env/players/weights/GAME_v0_expert.npz.
"""

import argparse
import io
import time
from pathlib import Path
from typing import Any

import numpy as np
import torch
from tqdm import tqdm
from varied_rules import draw_rules

from turkeypigs_env.games import GAMES
from turkeypigs_env.games.game import Game
from turkeypigs_env.games.record import MAX_SEATS
from turkeypigs_env.games.setup import Setup
from turkeypigs_env.players import get_players
from turkeypigs_env.players.value_network import ValueNetwork
from turkeypigs_env.policies.expert import save_weights
from turkeypigs_env.support.dense import WIDTH
from turkeypigs_env.support.writing import write_atomically

GAMES_A_ROUND, GAMES_A_RULE, MOST_LESSONS_A_GAME = 128, 4, 300
MEMORY, BATCH_SIZE, CHECKPOINT_SECONDS = 500_000, 1024, 60
# "trace" is lambda; "others" is the share kept of the positions at which no search ends.
RECIPES = {
    "happy_turkey_day": {"games": 500_000, "budget": 80, "trace": 0.6, "others": 0.15},
    "three_little_pigs": {"games": 300_000, "budget": 0, "trace": 0.8, "others": 1.0},
}


class Network(torch.nn.ParameterDict):
    """`ValueNetwork.value`, for a batch."""

    def __init__(self, shape: ValueNetwork) -> None:
        super().__init__()
        for name, rows in shape.rows.items():
            spread = {"biases": 0.0, "heads": 0.01, "total": 0.03}.get(name, rows**-0.5)
            self[name] = torch.nn.Parameter(spread * torch.randn(rows, WIDTH))

    def logits(self, inputs: torch.Tensor, players: torch.Tensor) -> torch.Tensor:
        table, seats = inputs.tensor_split([len(self["table"])], dim=1)
        seats, biases = seats.unflatten(1, (MAX_SEATS, -1)), self["biases"]
        seated = torch.arange(MAX_SEATS) < players[:, None]
        table = torch.relu(table @ self["table"] + biases[0])
        shared = table @ self["table_to_seat"] + biases[1]
        hidden = torch.relu(seats @ self["seat"] + shared[:, None]) * seated[..., None]
        pool = hidden.sum(1) @ self["total"] + hidden.amax(1) @ self["peak"]
        pool = torch.relu(pool + table @ self["table_to_pool"] + biases[2])
        shared = pool @ self["pool_to_seat"] + biases[3]
        middle = torch.relu(hidden @ self["middle"] + shared[:, None])
        last = middle + torch.relu(middle @ self["last"] + biases[4])
        logits = (last @ self["heads"][0]).masked_fill(~seated, -1e4)
        return torch.cat([logits, pool @ self["heads"][1][:, None]], dim=1)

    def arrays(self) -> dict[str, np.ndarray]:
        return {name: weights.detach().numpy() for name, weights in self.items()}


def play(game: Game, network: Network, recipe: Any, random: np.random.Generator) -> np.ndarray:
    """One round of games. The lessons' `expected` values are made into their targets."""
    expert = get_players(game).expert
    setups = [
        Setup(game, draw_rules(game.name, random)) for _ in range(GAMES_A_ROUND // GAMES_A_RULE)
    ]
    games = np.concatenate([setup.blank(GAMES_A_RULE) for setup in setups], dtype=game.state.STATE)
    games["streams"] = random.integers(2**64, size=games["streams"].shape, dtype=np.uint64)
    lessons = np.zeros(GAMES_A_ROUND * MOST_LESSONS_A_GAME, expert.lesson)
    slips = random.choice([0.01, 0.03, 0.3], p=[0.5, 0.4, 0.1])  # Also to meet weak play.
    net = expert.network.pack(network.arrays())
    lessons = lessons[: expert.practise_each(games, net, recipe["budget"], slips, lessons, expert.tuning)]
    surprises = lessons["expected"] - lessons["values"]
    traces = np.where(lessons["is_leaf"][1:], recipe["trace"], 1) * ~lessons["is_last"][:-1]
    for index in reversed(range(len(traces))):
        surprises[index] += traces[index] * surprises[index + 1]
    lessons["expected"] = lessons["values"] + surprises
    return lessons[lessons["is_leaf"] | (random.random(len(lessons)) < recipe["others"])]


def learn(network: Network, optimizers: Any, batch: np.ndarray) -> None:
    inputs, players, targets = (
        torch.from_numpy(batch[field].copy()) for field in ("inputs", "players", "expected")
    )
    network.zero_grad()
    torch.nn.functional.cross_entropy(network.logits(inputs, players), targets).backward()
    for optimizer in optimizers:
        optimizer.step()


def train(game: Game, recipe: dict[str, Any], out: Path) -> None:
    torch.manual_seed(recipe["seed"])
    network = Network(get_players(game).expert.network)
    optimizer = torch.optim.AdamW(network.parameters(), betas=(0.9, 0.99), weight_decay=0.01, fused=True)
    checkpoint, done, rounds = out / "checkpoint.pt", 0, -(-recipe["games"] // GAMES_A_ROUND)
    if checkpoint.exists():
        saved = torch.load(checkpoint)
        if saved["recipe"] != recipe:
            raise SystemExit(f"{out} holds a run of {saved['recipe']}; give another --out")
        network.load_state_dict(saved["network"])
        optimizer.load_state_dict(saved["optimizer"])
        done = saved["rounds"]
    memory, seen = np.zeros(MEMORY, get_players(game).expert.lesson), 0
    saved_at, bar = time.monotonic(), tqdm(total=rounds * GAMES_A_ROUND, initial=done * GAMES_A_ROUND, unit=" games")
    while done < rounds:
        random = np.random.default_rng([recipe["seed"], done])
        lessons = play(game, network, recipe, random)
        memory[(seen + np.arange(len(lessons))) % MEMORY] = lessons
        seen, done = seen + len(lessons), done + 1
        rate = recipe["learning_rate"] * min(done / 10, 1.01 - done / rounds, 1)
        optimizer.param_groups[0]["lr"] = rate
        recent = min(seen, MEMORY, 20_000 + seen // 5)  # The first lessons are soon out of date.
        for _ in range(round(recipe["reuse"] * len(lessons) / BATCH_SIZE)):
            rows = (seen - 1 - random.integers(recent, size=BATCH_SIZE)) % MEMORY
            learn(network, [optimizer], memory[rows])
        error = np.sqrt(np.mean((lessons["expected"] - lessons["values"])[lessons["is_leaf"]] ** 2))
        bar.set_postfix(error=f"{error:.4f}", lessons=seen, refresh=False)
        bar.update(GAMES_A_ROUND)
        if done == rounds or time.monotonic() > saved_at + CHECKPOINT_SECONDS:
            state = {"network": network.state_dict(), "optimizer": optimizer.state_dict()}
            torch.save({**state, "recipe": recipe, "rounds": done}, buffer := io.BytesIO())
            save_weights(out / "weights.npz", game, network.arrays(), recipe)
            write_atomically(checkpoint, buffer.getvalue())
            saved_at = time.monotonic()
    bar.close()


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("game", choices=GAMES)
    parser.add_argument("--games", type=int)
    parser.add_argument("--out", type=Path)
    args = parser.parse_args()
    torch.set_num_threads(1)
    recipe = RECIPES[args.game] | {"seed": 0, "reuse": 3, "learning_rate": 3e-3, "games": args.games}
    train(GAMES[args.game], recipe, args.out)
