"""`imitate`: an SB3 model plays, a teacher judges each decision, and the model learns from that."""

import math
import time
from typing import TypeVar

import numpy as np
import torch
from stable_baselines3.common.base_class import BaseAlgorithm
from tqdm import tqdm

from turkeypigs_env.envs.learner_games import LearnerGames
from turkeypigs_env.games import seeds
from turkeypigs_env.games.record import win_reward
from turkeypigs_env.jit import Array
from turkeypigs_env.opponents import DEFAULT_LEAGUE, change_strangers, league_member
from turkeypigs_env.policies.base import sample_actions, softmax_weights
from turkeypigs_env.sb3.students import Student
from turkeypigs_env.sb3.teachers import Advice, Teacher
from turkeypigs_env.sb3.trainer import Trainer
from turkeypigs_env.specs import PolicySpec, policy_for
from turkeypigs_env.support import checks
from turkeypigs_env.support.files import hash_of

Model = TypeVar("Model", bound=BaseAlgorithm)

BUFFER_SIZE = 131_072  # The student learns from this many of the latest decisions...
PASSES = 3  # ...and draws each of them about this often.
MAX_GAMES, MIN_GAMES, STEPS_PER_GAME = 1024, 16, 400  # A short run plays fewer games at once.
MIN_BATCH = 128
OWN_MOVES = 0.5  # The student plays this share of its seat's moves, and the teacher the rest.
REPORTS = 20


