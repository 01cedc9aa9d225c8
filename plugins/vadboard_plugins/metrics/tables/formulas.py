"""Everything that follows from the four counts of a decision."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from vadboard.plugin import Floats, Output, ratio


class Counts(NamedTuple):
    tp: Floats
    fp: Floats
    fn: Floats
    tn: Floats

    @property
    def rows(self) -> Floats:
        return self.tp + self.fp + self.fn + self.tn

    @property
    def recall(self) -> Floats:
        return ratio(self.tp, self.tp + self.fn)

    @property
    def specificity(self) -> Floats:
        return ratio(self.tn, self.tn + self.fp)

    @property
    def precision(self) -> Floats:
        return ratio(self.tp, self.tp + self.fp)

    @property
    def npv(self) -> Floats:
        return ratio(self.tn, self.tn + self.fn)

    @property
    def excess(self) -> Floats:
        return self.tp * self.tn - self.fp * self.fn

    def f_score(self, beta: float) -> Floats:
        return ratio((1 + beta**2) * self.tp, (1 + beta**2) * self.tp + beta**2 * self.fn + self.fp)

    def at_prevalence(self, share: float) -> "Counts":
        tp, tn = share * self.recall, (1 - share) * self.specificity
        return Counts(tp, 1 - share - tn, share - tp, tn)


Formula = tuple[Callable[[Counts], Floats], Output]

_NO_POSITIVE, _NO_NEGATIVE = "no label is positive", "no label is negative"
_NONE_FLAGGED, _ALL_FLAGGED = "nothing is flagged", "everything is flagged"
_ONE_SIDED = "the labels or the decisions are all alike"
_NOTHING = "nothing is positive or flagged"
_COUNT = Output(None, (0, None), "")
BOTH = Output(undefined="it needs both labels")
F_SCORE = Output(undefined=_NOTHING)
AGREEMENT = Output(range=(-1, 1), unit="", undefined=_ONE_SIDED)

FORMULAS: dict[str, Formula] = {
    "f1": (lambda c: c.f_score(1), F_SCORE),
    "precision": (lambda c: c.precision, Output(undefined=_NONE_FLAGGED)),
    "recall": (lambda c: c.recall, Output(undefined=_NO_POSITIVE)),
    "specificity": (lambda c: c.specificity, Output(undefined=_NO_NEGATIVE)),
    "npv": (lambda c: c.npv, Output(undefined=_ALL_FLAGGED)),
    "accuracy": (lambda c: ratio(c.tp + c.tn, c.rows), Output()),
    "error-rate": (lambda c: ratio(c.fp + c.fn, c.rows), Output("lower")),
    "fpr": (lambda c: 1 - c.specificity, Output("lower", undefined=_NO_NEGATIVE)),
    "fnr": (lambda c: 1 - c.recall, Output("lower", undefined=_NO_POSITIVE)),
    "fdr": (lambda c: 1 - c.precision, Output("lower", undefined=_NONE_FLAGGED)),
    "for": (lambda c: 1 - c.npv, Output("lower", undefined=_ALL_FLAGGED)),
    "lr-plus": (
        lambda c: ratio(c.recall, 1 - c.specificity),
        Output("higher", (0, None), "", "it needs a positive label and a false positive"),
    ),
    "lr-minus": (
        lambda c: ratio(1 - c.recall, c.specificity),
        Output("lower", (0, None), "", "it needs a positive label and a true negative"),
    ),
    "dor": (
        lambda c: ratio(c.tp * c.tn, c.fp * c.fn),
        Output("higher", (0, None), "", "it needs a false positive and a false negative"),
    ),
    "fowlkes-mallows": (
        lambda c: np.sqrt(c.precision * c.recall),
        Output(undefined="nothing is positive, or nothing flagged"),
    ),
    "informedness": (lambda c: c.recall + c.specificity - 1, AGREEMENT),
    "markedness": (lambda c: c.precision + c.npv - 1, AGREEMENT),
    "mcc": (
        lambda c: ratio(c.excess, np.sqrt((c.tp + c.fp) * (c.tp + c.fn) * (c.tn + c.fp) * (c.tn + c.fn))),
        AGREEMENT,
    ),
    "kappa": (lambda c: ratio(2 * c.excess, (c.tp + c.fp) * (c.fp + c.tn) + (c.tp + c.fn) * (c.fn + c.tn)), AGREEMENT),
    "jaccard": (lambda c: ratio(c.tp, c.tp + c.fp + c.fn), F_SCORE),
    "p4": (lambda c: ratio(4 * c.tp * c.tn, 4 * c.tp * c.tn + (c.tp + c.tn) * (c.fp + c.fn)), Output()),
    "prevalence": (lambda c: ratio(c.tp + c.fn, c.rows), Output(None)),
    "tp": (lambda c: c.tp, _COUNT),
    "fp": (lambda c: c.fp, _COUNT),
    "fn": (lambda c: c.fn, _COUNT),
    "tn": (lambda c: c.tn, _COUNT),
}
