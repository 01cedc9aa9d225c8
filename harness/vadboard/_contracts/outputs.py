"""What a metric declares about its numbers and curves."""

from dataclasses import dataclass
from typing import Literal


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
