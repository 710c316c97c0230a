"""MaskablePPO learns from the expert, and beats the default opponent. Needs the extra `train`."""

from sb3_contrib import MaskablePPO

from turkeypigs_env import evaluate, make_sb3_vec_env
from turkeypigs_env.sb3 import MovePolicy, SelfPlay, imitate, ppo_settings

env = make_sb3_vec_env("happy_turkey_day", num_envs=1024, seed=0, observation="moves")
model = MaskablePPO(MovePolicy, env, seed=0, **ppo_settings(env))
imitate(model, "expert", steps=800_000, progress_bar=True)
model.learn(1_000_000, callback=SelfPlay(), progress_bar=True)
model.save("agent.zip")
print(evaluate("happy_turkey_day", model, "heuristic").answer)
