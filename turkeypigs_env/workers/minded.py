"""An object in a process of its own, whose calls may hang or die without harm to the caller."""

import contextlib
import math
import multiprocessing
import os
import pickle
import signal
import tempfile
import threading
import time
from collections.abc import Iterable
from typing import Any

import numpy as np
import psutil
from numba.core import event
from threadpoolctl import threadpool_limits

from turkeypigs_env.support import user_code

_COMPILE_SECONDS = 600
_PATIENCE = 1.0  # A late answer is worth this many seconds more, as a new process costs as much.
_SECONDS_BETWEEN_LOOKS = 0.1
_MOST_TEXT = 10_000
_NUMBER, _DEADLINE = range(2)  # Of the call in hand, in memory that both processes see.


class LostError(Exception):
    """A call came to nothing, and those after it were not made."""

    def __init__(self, message: str, number: int) -> None:
        super().__init__(message)
        self.number = number


class LateError(LostError):
    pass


class DiedError(LostError):
    pass


class RemoteError(Exception):
    """An error as text, since its class may not exist or unpickle where it is read."""

    def __init__(self, description: str, kind: str, traceback: str) -> None:
        super().__init__(description)
        self.kind, self.traceback = kind, traceback

    def __reduce__(self) -> tuple[Any, ...]:
        return RemoteError, (str(self), self.kind, self.traceback)

    @classmethod
    def of(cls, error: BaseException) -> "RemoteError":
        described, traceback = user_code.describe(error), user_code.users_traceback(error)
        return cls(described[:_MOST_TEXT], type(error).__name__, traceback[-_MOST_TEXT:])


FAULTS = (LostError, RemoteError)


class MindedProcess:
    """It starts with the first `load`, and again with the next one after it was lost."""

    LOAD_SECONDS = 60

    def __init__(self) -> None:
        self._process: Any = None
        self._status: Any = None
        self.seconds = 0.0  # That the last calls took there, apart from compiling.

    @property
    def is_running(self) -> bool:
        return self._process is not None

    def load(self, packed: bytes) -> None:
        """The object to call, as a pickle."""
        if self.is_running:
            self.call(None, (packed,), self.LOAD_SECONDS)
            return
        from joblib.externals.loky.backend import get_context

        context = get_context("loky")  # Unlike "spawn", it does not run the user's script.
        self._pipe, theirs = context.Pipe()
        # The file is needed only until both have mapped it.
        with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as folder:
            path = os.path.join(folder, "status")
            self._status = np.memmap(path, np.float64, "w+", shape=2).data
            process = context.Process(target=_serve, args=(theirs, path, os.getpid()), daemon=True)
            with theirs:
                process.start()
            self._process = process
            self.load(packed)

    def call(self, method: str | None, arguments: tuple[Any, ...], limit: float | None) -> Any:
        (answer,) = self.call_each(method, [[each] for each in arguments], 1, limit)
        if isinstance(answer, RemoteError):
            raise answer
        return answer

    def call_each(
        self, method: str | None, columns: Iterable[Any], count: int, limit: float | None
    ) -> list[Any]:
        """Make many calls with one message, each with a row of the columns and its own limit.

        A call that raised has a `RemoteError` for its answer.
        """
        limit, status = math.inf if limit is None else limit, self._status
        status[_NUMBER], status[_DEADLINE] = 0, time.perf_counter() + self.LOAD_SECONDS
        try:
            self._pipe.send((method, columns, count, limit))
            while not self._pipe.poll(_SECONDS_BETWEEN_LOOKS):
                if time.perf_counter() > status[_DEADLINE] + _PATIENCE:
                    raise LateError(f"gave no answer within {limit:g} s", int(status[_NUMBER]))
            answers: list[Any]
            answers, self.seconds, overtime = self._pipe.recv()
        except (EOFError, OSError):
            words = self._last_words()
            raise DiedError(f"ended its process ({words})", int(status[_NUMBER])) from None
        except BaseException:
            self.close()
            raise
        if overtime:
            raise LateError(f"took {overtime:.3g} s, where the limit is {limit:g} s", len(answers))
        return answers

    def _last_words(self) -> str:
        self._process.join(_PATIENCE)
        code = self._process.exitcode
        self.close()
        return signal.strsignal(-code) or "" if code and code < 0 else f"exit code {code}"

    def close(self) -> None:
        process, self._process = self._process, None
        if process is not None:
            if process.is_alive():
                with contextlib.suppress(psutil.Error):
                    parent = psutil.Process(process.pid)
                    for each in (parent, *parent.children(recursive=True)):
                        each.kill()
            process.join(_PATIENCE)
            self._pipe.close()


class _Clock(event.Listener):  # type: ignore[misc]
    """Times a call, and shows its deadline. It stands still while Numba compiles for that call."""

    def __init__(self, status: Any) -> None:
        self._status, self._depth, self._thread = status, 0, threading.get_ident()

    def start(self, number: int, limit: float) -> None:
        self._started, self._limit = time.perf_counter(), limit
        self._status[_DEADLINE], self._status[_NUMBER] = self._started + limit, number

    def stop(self) -> float:
        now = time.perf_counter()
        self._status[_DEADLINE] = now + MindedProcess.LOAD_SECONDS
        return now - self._started

    def on_start(self, _event: Any) -> None:
        if threading.get_ident() == self._thread:
            self._depth += 1
            if self._depth == 1:
                self._paused = time.perf_counter()
                self._status[_DEADLINE] += _COMPILE_SECONDS

    def on_end(self, _event: Any) -> None:
        if threading.get_ident() == self._thread:
            self._depth -= 1
            if self._depth == 0:
                self._started += time.perf_counter() - self._paused
                self._status[_DEADLINE] = self._started + self._limit


class _Server:
    def __init__(self, status: Any) -> None:
        self._clock, self._target = _Clock(status), None
        event.register("numba:compiler_lock", self._clock)

    def _load(self, packed: bytes) -> None:
        self._target = pickle.loads(packed)
        threadpool_limits(1)

    def answer(self, method: str | None, columns: Any, count: int, limit: float) -> Any:
        """The answers, their seconds in all, and those of a late call that cut them short."""
        call = self._load if method is None else getattr(self._target, method)
        answers: list[Any] = []
        total = 0.0
        for number in range(count):
            arguments = [column[number] for column in columns]
            self._clock.start(number, limit)
            try:
                answer, seconds = call(*arguments), self._clock.stop()
            except BaseException as error:
                seconds, answer = self._clock.stop(), RemoteError.of(error)
            if seconds > limit:
                return answers, total, seconds
            answers.append(answer)
            total += seconds
        return answers, total, 0.0


def _serve(pipe: Any, status_file: str, parent: int) -> None:
    from turkeypigs_env.workers.processes import follow

    signal.signal(signal.SIGINT, signal.SIG_IGN)  # The caller hears Ctrl-C, and ends this process.
    multiprocessing.current_process().daemon = False  # So that a bot may start processes.
    follow(parent)
    server = _Server(np.memmap(status_file, np.float64).data)
    with contextlib.suppress(EOFError, OSError):
        while True:
            pipe.send(server.answer(*pipe.recv()))
