"""PPO by self-play: the network of `players.policy_net` in torch, its rollouts and its training."""

import contextlib
import os
import time
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import torch
from threadpoolctl import threadpool_limits
from torch.utils.tensorboard import SummaryWriter

from turkeypigs_env.advantages import GAME_OVER, UNKNOWN, estimate_advantages
from turkeypigs_env.arena.curves import CurvePoint, Progress, main_count, measure
from turkeypigs_env.games import seeds
from turkeypigs_env.games.game import Game
from turkeypigs_env.games.record import MAX_SEATS, PLAYING
from turkeypigs_env.games.setup import Setup, as_bytes
from turkeypigs_env.jit import Array
from turkeypigs_env.opponents import League, remember
from turkeypigs_env.players import compute_features, get_players
from turkeypigs_env.players.kernels import CALLER
from turkeypigs_env.players.policy_net.network import NO_SLOT_LOGIT, forward, layer_sizes
from turkeypigs_env.policies.base import sample_actions, softmax_weights
from turkeypigs_env.policies.tables import Tables
from turkeypigs_env.policies.trained import POLICY_FILE, NetworkPolicy
from turkeypigs_env.selfplay import folder as stored
from turkeypigs_env.selfplay.folder import Checkpoint, TrainingFolder
from turkeypigs_env.selfplay.recipe import Hyperparameters, Recipe
from turkeypigs_env.support import machine

_OUTPUT_LAYERS = ("choice", "goals", "trust", "value")
_FINAL_RATE = 0.05
_ILLEGAL, _MAX_GRADIENT_NORM = -1e4, 0.5
_ROWS_PADDED_TO = 64  # torch builds a new bfloat16 kernel for each shape that it meets.
# By default torch caches 1,024 such kernels of about 1 MB each, and minibatch sizes keep changing.
_KERNELS_KEPT = {"ONEDNN_PRIMITIVE_CACHE_CAPACITY": "128", "LRU_CACHE_CAPACITY": "128"}
_STEPS_BETWEEN_SAVES = 750_000
_SHARE_BETWEEN_SAVES = 0.1  # A short run saves after each such share of its length instead.
_CURVE_GAMES = 2000


def hidden_type() -> torch.dtype:
    """Pick bfloat16 only if the CPU has it: it is four times as fast there, but slow elsewhere."""
    abilities: Any = getattr(torch.cpu, "get_capabilities", dict)()  # Older torch lacks this.
    return torch.bfloat16 if abilities.get("avx512_bf16") else torch.float32


class TorchNetwork(torch.nn.ModuleDict):
    """The network in torch, with its optimiser."""

    def __init__(self, game: Game, width: int) -> None:
        self.features = get_players(game).features
        sizes = layer_sizes(self.features, width)
        super().__init__({name: torch.nn.Linear(*size) for name, size in sizes.items()})
        self.hidden_type = hidden_type()
        self.probs = torch.from_numpy(self.features.probs())
        for name, layer in self.named_children():
            torch.nn.init.orthogonal_(
                layer.get_parameter("weight"), 0.01 if name in _OUTPUT_LAYERS else 0.8
            )
            torch.nn.init.zeros_(layer.get_parameter("bias"))
        self.optimizer = torch.optim.Adam(self.parameters(), eps=1e-6, fused=True)

    def _layer(self, name: str, inputs: torch.Tensor) -> torch.Tensor:
        kind = torch.float32 if name in _OUTPUT_LAYERS else self.hidden_type
        weight, bias = (parameter.to(kind) for parameter in self[name].parameters())
        return torch.nn.functional.linear(inputs.to(kind).contiguous(), weight, bias)

    def logits_and_values(self, rows: torch.Tensor) -> tuple[torch.Tensor, torch.Tensor]:
        summary, moves, actions, advice, probs_row = self.features.unpack(rows)
        slots, goals, trust, values = forward(self._layer, torch.relu, summary, moves)
        logits = torch.full((len(rows), self.features.num_actions), NO_SLOT_LOGIT)
        if self.probs.numel():
            probs = self.probs.index_select(0, probs_row.long())
            logits[:, : probs.shape[1]] = (goals[:, None] @ probs.mT)[:, 0]
        logits = logits.scatter(1, actions.long() % self.features.num_actions, slots)
        return logits + trust * advice, values

    def run(self, rows: Array) -> tuple[Array, Array]:
        """Like `policy_net.network.run_network`, but with the same rounding as the PPO update."""
        padded = np.zeros((len(rows) + -len(rows) % _ROWS_PADDED_TO, rows.shape[1]), np.float32)
        padded[: len(rows)] = rows
        with torch.inference_mode():
            logits, values = self.logits_and_values(torch.from_numpy(padded))
        return logits.numpy()[: len(rows)], values.numpy()[: len(rows)]


