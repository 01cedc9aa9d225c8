"""The bootstrap's weights. They use only PCG64's raw stream, which NumPy promises never to change."""

from collections.abc import Iterable

import numpy as np
from numpy.typing import NDArray

from vadboard._base.arrays import Ints

MOST_UNITS = 1000
_BLOCK_STREAM = 2**32


def _raw(seed: int, stream: int, count: int) -> NDArray[np.uint64]:
    return np.random.PCG64(np.random.SeedSequence([seed, stream])).random_raw(count)


def draw_weights(units: int, draws: Iterable[int], seed: int = 0) -> Ints:
    """How often each unit is picked in each of the numbered draws, shape (draws, units)."""
    picks = ((_raw(seed, draw, units) % np.uint64(units)).astype(np.int64) for draw in draws)
    return np.array([np.bincount(picked, minlength=units) for picked in picks], np.int64).reshape(-1, units)


def assign_blocks(units: int, seed: int = 0) -> Ints:
    """The block of each unit, in sorted order. Up to 1,000 units are each their own."""
    if units <= MOST_UNITS:
        return np.arange(units)
    blocks = np.empty(units, np.int64)
    blocks[np.argsort(_raw(seed, _BLOCK_STREAM, units), kind="stable")] = np.arange(units) % MOST_UNITS
    return blocks
