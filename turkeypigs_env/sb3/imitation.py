"""`imitate`: an SB3 model plays, a teacher judges each decision, and the model learns from that."""

import math
import time
from typing import Any, NamedTuple, TypeVar

import numpy as np
import torch
from gymnasium import ActionWrapper, spaces
from sb3_contrib import MaskablePPO
from stable_baselines3 import A2C, DQN, PPO
from stable_baselines3.common.base_class import BaseAlgorithm
from stable_baselines3.common.utils import LinearSchedule, configure_logger
from torch import Tensor
from tqdm import tqdm

from turkeypigs_env.envs.learner_games import LearnerGames
from turkeypigs_env.games import seeds
from turkeypigs_env.games.record import MAX_SEATS, PLAYING, win_reward
from turkeypigs_env.jit import Array
from turkeypigs_env.opponents import DEFAULT_LEAGUE, change_strangers, league_member
from turkeypigs_env.policies.base import Policy, sample_actions, softmax_weights
from turkeypigs_env.policies.expert import Expert
from turkeypigs_env.policies.normalization import CARRIED_STATISTICS
from turkeypigs_env.policies.sb3 import as_inputs, logits_of
from turkeypigs_env.sb3.environments import check_unaltered, setup_of
from turkeypigs_env.sb3.layers import NEVER
from turkeypigs_env.sb3.move_policy import MovePolicy
from turkeypigs_env.sb3.muon import Muon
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
_TEMPERATURE = 0.06  # A move with this regret is taught as e times less likely than the best.
# These turn DQN's Q-values into logits, so that the gaps between them suit the size of the returns.
_Q_GAIN, _Q_GAIN_FOR_POINTS = 20.0, 1.0
# A gradient from rewards is mostly noise, and larger minibatches average more of that out.
_SAFE_RATE_PER_SAMPLE, _SAFE_RATE = 5e-8, 1e-5

MUON_RATE, ADAM_RATE, WARM_UP = 0.015, 0.004, 0.03
# The weight of the cross-entropy, which is added to the regret. Early on, it keeps a gradient for
# every good move. The little that stays to the end keeps the policy mixed between moves that are
# nearly as good, as secret choices must be.
FIRST_CROSS_ENTROPY, LAST_CROSS_ENTROPY = 0.1, 0.004
ILLEGAL_WEIGHT, CRITIC_WEIGHT = 0.3, 0.1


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
                model.logger.record("imitate/steps", done * num_games, exclude="tensorboard")
                model.logger.record("imitate/seconds", round(time.monotonic() - started))
                model.logger.dump(done * num_games)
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


