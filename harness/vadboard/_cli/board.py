from pathlib import Path

import click

from vadboard._cli import options as shared
from vadboard._cli.output import show


@click.command()
@click.argument("datasets", metavar="[DATASET]...", nargs=-1)
@shared.results
@shared.output_format
def board(datasets: tuple[str, ...], results: Path, format: str) -> None:
    """Print the leaderboard of stored results, by default of all datasets."""
    from vadboard._api.board import leaderboard

    show(leaderboard(datasets, results=results), format)
