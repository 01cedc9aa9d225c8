"""Models that see nothing. Any real model should beat them."""

from collections.abc import Iterator
from typing import Annotated

import numpy as np
from msgspec import Meta

from vadboard.plugin import Array, FrameStream


def constant(frame: Array, value: float = 0.0) -> float:
    """The same score for every frame."""
    return value


class Random:
    """A seeded uniform score for every frame."""

    def __init__(self, seed: Annotated[int, Meta(ge=0)] = 0) -> None:
        self.seed = seed

    def predict(self, frames: FrameStream) -> Iterator[float]:
        random = np.random.default_rng([self.seed, frames.seed])
        return (random.random() for _ in frames)
