"""What a metric found and missed in one video, for `--show` to draw."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Literal, NamedTuple

from vadboard._base.arrays import Array

Role = Literal["found", "missed", "hit", "false"]
"""Truth is found or missed; a detection is a hit or false."""


class Mark(NamedTuple):
    role: Role
    shape: Array
    """A box's x0, y0, x1, y1, or a mask of cells that covers the whole frame."""
    label: str = ""


@dataclass(frozen=True)
class Findings:
    caption: str
    frames: Iterable[Sequence[Mark]]
    """The marks of every frame, in order."""
    size: tuple[int, int] | None
    """The width and height to draw on if the video is not here."""
