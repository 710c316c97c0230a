"""What Ray costs for each task, beside a chunk's own time: python benchmarks/ray_overhead.py"""

import functools
import time
from collections.abc import Callable
from typing import Any

from turkeypigs_env.arena.evaluation import duel
from turkeypigs_env.arena.matches import cut_into_chunks, play_chunk
from turkeypigs_env.games import GAMES
from turkeypigs_env.games.setup import Setup
from turkeypigs_env.specs import policy_for
from turkeypigs_env.support.ray_cluster import connected
from turkeypigs_env.support.workers import run_tasks

TASKS = 500


def seconds_each(work: Callable[[Any], Any], tasks: list[Any], ray: str | None) -> float:
    started = time.perf_counter()
    count = sum(1 for _ in run_tasks(work, dict(enumerate(tasks)), 1, ray))
    return (time.perf_counter() - started) / count


def main() -> None:
    started = time.perf_counter()
    with connected("local", cpus=1):
        print(f"starting Ray: {time.perf_counter() - started:.1f} s")
        for game in GAMES:
            setup = Setup(game, {})
            policies = [policy_for(setup, spec) for spec in ("pretrained", "heuristic")]
            work = functools.partial(play_chunk, setup, policies)
            chunks = cut_into_chunks(duel(setup, policies, 32 * 1024, 0))
            outcome = work(chunks[0])
            # The same data goes each way, but no games are played.
            idle = functools.partial(lambda _work, answer, _chunk: answer, work, outcome)
            seconds_each(idle, chunks, "local")
            overhead = seconds_each(idle, chunks[:1] * TASKS, "local")
            print(
                f"{game}: {1e3 * overhead:.1f} ms of overhead a task; 1,024 games of pretrained "
                f"against heuristic take {1e3 * seconds_each(work, chunks[:8], None):.0f} ms"
            )


if __name__ == "__main__":
    main()
