"""`vadboard board`."""

from collections.abc import Iterable
from pathlib import Path

from vadboard._report.leaderboard import Leaderboard
from vadboard._results.store import Store


def leaderboard(datasets: str | Iterable[str] = (), *, results: str | Path = "results") -> Leaderboard:
    """Rank the stored results of these datasets, or of all. A damaged file is named in the notes."""
    names = [datasets] if isinstance(datasets, str) else datasets
    return Leaderboard(*Store(Path(results).expanduser()).load(names))
