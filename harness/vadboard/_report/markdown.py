"""The leaderboard in GitHub's Markdown."""

import re
from collections.abc import Iterable, Sequence

from vadboard._report.grid import Figure, Grid, build_grids, heading_of
from vadboard._report.tables import Table

_ARROWS = {"higher": " \N{UPWARDS ARROW}", "lower": " \N{DOWNWARDS ARROW}", None: ""}


def _escape(text: str) -> str:
    return re.sub(r"([\\`*_\[\]<>|&~$])", r"\\\1", " ".join(text.split()))


def render_markdown(tables: Sequence[Table]) -> str:
    return "\n\n".join(map(_grid, build_grids(tables)))


def _grid(grid: Grid) -> str:
    ranked = ["rank" in grid.parts(place) for place in range(len(grid.columns))]
    headings = [_escape(heading) for heading in grid.label_headings]
    rules = ["---"] * len(headings)
    for column, has_rank in zip(grid.columns, ranked, strict=True):
        headings += [_escape(heading_of(column)) + _ARROWS[column.better], *["rank"] * has_rank]
        rules += ["---:", *[":---:"] * has_rank]
    lines = [f"**{_escape(grid.title)}**", "", _row(headings), _row(rules)]
    for line in grid.lines:
        cells = [_escape(label) for label in line.labels]
        for figure, has_rank in zip(line.figures, ranked, strict=True):
            cells += [_figure(figure), *[figure.rank] * has_rank]
        lines.append(_row(cells))
    return "\n".join([*lines, "", *map(_escape, grid.legend("Bold", "Italic"))])


def _figure(figure: Figure) -> str:
    mark = "**" if figure.best else "*" if figure.unbeaten else ""
    return f"{mark}{figure.value}{mark} {figure.interval}".rstrip()


def _row(cells: Iterable[str]) -> str:
    return f"| {' | '.join(cells)} |"
