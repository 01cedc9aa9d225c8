"""Metrics, and what they declare about their outputs."""

from collections.abc import Callable, Hashable, Mapping
from dataclasses import dataclass, field
from typing import Any, ClassVar, Literal, TypeVar

from vadboard._contracts.component import Component
from vadboard._contracts.findings import Findings
from vadboard._contracts.tally import Tally
from vadboard._kinds.kind import AnyKind

T = TypeVar("T")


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


@dataclass(frozen=True)
class Context:
    """What the metrics of one set of predictions have in common."""

    workers: int = 1
    _shared: dict[Hashable, Any] = field(default_factory=dict, repr=False)

    def shared(self, key: Hashable, build: Callable[[], T]) -> T:
        """Build something once for all metrics that ask with the same key."""
        if key not in self._shared:
            self._shared[key] = build()
        built: T = self._shared[key]
        return built


class Metric(Component):
    kinds: ClassVar[tuple[AnyKind, ...]]
    """The kinds it can score; any one will do."""
    outputs: ClassVar[Mapping[str, Output]] = {"": Output()}
    """The output named "" goes by the metric's own name, any other by `name.output`."""
    curves: ClassVar[Mapping[str, Curve]] = {}

    def tally(self, truth: Any, predictions: Any, context: Context, /) -> Tally:
        """Do the expensive work, once."""
        raise NotImplementedError

    def findings(self, truth: Any, predictions: Any, context: Context, item: int, budget: float, /) -> Findings:
        """Optional, for `--show`: what is found and missed in one video, within a budget of false positives a frame."""
        raise NotImplementedError

    def can_show(self) -> bool:
        return type(self).findings is not Metric.findings
