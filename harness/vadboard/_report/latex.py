"""The leaderboard in LaTeX, with booktabs."""

from collections.abc import Sequence

from vadboard._report.grid import Figure, Grid, build_grids, heading_of
from vadboard._report.tables import Table

_ARROWS = {"higher": r" $\uparrow$", "lower": r" $\downarrow$", None: ""}
_ESCAPES = str.maketrans(
    {
        **{special: f"\\{special}" for special in "&%$#_{}"},
        # After a row's \\, a bracket or star would be taken for its argument.
        **{special: f"{{{special}}}" for special in "[]*`"},
        "\\": r"\textbackslash{}",
        "~": r"\textasciitilde{}",
        "^": r"\textasciicircum{}",
        "|": r"\textbar{}",
        "<": r"\textless{}",
        ">": r"\textgreater{}",
        '"': "''",
    }
)


def _escape(text: str) -> str:
    return " ".join(text.split()).translate(_ESCAPES).replace("--", "-{}-")


def render_latex(tables: Sequence[Table]) -> str:
    return "% Needs \\usepackage{booktabs}\n" + "\n\n".join(map(_grid, build_grids(tables)))


def _grid(grid: Grid) -> str:
    ranked = ["rank" in grid.parts(place) for place in range(len(grid.columns))]
    headings = [_escape(heading) for heading in grid.label_headings]
    for column, has_rank in zip(grid.columns, ranked, strict=True):
        headings += [_escape(heading_of(column)) + _ARROWS[column.better], *["rank"] * has_rank]
    layout = "l" * len(grid.label_headings) + "".join("rc" if has_rank else "r" for has_rank in ranked)
    body = []
    for section in grid.sections:
        body.append(r"\midrule")
        for line in section:
            cells = [_escape(label) for label in line.labels]
            for figure, has_rank in zip(line.figures, ranked, strict=True):
                cells += [_figure(figure), *[figure.rank.replace("-", "--")] * has_rank]
            body.append(_row(cells))
    caption = " ".join([f"{grid.title}.", *grid.legend("Bold", "Underlined")])
    return "\n".join(
        [
            r"\begin{table*}",
            r"\centering\small\setlength{\tabcolsep}{4pt}",
            rf"\caption{{{_escape(caption)}}}",
            rf"\begin{{tabular}}{{{layout}}}",
            r"\toprule",
            _row(headings),
            *body,
            r"\bottomrule",
            r"\end{tabular}",
            r"\end{table*}",
        ]
    )


def _figure(figure: Figure) -> str:
    value = "--" if figure.value == "-" else figure.value.replace("-", "$-$")
    if figure.best or figure.unbeaten:
        value = rf"\textbf{{{value}}}" if figure.best else rf"\underline{{{value}}}"
    return rf"{value} {{\scriptsize {figure.interval.replace('-', '$-$')}}}" if figure.interval else value


def _row(cells: Sequence[str]) -> str:
    return " & ".join(cells) + r" \\"
