"""Ways in which real footage is worse than a benchmark's."""

from collections.abc import Iterator
from typing import Annotated, Literal

import cv2
import numpy as np
from msgspec import Meta

from vadboard.plugin import Array, Perturbation

Share = Annotated[float, Meta(gt=0, le=1)]


class Noise(Perturbation):
    """Gaussian noise. The level is its standard deviation, in grey levels of 255."""

    levels: tuple[Annotated[float, Meta(gt=0, le=255)], ...] = (2, 4, 8, 16, 32)

    def apply(self, frames: Iterator[Array], level: float, random: np.random.Generator) -> Iterator[Array]:
        for frame in frames:
            noisy = frame + np.float32(level) * random.standard_normal(frame.shape, np.float32)
            yield noisy.round().clip(0, 255).astype(np.uint8)


class Blur(Perturbation):
    """Gaussian blur. The level is its sigma, in pixels of the original frame."""

    levels: tuple[Annotated[float, Meta(gt=0, le=100)], ...] = (0.5, 1, 2, 4, 8)

    def apply(self, frames: Iterator[Array], level: float, random: np.random.Generator) -> Iterator[Array]:
        return (cv2.GaussianBlur(frame, (0, 0), level) for frame in frames)


class Brightness(Perturbation):
    """Darker or brighter frames. The level is the share of each value that is taken off or added."""

    levels: tuple[Share, ...] = (0.1, 0.2, 0.4, 0.6, 0.8)
    direction: Literal["darker", "brighter"] = "darker"

    def apply(self, frames: Iterator[Array], level: float, random: np.random.Generator) -> Iterator[Array]:
        gain = 1 - level if self.direction == "darker" else 1 + level
        return (cv2.convertScaleAbs(frame, alpha=gain) for frame in frames)


class Jpeg(Perturbation):
    """JPEG compression. The level is 100 less the quality."""

    levels: tuple[Annotated[float, Meta(ge=1, le=99, multiple_of=1)], ...] = (25, 50, 75, 90, 95)

    def apply(self, frames: Iterator[Array], level: float, random: np.random.Generator) -> Iterator[Array]:
        for frame in frames:
            _, packed = cv2.imencode(".jpg", frame, [cv2.IMWRITE_JPEG_QUALITY, 100 - int(level)])
            yield np.asarray(cv2.imdecode(packed, cv2.IMREAD_COLOR))


class Drop(Perturbation):
    """Lost frames, each replaced by the last that arrived. The level is the chance of losing one."""

    levels: tuple[Share, ...] = (0.05, 0.1, 0.2, 0.4, 0.6)

    def apply(self, frames: Iterator[Array], level: float, random: np.random.Generator) -> Iterator[Array]:
        last = None
        for frame in frames:
            if random.random() >= level or last is None:
                last = frame
            yield last.copy()  # a model may draw on its frames
