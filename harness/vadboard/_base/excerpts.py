"""A few frames spread evenly over a video, or over a span of it."""

import math
from collections.abc import Iterator, Sequence
from pathlib import Path

from vadboard._base.arrays import Array
from vadboard._base.decoding import Decoder, VideoError, VideoFacts, frame_rate, measure_video

Span = tuple[float, float]
"""Start and end, in seconds."""


def frames_for(path: Path, frames: int, span: Span | None, count: int) -> list[int]:
    """The middles of `count` equal parts. A span with fewer frames gives them all."""
    first, end = 0, frames
    if span is not None:
        if (rate := frame_rate(path)) is None:
            raise VideoError(f"{path} has no frame rate, so times mean nothing in it. Use a video file.")
        first = math.floor(span[0] * rate)
        end = min(frames, max(first + 1, math.ceil(span[1] * rate)))
        if first >= frames:
            raise VideoError(f"{path} ends at {frames / rate:.1f} s, before {span[0]:g} s. Is it the right video?")
    count = min(count, end - first)
    return [first + (2 * part + 1) * (end - first) // (2 * count) for part in range(count)]


def chosen_frames(path: Path, numbers: Sequence[int]) -> Iterator[tuple[int, Array]]:
    """In order. Decoding stops after the last."""
    wanted = sorted(set(numbers))
    return zip(wanted, Decoder(path, only=set(wanted)), strict=False)


class Excerpt:
    """Stands in for a Decoder, as if the sampled frames were the whole video."""

    def __init__(self, path: Path, span: Span | None, count: int) -> None:
        self._path, self._span, self._count = path, span, count
        self.facts = VideoFacts(0, 0, 0, 0)

    def __iter__(self) -> Iterator[Array]:
        whole = measure_video(self._path)
        numbers = frames_for(self._path, whole.frames, self._span, self._count)
        self.facts = whole._replace(frames=len(numbers), claimed_frames=len(numbers))
        return (frame for _, frame in chosen_frames(self._path, numbers))
