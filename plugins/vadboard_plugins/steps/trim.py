"""Leaving out the ends of each video."""

from typing import Annotated

import numpy as np
from msgspec import Meta

from vadboard.plugin import FRAMES, Floats, InputError, Labels, Step

Count = Annotated[int, Meta(ge=0, le=10**9)]


class Trim(Step):
    """Drop frames at the start and end of each video, from the labels too."""

    kind = FRAMES

    first: Count = 0
    last: Count = 0

    def apply(self, truth: Labels, scores: Floats) -> tuple[Labels, Floats]:
        lengths = truth.lengths - self.first - self.last
        if lengths.min() < 1:
            shortest = int(lengths.argmin())
            raise InputError(f"{truth.ids[shortest]} has only {truth.lengths[shortest]} frames. Trim fewer.")
        kept = np.zeros(len(scores), bool)
        for video in truth.split(kept):
            video[self.first : len(video) - self.last] = True
        return Labels(truth.ids, truth.values[kept], np.r_[0, np.cumsum(lengths)]), scores[kept]
