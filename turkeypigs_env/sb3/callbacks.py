"""Callbacks for `model.learn`: `SelfPlay` seats its snapshots, and `ArenaCallback` evaluates it."""

import json
import os
import re
import time
from abc import abstractmethod
from pathlib import Path
from typing import Any

import numpy as np
from stable_baselines3.common.callbacks import BaseCallback, CallbackList, EventCallback

from turkeypigs_env.arena.curves import CurvePoint, measure
from turkeypigs_env.arena.evaluation import DEFAULT_GAMES
from turkeypigs_env.arena.runs import MAX_GAMES
from turkeypigs_env.opponents import (
    DEFAULT_LEAGUE,
    DEFAULT_OPPONENTS,
    MAX_PAST_SELVES,
    Pool,
    change_strangers,
    league_member,
    read_pool,
    remember,
)
from turkeypigs_env.policies.base import Policy
from turkeypigs_env.policies.sb3 import SB3Policy
from turkeypigs_env.policies.sb3_files import read_note, write_model
from turkeypigs_env.sb3.environments import check_unaltered, setup_of
from turkeypigs_env.specs import load_isolated
from turkeypigs_env.support import checks, files, writing

_SNAPSHOT = "snapshot"
_FILE_NAME = re.compile(r"snapshot_(\d+)_at_\d+(_\d+)?\.zip")
_NEWEST_PLAYS = 0.75
_BEST_MODEL, _BEST_FILE = "best model", "best_model.zip"