@dataclass
class Rollout:
    """The learner's decisions, in the order they were made."""

    features: Array
    masks: Array
    actions: Array
    log_probs: Array
    values: Array
    advantages: Array
    usable: Array  # The rows after which the seat decided again, or its game ended.


class Collector:
    """Collects rollouts from every seat that the learner holds. Each gets its own reward."""

    def __init__(
        self,
        setups: Sequence[Setup],
        league: League,
        settings: Hyperparameters,
        random: np.random.Generator,
    ) -> None:
        self._league, self._settings, self._random = league, settings, random
        shares = np.array_split(random.integers(2**63, size=settings.num_games), len(setups))
        parts = [
            as_bytes(setup.deal(seeds.streams_of(share.astype(np.uint64))))
            for setup, share in zip(setups, shares, strict=True)
        ]
        self._game = setups[0].game
        self.tables = Tables(
            self._game, setups[0].from_bytes(np.concatenate(parts)), league.members
        )
        self._seat(np.arange(settings.num_games))
        room = settings.rollout_steps + settings.num_games
        size = get_players(self._game).features.layout.size
        machine.check_fits(settings.rollout_steps, 4 * size, "rollout_steps")
        self._features = np.empty((room, size), np.float32)

    def _seat(self, indices: Array) -> None:
        owners = self._league.draw_owners((len(indices), MAX_SEATS), self._random)
        seats = self._random.integers(self.tables.games["num_players"][indices])
        owners[np.arange(len(indices)), seats] = CALLER
        self.tables.owners[indices] = owners
        self.tables.begin(indices)

    def collect(self, network: Callable[[Array], tuple[Array, Array]]) -> Rollout:
        """Play one rollout. `network` returns logits and values for rows of features."""
        tables, game, room = self.tables, self._game, len(self._features)
        rewards = np.zeros(room, np.float32)
        successors = np.full(room, UNKNOWN)  # The same seat's next decision, GAME_OVER or UNKNOWN.
        latest = np.full(tables.owners.shape, UNKNOWN)  # Each seat's last decision.
        batches, starts, size = [], [], 0
        while size < self._settings.rollout_steps:
            for owner in range(len(tables.policies)):
                tables.take_turns(owner)
            self._finish_games(latest, rewards, successors)
            indices, draws = tables.turns_of(CALLER)
            if not len(indices):
                continue
            rows = np.arange(size, size + len(indices))
            features, masks = compute_features(game, tables.games, indices)
            logits, values = network(features)
            probs = softmax_weights(logits, masks, 1.0)
            actions = sample_actions(probs, draws)
            taken = probs[rows - size, actions] / probs.sum(axis=1)
            seats = tables.games["to_act"][indices]
            before = latest[indices, seats]
            successors[before[before >= 0]] = rows[before >= 0]
            latest[indices, seats] = rows
            tables.move(indices, actions)
            self._features[size : size + len(indices)] = features
            batches.append((masks, actions, np.log(taken).astype(np.float32), values))
            starts.append(size)
            size += len(indices)
        self._finish_games(latest, rewards, successors)
        masks, actions, log_probs, values = map(np.concatenate, zip(*batches, strict=True))
        rewards, successors, settings = rewards[:size], successors[:size], self._settings
        advantages = estimate_advantages(
            rewards, values, successors, starts, settings.gamma, settings.gae_lambda
        )
        usable = np.flatnonzero(successors != UNKNOWN)
        return Rollout(self._features[:size], masks, actions, log_probs, values, advantages, usable)

    def _finish_games(self, latest: Array, rewards: Array, successors: Array) -> None:
        """Give the learner's seats in finished games their rewards, and deal new games there."""
        games, kernels = self.tables.games, self._game.kernels
        finished = np.flatnonzero(games["ending"] != PLAYING)
        if not len(finished):
            return
        self.tables.end()
        rows, seats = np.nonzero(latest[finished] >= 0)
        decisions, earned = latest[finished[rows], seats], np.empty(len(rows))
        kernels.collect(games, finished[rows], np.ascontiguousarray(seats), earned)
        rewards[decisions], successors[decisions] = earned, GAME_OVER
        latest[finished] = UNKNOWN
        kernels.deal(games, finished)
        self._seat(finished)


