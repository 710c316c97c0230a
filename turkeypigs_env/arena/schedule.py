"""Scheduling a run's chunks, which may finish in any order but are yielded in the planned order.

Whether a bot is retired depends on its earlier games, which other workers may still be playing. So
a chunk is played with a guessed count of consecutive timeouts, and again if the guess was wrong.
"""

import contextlib
import functools
import os
import threading
from collections import Counter
from collections.abc import Callable, Generator, Iterator, Mapping, Sequence
from dataclasses import replace
from typing import Any

from threadpoolctl import threadpool_limits

from turkeypigs_env.arena import forfeits
from turkeypigs_env.arena.folder import Folder
from turkeypigs_env.arena.forfeits import REASONS, RETIRED, TIMEOUTS_TO_RETIRE, Guard
from turkeypigs_env.arena.matches import Chunk, Match, Outcome, play_chunk
from turkeypigs_env.bots.remote import RemoteBot, end_all_processes
from turkeypigs_env.support.workers import run_tasks

Plan = Sequence[tuple[int, Chunk]]  # Each chunk with the number of its match.
# A worker cannot tell which chunk is its last, so it ends its bots' processes after this idle time.
_IDLE_SECONDS = 3
_idle_timer = threading.Timer(_IDLE_SECONDS, end_all_processes)


class Schedule:
    def __init__(
        self,
        matches: Sequence[Match],
        plan: Plan,
        folder: Folder | None,
        progress: Callable[[int, int], None] | None,
    ) -> None:
        self.matches, self._plan, self._folder = matches, plan, folder
        self._done = {} if folder is None else folder.finished_chunks([c for _, c in plan])
        self._counted, self._played = set[int](), 0
        self._total = sum(len(match.lineups) for match in matches)
        self._progress = progress
        self._next = 0  # The first chunk that has not been yielded.
        self._timeouts: Counter[str] = Counter()  # Consecutive timeouts by bot, up to that chunk.

    def outcomes(
        self, workers: int, ray: str | None, guard: Guard
    ) -> Generator[tuple[int, Outcome], None, None]:
        """Yield (match number, outcome) for each chunk, in the order of the plan."""
        # Each task carries its own lineups, so the workers need not be sent them all.
        matches = [replace(match, lineups=match.lineups[:0]) for match in self.matches]
        work = functools.partial(_play, matches, guard, os.getpid())
        bots = dict.fromkeys(p.name for match in self.matches for p in match.policies if p.can_fail)
        self._report(list(self._done))
        yield from self._ready()
        while self._next < len(self._plan):
            retired = self._retired()
            with contextlib.closing(run_tasks(work, self._tasks(), workers, ray, [*bots])) as ends:
                for index, outcome in ends:
                    self._done[index] = outcome
                    for owner, bot in self._bots_of(index).items():
                        bot.player.note_files(outcome.files[owner])
                    if self._folder is not None:
                        self._folder.keep_chunk(index, outcome)
                    self._report([index])
                    yield from self._ready()
                    if self._next in self._done or self._retired() != retired:
                        break  # Tasks were planned on a wrong guess of which bots had retired.

    def _bots_of(self, index: int) -> dict[int, RemoteBot]:
        return forfeits.remote_bots_among(self.matches[self._plan[index][0]].policies)

    def _report(self, finished: list[int]) -> None:
        self._played += sum(len(self._plan[i][1].lineups) for i in {*finished} - self._counted)
        self._counted.update(finished)
        if self._progress is not None:
            self._progress(self._played, self._total)

    def _retired(self) -> Counter[str]:
        return Counter({entry: n for entry, n in self._timeouts.items() if n == TIMEOUTS_TO_RETIRE})

    def _tasks(self) -> dict[int, tuple[int, Chunk]]:
        tasks, guess = {}, self._retired()
        for index in range(self._next, len(self._plan)):
            timeouts = self._timeouts if index == self._next else guess
            if index not in self._done or self._timeouts_after(index, timeouts) is None:
                self._done.pop(index, None)
                number, chunk = self._plan[index]
                own = {owner: timeouts[b.player.key] for owner, b in self._bots_of(index).items()}
                tasks[index] = number, replace(chunk, timeouts=own)
        return tasks

    def _ready(self) -> Iterator[tuple[int, Outcome]]:
        while self._next in self._done:
            if (timeouts := self._timeouts_after(self._next, self._timeouts)) is None:
                return
            self._timeouts = timeouts
            self._next += 1
            yield self._plan[self._next - 1][0], self._done.pop(self._next - 1)

    def _timeouts_after(self, index: int, before: Mapping[str, int]) -> Counter[str] | None:
        """Return each bot's consecutive timeouts after a finished chunk, given those `before` it.

        Return None if the chunk disagrees with them on when a bot retires, and must be rerun.
        """
        chunk, timeouts = self._plan[index][1], Counter(before)
        for owner, bot in self._bots_of(index).items():
            key = bot.player.key
            for code in self._done[index].reasons_of(owner, chunk.lineups).tolist():
                if (REASONS[code] == RETIRED) != (timeouts[key] == TIMEOUTS_TO_RETIRE):
                    return None
                timeouts[key] = forfeits.consecutive_timeouts(timeouts[key], REASONS[code])
        return timeouts


def _play(matches: list[Match], guard: Guard, caller: int, task: tuple[int, Any]) -> Outcome:
    global _idle_timer
    _idle_timer.cancel()
    if _idle_timer.is_alive():
        _idle_timer.join()
    try:
        with threadpool_limits(1):  # Threads reorder float sums, and could flip a close choice.
            match, chunk = matches[task[0]], task[1]
            return play_chunk(match.setup, match.policies, chunk, guard, match.starts)
    finally:
        if os.getpid() != caller:
            _idle_timer = threading.Timer(_IDLE_SECONDS, end_all_processes)
            _idle_timer.daemon = True
            _idle_timer.start()