class Student:
    """An SB3 model as the student: its networks, its normalisation and its settings."""

    def __init__(self, model: Any) -> None:
        """Check the model and its environment. If that fails, the model is left as it was."""
        if not isinstance(model, MaskablePPO | PPO | A2C | DQN):
            raise ValueError(
                f"imitate teaches a MaskablePPO, PPO, A2C or DQN model, not {checks.shown(model)}"
            )
        if model.env is None:
            raise ValueError("the model has no environment; give it one in `load` or `set_env`")
        self.model: Any = model
        self.setup, self.starts = setup_of(model.env, "imitate"), model.env.get_attr("starts", 0)[0]
        actions = spaces.Discrete(self.setup.game.num_actions)
        if model.action_space != actions or any(model.env.env_is_wrapped(ActionWrapper)):
            raise ValueError("imitate needs the game's own actions, but a wrapper changes them")
        own = self.setup.keywords, self.setup.reward
        setups, starts = model.env.get_attr("setup"), set(model.env.get_attr("starts"))
        all_start_alike = len({each and each.identity() for each in starts}) == 1
        if not all_start_alike or any((other.keywords, other.reward) != own for other in setups):
            raise ValueError(
                "imitate needs the same rules, player counts, start positions and reward in all of "
                "the model's games"
            )
        self.has_masks, self._is_dqn = isinstance(model, MaskablePPO), isinstance(model, DQN)
        self.network: Any = self.model.policy.q_net if self._is_dqn else self.model.policy
        self._normalizer = model.get_vec_normalize_env()
        self._returns: Any = 0.0
        is_scaled = self.setup.reward == "win" or getattr(self._normalizer, "norm_reward", False)
        self._q_gain = _Q_GAIN if is_scaled else _Q_GAIN_FOR_POINTS

    def start(self) -> None:
        """Reset the model's environment and set up its logger, as `learn` does."""
        model = self.model
        check_unaltered(model, model.env, seen := model.env.reset())
        # These are saved with the model, and tell the arena which observations it was trained on.
        model._last_obs, model._last_episode_starts = seen, np.ones(model.n_envs, bool)
        model._last_original_obs = self._normalizer and self._normalizer.get_original_obs()
        if not model._custom_logger:
            model._logger = configure_logger(model.verbose, model.tensorboard_log, "imitate")

    def outputs(self, observations: Array, masks: Array) -> tuple[Tensor, Tensor]:
        """Return the logits of all actions, legal or not, and the critic's values."""
        policy = self.model.policy
        inputs = as_inputs(policy, observations, masks, self._normalizer)
        if self._is_dqn:
            q_values = policy.q_net(inputs)
            legal = torch.as_tensor(masks, device=q_values.device) != 0
            return self._q_gain * q_values, q_values.where(legal, -torch.inf).amax(1)
        if type(policy) is MovePolicy and policy.share_features_extractor:  # One pass gives both.
            logits, values = policy.mlp_extractor(policy.extract_features(inputs))
            return logits, values[:, 0]
        return logits_of(policy.get_distribution(inputs)), policy.predict_values(inputs)[:, 0]

    def update_statistics(
        self, observations: Array, masks: Array, rewards: Array, dones: Array
    ) -> None:
        """Update any `VecNormalize` as if these games had passed through it."""
        normalizer: Any = self._normalizer
        if normalizer is None or not normalizer.training:
            return
        if normalizer.norm_obs and isinstance(normalizer.obs_rms, dict):
            for key, moments in normalizer.obs_rms.items():
                moments.update(masks if key == "action_mask" else observations)
        elif normalizer.norm_obs:
            normalizer.obs_rms.update(observations)
        self._returns = normalizer.gamma * self._returns + rewards
        normalizer.ret_rms.update(self._returns)
        self._returns[dones] = 0

    def as_rewards(self, returns: Array) -> Array:
        """Put returns on the scale of the rewards that `learn` will see."""
        return returns if self._normalizer is None else self._normalizer.normalize_reward(returns)

    def finish(self, lower_learning_rate: bool) -> None:
        """Prepare the model for `learn`, whose settings were meant for a blank network."""
        model = self.model
        model.policy.optimizer.state.clear()  # Its moments belong to the weights of before.
        vars(model).pop(CARRIED_STATISTICS, None)  # So do the statistics in a snapshot's file.
        model.policy.zero_grad()
        model.policy.set_training_mode(False)
        if self._is_dqn:
            model.q_net_target.load_state_dict(model.q_net.state_dict())
            rate = model.exploration_rate = model.exploration_final_eps
            model.exploration_initial_eps = rate
            model.exploration_schedule = LinearSchedule(rate, rate, 1.0)
        minibatch = model.n_steps * model.n_envs if isinstance(model, A2C) else model.batch_size
        safe_rate = min(_SAFE_RATE_PER_SAMPLE * minibatch, _SAFE_RATE)
        if lower_learning_rate and max(map(model.lr_schedule, (1.0, 0.5, 0.0))) > safe_rate:
            model.learning_rate = safe_rate
            model._setup_lr_schedule()


class Advice(NamedTuple):
    """A teacher's judgement of one decision in each game."""

    probabilities: Array
    regrets: Array  # Each move's loss against the best, where a random move's mean loss is 1.
    win_shares: Array  # The expected win share after each move. NaN unless the expert teaches.


