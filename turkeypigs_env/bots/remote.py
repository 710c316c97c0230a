"""Bots in processes of their own, which are sent only what their seats may know."""

import contextlib
import copy
import functools
import os
import sys
import tempfile
import uuid
import weakref
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Self

from turkeypigs_env.bots.batches import BotError, FalliblePolicy, UserPolicy
from turkeypigs_env.bots.files_read import WRITTEN, FilesRead
from turkeypigs_env.bots.importing import FileBot
from turkeypigs_env.bots.per_game import PerGamePolicy
from turkeypigs_env.bots.supervised import START_SECONDS, SupervisedProcess
from turkeypigs_env.games.setup import Setup
from turkeypigs_env.jit import Array
from turkeypigs_env.policies.base import GameSeat, Identity, Policy, PolicyError
from turkeypigs_env.support import files, user_code
from turkeypigs_env.support.checks import MissingExtraError

OFF_THE_CLOCK_SECONDS = 10
# Processes are looked up by key, because a worker unpickles its bots again for each task.
_running: dict[str, SupervisedProcess] = {}


@dataclass
class _Source:
    """All that a new process needs to load a bot."""

    setup: Setup
    load: Callable[[Setup, str], Policy]
    spec: str = ""  # Empty for an object.
    module: str = ""  # The module that the spec names, if any.
    cwd: str = field(default_factory=os.getcwd)
    path: list[str] = field(default_factory=lambda: [*filter(user_code.is_users_file, sys.path)])


class _BotServer:
    """The bot's side of the pipe."""

    def load(self, source: _Source, copies: list[tuple[str, bytes]]) -> Any:
        """Return (is per-game, has memory, observation mode), or the error if loading fails."""
        self._stack, self._root = contextlib.ExitStack(), ""
        if any(not os.path.isfile(name) or Path(name).read_bytes() != d for name, d in copies):
            self._root = self._lay_out(source.cwd, copies)
        os.chdir(self._root + source.cwd)
        sys.path += [self._root + each for each in source.path if self._root + each not in sys.path]
        sys.dont_write_bytecode, self._homes, self._files = True, [os.getcwd()], FilesRead()
        try:
            policy = self._load(source)
        except (ValueError, MissingExtraError) as error:
            return error
        if isinstance(policy, FileBot):
            self._stack.enter_context(policy.folder.in_force())  # For as long as this process runs.
            self._homes.append(str(policy.folder.file.parent))
            policy = policy.bot
        if isinstance(policy, UserPolicy):
            policy.adapts = True
        self._policy = policy
        return isinstance(policy, PerGamePolicy), policy.has_memory, policy.observation_mode

    def _lay_out(self, cwd: str, copies: list[tuple[str, bytes]]) -> str:
        """Write the bot's files under a temporary root, for a node that lacks them. Return it."""
        root = os.path.realpath(self._stack.enter_context(tempfile.TemporaryDirectory()))
        os.makedirs(root + cwd, exist_ok=True)
        for name, contents in copies:
            os.makedirs(os.path.dirname(root + name), exist_ok=True)
            Path(root + name).write_bytes(contents)
        return root

    def _load(self, source: _Source) -> Policy:
        spec, package = source.spec, source.module.partition(".")[0]
        policy = source.load(source.setup, self._root + spec if os.path.isabs(spec) else spec)
        self._files.add_named(spec, Path())
        for name, module in list(sys.modules.items()):  # Track its package even if it is installed.
            if name.partition(".")[0] == package and getattr(module, "__file__", None):
                self._files.add(str(module.__file__))
        return policy

    def files(self) -> dict[str, str]:
        """Return hashes by path, relative to the working folder if in it, so projects can move."""
        hashes, cwd = self._files.hashes(self._homes), os.path.join(self._homes[0], "")
        return {p.removeprefix(cwd).removeprefix(self._root): each for p, each in hashes.items()}

    def of_policy(self, method: str, *arguments: Any) -> Any:
        try:
            return getattr(self._policy, method)(*arguments)
        except PolicyError as error:  # The caller's side wraps the cause and names the policy.
            raise error.__cause__ or error from None

    def call_each(self, method: str, calls: list[Any]) -> Any:
        answers, error = vars(self._policy)["_host"].call_each(method, calls)
        return answers, None if error is None else BotError.of(error)


