"""Intervals, paired comparisons and rank ranges from resampled values. docs/statistics.md has the method."""

from vadboard.stats._estimate import Estimate, Interval, difference, interval, pool_runs
from vadboard.stats._pairs import Comparison, compare_pair, holm, rank_ranges
from vadboard.stats._resampling import assign_blocks, draw_weights

__all__ = [
    "Comparison",
    "Estimate",
    "Interval",
    "assign_blocks",
    "compare_pair",
    "difference",
    "draw_weights",
    "holm",
    "interval",
    "pool_runs",
    "rank_ranges",
]
