"""Trying a user's bot before a run. That is done in another process, which leaves it as it was."""

import contextlib
import functools
import warnings
from typing import Any

import numpy as np

from turkeypigs_env.arena.guard import OFF_THE_CLOCK_SECONDS, Guard, stand_in_for
from turkeypigs_env.arena.matches import Chunk, one_against_a_table, play_chunk
from turkeypigs_env.games import seeds
from turkeypigs_env.games.encoder import get_encoder
from turkeypigs_env.games.setup import Setup
from turkeypigs_env.policies import Policy, PolicyError, policy_for
from turkeypigs_env.policies.tables import Tables
from turkeypigs_env.policies.user import UsersCode
from turkeypigs_env.support import checks
from turkeypigs_env.support.compiled import Array
from turkeypigs_env.support.user_code import FAILURES
from turkeypigs_env.workers.minded import FAULTS, LostError, MindedProcess
from turkeypigs_env.workers.packing import pack

_SEED = [1, 2]  # No integer seed gives these deals.
_SAMPLES = 6


def check_file_loads(process: MindedProcess, setup: Setup, spec: str) -> None:
    """Only that it neither hangs nor dies. Loading it here tells of any other fault."""
    try:
        process.load(pack(functools.partial(_load_quietly, setup, spec)))
        process.call("__call__", (), process.LOAD_SECONDS)
    except LostError as error:
        raise ValueError(f"cannot load the policy {spec}: it {error}") from None


def _load_quietly(setup: Setup, spec: str) -> None:
    with contextlib.suppress(BaseException), contextlib.redirect_stdout(None):
        policy_for(setup, spec)


def play_a_deal(policy: Policy) -> None:
    setup = policy.setup
    chunk = Chunk(seeds.expand(_SEED, 1), one_against_a_table(1, setup.num_players))
    play_chunk(setup, [policy, stand_in_for(setup)], chunk)


class _OnTrial:
    def __init__(self, policy: UsersCode) -> None:
        self._policy = policy

    def rate_answer(self, observation: Array, mask: Array, is_first: bool) -> float:
        """1 for legal actions in the right shape. A bare number for a batch of one gets half."""
        with contextlib.suppress(*FAILURES):
            if is_first:
                self._policy.reset(0)
            answer = getattr(self._policy.player, "act", self._policy.player)(observation, mask)
            actions, masks = np.atleast_1d(answer), np.atleast_2d(mask)
            if actions.shape == (len(masks),) and masks[np.arange(len(masks)), actions].all():
                return 0.5 if checks.is_integer(answer) != (mask.ndim == 1) else 1.0
        return 0.0

    def failure_in_a_deal(self) -> PolicyError | None:
        try:
            play_a_deal(self._policy)
        except PolicyError as error:
            return error
        return None


def put_on_trial(process: MindedProcess, policy: UsersCode, guard: Guard) -> bool:
    """Return whether the bot could be sent there. Only a guarded one has to be."""
    try:
        with warnings.catch_warnings(action="ignore"):
            packed = pack(_OnTrial(policy), "leave out the clock and forfeits")
        process.load(packed)
    except (ValueError, *FAULTS) as error:
        if guard.is_on:
            raise ValueError(
                f"cannot load {policy.name} in a process of its own: {error}"
            ) from None
        return False
    return True


def _some_decisions(policy: Policy) -> tuple[Array, Array]:
    """The first few of a game that is played at random."""
    setup, random, only = policy.setup, np.random.default_rng(_SEED), np.arange(1)
    table: Tables[Policy] = Tables(setup.game, setup.deal(seeds.expand(_SEED, 1)), [])
    encoder = get_encoder(setup.game, policy.observation_mode)
    decisions: list[tuple[Array, Array]] = []
    while len(decisions) < _SAMPLES and table.games[0].legal.any():
        decisions.append(encoder.observe(table.games, only, table.games["to_act"][only]))
        table.move(only, random.choice(np.flatnonzero(table.games[0].legal), 1))
    observations, masks = map(np.concatenate, zip(*decisions, strict=True))
    return observations, masks


def takes_one_decision(process: MindedProcess, policy: UsersCode, guard: Guard) -> bool:
    """Whether the bot on trial answers single decisions better than the run's batches."""
    observations, masks = _some_decisions(policy)
    limit = guard.long_limit or (OFF_THE_CLOCK_SECONDS if guard.forfeits else None)

    def rate(parts: list[Any]) -> float:
        calls = [(observations[at], masks[at], not turn) for turn, at in enumerate(parts)]
        return float(np.mean([process.call("rate_answer", call, limit) for call in calls]))

    rows = list(range(len(masks)))
    in_batches = rate([[row] for row in rows] if guard.is_on else [rows])
    return in_batches < 1 and rate(rows) > in_batches
