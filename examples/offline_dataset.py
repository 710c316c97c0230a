"""Record a policy's games as a Minari data set, and clone its behaviour from that alone.

pip install "minari[create,hdf5]" torch
python examples/offline_dataset.py heuristic --dataset turkey/heuristic-v0

A data set that exists is cloned as it is. Minari keeps them in ~/.minari or MINARI_DATASETS_PATH.
"""

import argparse

import gymnasium
import minari
import numpy as np
import torch
from minari.data_collector import EpisodeBuffer
from rich.progress import track

from turkeypigs_env import evaluate, load_policy

IDS = {"turkey": "turkeypigs/HappyTurkeyDay-v0", "pigs": "turkeypigs/ThreeLittlePigs-v0"}


def record_episode(env, policy, seed):
    """One seat's decisions. Observations and infos have one more row, for the end."""
    observation, info = env.reset(seed=seed)
    seen, masks, steps = [observation], [info["action_mask"]], []
    while "won" not in info:
        action = policy.act(observation, info["action_mask"])
        observation, reward, terminated, truncated, info = env.step(action)
        steps.append((action, reward, terminated, truncated))
        seen.append(observation)
        masks.append(info["action_mask"])
    actions, rewards, terminations, truncations = map(np.array, zip(*steps, strict=True))
    returns = np.cumsum([0.0, *rewards[::-1]])[::-1]
    return EpisodeBuffer(
        seed=seed,
        observations=np.array(seen),
        actions=actions,
        rewards=rewards,
        terminations=terminations,
        truncations=truncations,
        infos={"action_mask": np.array(masks), "return_to_go": returns},
    )


def record(name, game, spec, games):
    env, policy = gymnasium.make(IDS[game], opponents="heuristic"), load_policy(spec, game, seed=0)
    episodes = [record_episode(env, policy, seed) for seed in track(range(games), "recording")]
    about = f"One seat of {spec} against a table of heuristic"
    minari.create_dataset_from_buffers(name, episodes, env, env, spec, description=about)


def clone(dataset, epochs):
    """Fit a network to the recorded actions, among the legal ones."""
    rows = [(e.observations[:-1], e.infos["action_mask"][:-1], e.actions) for e in dataset]
    seen, masks, actions = (torch.from_numpy(np.concatenate(c)) for c in zip(*rows, strict=True))
    torch.manual_seed(0)
    network = torch.nn.Sequential(
        *(torch.nn.Linear(seen.shape[1], 256), torch.nn.ELU()),
        *(torch.nn.Linear(256, 256), torch.nn.ELU()),
        torch.nn.Linear(256, masks.shape[1]),
    )

    def logits(observations, masks):
        return network(observations).masked_fill(masks == 0, -torch.inf)

    optimizer = torch.optim.AdamW(network.parameters(), lr=2e-3)
    for _ in track(range(epochs), "cloning"):
        for batch in torch.randperm(len(seen)).split(256):
            optimizer.zero_grad()
            loss = torch.nn.functional.cross_entropy(
                logits(seen[batch], masks[batch]), actions[batch]
            )
            loss.backward()
            optimizer.step()

    @torch.inference_mode()
    def cloned(observations, masks):
        return logits(torch.from_numpy(observations), torch.from_numpy(masks)).argmax(-1).numpy()

    return cloned


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("policy", help="a policy spec")
    parser.add_argument("--dataset", required=True, help="its id in Minari")
    parser.add_argument("--game", choices=IDS, default="turkey")
    parser.add_argument("--games", type=int, default=4000)
    parser.add_argument("--epochs", type=int, default=10)
    given = parser.parse_args()
    if given.dataset not in minari.list_local_datasets():
        record(given.dataset, given.game, given.policy, given.games)
    dataset = minari.load_dataset(given.dataset)
    print(f"{given.dataset}: {dataset.total_episodes:,} games, {dataset.total_steps:,} decisions")
    for policy in (given.policy, clone(dataset, given.epochs)):
        result = evaluate(given.game, policy, "heuristic", seed=1)
        print(f"{result.policy}: win share {result.win_share:.2f}, where par is {result.par}")