class BotProcess:
    """A picklable handle to a bot's process. An unpickled copy can start a process of its own."""

    def __init__(self, name: str, source: _Source, identity: Identity) -> None:
        self._name, self._source, self.identity = name, source, identity
        self._copies: list[tuple[str, bytes]] = []
        self.move_time: float | None = None
        self.is_on_the_clock, self.seconds = True, 0.0
        self.take_a_new_key()

    def take_a_new_key(self) -> None:
        """Stop sharing a process with other copies, as those with the same key share one."""
        self.key = uuid.uuid4().hex
        weakref.finalize(self, end_process, self.key)

    @property
    def is_running(self) -> bool:
        return self.key in _running and _running[self.key].is_running

    def load(self) -> Any:
        """Start the process and load the bot. Loading has a time limit only with `move_time`."""
        process = _running[self.key] = SupervisedProcess(_BotServer)
        limit = self.move_time and START_SECONDS
        try:
            facts = process.call("load", (self._source, self._copies), limit)
            if isinstance(facts, Exception):
                raise facts
            self.note_files()
        except BaseException as error:
            process.close()
            if isinstance(error, BotError):
                raise ValueError(f"cannot load the policy {self._name}: it {error}") from None
            raise
        return facts

    def call(self, method: str, *arguments: Any, is_a_move: bool = False) -> Any:
        """Call the server. With `move_time`, even untimed calls have a limit, so none can hang."""
        is_timed, process = is_a_move and self.is_on_the_clock, _running[self.key]
        limit = self.move_time and max(self.move_time, 0 if is_timed else OFF_THE_CLOCK_SECONDS)
        answer = process.call(method, arguments, limit)
        self.seconds += process.seconds * is_timed
        return answer

    def note_files(self, hashes: Mapping[str, str] | None = None) -> None:
        """Record the files that the bot read, here or on a worker. Raise if one has changed."""
        if self.identity is None or not self._source.spec:
            return
        if hashes is None:
            hashes = _running[self.key].call("files", (), None) if self.is_running else {}
        for path, now in hashes.items():
            if WRITTEN in (now, before := self.identity.setdefault(path, now)):
                self.identity[path] = WRITTEN
            elif now != before:
                raise ValueError(f"{path}, a file of {self._name}, was changed during the run")

    def carry_files(self) -> None:
        """Keep copies of the bot's files, to send to cluster nodes that may not have them."""
        paths = [os.path.abspath(path) for path in self.identity or {} if os.path.isfile(path)]
        self._copies = [(path, Path(path).read_bytes()) for path in paths]

    # These let the handle stand in for a batch bot, and for the `Host` of `per_game` bots.

    def reset(self, seed: int | None) -> None:
        self.call("of_policy", "reset", seed)

    def call_each(self, method: str, calls: Iterable[Any]) -> Any:
        try:
            return self.call("call_each", method, [*calls], is_a_move=method == "act")
        except BotError as error:
            return [], error


def end_process(key: str) -> None:
    if key in _running:
        _running.pop(key).close()


def end_all_processes() -> None:
    for key in list(_running):
        end_process(key)


class RemoteBot(FalliblePolicy):
    """The caller's side of the pipe. `reset` starts the process, if it is not running."""

    player: BotProcess

    def reset(self, seed: int | None = None) -> None:
        if not self.player.is_running:
            self.player.load()
        super().reset(seed)

    def identity(self) -> Identity:
        self.player.note_files()
        return self.player.identity and dict(self.player.identity)

    @contextlib.contextmanager
    def off_the_clock(self) -> Iterator[None]:
        self.player.is_on_the_clock = False
        try:
            yield
        finally:
            self.player.is_on_the_clock = True

    def with_new_process(self) -> Self:
        other = copy.copy(self)
        other.player = copy.copy(self.player)
        other.player.take_a_new_key()
        other.forget_games()
        return other

    def close(self) -> None:
        end_process(self.player.key)


class _RemotePerGame(RemoteBot, PerGamePolicy):
    def forget_games(self) -> None:
        super().forget_games()
        self._host = self.player  # type: ignore[assignment]


class _RemoteBatches(RemoteBot, UserPolicy):
    def decide_in(
        self, places: list[GameSeat], observations: Array, masks: Array, draws: Array
    ) -> Array:
        arguments = ("decide_in", places, observations, masks, draws)
        actions: Array = self.player.call("of_policy", *arguments, is_a_move=True)
        return actions

    def begin_games(self, games: Array, indices: Array, held: Array) -> None:
        try:  # Only our own policies have memory here, and they do not need `games`.
            self.player.call("of_policy", "begin_games", None, indices, held)
        except BotError as error:
            raise self.failure(error, None, "a new game") from error


def remote_from_spec(
    setup: Setup, spec: str, load: Callable[..., Policy], module: str, move_time: float | None
) -> RemoteBot:
    """The process calls `load(setup, spec)`, so none of the bot's code runs in this one."""
    return _start(spec, _Source(setup, load, spec, module), {"spec": spec}, move_time)


def remote_from_policy(policy: Policy, move_time: float | None) -> RemoteBot:
    """The process gets a copy of the policy as it is in memory."""
    load = functools.partial(_unpacked, user_code.pack(policy, "leave out the clock and forfeits"))
    return _start(policy.name, _Source(policy.setup, load), policy.identity(), move_time)


def _unpacked(packed: bytes, _setup: Setup, _spec: str) -> Any:
    return user_code.unpack(packed)


def _start(name: str, source: _Source, identity: Identity, move_time: float | None) -> RemoteBot:
    process = BotProcess(name, source, identity)
    process.move_time = move_time
    is_per_game, has_memory, mode = process.load()
    policy = (_RemotePerGame if is_per_game else _RemoteBatches)(source.setup, name, process)
    policy.has_memory, policy.observation_mode = has_memory, mode
    return policy


def check_unchanged(policy: Policy, saved: Any) -> None:
    """Raise, saying why, unless the policy's identity matches the one that a run saved."""
    if (now := policy.identity()) is None or not isinstance(saved, dict):
        raise ValueError(
            f"whether {policy.name} has changed cannot be told. That needs a bot to be given as "
            "its file, such as bot.py, both times"
        )
    for part in now | saved:
        # A file that the bot reads only during play is not in `now` yet, so hash it from disk.
        if saved.get(part) not in (WRITTEN, now.get(part) or files.hash_file(part)):
            raise ValueError(f"{policy.name} has changed ({part})")
    if isinstance(policy, RemoteBot):
        policy.player.note_files(saved)
