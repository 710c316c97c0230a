"""A run's chunks, played in any order and handed on in their own.

Whether a bot is retired depends on its earlier games, which other workers may still be playing. So
a chunk is played on a guess, and again if that turns out wrong.
"""

import contextlib
import functools
from collections import Counter
from collections.abc import Callable, Generator, Iterator, Mapping, Sequence
from dataclasses import replace
from typing import Any

from threadpoolctl import threadpool_limits

from turkeypigs_env.arena.folder import Folder
from turkeypigs_env.arena.forfeits import REASONS, RETIRED, STALLS_TO_RETIRE, stalls_after
from turkeypigs_env.arena.guarded_games import guarded_among
from turkeypigs_env.arena.matches import Chunk, Match, Outcome, play_chunk
from turkeypigs_env.games.setup import Setup
from turkeypigs_env.policies import Policy
from turkeypigs_env.workers.tasks import run_tasks

Plan = Sequence[tuple[int, Chunk]]  # Each chunk with the number of its match.


class Schedule:
    def __init__(
        self,
        matches: Sequence[Match],
        plan: Plan,
        folder: Folder | None,
        progress: Callable[[int, int], None] | None,
    ) -> None:
        self.matches, self._plan, self._folder = matches, plan, folder
        sized = [(chunk, len(matches[number].policies)) for number, chunk in plan]
        self._done = {} if folder is None else folder.finished_chunks(sized)
        self._counted, self._played = set[int](), 0
        self._total = sum(match.lineups.size for match in matches)
        self._progress = progress
        self._next = 0  # The first chunk that has not been handed on.
        self._stalls: Counter[str] = Counter()  # By entry, before that chunk.
        self._guessed_wrong = False

    def outcomes(self, workers: int, ray: str | None) -> Generator[tuple[int, Outcome], None, None]:
        """Each with the number of its match."""
        work = functools.partial(_play, [(match.setup, match.policies) for match in self.matches])
        bots = dict.fromkeys(p.name for match in self.matches for p in match.policies if p.can_fail)
        self._report(list(self._done))
        yield from self._ready()
        while self._next < len(self._plan):
            self._guessed_wrong = False
            with contextlib.closing(run_tasks(work, self._tasks(), workers, ray, [*bots])) as ends:
                for index, outcome in ends:
                    self._done[index] = outcome
                    if self._folder is not None:
                        self._folder.keep_chunk(index, outcome)
                    self._report([index])
                    yield from self._ready()
                    if self._guessed_wrong:
                        break

    def _report(self, finished: list[int]) -> None:
        self._played += sum(self._plan[i][1].lineups.size for i in {*finished} - self._counted)
        self._counted.update(finished)
        if self._progress is not None:
            self._progress(self._played, self._total)

    def _retired(self) -> Counter[str]:
        return Counter({entry: n for entry, n in self._stalls.items() if n == STALLS_TO_RETIRE})

    def _tasks(self) -> dict[int, tuple[int, Chunk]]:
        tasks, guess = {}, self._retired()
        for index in range(self._next, len(self._plan)):
            stalls = self._stalls if index == self._next else guess
            if index not in self._done or self._stalls_after(index, stalls) is None:
                self._done.pop(index, None)
                number, chunk = self._plan[index]
                match = self.matches[number]
                own = [stalls[getattr(each, "entry", "")] for each in match.policies]
                tasks[index] = number, replace(chunk, stalls=own, measures_luck=match.adjusts_luck)
        return tasks

    def _ready(self) -> Iterator[tuple[int, Outcome]]:
        while self._next in self._done:
            stalls, retired = self._stalls_after(self._next, self._stalls), self._retired()
            if stalls is None:
                self._guessed_wrong = True
                return
            self._stalls = stalls
            self._guessed_wrong |= self._retired() != retired
            self._next += 1
            yield self._plan[self._next - 1][0], self._done.pop(self._next - 1)

    def _stalls_after(self, index: int, before: Mapping[str, int]) -> Counter[str] | None:
        """None if the finished chunk retired a bot at another game than these stalls would."""
        (number, chunk), stalls = self._plan[index], Counter(before)
        for owner, bot in guarded_among(self.matches[number].policies).items():
            for code in self._done[index].reasons_of(owner, chunk.lineups).tolist():
                if (REASONS[code] == RETIRED) != (stalls[bot.entry] == STALLS_TO_RETIRE):
                    return None
                stalls[bot.entry] = stalls_after(stalls[bot.entry], REASONS[code])
        return stalls


def _play(tables: list[tuple[Setup, Sequence[Policy]]], task: tuple[int, Any]) -> Outcome:
    number, chunk = task
    with threadpool_limits(1):  # Sums in another order could tip a close choice.
        return play_chunk(*tables[number], chunk)
