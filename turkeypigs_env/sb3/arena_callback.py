"""A callback that measures the model as it learns, and keeps the best."""

import json
import os
import time
from pathlib import Path
from typing import Any

from turkeypigs_env.arena.curves import CurvePoint, measure
from turkeypigs_env.arena.evaluation import DEFAULT_GAMES
from turkeypigs_env.arena.runs import MAX_GAMES
from turkeypigs_env.envs.opponents import DEFAULT_OPPONENTS, Pool, read_pool
from turkeypigs_env.policies import Policy
from turkeypigs_env.policies.files_read import hash_now
from turkeypigs_env.policies.hosted import Hosted, load_apart
from turkeypigs_env.policies.sb3 import SB3Policy
from turkeypigs_env.policies.sb3_files import read_note, write_model
from turkeypigs_env.sb3.periodic import PeriodicCallback
from turkeypigs_env.support import checks, files, writing

_KIND, _BEST_FILE = "best model", "best_model.zip"


class ArenaCallback(PeriodicCallback):
    """A callback that logs the model's win share, and keeps the best model.

    It measures at the start, now and then, and at the end, under the environment's rules. Its deals
    are always the same, and no seed of `evaluate` gives them, so a later report is not flattered.

    Args:
        opponents: A spec, or a pool from which each seat is drawn, as for `evaluate`.
        every: Steps between measurements, counted over all games. By default 500,000, or a tenth
            of a short run.
        games: For each measurement.
        best_model_save_path: A folder for `best_model.zip`. One that an earlier run left there
            is measured again. Only a better model takes its place, and it is then kept as
            `best_model_2.zip`.
        tag: It logs `TAG/win_share`, `TAG/win_share_low` and `TAG/win_share_high`, the ends of the
            95 % interval. Give each of several callbacks its own.
        verbose: With 1, it prints each measurement.

    Attributes:
        curve: Points with `steps`, `seconds` (apart from measuring), `win_share`, `low` and `high`.
        best, best_win_share: The best model so far, as a `Policy`, and what it won.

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

    _LONGEST_WAIT, _LEAST_TIMES = 500_000, 10

    def __init__(
        self,
        opponents: Pool = DEFAULT_OPPONENTS,
        *,
        every: int | None = None,
        games: int = DEFAULT_GAMES,
        best_model_save_path: files.PathLike | None = None,
        tag: str = "arena",
        verbose: int = 0,
    ) -> None:
        super().__init__(every, verbose)
        self._given, self.tag = read_pool(opponents, "opponents"), checks.typed(tag, "tag", str)
        self.games = checks.integer(games, "games", 1, MAX_GAMES)
        folder = best_model_save_path
        self._path = None if folder is None else Path(folder).expanduser() / _BEST_FILE
        self.curve: list[CurvePoint] = []
        self.best: Policy | None = None
        self.best_win_share = -float("inf")
        self._conditions: Any = None  # Win shares compare only where these are the same.
        self._last_measured = (-1, "")  # The steps and the weights.
        # The file as it was last seen: its hash, what it wins, and whether this callback wrote it.
        self._saved = "", -float("inf"), False

    def _init_callback(self) -> None:
        super()._init_callback()
        setup = self._setup
        self._given = [(load_apart(setup, spec), weight) for spec, weight in self._given]
        rules = {"game": setup.game.name, "num_players": setup.num_players, **setup.options}
        pool = [(policy.name, weight) for policy, weight in self._given]
        conditions = json.loads(json.dumps(rules | {"opponents": pool}))
        if conditions != self._conditions:
            self._conditions, self.best, self.best_win_share = conditions, None, -float("inf")
            self._last_measured, self._saved = (-1, ""), ("", -float("inf"), False)
        for policy, _ in self._given:
            if isinstance(policy, Hosted):  # Each measurement starts a process of its own.
                policy.player.close()
        self._read_saved()
        self._started = time.monotonic() - (self.curve[-1].seconds if self.curve else 0)

    def _read_saved(self) -> None:
        """Another run's model is measured anew, as opponents of one name may differ."""
        if self._path is None or not os.path.lexists(self._path):
            self._saved = "", -float("inf"), False
            return
        if (contents := hash_now(self._path)) and contents == self._saved[0]:
            return
        note, advice = read_note(self._path, _KIND), "move it, or give another best_model_save_path"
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
        share = measure(self._setup, saved, self._given, self.games)[0]
        self._saved = contents, share, False
        if share > self.best_win_share:
            self.best, self.best_win_share = saved, share

    def _act(self) -> None:
        began = time.monotonic()
        steps, learner = self.model.num_timesteps, SB3Policy(self._setup, "best", self.model)
        if (measured := (steps, learner.weights_hash())) == self._last_measured:
            return  # Each `learn` begins with the model that the last one ended with.
        share, low, high = measure(self._setup, learner, self._given, self.games)
        self._save_if_best(share)
        if share > self.best_win_share:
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

    def _save_if_best(self, share: float) -> None:
        self._read_saved()
        contents, saved_share, is_own = self._saved
        if self._path is None or share <= saved_share:
            return
        if contents and not is_own:
            kept = writing.unused_path(self._path.stem, ".zip", self._path.parent)
            writing.write_atomically(kept, self._path.read_bytes())
        facts = {"win_share": share, "steps": self.model.num_timesteps, "games": self.games}
        write_model(self._path, self.model, _KIND, facts | {"conditions": self._conditions})
        self._saved = hash_now(self._path), share, True
