"""What a metric declares about its numbers and curves."""

from dataclasses import dataclass
from typing import Literal, NamedTuple

from vadboard._base.arrays import Floats


@dataclass(frozen=True)
class Output:
    """One number that a metric gives. The default describes a rate for which more is better."""

    better: Literal["higher", "lower"] | None = "higher"
    range: tuple[float | None, float | None] = (0.0, 1.0)
    unit: str = "fraction"
    """Fractions are shown as percent."""
    undefined: str = "its denominator is zero"
    """Why the value can be NaN, to follow "is undefined:"."""
    chance: float | None = None
    """What guessing scores. A worse value gets a note."""
    no_interval: str | None = None
    """Why the bootstrap is unsound for this output, if it is."""


@dataclass(frozen=True)
class Curve:
    """The axis titles of a curve that a metric's tally can give."""

    x: str
    y: str
    style: Literal["line", "points", "matrix"] = "line"


class Guide(NamedTuple):
    """A faint line to hold a curve against."""

    label: str
    x: tuple[float, ...]
    y: tuple[float, ...]


class Drawing(NamedTuple):
    """A curve with more to it than x and y. A matrix has its cells in y, row by row, and their places in x."""

    x: Floats
    y: Floats
    labels: tuple[str, ...] = ()
    """Of a matrix's rows and columns."""
    guides: tuple[Guide, ...] = ()
