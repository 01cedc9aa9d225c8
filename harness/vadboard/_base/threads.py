"""Long jobs side by side, for code that releases the interpreter's lock while it computes."""

import os
import threading
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import CancelledError, ThreadPoolExecutor, as_completed
from typing import TypeVar

Job = TypeVar("Job")
Step = TypeVar("Step")
T = TypeVar("T")


def in_threads(
    work: Callable[[Job, Iterator[Step]], T], jobs: Iterable[tuple[Job, Iterable[Step]]], workers: int
) -> list[T]:
    """`work(job, steps)` for each job. After an error or Ctrl-C, every thread stops at its next step."""
    stop = threading.Event()

    def until_stopped(steps: Iterable[Step]) -> Iterator[Step]:
        for step in steps:
            if stop.is_set():
                raise CancelledError
            yield step

    pool = ThreadPoolExecutor(workers)
    try:
        futures = [pool.submit(work, job, until_stopped(steps)) for job, steps in jobs]
        for future in as_completed(futures):
            future.result()
        return [future.result() for future in futures]
    finally:
        stop.set()
        pool.shutdown(cancel_futures=True)


def side_by_side(work: Callable[[Job], T], jobs: Sequence[Job], workers: int) -> list[T]:
    """`work(job)` for each of some short jobs."""
    if min(workers, len(jobs)) <= 1:
        return list(map(work, jobs))
    return in_threads(lambda job, _: work(job), ((job, ()) for job in jobs), workers)


def usual_workers() -> int:
    """The cores that this process may use, but few enough for a shared machine."""
    return min(len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1, 4)
