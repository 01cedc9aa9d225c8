"""Steps change predictions, and perhaps labels, before the metrics see them."""

from collections.abc import Sequence
from typing import Any, ClassVar

from vadboard._contracts.component import Component
from vadboard._kinds.kind import AnyKind


class Step(Component):
    kind: ClassVar[AnyKind]

    def apply(self, truth: Any, predictions: Any, /) -> tuple[Any, Any]:
        """New truth and predictions for the same items. The arguments must be left as they are."""
        raise NotImplementedError

    def apply_in_groups(self, truth: Any, predictions: Any, groups: Sequence[str], /) -> tuple[Any, Any]:
        """What is called. Override it too if the step must know each item's `resample-by` group."""
        return self.apply(truth, predictions)
