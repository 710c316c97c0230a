"""The training loop: collect a rollout, update the network, and periodically evaluate and save."""

import contextlib
import time

import numpy as np
import torch
from threadpoolctl import threadpool_limits
from torch.utils.tensorboard import SummaryWriter

from turkeypigs_env.arena.curves import CurvePoint, Progress, main_count, measure
from turkeypigs_env.opponents import League, remember
from turkeypigs_env.policies.trained import POLICY_FILE, NetworkPolicy
from turkeypigs_env.selfplay.folder import (
    CHECKPOINT,
    LOG_SUFFIX,
    TENSORBOARD,
    Checkpoint,
    TrainingFolder,
)
from turkeypigs_env.selfplay.ppo import Learner
from turkeypigs_env.selfplay.recipe import Recipe
from turkeypigs_env.selfplay.rollouts import Collector

_STEPS_BETWEEN_SAVES = 750_000
_SHARE_BETWEEN_SAVES = 0.1  # A short run saves after each such share of its length instead.
_CURVE_GAMES = 2000


class Trainer:
    def __init__(
        self, recipe: Recipe, checkpoint: Checkpoint, folder: TrainingFolder, name: str
    ) -> None:
        """`name` is the learner's name in evaluation results."""
        self.recipe, self.state, self.folder, self._name = recipe, checkpoint, folder, name
        self.setup = recipe.setups()[recipe.num_players.index(main_count(recipe.num_players))]
        settings = recipe.settings
        checkpoint.recipe = recipe.to_data()
        checkpoint.start_count += 1
        self._random = np.random.default_rng([recipe.seed, checkpoint.start_count])
        self.learner = Learner(self.setup.game, settings, recipe.seed)
        if checkpoint.weights:
            self.learner.load_weights(checkpoint.weights)
            self.learner.load_optimizer(checkpoint.optimizer)
        checkpoint.past_selves = checkpoint.past_selves or [self.learner.frozen_weights()]
        fixed = [(recipe.policy(name), weight) for name, weight in recipe.league]
        shares = settings.self_share, settings.past_share
        self.league = League(self.setup, fixed, *shares, checkpoint.past_selves)
        for member in self.league.members:
            member.reset(int(self._random.integers(2**32)))
        self.collector = Collector(recipe.setups(), self.league, settings, self._random)
        self._board: SummaryWriter | None = None
        self._steps_before = checkpoint.steps

    def policy(self) -> NetworkPolicy:
        weights = self.learner.frozen_weights()
        return NetworkPolicy(self.setup, self._name, weights, self.recipe.settings.temperature)

    def run(self, threads: int, report: Progress) -> None:
        threads_before = torch.get_num_threads()
        # When overwriting, keep the old run until a first regular save shows that this one works.
        if not (self.folder.overwrite and self.folder.holds_a_run()):
            self._save()
        try:
            torch.set_num_threads(threads)
            with threadpool_limits(1, "blas"):
                self._train(report)
        except KeyboardInterrupt:
            self._save()
            raise
        finally:
            torch.set_num_threads(threads_before)
            with contextlib.suppress(OSError):  # A full disk has already been reported.
                if self._board is not None:
                    self._board.close()  # type: ignore[no-untyped-call]

    def _train(self, report: Progress) -> None:
        state, recipe = self.state, self.recipe
        if not state.curve:
            state.curve.append(self._measure())
        progress = recipe.progress(state.steps, state.seconds)
        started = time.monotonic() - state.seconds
        while progress < 1:
            report(progress, state.curve[-1])
            self.league.rotate(self._random)
            rollout = self.collector.collect(self.learner.network.run)
            statistics = self.learner.update(rollout, progress, self._random)
            state.steps += len(rollout.values)
            state.seconds = time.monotonic() - started
            progress, last = recipe.progress(state.steps, state.seconds), state.curve[-1]
            if (
                progress == 1
                or state.steps - last.steps >= _STEPS_BETWEEN_SAVES
                or progress - recipe.progress(last.steps, last.seconds) >= _SHARE_BETWEEN_SAVES
            ):
                remember(state.past_selves, self.learner.frozen_weights(), self._random)
                state.curve.append(self._measure())
                self._save()
                statistics["arena/win_share"] = state.curve[-1].win_share
                statistics["time/steps_per_second"] = state.steps / state.seconds
                self._log(statistics)
        report(progress, state.curve[-1])

    def _log(self, statistics: dict[str, float]) -> None:
        if self._board is None:
            logs, first_step = str(self.folder.path / TENSORBOARD), self._steps_before + 1
            self._board = SummaryWriter(logs, purge_step=first_step, filename_suffix=LOG_SUFFIX)
        for key, value in statistics.items():
            self._board.add_scalar(key, value, self.state.steps)  # type: ignore[no-untyped-call]

    def _measure(self) -> CurvePoint:
        rival = [(each, 1) for each in self.recipe.rivals()]
        strength = measure([self.setup], self.policy(), rival, _CURVE_GAMES)
        return CurvePoint(self.state.steps, self.state.seconds, *strength)

    def _save(self) -> None:
        state = self.state
        state.weights, state.optimizer = self.learner.weights, self.learner.optimizer_arrays()
        state.opponents = {name: each.identity() for name, each in self.recipe.opponents().items()}
        if not all(np.isfinite(array).all() for array in state.weights.values()):
            raise ValueError("training diverged; the last checkpoint is kept. Lower learning_rate")
        recipe = {**state.recipe, "steps_trained": state.steps, "start_recipe": state.start_recipe}
        policy = self.policy().to_bytes(sorted(set(self.recipe.num_players)), recipe)
        self.folder.save({POLICY_FILE: policy, CHECKPOINT: state.to_bytes()})
