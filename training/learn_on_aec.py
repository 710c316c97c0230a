"""Bring your own algorithm: REINFORCE in NumPy, by self-play on the AEC environment.

The part to copy is the credit. Each seat has its own trajectory, and the reward that `last()`
gives a seat belongs to that seat's earlier decisions.
"""

import argparse

import numpy as np
import pettingzoo

from turkeypigs_env import evaluate

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("game", nargs="?", default="happy_turkey_day")
parser.add_argument("--episodes", type=int, default=6000)
args = parser.parse_args()

LEARNING_RATE = 0.01
env = pettingzoo.make("aec", f"turkeypigs/{args.game}-v0")
env.reset(seed=0)
random = np.random.default_rng(0)
inputs = env.observation_space("player_0")["observation"].shape[0]
weights = np.zeros((inputs, env.action_space("player_0").n))


def chances(observation: np.ndarray, mask: np.ndarray) -> np.ndarray:
    logits = np.where(mask, observation @ weights, -np.inf)
    probs = np.exp(logits - logits.max(axis=-1, keepdims=True))
    return probs / probs.sum(axis=-1, keepdims=True)


def act(observation: np.ndarray, mask: np.ndarray) -> np.ndarray:
    """For one decision or a batch, so it serves in the arena too."""
    with np.errstate(divide="ignore"):
        return (np.log(chances(observation, mask)) + random.gumbel(size=mask.shape)).argmax(axis=-1)


def report(when: str) -> None:
    print(f"{when}: win share {evaluate(args.game, act, 'random').win_share:.3f} against random")


report("before")
for _ in range(args.episodes):
    env.reset()
    gradients = {agent: np.zeros_like(weights) for agent in env.agents}  # Of each seat's log odds.
    update = np.zeros_like(weights)
    for agent in env.agent_iter():
        seen, reward, terminated, truncated, _ = env.last()
        if reward:
            update += reward * gradients[agent]
        if terminated or truncated:
            env.step(None)
            continue
        action = act(seen["observation"], seen["action_mask"])
        residual = -chances(seen["observation"], seen["action_mask"])
        residual[action] += 1
        gradients[agent] += np.outer(seen["observation"], residual)
        env.step(action)
    weights += LEARNING_RATE * update / env.max_num_agents
report("after")
