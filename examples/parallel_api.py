"""PettingZoo's Parallel interface, in which all secret choices are made in one step."""

from turkeypigs_env import action_name, happy_turkey_day_v0, load_policy

GAME = "happy_turkey_day"
env = happy_turkey_day_v0.parallel_env(num_players=3)
policy = load_policy("heuristic", GAME, num_players=3, seed=0)

observations, infos = env.reset(seed=0)
while env.agents:
    actions = {
        agent: policy.act(seen["observation"], seen["action_mask"])
        for agent, seen in observations.items()
    }
    print(" | ".join(action_name(GAME, action) for action in actions.values()))
    observations, rewards, terminations, truncations, infos = env.step(actions)
print("Rewards:", rewards)
