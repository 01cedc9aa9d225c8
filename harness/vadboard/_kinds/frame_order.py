"""The order of the videos in an array that does not name them."""

from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Literal, NamedTuple

import numpy as np

from vadboard._base.arrays import Ints
from vadboard._base.errors import InputError, blame, suggest
from vadboard._base.names import NameMatcher, natural_order
from vadboard._base.notes import note
from vadboard._base.rows import read_rows


class _Entry(NamedTuple):
    where: str
    name: str
    video: str | None
    second_column: str = ""


def read_order(order: Literal["sorted"] | Path | tuple[str, ...], ids: Sequence[str]) -> tuple[list[str], Ints | None]:
    """The videos in order and, if the list has whole numbers in its second column, those."""
    if order == "sorted":
        videos = sorted(ids)
        if videos != sorted(ids, key=natural_order):
            note(
                "--order sorted sorts names as Python's sorted() does, with 10 before 2. "
                "If your loader sorted by number, give its list instead."
            )
        return videos, None
    matcher = NameMatcher(ids)
    if isinstance(order, Path):
        entries = list(_entries_of_file(order, matcher))
        # Rows above the first video are a title or header.
        entries = entries[next((i for i, entry in enumerate(entries) if entry.video), 0) :]
    else:
        entries = [_Entry("--order", name, matcher.match(name)) for name in order]
    second_column: dict[str, str] = {}
    previous = None
    for where, name, video, second in entries:
        if video is None:
            raise InputError(f"{where}: the dataset has no video named {name!r}. {suggest(name, ids)}")
        if video == previous:
            note("The --order list names videos on several lines in a row, as lists of crops do; each counts once.")
        elif video in second_column:
            raise InputError(f"{where}: {video} is listed a second time. List each video once.")
        second_column[video], previous = second, video
    are_counts = all(cell.isdecimal() and len(cell) < 16 for cell in second_column.values())
    return list(second_column), np.array([int(cell) for cell in second_column.values()]) if are_counts else None


def _entries_of_file(path: Path, matcher: NameMatcher) -> Iterator[_Entry]:
    rows = read_rows(path)
    for row in rows:
        # Where spaces separate the columns, a path with spaces in it spans several cells.
        widths = range(1, len(row.cells) + 1) if rows.separator == " " else range(1, 2)
        best = _Entry(rows.where(row), row.cells[0], None)
        for width in widths:
            name = " ".join(row.cells[:width])
            if best.video and row.cells[width - 1].lstrip("-").isdecimal() and not _is_named(matcher, name):
                break
            with blame(rows.where(row)):
                video = matcher.match(name)
            if video and video != best.video:
                best = _Entry(best.where, name, video, "".join(row.cells[width : width + 1]))
        yield best


def _is_named(matcher: NameMatcher, name: str) -> bool:
    """Whether `name` is itself an id, as `cam 2` may be."""
    try:
        return matcher.match(name) == name
    except InputError:
        return False
