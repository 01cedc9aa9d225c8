"""A value with its resampled values, and the standard error and interval that follow from them."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from vadboard._base.arrays import Floats

LEVEL = 0.95
MOST_UNDEFINED = 0.05
# Resampled values that differ by less than this share of their size differ by rounding alone.
_ROUNDING = 1e-13


@dataclass(frozen=True, eq=False)
class Estimate:
    value: float
    draws: Floats
    """The value in each bootstrap draw; NaN where undefined."""
    leave_one_out: Floats
    """The value without each unit."""
    between_runs: tuple[tuple[float, int], ...] = ()
    """For each mean over training runs that is in the value: its variance and degrees of freedom."""


class Interval(NamedTuple):
    bounds: tuple[float, float] | None
    reason: str = ""
    """Why there are no bounds."""


class Uncertainty(NamedTuple):
    error: float
    freedom: float
    reason: str = ""
    """Why there is no usable standard error."""


def uncertainty(estimate: Estimate) -> Uncertainty:
    """The larger of the bootstrap's and the jackknife's standard errors, and its degrees of freedom."""
    draws = estimate.draws[~np.isnan(estimate.draws)]
    left = estimate.leave_one_out[~np.isnan(estimate.leave_one_out)]
    undefined, units = len(estimate.draws) - len(draws), len(left)
    if undefined > MOST_UNDEFINED * len(estimate.draws):
        return Uncertainty(0, 0, f"it is undefined in {undefined:,} of {len(estimate.draws):,} draws")
    if units < 2 or len(draws) < 2:
        return Uncertainty(0, 0, "there is too little to resample")
    squares = (left.mean() - left) ** 2
    variance = max(float(draws.var(ddof=1)), float((units - 1) / units * squares.sum()))
    # A few dominant units make the error itself uncertain; that shows as kurtosis and costs degrees of freedom.
    excess = float(((squares / squares.sum()) ** 2).sum() - 1 / units) if squares.any() else 0.0
    freedom = min(max(2 / excess, 1), units - 1) if excess > 0 else units - 1
    total = variance + sum(part for part, _ in estimate.between_runs)
    if math.sqrt(total) <= _ROUNDING * abs(estimate.value):
        return Uncertainty(0, 0, "every draw gives the same value")
    if estimate.between_runs:  # Welch-Satterthwaite
        freedom = 1 / sum((part / total) ** 2 / df for part, df in ((variance, freedom), *estimate.between_runs))
    return Uncertainty(math.sqrt(total), freedom)


def interval(estimate: Estimate, bounds: tuple[float | None, float | None] = (None, None)) -> Interval:
    """The 95% interval; on the logit scale if the metric has two `bounds`, and never beyond one."""
    from scipy.special import expit, logit, stdtrit

    low = -math.inf if bounds[0] is None else bounds[0]
    high = math.inf if bounds[1] is None else bounds[1]
    if not low < estimate.value < high:
        return Interval(None, "the value is at the end of its range")
    error, freedom, reason = uncertainty(estimate)
    if reason:
        return Interval(None, reason)
    reach = float(stdtrit(freedom, (1 + LEVEL) / 2)) * error
    if math.isinf(high - low):
        return Interval((max(low, estimate.value - reach), min(high, estimate.value + reach)))
    share = (estimate.value - low) / (high - low)
    reach /= (high - low) * share * (1 - share)
    below, above = low + (high - low) * expit(logit(share) + np.array([-reach, reach]))
    return Interval((float(below), float(above)))


def difference(a: Estimate, b: Estimate) -> Estimate:
    """a - b. Both must come from the same units, seed and number of draws."""
    return Estimate(
        a.value - b.value, a.draws - b.draws, a.leave_one_out - b.leave_one_out, a.between_runs + b.between_runs
    )


def pool_runs(runs: Sequence[Estimate]) -> Estimate:
    """The mean over one model's training runs, with their spread added to its uncertainty."""
    if len(runs) == 1:
        return runs[0]
    values = np.array([run.value for run in runs])
    return Estimate(
        float(values.mean()),
        np.mean([run.draws for run in runs], axis=0),
        np.mean([run.leave_one_out for run in runs], axis=0),
        ((float(values.var(ddof=1)) / len(runs), len(runs) - 1),),
    )
