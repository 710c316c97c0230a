"""An object in a process of its own, whose calls may hang or die without harm to the caller."""

import contextlib
import multiprocessing
import os
import pickle
import signal
import threading
import time
from typing import Any

import psutil
from numba.core import event
from threadpoolctl import threadpool_limits

from turkeypigs_env.support import user_code

_COMPILE_SECONDS = 600
_PATIENCE = 1.0  # A late answer is worth this many seconds more, as a new process costs as much.
_MOST_TEXT = 10_000
_ANSWER, _ERROR, _COMPILING, _COMPILED = range(4)


class LateError(Exception):
    pass


class DiedError(Exception):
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


FAULTS = (LateError, DiedError, RemoteError)


class MindedProcess:
    """It starts with the first `load`, and again with the next one after it was lost."""

    LOAD_SECONDS = 60

    def __init__(self) -> None:
        self._process: Any = None
        self.seconds = 0.0  # That the last call took there, apart from compiling.

    @property
    def is_running(self) -> bool:
        return self._process is not None

    def load(self, packed: bytes) -> None:
        """The object to call, as a pickle."""
        if not self.is_running:
            from joblib.externals.loky.backend import get_context

            context = get_context("loky")  # Unlike "spawn", it does not run the user's script.
            self._pipe, theirs = context.Pipe()
            process = context.Process(target=_serve, args=(theirs, os.getpid()), daemon=True)
            with theirs:
                process.start()
            self._process = process
        self.call(None, (packed,), self.LOAD_SECONDS)

    def call(self, method: str | None, arguments: tuple[Any, ...], limit: float | None) -> Any:
        try:
            self._pipe.send_bytes(pickle.dumps((method, arguments), pickle.HIGHEST_PROTOCOL))
            kind, value, self.seconds = self._reply(limit)
        except (EOFError, OSError):
            raise DiedError(f"ended its process ({self._last_words()})") from None
        except BaseException:
            self.close()
            raise
        if kind == _ERROR:
            raise value
        if limit is not None and self.seconds > limit:
            raise LateError(f"took {self.seconds:.3g} s, where the limit is {limit:g} s")
        return value

    def _reply(self, limit: float | None) -> Any:
        wait = None if limit is None else limit + _PATIENCE
        while self._pipe.poll(wait):
            kind, _, seconds = reply = pickle.loads(self._pipe.recv_bytes())
            if kind in (_ANSWER, _ERROR):
                return reply
            if limit is not None:
                wait = _COMPILE_SECONDS if kind == _COMPILING else limit + _PATIENCE - seconds
                if wait < 0:
                    break
        raise LateError(f"gave no answer within {limit:g} s")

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
    """Times a call. It stands still while Numba compiles for that, and tells the caller so."""

    def __init__(self, pipe: Any) -> None:
        self._pipe, self._depth, self._thread = pipe, 0, threading.get_ident()
        self.restart()

    def restart(self) -> None:
        self._before, self._since = 0.0, time.perf_counter()

    def read(self) -> float:
        return self._before + time.perf_counter() - self._since

    def on_start(self, _event: Any) -> None:
        if threading.get_ident() == self._thread:
            self._depth += 1
            if self._depth == 1:
                self._before = self.read()
                self._pipe.send((_COMPILING, None, self._before))

    def on_end(self, _event: Any) -> None:
        if threading.get_ident() == self._thread:
            self._depth -= 1
            if self._depth == 0:
                self._since = time.perf_counter()
                self._pipe.send((_COMPILED, None, self._before))


def _serve(pipe: Any, parent: int) -> None:
    from turkeypigs_env.workers.processes import follow

    signal.signal(signal.SIGINT, signal.SIG_IGN)  # The caller hears Ctrl-C, and ends this process.
    multiprocessing.current_process().daemon = False  # So that a bot may start processes.
    follow(parent)
    clock, target = _Clock(pipe), None
    event.register("numba:compiler_lock", clock)
    with contextlib.suppress(EOFError, OSError):
        while True:
            method, arguments = pickle.loads(pipe.recv_bytes())
            clock.restart()
            try:
                if method is None:
                    target, value = pickle.loads(*arguments), None
                    threadpool_limits(1)
                else:
                    value = getattr(target, method)(*arguments)
                reply = _ANSWER, value, clock.read()
            except BaseException as error:
                reply = _ERROR, RemoteError.of(error), clock.read()
            pipe.send_bytes(pickle.dumps(reply))
