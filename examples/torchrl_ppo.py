"""Masked self-play PPO in TorchRL, through its own PettingZoo wrapper. Needs torchrl."""

import torch
from tensordict.nn import TensorDictModule
from torchrl.envs import PettingZooWrapper
from torchrl.modules import MLP, MaskedCategorical, ProbabilisticActor
from torchrl.objectives import ClipPPOLoss

from turkeypigs_env import happy_turkey_day_v0

torch.manual_seed(0)
games = happy_turkey_day_v0.parallel_env(num_players=4, on_illegal="raise")
env = PettingZooWrapper(games, group_map={"player": games.possible_agents}, use_mask=True, seed=0)

SEEN, MASK, ACTION = (
    ("player", "observation", "observation"),
    ("player", "action_mask"),
    ("player", "action"),
)
inputs, outputs = env.observation_spec[SEEN].shape[-1], games.action_space("player_0").n
actor = ProbabilisticActor(
    TensorDictModule(MLP(inputs, int(outputs), num_cells=[64]), [SEEN], [("player", "logits")]),
    in_keys={"logits": ("player", "logits"), "mask": MASK},
    out_keys=[ACTION],
    distribution_class=MaskedCategorical,
    return_log_prob=True,
)
critic = TensorDictModule(MLP(inputs, 1, num_cells=[64]), [SEEN], [("player", "state_value")])
loss = ClipPPOLoss(actor, critic, normalize_advantage=False)
loss.set_keys(
    action=ACTION,
    value=("player", "state_value"),
    advantage=("player", "advantage"),
    value_target=("player", "value_target"),
)
optimizer = torch.optim.Adam(loss.parameters(), 1e-3)

for update in range(3):
    with torch.no_grad():
        episodes = [env.rollout(200, actor) for _ in range(8)]
        for episode in episodes:  # Each seat's return is its own last reward.
            rewards = episode["next", "player", "reward"]
            episode["player", "value_target"] = rewards[-1].expand_as(rewards)
        batch = critic(torch.cat(episodes))
        batch["player", "advantage"] = (
            batch["player", "value_target"] - batch["player", "state_value"]
        )
    before = torch.nn.utils.parameters_to_vector(actor.parameters()).detach()
    losses = loss(batch)
    optimizer.zero_grad()
    (losses["loss_objective"] + losses["loss_critic"] + losses["loss_entropy"]).backward()
    optimizer.step()
    moved = (torch.nn.utils.parameters_to_vector(actor.parameters()) - before).norm()
    print(f"update {update}: {len(batch)} steps from 8 games; the weights moved by {moved:.4f}")
