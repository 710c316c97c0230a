"""The settings of a training run."""

from dataclasses import dataclass, field, fields
from typing import Any

from turkeypigs_env.support import checks

DEFAULT_STEPS = 8_000_000


def _setting(default: Any, low: float, high: float, meaning: str) -> Any:
    return field(default=default, metadata={"low": low, "high": high, "meaning": meaning})


@dataclass(frozen=True)
class Hyperparameters:
    """Keywords of `train`, `train_seeds` and `exploit`, and flags of their commands."""

    learning_rate: float = _setting(2e-3, 1e-7, 1, "Adam's step size; it falls to a twentieth")
    ent_coef: float = _setting(0.02, 0, 10, "entropy bonus at the start")
    final_ent_coef: float = _setting(0.005, 0, 10, "entropy bonus at the end")
    gamma: float = _setting(1.0, 0, 1, "discount")
    gae_lambda: float = _setting(0.6, 0, 1, "lambda of the advantage estimate")
    clip_range: float = _setting(0.2, 0.001, 10, "PPO's clipping")
    vf_coef: float = _setting(2.0, 0, 100, "weight of the value loss")
    n_epochs: int = _setting(1, 1, 100, "passes over each rollout")
    batch_size: int = _setting(2048, 16, 2**20, "decisions in a minibatch")
    rollout_steps: int = _setting(32768, 256, 2**22, "learner's decisions in a rollout")
    num_games: int = _setting(1024, 8, 2**16, "games played side by side")
    width: int = _setting(96, 8, 1024, "units in the network's trunk")
    self_share: float = _setting(0.4, 0, 1, "share of the other seats that the learner takes too")
    past_share: float = _setting(0.1, 0, 1, "share of the other seats that past selves take")
    temperature: float = _setting(0.25, 0, 100, "how freely the exported policy samples")

    def __post_init__(self) -> None:
        for setting in fields(self):
            check = checks.integer if setting.type is int else checks.number
            low, high = setting.metadata["low"], setting.metadata["high"]
            value = check(getattr(self, setting.name), setting.name, low, high)
            object.__setattr__(self, setting.name, value)
        if self.self_share + self.past_share > 1:
            raise ValueError("self_share and past_share must add up to at most 1")
        if self.rollout_steps < 8 * self.num_games:
            raise ValueError(
                "rollout_steps must be at least 8 times num_games, "
                "as each seat's last decision in a rollout is not learnt from"
            )


HYPERPARAMETERS = tuple(setting.name for setting in fields(Hyperparameters))
