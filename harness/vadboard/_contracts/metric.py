"""Metrics, and what those of one set of predictions share."""

from collections.abc import Callable, Hashable, Mapping
from dataclasses import dataclass, field
from typing import Any, ClassVar, TypeVar

from vadboard._contracts.component import Component
from vadboard._contracts.findings import Findings
from vadboard._contracts.outputs import Curve, Output
from vadboard._contracts.tally import Tally
from vadboard._kinds.kind import AnyKind

T = TypeVar("T")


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
