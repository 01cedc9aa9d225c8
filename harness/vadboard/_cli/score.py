import os
from typing import Any

import click

from vadboard._base.errors import InputError
from vadboard._cli import options as shared
from vadboard._cli.options import flag, option
from vadboard._cli.output import show


@click.command()
@click.argument("dataset")
@click.argument("predictions", metavar="[NAME=]PATH...", nargs=-1, required=True)
@shared.protocol
@option("--reader", "SPEC", "Default: chosen by the extension.")
@option("--order", "LISTFILE|sorted", "The videos' order in a flat array.")
@option("--stride", "N", "Each score covers N frames.", int)
@flag("--stretch", "Spread each video's scores evenly over it.")
@option("--pad", "FIRST,LAST", "Frames at each end that have no score.", default="0,0")
@flag("--negate", "Lower scores mean more anomalous, as with PSNR.")
@option("--workers", "N", "Threads to use. Default: the cores, up to 4.", int)
@shared.reporting
def score(format: str, pad: str, **options: Any) -> None:
    """Score prediction files; store and print the results.

    DATASET is a name from `vadboard list`, or a card's path. Give one file or folder for each model.
    """
    # OpenBLAS's idle threads otherwise spin for a tenth of a second, on the core that reading needs.
    os.environ.setdefault("OPENBLAS_THREAD_TIMEOUT", "4")
    from vadboard._api.score import score

    shared.take_show(options)
    show(score(pad=_parse_pad(pad), **options), format)


def _parse_pad(text: str) -> list[int]:
    try:
        return [int(part) for part in text.split(",")]
    except ValueError as error:
        raise InputError(f"--pad takes two counts of frames, FIRST,LAST, such as 8,7, not {text}.") from error
