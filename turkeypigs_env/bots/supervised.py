"""An object in a process of its own, whose calls may hang or die without harm to the caller."""

import contextlib
import math
import multiprocessing
import os
import signal
import sys
import time
from collections.abc import Callable
from typing import Any
from unittest import mock

import psutil

from turkeypigs_env.bots.batches import BotError
from turkeypigs_env.jit.first_use import CompileWatcher
from turkeypigs_env.policies.base import DIED, TIMEOUT
from turkeypigs_env.support.workers import exit_with_parent

START_SECONDS = 60
_COMPILE_SECONDS = 600
_PATIENCE = 1.0  # Extra seconds to wait for a late answer, since a restart would take as long.
_SECONDS_BETWEEN_LOOKS = 0.1
# Threads reorder float sums, which could flip a close choice, and workers already fill the cores.
_ONE_THREAD = dict.fromkeys(("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS"), "1")
_ANSWER, _WAIT = range(2)  # The kinds of message that the process sends.


class SupervisedProcess:
    def __init__(self, make_object: Callable[[], Any]) -> None:
        from joblib.externals.loky.backend import get_context

        context = get_context("loky")  # Unlike "spawn", it does not run the user's script.
        self._pipe, theirs = context.Pipe()
        self._parent, self.is_running = os.getpid(), True
        self.seconds = 0.0  # The last call's duration in the child, not counting compilation.
        arguments = (theirs, make_object, self._parent)
        self._process = context.Process(target=_serve, args=arguments, daemon=True, env=_ONE_THREAD)
        # Lift the ban on a daemonic worker having children, as this child exits with its parent.
        caller: Any = multiprocessing.current_process()
        with theirs, mock.patch.dict(caller._config, daemon=False):
            self._process.start()
        self.call("__repr__", (), START_SECONDS)  # Later limits then exclude start-up time.

    def call(self, method: str, arguments: tuple[Any, ...], limit: float | None) -> Any:
        limit = math.inf if limit is None else limit
        try:
            self._pipe.send((method, arguments, limit))
            kind, answer, seconds = _WAIT, None, limit
            while kind == _WAIT:
                kind, answer, seconds = self._receive(seconds, limit)
        except (EOFError, OSError):
            self.close()
            code = self._process.exitcode
            words = signal.strsignal(-code) if code and code < 0 else f"exit code {code}"
            raise BotError(f"ended its process ({words})", DIED) from None
        except BaseException:
            self.close(patience=0)
            raise
        self.seconds = seconds
        if seconds > limit:
            raise BotError(f"took {seconds:.3g} s, where the limit is {limit:g} s", TIMEOUT)
        if isinstance(answer, BotError):
            raise answer
        return answer

    def _receive(self, seconds: float, limit: float) -> tuple[int, Any, float]:
        deadline = time.perf_counter() + seconds + _PATIENCE
        while not self._pipe.poll(_SECONDS_BETWEEN_LOOKS):
            if not self._process.is_alive():  # Its own children may keep the pipe open.
                raise EOFError
            if time.perf_counter() > deadline:
                raise BotError(f"gave no answer within {limit:g} s", TIMEOUT)
        message: tuple[int, Any, float] = self._pipe.recv()
        return message

    def close(self, patience: float = _PATIENCE) -> None:
        """End the process, allowing it `patience` seconds to flush its files and exit by itself."""
        if not self.is_running or os.getpid() != self._parent:
            return
        self.is_running, deadline = False, time.perf_counter() + patience
        with contextlib.suppress(OSError), self._pipe:
            self._pipe.send(None)
        while self._process.is_alive() and time.perf_counter() < deadline:
            time.sleep(0.005)
        if self._process.is_alive():
            with contextlib.suppress(psutil.Error):
                process = psutil.Process(self._process.pid)
                for each in (process, *process.children(recursive=True)):
                    each.kill()
        with contextlib.suppress(AttributeError, OSError):  # Kill orphans. Windows has no killpg.
            os.killpg(self._process.pid, signal.SIGKILL)
        self._process.join(_PATIENCE)


class _Clock:
    """Times a call. It pauses while Numba compiles, and tells the caller how long to wait."""

    def __init__(self, pipe: Any) -> None:
        self._pipe, self.started, self.limit = pipe, time.perf_counter(), math.inf
        CompileWatcher(self._pause, self._resume)

    def _pause(self) -> None:
        self._used = time.perf_counter() - self.started
        self._pipe.send((_WAIT, None, self.limit + _COMPILE_SECONDS))

    def _resume(self) -> None:
        self.started = time.perf_counter() - self._used
        self._pipe.send((_WAIT, None, self.limit - self._used))


def _restore_process_defaults() -> None:
    """Undo what multiprocessing did here, so that code runs as it would in a program of its own."""
    multiprocessing.current_process().daemon = False
    multiprocessing.set_start_method(None, force=True)
    with contextlib.suppress(OSError):
        sys.stdin = open(0, closefd=False)  # noqa: SIM115 - for breakpoint()
        sys.stdout = open(1, "w", buffering=1, closefd=False)  # noqa: SIM115 - a kill loses no line


def _serve(pipe: Any, make_object: Callable[[], Any], parent: int) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # On Ctrl-C, the caller ends this process.
    if hasattr(os, "setsid"):
        os.setsid()
    _restore_process_defaults()
    exit_with_parent(parent)
    target, clock = make_object(), _Clock(pipe)
    with contextlib.suppress(EOFError, OSError):
        for method, arguments, clock.limit in iter(pipe.recv, None):
            clock.started = time.perf_counter()
            try:
                answer, ended = getattr(target, method)(*arguments), time.perf_counter()
            except BaseException as error:
                ended, answer = time.perf_counter(), BotError.of(error)
            pipe.send((_ANSWER, answer, ended - clock.started))
