"""Search for PPO's settings with Optuna, which stops the trials that fall behind."""

import argparse

import optuna
from sb3_contrib import MaskablePPO
from stable_baselines3.common.callbacks import BaseCallback

from turkeypigs_env import make_sb3_vec_env
from turkeypigs_env.sb3 import ArenaCallback, MovePolicy, ppo_settings


class Pruning(BaseCallback):
    """A child of `ArenaCallback`, which calls it after each measurement."""

    def __init__(self, trial: optuna.Trial) -> None:
        super().__init__()
        self.trial = trial

    def _on_step(self) -> bool:
        self.trial.report(self.parent.last_mean_reward, self.n_calls)
        if self.trial.should_prune():
            raise optuna.TrialPruned
        return True


def objective(trial: optuna.Trial, steps: int) -> float:
    env = make_sb3_vec_env("turkey", 1024, seed=0, observation="moves", opponents="random")
    settings = ppo_settings(env) | {
        "learning_rate": trial.suggest_float("learning_rate", 1e-5, 1e-2, log=True),
        "gae_lambda": trial.suggest_float("gae_lambda", 0.3, 1.0),
    }
    arena = ArenaCallback("random", every=steps // 4, callback_after_eval=Pruning(trial))
    MaskablePPO(MovePolicy, env, seed=0, **settings).learn(steps, callback=arena)
    return arena.last_mean_reward


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--trials", type=int, default=12)
    parser.add_argument("--steps", type=int, default=200_000)
    given = parser.parse_args()
    # The first measurement is of the untrained model, so no trial is judged by it.
    pruner = optuna.pruners.MedianPruner(n_startup_trials=2, n_warmup_steps=2)
    study = optuna.create_study(
        direction="maximize", pruner=pruner, sampler=optuna.samplers.TPESampler(seed=0)
    )
    study.optimize(lambda trial: objective(trial, given.steps), given.trials)
    pruned = study.get_trials(states=[optuna.trial.TrialState.PRUNED])
    print(f"{len(pruned)} pruned; win share {study.best_value:.2f} with {study.best_params}")
