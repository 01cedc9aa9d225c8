"""Steps that smooth scores in time, within each video, reflecting at its ends."""

from typing import Annotated

import numpy as np
from msgspec import Meta

from vadboard.plugin import FRAMES, Floats, Labels, Step


class Gaussian(Step):
    """Smooth with a Gaussian of `sigma` frames."""

    kind = FRAMES

    sigma: Annotated[float, Meta(ge=0.01, le=2000)]

    def apply(self, truth: Labels, scores: Floats) -> tuple[Labels, Floats]:
        from scipy.ndimage import gaussian_filter1d

        return truth, np.concatenate(
            [gaussian_filter1d(own, self.sigma, mode="reflect") for own in truth.split(scores)]
        )


class Median(Step):
    """Take the median of `size` frames."""

    kind = FRAMES

    size: Annotated[int, Meta(ge=1, le=10_001)]

    def apply(self, truth: Labels, scores: Floats) -> tuple[Labels, Floats]:
        return truth, np.concatenate([self._filtered(own) for own in truth.split(scores)])

    def _filtered(self, scores: Floats) -> Floats:
        from scipy.ndimage import median_filter

        # Reflected here, since SciPy's own reflection is unreliable for a window longer than the video.
        padded = np.pad(scores, self.size, mode="symmetric")
        return np.asarray(median_filter(padded, self.size)[self.size : -self.size])
