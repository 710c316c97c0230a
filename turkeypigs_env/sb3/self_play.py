"""A callback that seats the model's own snapshots."""

import re
from pathlib import Path
from typing import Any

import numpy as np

from turkeypigs_env.envs.opponents import Pool, read_pool
from turkeypigs_env.policies import Policy
from turkeypigs_env.policies.league import (
    DEFAULT_LEAGUE,
    MAX_PAST_SELVES,
    change_strangers,
    league_member,
    remember,
)
from turkeypigs_env.policies.sb3 import SB3Policy
from turkeypigs_env.policies.sb3_files import read_note, write_model
from turkeypigs_env.sb3.periodic import PeriodicCallback
from turkeypigs_env.support import checks, files, writing

_KIND = "snapshot"
_FILE_NAME = re.compile(r"snapshot_(\d+)_at_\d+(_\d+)?\.zip")
_NEWEST_PLAYS = 0.75


class Snapshot(SB3Policy):
    """The model as it once was."""


class SelfPlay(PeriodicCallback):
    """A callback that seats snapshots of the model, and fixed players, as its opponents.

    It serves any SB3 model that can enter the arena. One snapshot plays at a time, as that keeps
    its batches large: three times in four the newest, and otherwise any of the pool.

    Args:
        opponents: The fixed players, as a pool of specs. By default they are those that the
            environment was given or, if it was given none, the league of `train`. Any that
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

    _LONGEST_WAIT, _LEAST_TIMES = 250_000, 16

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
        self._given = None if opponents is None else read_pool(opponents, "opponents")
        self.self_share = checks.number(self_share, "self_share", 0, 1)
        self.max_snapshots = checks.integer(max_snapshots, "max_snapshots", 1, 1000)
        self.folder = None if folder is None else Path(folder).expanduser()
        self.snapshots: list[Snapshot] = []
        self._fixed: list[tuple[Policy, float]] = []
        self._seated: list[tuple[str, float]] = []  # What the environment was last given here.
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
        """Take the fixed players from it, unless its opponents are still those of this callback."""
        chosen = self._chosen()
        seated = [(policy.name, weight) for policy, weight in chosen]
        if not self._fixed or seated != self._seated:
            inherited = [pair for pair in chosen if pair[1] and not isinstance(pair[0], Snapshot)]
            pool = given or inherited or DEFAULT_LEAGUE
            total = sum(weight for _, weight in pool)
            self._fixed = [(league_member(self._setup, s), weight / total) for s, weight in pool]
            self._seated = seated

    def _resume(self, folder: Path) -> None:
        """Each snapshot's note lists the pool that it joined, so no file is ever written twice."""
        matches = (_FILE_NAME.fullmatch(path.name) for path in folder.glob("*.zip"))
        for number, name in sorted(((int(m[1]), m[0]) for m in matches if m), reverse=True):
            if (note := read_note(folder / name, _KIND)) is not None:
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
        """The pool changes only once the file is written, so it never lists one that is missing."""
        pool = list(self.snapshots)
        remember(pool, newest, self._random, self.max_snapshots)
        if self.folder is not None:
            note = {"pool": [snapshot.name for snapshot in pool]}
            write_model(self.folder / f"{newest.name}.zip", self.model, _KIND, note)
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
