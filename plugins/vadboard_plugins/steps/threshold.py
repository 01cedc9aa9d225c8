"""Choosing an operating point."""

from collections.abc import Sequence
from typing import Annotated, Any

import numpy as np
from msgspec import Meta

from vadboard.plugin import BINARY, Array, Floats, InputError, note
from vadboard_plugins.steps.fitted import Fitted, Mapped

Rate = Annotated[float, Meta(ge=0, le=1)]


class Threshold(Fitted):
    """Turn scores into 0 and 1 at the threshold with the best Youden index, or for one of the aims below."""

    kind = BINARY

    recall: Rate | None = None
    """The highest threshold that reaches it."""
    fpr: Rate | None = None
    """The threshold with the best recall within it."""
    miss_cost: Annotated[float, Meta(gt=0)] | None = None
    """The threshold of least cost, where a false alarm costs 1."""

    def apply_in_groups(self, truth: Any, predictions: Any, groups: Sequence[str]) -> tuple[Any, Any]:
        if sum(aim is not None for aim in (self.recall, self.fpr, self.miss_cost)) > 1:
            raise InputError("recall, fpr and miss-cost are three ways to choose. Give one.")
        note("After the threshold step the scores are 0 and 1, so only metrics of decisions, such as confusion, apply.")
        return super().apply_in_groups(truth, predictions, groups)

    def learn(self, labels: Array, scores: Floats) -> Mapped:
        levels, level = np.unique(scores, return_inverse=True)
        # From flagging nothing to flagging everything, each cut midway between two scores.
        cuts = np.r_[-np.inf, (levels[:-1] + levels[1:]) / 2, np.inf][::-1]
        true, false = (np.r_[0, np.bincount(level, own)[::-1].cumsum()] for own in (labels, ~labels))
        if self.recall is not None:
            merit = true / true[-1] >= self.recall
        elif self.fpr is not None:
            merit = np.where(false / false[-1] <= self.fpr, true, -1)
        else:
            merit = true * self.miss_cost - false if self.miss_cost else true * false[-1] - false * true[-1]
        cut = cuts[merit.argmax()]
        if self.fit:
            note(f"The chosen threshold is {cut:.6g}.")
        return lambda new: new > cut
