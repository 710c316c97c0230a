"""Self-play PPO in one file, in the style of CleanRL: python training/ppo_on_game_batch.py GAME

One network plays every seat of a GameBatch, with no teacher. The part to copy is the credit:
`seat_advantages` follows each seat's own decisions, where ordinary GAE would follow the stream of
moves and pay each seat the reward of the next.
"""

import argparse

import numpy as np
import torch
from torch import nn
from torch.distributions import Categorical
from tqdm import trange

from turkeypigs_env import GameBatch, evaluate, seat_advantages

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("game", nargs="?", default="happy_turkey_day")
parser.add_argument("--players", type=int, default=4)
parser.add_argument("--steps", type=int, default=8_000_000)
parser.add_argument("--seed", type=int, default=0)
args = parser.parse_args()

NUM_GAMES, NUM_STEPS, MINIBATCHES, WIDTH = 512, 64, 16, 128
LEARNING_RATE, GAE_LAMBDA, CLIP, ENT_COEF, VF_COEF = 5e-3, 0.7, 0.2, 0.03, 4.0


class Agent(nn.Module):
    observation_mode = "moves"  # The arena reads this, and shows the agent such observations.

    def __init__(self, inputs: int, actions: int) -> None:
        super().__init__()
        self.trunk = nn.Sequential(
            nn.Linear(inputs, WIDTH), nn.SiLU(), nn.Linear(WIDTH, WIDTH), nn.SiLU()
        )
        self.actor, self.critic = nn.Linear(WIDTH, actions), nn.Linear(WIDTH, 1)

    def forward(self, seen: torch.Tensor, masks: torch.Tensor) -> tuple[Categorical, torch.Tensor]:
        hidden = self.trunk(seen)
        logits = self.actor(hidden).masked_fill(masks == 0, -1e8)
        return Categorical(logits=logits, validate_args=False), self.critic(hidden)[:, 0]

    @torch.no_grad()
    def act(self, seen: np.ndarray, masks: np.ndarray) -> np.ndarray:
        return self(torch.tensor(seen), torch.tensor(masks))[0].sample().numpy()


torch.manual_seed(args.seed)
torch.set_num_threads(1)  # A network this small gains little from more.
batch = GameBatch(
    args.game, NUM_GAMES, seed=args.seed, num_players=args.players, observation="moves"
)
step = batch.reset()
agent = Agent(step.observations.shape[1], batch.num_actions)
optimizer = torch.optim.Adam(agent.parameters(), LEARNING_RATE, eps=1e-6, fused=True)

shape = NUM_STEPS, NUM_GAMES
observations = torch.zeros(*shape, step.observations.shape[1])
masks = torch.zeros(*shape, batch.num_actions, dtype=torch.int8)
actions, log_probs, values = torch.zeros(shape).long(), torch.zeros(shape), torch.zeros(shape)
seats, dones, rewards = (
    np.zeros(shape, int),
    np.zeros(shape, bool),
    np.zeros((*shape, args.players)),
)

iterations = max(args.steps // (NUM_STEPS * NUM_GAMES), 1)
for iteration in trange(iterations, unit="rollout"):
    optimizer.param_groups[0]["lr"] = LEARNING_RATE * (1 - iteration / iterations)

    # Play. In each game, a step is the decision of whichever seat is to act.
    for t in range(NUM_STEPS):
        observations[t] = torch.from_numpy(step.observations)
        masks[t], seats[t] = torch.from_numpy(step.action_masks), step.seats
        with torch.no_grad():
            policy, values[t] = agent(observations[t], masks[t])
            actions[t] = policy.sample()
            log_probs[t] = policy.log_prob(actions[t])
        step = batch.step(actions[t].numpy())
        rewards[t], dones[t] = step.rewards, step.terminated | step.truncated

    # Credit each seat. The last decision of each has no successor yet, and so is not valid.
    advantages, valid = seat_advantages(seats, rewards, values, dones, gae_lambda=GAE_LAMBDA)
    advantages = torch.from_numpy(advantages)
    returns, usable = advantages + values, torch.from_numpy(valid).nonzero()

    # Learn, for one epoch, as new games are cheap.
    for minibatch in usable[torch.randperm(len(usable))].chunk(MINIBATCHES):
        at = minibatch.unbind(1)
        policy, value = agent(observations[at], masks[at])
        ratio = (policy.log_prob(actions[at]) - log_probs[at]).exp()
        advantage = (advantages[at] - advantages[at].mean()) / (advantages[at].std() + 1e-8)
        gain = torch.min(ratio * advantage, ratio.clamp(1 - CLIP, 1 + CLIP) * advantage).mean()
        value_loss = (value - returns[at]).square().mean()
        loss = VF_COEF * value_loss - gain - ENT_COEF * policy.entropy().mean()
        optimizer.zero_grad()
        loss.backward()
        nn.utils.clip_grad_norm_(agent.parameters(), 0.5)
        optimizer.step()

for opponents in ("random", "heuristic"):
    result = evaluate(args.game, agent, opponents, 2000, num_players=args.players)
    print(f"win share {result.win_share:.3f} against {opponents}, where par is {result.par:.3f}")