class PeriodicCallback(BaseCallback):
    """Acts between rollouts, when the model has learnt from all its steps, and at the end.

    As the child of another callback, it acts whenever the parent calls it.
    """

    _DEFAULT_INTERVAL: int  # The default number of steps between calls of `_act`.
    _MIN_CALLS: int  # In a short run, the default shrinks so that `_act` runs this often.

    def __init__(self, every: int | None, verbose: int) -> None:
        super().__init__(verbose=verbose)
        self.every = None if every is None else checks.integer(every, "every", 1)

    def _init_callback(self) -> None:
        """SB3 calls this in each `learn`. Unlike `_on_training_start`, it reaches every child."""
        self._setup = setup_of(self.training_env, type(self).__name__)
        to_go = self.model._total_timesteps - self.model.num_timesteps
        self._wait = self.every or max(min(self._DEFAULT_INTERVAL, to_go // self._MIN_CALLS), 1)
        self._acted_at: int | None = None
        self._is_checked = self._acted_before = self._must_stop = False

    def _on_rollout_start(self) -> None:
        steps = self.model.num_timesteps
        if self._acted_at is None or steps // self._wait > self._acted_at // self._wait:
            self._acted_at, self._is_checked = steps, False
            self._trigger()

    def _on_step(self) -> bool:
        if not self._is_checked and "new_obs" in self.locals:
            check_unaltered(self.model, self.training_env, self.locals["new_obs"])
            self._is_checked = True
        if self.parent is not None:
            self._trigger()
        return not self._must_stop  # SB3 asks only here, and then learns nothing from the rollout.

    def _on_training_end(self) -> None:
        if self._acted_at != self.model.num_timesteps:
            self._trigger()

    def _trigger(self) -> None:
        if not self._must_stop:
            self._act()
        self._acted_before = True  # Each call of `learn` resets this.

    @abstractmethod
    def _act(self) -> None: ...


class Snapshot(SB3Policy):
    """A frozen copy of the model from some point in its training."""


class SelfPlay(PeriodicCallback):
    """A callback that seats snapshots of the model, and fixed players, as its opponents.

    It serves any SB3 model that can enter the arena. One snapshot plays at a time, as that keeps
    its batches large: three times in four the newest, and otherwise any of the pool.

    Args:
        opponents: The fixed players, as a pool of specs. By default they are those that the
            environment was given or, if it was given none, our usual league. Any that
            `set_opponents` gives it during training take their place.
        self_share: The share of the other seats that snapshots take. They fill one place at the
            tables before the next, which is faster, and the places change with each snapshot.
        every: Steps between snapshots, counted over all games. By default 250,000, or a sixteenth
            of a short run.
        max_snapshots: When the pool is full, a random snapshot makes room.
        folder: Where each snapshot is saved, as a model's file. A pool that is there goes on.
        verbose: With 1, it prints each snapshot's name.

    Attributes:
        snapshots: The pool's snapshots, oldest first. Each is a `Policy` with a `name`.

    Examples:
        >>> from stable_baselines3 import DQN
        >>> env = make_sb3_vec_env("happy_turkey_day", num_envs=8)
        >>> league = SelfPlay("random", every=64)
        >>> _ = DQN("MlpPolicy", env, buffer_size=128).learn(128, callback=league)
        >>> [snapshot.name for snapshot in league.snapshots]
        ['snapshot_0_at_0', 'snapshot_1_at_64', 'snapshot_2_at_128']
    """

    _DEFAULT_INTERVAL, _MIN_CALLS = 250_000, 16

    def __init__(
        self,
        opponents: Pool | None = None,
        *,
        self_share: float = 0.2,
        every: int | None = None,
        max_snapshots: int = MAX_PAST_SELVES,
        folder: files.PathLike | None = None,
        verbose: int = 0,
    ) -> None:
        super().__init__(every, verbose)
        self._given = None if opponents is None else read_pool(opponents, "opponents", None)
        self.self_share = checks.number(self_share, "self_share", 0, 1)
        self.max_snapshots = checks.integer(max_snapshots, "max_snapshots", 1, 1000)
        self.folder = None if folder is None else Path(folder).expanduser()
        self.snapshots: list[Snapshot] = []
        self._fixed: list[tuple[Policy, float]] = []
        self._seated: list[tuple[str, float]] = []  # The opponents that this callback last set.
        self._taken = 0

    def _init_callback(self) -> None:
        super()._init_callback()
        if self.folder is not None and not self.snapshots:
            self._resume(self.folder)
        self._follow_environment(self._given)
        seed = self.model.seed
        self._random = np.random.default_rng(None if seed is None else [seed, self._taken])

    def _chosen(self) -> list[tuple[Policy, float]]:
        chosen: list[tuple[Policy, float]] = self.training_env.get_attr("chosen_opponents", 0)[0]
        return chosen

    def _follow_environment(self, given: Any = None) -> None:
        """Choose the fixed players at first, and again if other code has changed the opponents."""
        chosen = self._chosen()
        seated = [(policy.name, weight) for policy, weight in chosen]
        if not self._fixed or seated != self._seated:
            inherited = [pair for pair in chosen if pair[1] and not isinstance(pair[0], Snapshot)]
            pool = read_pool(given or inherited or DEFAULT_LEAGUE, "opponents", self._setup.game)
            total = sum(weight for _, weight in pool)
            self._fixed = [(league_member(self._setup, s), weight / total) for s, weight in pool]
            self._seated = seated

    def _resume(self, folder: Path) -> None:
        """Load the pool from the newest snapshot, which lists it so that no file is rewritten."""
        matches = (_FILE_NAME.fullmatch(path.name) for path in folder.glob("*.zip"))
        for number, name in sorted(((int(m[1]), m[0]) for m in matches if m), reverse=True):
            if (note := read_note(folder / name, _SNAPSHOT)) is not None:
                pool = checks.items(note.get("pool"), f"the pool of {folder / name}", 1, 1000)
                self.snapshots = [Snapshot(self._setup, n, folder / f"{n}.zip") for n in pool]
                self._taken = number + 1
                return

    def _act(self) -> None:
        self._follow_environment()
        name = f"snapshot_{self._taken}_at_{self.model.num_timesteps}"
        if self.folder is not None:
            name = writing.unused_path(name, ".zip", self.folder).stem
        newest = Snapshot(self._setup, name, self.model)
        # Each `learn` begins with the model that the last one ended with.
        is_known = self.snapshots and newest.weights_hash() == self.snapshots[-1].weights_hash()
        if not is_known or self._acted_before:
            self._add(newest)
        self._seat_opponents()
        self.logger.record("self_play/snapshots", len(self.snapshots))

    def _add(self, newest: Snapshot) -> None:
        """Add a snapshot. Its file is written first, so that the pool never lists a missing one."""
        pool = list(self.snapshots)
        remember(pool, newest, self._random, self.max_snapshots)
        if self.folder is not None:
            note = {"pool": [snapshot.name for snapshot in pool]}
            write_model(self.folder / f"{newest.name}.zip", self.model, _SNAPSHOT, note)
        self.snapshots[:], self._taken = pool, self._taken + 1
        if self.verbose:
            print(f"Took {newest.name}")

    def _seat_opponents(self) -> None:
        is_newest = self._random.random() < _NEWEST_PLAYS
        snapshot = self.snapshots[-1 if is_newest else self._random.integers(len(self.snapshots))]
        change_strangers([policy for policy, _ in self._fixed], self._random)
        others = self._setup.num_players - 1
        shares = np.clip(self.self_share * others - self._random.permutation(others), 0, 1)
        table = [
            [(snapshot, share), *((policy, part * (1 - share)) for policy, part in self._fixed)]
            for share in shares.tolist()
        ]
        self.training_env.env_method("set_opponents", table=table)
        self._seated = [(policy.name, weight) for policy, weight in self._chosen()]


class ArenaCallback(PeriodicCallback, EventCallback):
    """A callback that logs the model's win share, and keeps the best model.

    It measures at the start, now and then, and at the end, under the environment's rules. Its deals
    are always the same, and no seed of `evaluate` gives them, so a later report is not flattered.
    It plays whole games, shared equally among the environment's player counts.

    Args:
        opponents: A spec, or a pool from which each seat is drawn, as for `evaluate`.
        every: Steps between measurements, counted over all games. By default 500,000, or a tenth
            of a short run.
        games: How many games each measurement plays.
        best_model_save_path: A folder for `best_model.zip`. One that an earlier run left there
            is measured again. Only a better model takes its place, and it is then kept as
            `best_model_2.zip`.
        callback_on_new_best, callback_after_eval: As in SB3's `EvalCallback`, they are called after
            each measurement that is the best so far, and after every one. Either may stop `learn`.
        tag: It logs `TAG/win_share`, `TAG/win_share_low` and `TAG/win_share_high`, the ends of the
            95 % interval. Give each of several callbacks its own.
        verbose: With 1, it prints each measurement.

    Attributes:
        curve: Points with `steps`, `seconds` (apart from measuring), `win_share`, `low` and `high`.
        best, best_win_share: The best model so far, as a `Policy`, and what it won.
        best_mean_reward, last_mean_reward: The best and the latest win share, under the names that
            SB3's stopping callbacks read. A `reward_threshold` is thus a win share.

    Examples:
        >>> from sb3_contrib import MaskablePPO
        >>> env = make_sb3_vec_env("happy_turkey_day", num_envs=8)
        >>> arena = ArenaCallback("random", games=40, best_model_save_path="run")
        >>> _ = MaskablePPO("MlpPolicy", env, n_steps=8).learn(128, callback=arena)
        >>> [point.steps for point in arena.curve]
        [0, 64, 128]
        >>> evaluate("happy_turkey_day", "run/best_model.zip", games=40).games
        40
    """

    _DEFAULT_INTERVAL, _MIN_CALLS = 500_000, 10

    def __init__(
        self,
        opponents: Pool = DEFAULT_OPPONENTS,
        *,
        every: int | None = None,
        games: int = DEFAULT_GAMES,
        best_model_save_path: files.PathLike | None = None,
        callback_on_new_best: BaseCallback | None = None,
        callback_after_eval: BaseCallback | None = None,
        tag: str = "arena",
        verbose: int = 0,
    ) -> None:
        super().__init__(every, verbose)
        self._given = read_pool(opponents, "opponents", None)
        self.tag = checks.typed(tag, "tag", str)
        self.games = checks.integer(games, "games", 1, MAX_GAMES)
        folder = best_model_save_path
        self._path = None if folder is None else Path(folder).expanduser() / _BEST_FILE
        self.curve: list[CurvePoint] = []
        self.best: Policy | None = None
        self.best_win_share = -float("inf")
        self._conditions: Any = None  # Win shares are comparable only under equal conditions.
        self._last_measured = (-1, "")  # The step count and the hash of the weights.
        # The best model's file when last seen: its hash, its win share, and whether we wrote it.
        self._saved = "", -float("inf"), False
        self.callback_on_new_best = self._adopt(callback_on_new_best, "callback_on_new_best")
        self.callback_after_eval = self._adopt(callback_after_eval, "callback_after_eval")

    def _adopt(self, child: BaseCallback | None, field: str) -> BaseCallback | None:
        if child is not None:
            checks.typed(child, field, BaseCallback).parent = self  # type: ignore[type-abstract]
        return child

    @property
    def best_mean_reward(self) -> float:
        return self.best_win_share

    @property
    def last_mean_reward(self) -> float:
        return self.curve[-1].win_share if self.curve else -float("inf")

    def _init_callback(self) -> None:
        super()._init_callback()
        children = self.callback_on_new_best, self.callback_after_eval
        self.callback = CallbackList([each for each in children if each])  # SB3 sets these up.
        self.callback.parent = self
        setup, starts = self._setup, self.training_env.get_attr("starts", 0)[0]
        counts = sorted(set(starts.counts)) if starts else [setup.num_players]
        self._setups = [setup.with_players(count) for count in counts]
        given = read_pool(self._given, "opponents", setup.game)
        self._given = [(load_isolated(setup, spec), weight) for spec, weight in given]
        players = counts if len(counts) > 1 else counts[0]
        rules = {"game": setup.game.name, "num_players": players, **setup.options}
        pool = [(policy.name, weight) for policy, weight in self._given]
        conditions = json.loads(json.dumps(rules | {"opponents": pool}))
        if conditions != self._conditions:
            self._conditions, self.best, self.best_win_share = conditions, None, -float("inf")
            self._last_measured, self._saved = (-1, ""), ("", -float("inf"), False)
        for policy, _ in self._given:
            policy.close()  # Each measurement starts a process of its own.
        self._read_saved()
        self._started = time.monotonic() - (self.curve[-1].seconds if self.curve else 0)

    def _read_saved(self) -> None:
        """Re-evaluate another run's best model, because opponents of the same name may differ."""
        if self._path is None or not os.path.lexists(self._path):
            self._saved = "", -float("inf"), False
            return
        if (contents := files.hash_file(self._path)) and contents == self._saved[0]:
            return
        note, advice = (
            read_note(self._path, _BEST_MODEL),
            "move it, or give another best_model_save_path",
        )
        if note is None:
            raise ValueError(f"{self._path} was not written by ArenaCallback; {advice}")
        if note.get("conditions") != self._conditions:
            raise ValueError(f"{self._path} was measured with other opponents or rules; {advice}")
        if (games := checks.integer(note.get("games", 0), "games", 0)) > self.games:
            raise ValueError(
                f"{self._path} was measured in {games:,} games, and fewer cannot tell a better "
                f"model; give as many games, {advice}"
            )
        saved = SB3Policy(self._setup, "best", self._path)
        share = measure(self._setups, saved, self._given, self.games)[0]
        self._saved = contents, share, False
        if share > self.best_win_share:
            self.best, self.best_win_share = saved, share

    def _act(self) -> None:
        began = time.monotonic()
        steps, learner = self.model.num_timesteps, SB3Policy(self._setup, "best", self.model)
        if (measured := (steps, learner.weights_hash())) == self._last_measured:
            return  # Each `learn` begins with the model that the last one ended with.
        share, low, high = measure(self._setups, learner, self._given, self.games)
        self._save_if_best(share)
        if is_best := share > self.best_win_share:
            self.best, self.best_win_share = learner, share
        self._last_measured = measured
        self.curve.append(CurvePoint(steps, began - self._started, share, low, high))
        self._started += time.monotonic() - began
        for suffix, value in (("", share), ("_low", low), ("_high", high)):
            self.logger.record(f"{self.tag}/win_share{suffix}", value)
        self.logger.record("time/total_timesteps", steps, exclude="tensorboard")
        self.logger.dump(steps)
        if self.verbose:
            print(f"{self.tag}: win share {share:.3f} ({low:.3f} to {high:.3f}) at step {steps:,}")
        for child in (self.callback_on_new_best if is_best else None, self.callback_after_eval):
            if child is not None and not child.on_step():
                self._must_stop = True

    def _save_if_best(self, share: float) -> None:
        self._read_saved()
        contents, saved_share, is_own = self._saved
        if self._path is None or share <= saved_share:
            return
        if contents and not is_own:
            kept = writing.unused_path(self._path.stem, ".zip", self._path.parent)
            writing.write_atomically(kept, self._path.read_bytes())
        facts = {"win_share": share, "steps": self.model.num_timesteps, "games": self.games}
        write_model(self._path, self.model, _BEST_MODEL, facts | {"conditions": self._conditions})
        self._saved = files.hash_file(self._path), share, True
