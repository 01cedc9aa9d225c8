"""A second core for a short job that holds the interpreter's lock. A spawned process would start too slowly."""

import mmap
import os
import sys
import threading
import warnings
from collections.abc import Callable

import numpy as np

from vadboard._base.arrays import Floats
from vadboard._base.threads import usual_workers


def fill_in_halves(fill: Callable[[int, Floats], int], shape: tuple[int, int]) -> list[Floats]:
    """`fill(half, rows)` writes some of the rows and says how many. Returns those of halves 0 and 1.

    Half 1 is done in a fork where that is safe. If the fork fails in any way it is done here, so errors are ordinary.
    """
    shared = np.frombuffer(mmap.mmap(-1, 8 * (1 + shape[0] * shape[1])), np.float64)
    first, second, child = np.empty(shape), shared[1:].reshape(shape), _fork()
    if child == 0:
        try:
            shared[0] = 1 + fill(1, second)
        finally:
            os._exit(0)
    try:
        first = first[: fill(0, first)]
    finally:
        if child:
            _wait_for(child)
    return [first, second[: int(shared[0]) - 1 if shared[0] else fill(1, second)]]


def _fork() -> int | None:
    if sys.platform != "linux" or threading.active_count() > 1 or usual_workers() < 2:
        return None
    try:
        with warnings.catch_warnings(action="ignore", category=DeprecationWarning):  # BLAS has idle threads
            return os.fork()
    except OSError:
        return None


def _wait_for(child: int) -> None:
    try:
        os.waitpid(child, 0)
    except ChildProcessError:  # the program ignores SIGCHLD, and the call returned when the child ended
        return