def imitate(
    model: Model,
    teacher: PolicySpec = "expert",
    steps: int = 800_000,
    progress_bar: bool = False,
    *,
    lower_learning_rate: bool = True,
) -> Model:
    """Train an SB3 model, its critic included, on a teacher's judgement of the model's own games.

    The games have the rules, player counts, start positions and observations of the model's
    environment, and a varied league as opponents. A model without masks also learns to avoid
    illegal moves. The model's seed fixes the result, and its logger gets the `imitate/` keys.
    `model.learn` can follow.

    Args:
        model: A `MaskablePPO`, `PPO`, `A2C` or `DQN` with any policy class, on one of our
            environments. That is reset, and only `VecNormalize` may change its observations.
        teacher: A policy spec. One with `action_values` teaches most. An expert that was given no
            budget gets one that suits teaching.
        steps: How many decisions the teacher judges. They do not count in `model.num_timesteps`.
        progress_bar: Whether to show one.
        lower_learning_rate: Whether to lower the model's learning rate, if that is so high that
            `learn` would undo the teaching.

    Returns:
        The model.

    Examples:
        >>> from stable_baselines3 import PPO
        >>> model = PPO("MlpPolicy", gymnasium.make("turkeypigs/HappyTurkeyDay-v0"), seed=0)
        >>> model = imitate(model, "expert", steps=10_000)
        >>> evaluate("happy_turkey_day", model, "random").win_share > 0.4
        True
    """
    steps = checks.integer(steps, "steps", 1)
    is_quiet = not checks.boolean(progress_bar, "progress_bar")
    lower_learning_rate = checks.boolean(lower_learning_rate, "lower_learning_rate")
    student, random = Student(model), _random_for(model)
    num_games = min(max(steps // STEPS_PER_GAME, MIN_GAMES), MAX_GAMES)
    rounds, batch_size = math.ceil(steps / num_games), max(num_games // 2, MIN_BATCH)
    collector = Collector(student, Teacher(policy_for(student.setup, teacher)), num_games, random)
    buffer = ReplayBuffer(student, min(rounds, BUFFER_SIZE // num_games), num_games)
    trainer = Trainer(student)
    student.start()
    started = time.monotonic()
    bar = tqdm(desc="imitate", total=rounds * num_games, unit_scale=True, disable=is_quiet)
    try:
        for done in range(1, rounds + 1):
            collector.collect(buffer)
            trainer.set_progress((done - 0.5) / rounds)
            for _ in range(math.ceil(PASSES * num_games / batch_size)):
                trainer.update(buffer.sample(batch_size, random), collector.teacher.has_values)
            bar.update(num_games)
            if done * REPORTS // rounds > (done - 1) * REPORTS // rounds:
                trainer.write_log(done * num_games, time.monotonic() - started)
    finally:  # A model that was interrupted keeps what it has learnt, and can go on.
        bar.close()
        if trainer.has_updated:
            student.finish(lower_learning_rate)
    return model


def _random_for(model: BaseAlgorithm) -> np.random.Generator:
    """The weights are part of the seed, so that a second call plays other games."""
    if model.seed is None:
        return np.random.default_rng()
    weights = hash_of(weight.detach().cpu() for weight in model.policy.parameters())
    return seeds.random_for("imitate", model.seed, int(weights[:8], 16))


class ReplayBuffer:
    """The latest decisions, in a ring of rounds x games."""

    def __init__(self, student: Student, rounds: int, num_games: int) -> None:
        encoder, actions = student.setup.encoder, student.setup.game.num_actions
        self._columns = {
            "observations": np.zeros((rounds, num_games, *encoder.shape), encoder.dtype),
            "masks": np.zeros((rounds, num_games, actions), np.int8),
            "probabilities": np.zeros((rounds, num_games, actions), np.float32),
            "regrets": np.zeros((rounds, num_games, actions), np.float32),
        }
        self._returns = np.zeros((rounds, num_games), np.float32)
        # What the next reward counts for in each return. It is 0 once the return is complete.
        self._discounts = np.zeros_like(self._returns)
        self._student, self._added = student, 0

    def add(self, observations: Array, masks: Array, advice: Advice, returns: Array) -> None:
        """Add a round. Where `returns` is NaN, the rewards that follow will make the return."""
        row, self._added = self._added % len(self._returns), self._added + 1
        given = observations, masks, advice.probabilities, advice.regrets
        for column, values in zip(self._columns.values(), given, strict=True):
            column[row] = values
        self._returns[row], self._discounts[row] = np.nan_to_num(returns), np.isnan(returns)

    def add_rewards(self, rewards: Array, dones: Array) -> None:
        self._returns += self._discounts * rewards
        self._discounts *= self._student.model.gamma * ~dones

    def sample(self, size: int, random: np.random.Generator) -> dict[str, Array]:
        """Draw a minibatch. The returns of games that are still in play are NaN."""
        rounds, num_games = self._returns.shape
        at = (
            random.integers(min(self._added, rounds), size=size),
            random.integers(num_games, size=size),
        )
        returns = np.where(self._discounts[at] == 0, self._returns[at], np.nan)
        batch = {name: column[at] for name, column in self._columns.items()}
        return batch | {"returns": self._student.as_rewards(returns)}


class Collector:
    """Games in which the student and its teacher share a seat, against the league."""

    def __init__(
        self, student: Student, teacher: Teacher, num_games: int, random: np.random.Generator
    ) -> None:
        self.student, self.teacher, self._random = student, teacher, random
        league = [(league_member(student.setup, spec), weight) for spec, weight in DEFAULT_LEAGUE]
        live = LearnerGames(
            student.setup, student.starts, num_games, league, None, None, 1, "raise", None
        )
        live.struggle_watch.has_warned = True  # Its warning would advise the user to imitate.
        self._live = live
        live.reset(seeds.streams_of(self._draws()), None)
        teacher.policy.reset(int(random.integers(2**32)))
        teacher.begin_games(live.games, live.all, live.seats)

    def _draws(self) -> Array:
        return self._random.integers(2**64, size=self._live.count, dtype=np.uint64)

    @torch.no_grad()
    def collect(self, buffer: ReplayBuffer) -> None:
        """Play one decision in each game, and remember it with the teacher's advice."""
        live, student, setup = self._live, self.student, self.student.setup
        observations, masks = live.observe()[0], live.action_masks()
        advice = self.teacher.advise(live.games, masks, self._draws())
        student.network.eval()
        own = softmax_weights(student.outputs(observations, masks)[0].cpu().numpy(), masks, 1.0)
        own /= own.sum(axis=1, keepdims=True)
        # A teacher with memory assumes that the moves it chose were played.
        share = 0 if self.teacher.policy.has_memory else OWN_MOVES
        weights = share * own + (1 - share) * advice.probabilities
        # The expert's estimate of a win is far less noisy than the game's result.
        returns = win_reward((weights * advice.win_shares).sum(axis=1), live.games["num_players"])
        if setup.reward != "win":
            returns[:] = np.nan
        buffer.add(observations, masks, advice, returns)
        step = live.step(sample_actions(weights, self._draws()))
        dones = step.terminated | step.truncated
        buffer.add_rewards(step.rewards, dones)
        student.update_statistics(observations, masks, step.rewards, dones)
        change_strangers(live.tables.policies, self._random)
        if len(step.ended):
            self.teacher.policy.end_games(live.games)
            live.reset(None, None, step.ended)
            self.teacher.begin_games(live.games, step.ended, live.seats)
