"""One game of random moves through PettingZoo's AEC interface."""

from turkeypigs_env import happy_turkey_day_v0

env = happy_turkey_day_v0.env(num_players=4, render_mode="ansi")
env.reset(seed=1)
for seat, agent in enumerate(env.agents):
    env.action_space(agent).seed(seat)

for agent in env.agent_iter():
    seen, reward, terminated, truncated, info = env.last()
    if terminated or truncated:
        print(f"{agent}: score {info['score']}, reward {reward:+.2f}")
        env.step(None)
    else:
        env.step(env.action_space(agent).sample(seen["action_mask"]))

print(env.render())
env.replay().save("random_game.json")  # Watch it with: turkeypigs replay random_game.json
