"""Tests, corrections, intervals and splits for your own numbers. docs/choosing.md says which suits what."""

from vadboard.stats._corrections import benjamini_hochberg, bonferroni, holm
from vadboard.stats._groups import anova, chi_squared, fisher, games_howell, kruskal_wallis, levene, mann_whitney, tukey
from vadboard.stats._intervals import bootstrap_interval, t_interval, z_interval
from vadboard.stats._outcome import Outcome
from vadboard.stats._paired import corrected_resampled_t, delong, five_by_two_cv, mcnemar, paired_t, wilcoxon
from vadboard.stats._splits import Split, forward_in_time, hold_out, k_fold, leave_out, monte_carlo

__all__ = [
    "Outcome",
    "Split",
    "anova",
    "benjamini_hochberg",
    "bonferroni",
    "bootstrap_interval",
    "chi_squared",
    "corrected_resampled_t",
    "delong",
    "fisher",
    "five_by_two_cv",
    "forward_in_time",
    "games_howell",
    "hold_out",
    "holm",
    "k_fold",
    "kruskal_wallis",
    "leave_out",
    "levene",
    "mann_whitney",
    "mcnemar",
    "monte_carlo",
    "paired_t",
    "t_interval",
    "tukey",
    "wilcoxon",
    "z_interval",
]
