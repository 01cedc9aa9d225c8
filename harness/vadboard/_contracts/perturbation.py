"""Perturbations degrade a video, to see how much a model can bear."""

from collections.abc import Iterator
from typing import Annotated

import numpy as np
from msgspec import Meta

from vadboard._base.arrays import Array
from vadboard._contracts.component import Component


class Perturbation(Component):
    levels: tuple[Annotated[float, Meta(gt=0)], ...] = ()
    """A higher level is worse, and 0 would be no change."""
    seed: Annotated[int, Meta(ge=0)] = 0

    def apply(self, frames: Iterator[Array], level: float, random: "np.random.Generator") -> Iterator[Array]:
        """As many frames as were given: 8-bit BGR, at the video's own size."""
        raise NotImplementedError