class Teacher:
    """Any policy as the teacher. It gives values, probabilities or just its moves."""

    def __init__(self, policy: Policy) -> None:
        self.policy, self.has_values = policy, False
        self._total_regret, self._decisions = 0.0, 0

    def begin_games(self, games: Array, indices: Array, seats: Array) -> None:
        """Let a teacher with memory follow these games from the student's seats."""
        self.policy.begin_games(games, indices, seats[indices, None] == np.arange(MAX_SEATS))

    def advise(self, games: Array, masks: Array, draws: Array) -> Advice:
        advice = Advice(masks.astype(float), np.zeros(masks.shape), np.full(masks.shape, np.nan))
        playing = np.flatnonzero(games["ending"] == PLAYING)  # In others, the student only waits.
        if not len(playing):
            return advice
        policy, legal = self.policy, masks[playing] != 0
        seen = policy.observe_at(games, playing)
        if (values := policy.teaching_values(*seen)) is None:
            weights = self._action_weights(games, playing, seen, draws[playing])
        else:
            self.has_values = True
            regrets = advice.regrets[playing] = self._regrets(values, legal)
            weights = softmax_weights(-regrets, legal, _TEMPERATURE)
            if isinstance(policy, Expert):
                advice.win_shares[playing] = np.nan_to_num(values)
        advice.probabilities[playing] = weights / weights.sum(axis=1, keepdims=True)
        return advice

    def _action_weights(
        self, games: Array, playing: Array, seen: tuple[Array, Array], draws: Array
    ) -> Array:
        policy, masks = self.policy, seen[1]
        try:
            if not policy.has_memory:
                weights = self._checked(policy.action_weights(*seen, draws), masks, "probabilities")
                if (weights < 0).any() or not weights.any(axis=1).all():
                    raise ValueError(
                        f"the probabilities of {policy.name} must be 0 or more, and above 0 for "
                        "some legal action"
                    )
                return weights
        except NotImplementedError:
            pass
        return np.asarray(np.eye(masks.shape[1])[policy.decide_at(games, playing, draws)])

    def _regrets(self, values: Array, legal: Array) -> Array:
        """Scale the regrets by their mean so far, so that the values may be in any unit."""
        values = self._checked(values, legal, "action_values")
        regrets = (values.max(1, where=legal, initial=-np.inf, keepdims=True) - values) * legal
        self._total_regret += regrets.mean(axis=1, where=legal).sum()
        self._decisions += len(regrets)
        return np.asarray(regrets * self._decisions / (self._total_regret or 1))

    def _checked(self, answer: Array, masks: Array, method: str) -> Array:
        """Return the answer with 0 for the illegal actions."""
        if answer.shape != masks.shape or not np.isfinite(answer[masks != 0]).all():
            raise ValueError(
                f"the {method} of {self.policy.name} must have the shape of the masks, "
                f"{masks.shape}, and a finite number for each legal action"
            )
        return np.where(masks, answer, 0)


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


def _is_for_muon(weight: Tensor) -> bool:
    """Muon takes the matrices. Adam takes the biases and the layers with only a few units."""
    return weight.ndim == 2 and min(weight.shape) > 4


class Trainer:
    """The loss and the optimisers. The model's own optimiser is left for `learn`."""

    def __init__(self, student: Student) -> None:
        self._student, self.has_updated = student, False
        weights = [weight for weight in student.network.parameters() if weight.requires_grad]
        others = [weight for weight in weights if not _is_for_muon(weight)]
        self._muon = Muon(filter(_is_for_muon, weights))
        self._adam = torch.optim.Adam([{"params": others}], betas=(0.9, 0.99), fused=True)

    def set_progress(self, progress: float) -> None:
        """Set the schedules for this point of the run, from 0 to 1."""
        share = min(progress / WARM_UP, 1 - progress)
        self._muon.param_groups[0]["lr"] = share * MUON_RATE
        self._adam.param_groups[0]["lr"] = share * ADAM_RATE
        self._cross_entropy_weight = LAST_CROSS_ENTROPY + FIRST_CROSS_ENTROPY * (1 - progress) ** 4

    def update(self, batch: dict[str, Array], has_values: bool) -> None:
        network = self._student.network
        network.train().zero_grad()
        self._loss(batch, has_values).backward()  # type: ignore[no-untyped-call]
        self.has_updated = True
        self._muon.step()
        self._adam.step()

    def _loss(self, batch: dict[str, Array], has_values: bool) -> Tensor:
        student = self._student
        logits, values = student.outputs(batch["observations"], batch["masks"])
        masks, taught, regrets, returns = (
            torch.as_tensor(batch[name], device=logits.device)
            for name in ("masks", "probabilities", "regrets", "returns")
        )
        masked = logits.where(masks != 0, NEVER)
        log_probs = masked.log_softmax(1)
        loss = self._log("cross_entropy", -(taught * log_probs).sum(1).mean())
        if has_values:  # Regret spends the network on the mistakes that cost most.
            regret = self._log("regret", (log_probs.exp() * regrets).sum(1).mean())
            loss = regret + self._cross_entropy_weight * loss
        if not student.has_masks:
            log_legal = masked.logsumexp(1) - logits.logsumexp(1)
            self._log("illegal_share", 1 - log_legal.exp().mean())
            loss = loss - ILLEGAL_WEIGHT * log_legal.mean()
        if (known := ~returns.isnan()).any():
            value_loss = self._log("value_loss", (values[known] - returns[known]).square().mean())
            size = returns[known].square().mean() + 0.05  # So that points weigh no more than wins.
            loss = loss + CRITIC_WEIGHT * value_loss / size
        return self._log("loss", loss)

    def _log(self, name: str, term: Tensor) -> Tensor:
        """The logger writes the mean of each term since its last `dump`."""
        self._student.model.logger.record_mean(f"imitate/{name}", term.item())
        return term
