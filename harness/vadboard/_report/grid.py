"""Tables as text, ready for any markup. The slices of one attribute share a grid."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import groupby

from vadboard._report.ranking import Cell
from vadboard._report.tables import Column, Row, Table

_STANDING = {"match": " (labels match the card)", "differ": " (labels DIFFER from the card)", "unchecked": ""}
_OTHER_MEMBERS = "Slices of one name with different #digests hold different items. Score those models again."


@dataclass(frozen=True)
class Figure:
    value: str = "-"
    interval: str = ""
    rank: str = ""
    best: bool = False
    unbeaten: bool = False


@dataclass(frozen=True)
class Line:
    labels: list[str]
    figures: list[Figure]


@dataclass(frozen=True)
class Grid:
    title: str
    label_headings: list[str]
    columns: list[Column]
    sections: list[list[Line]]
    footnotes: list[str]

    @property
    def lines(self) -> list[Line]:
        return [line for section in self.sections for line in section]

    def parts(self, column: int) -> list[str]:
        """Which of value, interval and rank this column has anything for."""
        others = (part for part in ("interval", "rank") if any(getattr(x.figures[column], part) for x in self.lines))
        return ["value", *others]

    def legend(self, best: str, unbeaten: str) -> list[str]:
        """The footnotes, after a line that explains the marks in use."""
        figures = [figure for line in self.lines for figure in line.figures]
        marks = [f"{best}: best value."] if any(figure.best for figure in figures) else []
        if unbeaten and any(figure.unbeaten and not figure.best for figure in figures):
            marks.append(f"{unbeaten}: no model is significantly better.")
        if any(figure.rank for figure in figures):
            marks.append("Rank: the range that paired tests allow (Holm, 0.05).")
        return ([" ".join(marks)] if marks else []) + self.footnotes


def build_grids(tables: Sequence[Table]) -> list[Grid]:
    def shared(table: Table) -> tuple[str, str, list[str]]:
        metrics = [f"{column.heading} {column.signature.metric_text}" for column in table.columns]
        return table.protocol.identity, table.slice.by if table.slice else "", metrics

    return [_grid(list(group)) for _, group in groupby(tables, shared)]


def _grid(tables: Sequence[Table]) -> Grid:
    first = tables[0]
    rows = [row for table in tables for row in table.rows]
    meta_keys = [] if first.slice else list(dict.fromkeys(key for row in rows for key in row.meta))
    posts = list(dict.fromkeys(row.post for row in rows if row.post))
    repeated = Counter(table.slice.value for table in tables if table.slice)

    def line(table: Table, row: Row) -> Line:
        labels = [row.label + (f" [{posts.index(row.post) + 1}]" if row.post else "")]
        if table.slice:
            count = "" if table.slice.perturbation else f" ({table.items:,})"
            which = f"#{table.slice.items[:6]}" if repeated[table.slice.value] > 1 else ""
            labels.insert(0, f"{table.slice.value}{which}{count}" if row is table.rows[0] else "")
        figures = [_figure(cell, column.unit) for cell, column in zip(row.cells, table.columns, strict=True)]
        return Line(labels + [row.meta.get(key, "") for key in meta_keys], figures)

    scope, heading = "", []
    if first.slice and first.slice.perturbation:
        scope, heading = f", under {first.slice.by}", ["level"]
    elif first.slice:
        scope, heading = f", by {first.slice.by}", [f"{first.slice.attribute} (n)"]
    return Grid(
        title=f"{first.protocol}{scope}{_STANDING[first.card]}",
        label_headings=[*heading, "model", *meta_keys],
        columns=first.columns,
        sections=[[line(table, row) for row in table.rows] for table in tables],
        footnotes=_footnotes(tables, posts) + [_OTHER_MEMBERS] * (max(repeated.values(), default=1) > 1),
    )


def _footnotes(tables: Sequence[Table], posts: Sequence[str]) -> list[str]:
    first = tables[0]
    metrics = (
        column.signature.family_text
        + (f" (labels #{column.signature.protocol.labels[:6]})" if _has_own_labels(column, first) else "")
        for column in first.columns
    )
    sentences = [f"Metrics: {', '.join(dict.fromkeys(metrics))}."]
    if any(column.unit == "fraction" for column in first.columns):
        sentences.append("Rates in percent.")
    if drawn := list(dict.fromkeys(str(one) for table in tables for one in table.bootstraps if one.draws)):
        sentences.append(f"95% intervals from {' or '.join(drawn)}.")
    footnotes = [" ".join(sentences)]
    footnotes += [f"[{number}] after the method's own {post}." for number, post in enumerate(posts, start=1)]
    if first.apart:
        footnotes.append(f"Not comparable with the first {first.dataset} table; {'; '.join(first.apart)}.")
    return footnotes


def _has_own_labels(column: Column, table: Table) -> bool:
    return column.signature.protocol.labels != table.protocol.labels


def _figure(cell: Cell | None, unit: str) -> Figure:
    if cell is None:
        return Figure()
    unscored = f" ({cell.unscored:,} unscored)" if cell.unscored else ""
    if cell.value is None:
        return Figure(f"n/a{unscored}")
    interval = ""
    if cell.interval:
        low, high = cell.interval
        decimals = 1 if high - low >= 0.005 else 2 if high - low >= 0.0005 else 3
        interval = f"[{_number(low, unit, decimals)}, {_number(high, unit, decimals)}]"
    rank = "-".join(map(str, dict.fromkeys(cell.rank or ())))
    return Figure(_number(cell.value, unit, 2) + unscored, interval, rank, cell.best, cell.unbeaten)


def _number(value: float, unit: str, decimals: int) -> str:
    if unit == "fraction":
        return f"{100 * value:.{decimals}f}"
    return f"{value:,.0f}" if abs(value) >= 1000 or value.is_integer() else f"{value:#.4g}"


def heading_of(column: Column) -> str:
    return column.heading if column.unit in ("fraction", "") else f"{column.heading} ({column.unit})"
