"""MaskablePPO learns to beat random players. Needs the extra `train`."""

from sb3_contrib import MaskablePPO

from turkeypigs_env import evaluate, make_sb3_vec_env

game = "happy_turkey_day"
env = make_sb3_vec_env(game, num_envs=512, opponents="random")
model = MaskablePPO("MlpPolicy", env, 2e-3, n_steps=16, batch_size=512, n_epochs=2, seed=0)
model.learn(200_000)
result = evaluate(game, model, opponents="random", games=2000)
print(f"win share {result.win_share:.2f}, where par is {result.par}")
