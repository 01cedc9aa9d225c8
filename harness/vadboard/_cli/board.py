from typing import Annotated

import typer

from vadboard._cli import options as shared
from vadboard._cli.output import show


def board(
    datasets: Annotated[list[str] | None, typer.Argument(metavar="DATASET", help="Default: all.")] = None,
    results: shared.Results = shared.DEFAULT_RESULTS,
    format: shared.FormatOption = shared.Format.TABLE,
) -> None:
    """Print the leaderboard of stored results."""
    from vadboard._api.board import leaderboard

    show(leaderboard(datasets or (), results=results), format)
