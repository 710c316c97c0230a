"""What a playout costs in examples/planner.py, and inside `search`, on the same decisions."""

import importlib
import runpy
import statistics
import time
from pathlib import Path
from unittest import mock

import numpy as np
from contestants import ROUNDS

from turkeypigs_env import GameBatch, load_policy

PLANNER = Path(__file__).parents[1] / "examples/planner.py"
# The module of each game's search, and the field of its work that marks the moves of a trial.
SEARCHES = {"happy_turkey_day": ("turkey", "alive"), "three_little_pigs": ("pigs", "candidates")}


def decisions(game: str, count: int = 60) -> tuple[np.ndarray, np.ndarray]:
    """From all stages of the heuristic's games."""
    batch, policy = GameBatch(game, count, seed=0), load_policy("heuristic", game, seed=0)
    step = batch.reset()
    for _ in range(1000):
        step = batch.step(policy.act(step.observations, step.action_masks))
    return step.observations, step.action_masks


def playouts_of_search(game: str, seen: np.ndarray, masks: np.ndarray) -> int:
    """Run its outer loop as Python, with trials that only count their playouts."""
    (folder, tried), policy, counts = SEARCHES[game], load_policy("search", game), []
    module = importlib.import_module(f"turkeypigs_env.players.scripted.{folder}_search")
    with mock.patch.object(module, "_trial", lambda *given: counts.append(given[-1][tried].sum())):
        for g in policy.determinize(seen, masks, np.zeros(len(seen), np.uint64)):
            module.search(g, policy.style, policy.budget, np.zeros(masks.shape[1]))
    return int(sum(counts))


def playout_seconds(game: str) -> tuple[float, float]:
    """The planner's, and `search`'s."""
    seen, masks = decisions(game)
    planner, search = runpy.run_path(str(PLANNER))["Planner"](game), load_policy("search", game)
    planner.start(0, 4, {}, 0)
    legal = masks.sum(axis=1, dtype=int)
    seconds = {planner: [], search: []}
    for _ in range(1 + ROUNDS):  # The first compiles.
        for player, rounds in seconds.items():
            started = time.perf_counter()
            for observation, mask in zip(seen, masks, strict=True):
                player.act(observation, mask)
            rounds.append(time.perf_counter() - started)
    ours, theirs = (statistics.median(rounds[1:]) for rounds in seconds.values())
    played = (planner.playouts // legal * legal).sum()
    return ours / played, theirs / playouts_of_search(game, seen, masks)
