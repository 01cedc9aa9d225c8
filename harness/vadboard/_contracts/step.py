"""Steps change predictions, and perhaps labels, before the metrics see them."""

from typing import Any, ClassVar

from vadboard._contracts.component import Component
from vadboard._kinds.kind import AnyKind


class Step(Component):
    kind: ClassVar[AnyKind]

    def apply(self, truth: Any, predictions: Any, /) -> tuple[Any, Any]:
        """New truth and predictions for the same items. The arguments must be left as they are."""
        raise NotImplementedError