class Learner:
    def __init__(self, game: Game, settings: Hyperparameters, seed: int) -> None:
        self._settings = settings
        for variable, kept in _KERNELS_KEPT.items():  # torch reads these at its first kernel.
            os.environ.setdefault(variable, kept)
        with torch.random.fork_rng(devices=[]):
            torch.manual_seed(seed)
            self.network = TorchNetwork(game, settings.width)

    @property
    def weights(self) -> dict[str, Array]:
        """Views of the parameters, which change as training goes on."""
        return {name: value.detach().numpy() for name, value in self.network.named_parameters()}

    def frozen_weights(self) -> dict[str, Array]:
        return {name: array.copy() for name, array in self.weights.items()}

    def load_weights(self, weights: Mapping[str, Array]) -> None:
        self.network.load_state_dict({name: torch.tensor(array) for name, array in weights.items()})

    def optimizer_arrays(self) -> dict[str, Array]:
        state = self.network.optimizer.state_dict()["state"]
        return {f"{i}.{key}": value.numpy() for i in state for key, value in state[i].items()}

    def load_optimizer(self, arrays: Mapping[str, Array]) -> None:
        saved = self.network.optimizer.state_dict()
        for name, array in arrays.items():
            index, key = name.split(".")
            saved["state"].setdefault(int(index), {})[key] = torch.tensor(array)
        self.network.optimizer.load_state_dict(saved)

    def update(
        self, rollout: Rollout, progress: float, random: np.random.Generator
    ) -> dict[str, float]:
        """Learn from a rollout, `progress` of the way through the run. Return mean statistics."""
        settings, optimizer, logs = self._settings, self.network.optimizer, []
        rate = settings.learning_rate * max(1 - progress, _FINAL_RATE)
        ent_coef = settings.ent_coef + progress * (settings.final_ent_coef - settings.ent_coef)
        optimizer.param_groups[0]["lr"] = rate
        for _ in range(settings.n_epochs):
            order = random.permutation(rollout.usable)
            for rows in np.array_split(order, max(round(len(order) / settings.batch_size), 1)):
                loss, statistics = self._loss(rollout, rows, ent_coef)
                optimizer.zero_grad()
                loss.backward()  # type: ignore[no-untyped-call]
                torch.nn.utils.clip_grad_norm_(self.network.parameters(), _MAX_GRADIENT_NORM)
                optimizer.step()
                logs.append(statistics)
        means = {f"train/{key}": float(np.mean([log[key] for log in logs])) for key in logs[0]}
        explained = 1 - rollout.advantages.var() / (rollout.values + rollout.advantages).var()
        return means | {"train/learning_rate": rate, "train/explained_variance": float(explained)}

    def _loss(
        self, rollout: Rollout, rows: Array, ent_coef: float
    ) -> tuple[torch.Tensor, dict[str, float]]:
        """PPO's clipped loss on these rows, and its statistics under the names that SB3 logs."""
        arrays = rollout.features, rollout.actions, rollout.advantages, rollout.log_probs
        features, actions, advantages, old_log_probs = (torch.from_numpy(a[rows]) for a in arrays)
        returns = torch.from_numpy(rollout.values[rows]) + advantages
        logits, values = self.network.logits_and_values(features)
        masking = torch.from_numpy((1 - rollout.masks[rows]) * np.float32(_ILLEGAL))
        log_probs, clip = (logits + masking).log_softmax(1), self._settings.clip_range

        log_ratio = log_probs.gather(1, actions[:, None])[:, 0] - old_log_probs
        ratio = log_ratio.exp()
        advantages = (advantages - advantages.mean()) / (advantages.std() + 1e-8)
        clipped = advantages * ratio.clamp(1 - clip, 1 + clip)
        policy_loss = -torch.min(advantages * ratio, clipped).mean()
        value_loss = torch.nn.functional.mse_loss(returns, values)
        entropy_loss = (log_probs.softmax(1) * log_probs).sum(1).mean()
        loss = policy_loss + ent_coef * entropy_loss + self._settings.vf_coef * value_loss
        statistics = {
            "loss": loss,
            "policy_gradient_loss": policy_loss,
            "value_loss": value_loss,
            "entropy_loss": entropy_loss,
            "approx_kl": (ratio - 1 - log_ratio).mean(),
            "clip_fraction": ((ratio - 1).abs() > clip).float().mean(),
        }
        return loss, {key: value.item() for key, value in statistics.items()}


class Trainer:
    """The loop: collect a rollout, update the network, and periodically evaluate and save."""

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
        fixed = [(recipe.loaded[name], weight) for name, weight in recipe.league]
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
            logs, first_step = str(self.folder.path / stored.TENSORBOARD), self._steps_before + 1
            self._board = SummaryWriter(
                logs, purge_step=first_step, filename_suffix=stored.LOG_SUFFIX
            )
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
        self.folder.save({POLICY_FILE: policy, stored.CHECKPOINT: state.to_bytes()})
