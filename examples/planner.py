"""A planner that starts from a position. It uses only what the seat can see, so it cannot cheat."""

import numpy as np

from turkeypigs_env import (
    GameBatch,
    action_name,
    load_policy,
    sample_position,
    three_little_pigs_v0,
)

GAME, TRIALS = "three_little_pigs", 200


def house(door: str, roof: str | None) -> dict[str, object]:
    return {"door": door, "windows": [0, 0, 0], "roof": roof, "pots": [0, 0, 0]}


# One stack is empty, so buying the last straw door will end this game for two.
tiles = [f"{m}_{part}" for m in ("straw", "wood", "brick") for part in ("roof", "window", "door")]
POSITION = {
    "phase": "build",
    "player": 0,
    "turn": 10,
    "dice": ["wolf", "roof", "roof", "door", "door"],
    "rolls": 3,
    "spent": [0, 0, 0],
    "holding": None,
    "stacks": {tile: [0, 0, 1] for tile in tiles} | {"straw_window": [], "straw_door": [0]},
    "houses": [[house("brick", None)], [house("wood", "wood")]],
    "bonus": {"straw": None, "wood": None, "brick": None},
}


def win_chance(observation: np.ndarray, action: int) -> float:
    """Play the action in many sampled positions, and let the heuristic finish them."""
    batch = GameBatch(GAME, TRIALS, seed=0, num_players=2)
    batch.reset(positions=[sample_position(GAME, observation, seed) for seed in range(TRIALS)])
    policy = load_policy("heuristic", GAME, num_players=2, seed=0)
    actions, waiting, wins = np.full(TRIALS, action), np.ones(TRIALS, bool), 0
    while waiting.any():
        step = batch.step(actions)
        wins += step.won[waiting[step.finished], 0].sum()  # The observer is put in seat 0.
        waiting[step.finished] = False
        actions = policy.act(step.observations, step.action_masks)
    return wins / TRIALS


env = three_little_pigs_v0.env(num_players=2, render_mode="ansi")
env.reset(options={"position": POSITION})
print(env.render(), end="\n\n")
seen = env.last()[0]
for action in np.flatnonzero(seen["action_mask"]):
    print(f"{action_name(GAME, action)}: wins {win_chance(seen['observation'], action):.0%}")
