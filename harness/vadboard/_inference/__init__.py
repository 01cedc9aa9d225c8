"""Intervals, paired comparisons and rank ranges from resampled values. docs/statistics.md has the method."""

from vadboard._inference.estimate import Estimate, Interval, difference, interval, pool_runs
from vadboard._inference.pairs import SIGNIFICANCE, Comparison, all_p_values, compare_pair, holm, rank_ranges
from vadboard._inference.resampling import assign_blocks, draw_weights

__all__ = [
    "SIGNIFICANCE",
    "Comparison",
    "Estimate",
    "Interval",
    "all_p_values",
    "assign_blocks",
    "compare_pair",
    "difference",
    "draw_weights",
    "holm",
    "interval",
    "pool_runs",
    "rank_ranges",
]
