from typing import Annotated

import typer

from vadboard._base.errors import InputError
from vadboard._cli import options as shared
from vadboard._cli.options import option
from vadboard._cli.output import show


def score(
    dataset: shared.Dataset,
    predictions: Annotated[list[str], typer.Argument(metavar="[NAME=]PATH", help="One file or folder a model.")],
    data: shared.Data = None,
    metrics: shared.Metrics = None,
    steps: shared.Steps = None,
    post: shared.Post = None,
    reader: Annotated[str | None, option("--reader", "SPEC", "Default: chosen by the extension.")] = None,
    order: Annotated[str | None, option("--order", "LISTFILE|sorted", "The videos' order in a flat array.")] = None,
    stride: Annotated[int | None, option("--stride", "N", "Each score covers N frames.")] = None,
    stretch: Annotated[bool, option("--stretch", None, "Spread each video's scores evenly over it.")] = False,
    pad: Annotated[str, option("--pad", "FIRST,LAST", "Frames at each end that have no score.")] = "0,0",
    negate: Annotated[bool, option("--negate", None, "Lower scores mean more anomalous, as with PSNR.")] = False,
    by: shared.By = None,
    meta: shared.Meta = None,
    bootstrap: shared.Draws = 1000,
    bootstrap_seed: shared.Seed = 0,
    videos: shared.Videos = None,
    results: shared.Results = shared.DEFAULT_RESULTS,
    replace: shared.Replace = False,
    workers: shared.Workers = 1,
    shown: shared.Shown = None,
    budget: shared.Budget = 1,
    show_in: shared.ShowIn = shared.DEFAULT_SHOWN,
    show_as: shared.ShowAs = "mp4",
    plugins: shared.Plugins = None,
    format: shared.FormatOption = shared.Format.TABLE,
) -> None:
    """Score prediction files; store and print the results."""
    from vadboard._api.score import score

    board = score(
        dataset,
        predictions,
        data=data,
        videos=videos,
        metrics=metrics or (),
        steps=steps or (),
        post=post or (),
        reader=reader,
        order=order,
        stride=stride,
        stretch=stretch,
        pad=_parse_pad(pad),
        negate=negate,
        by=by or (),
        meta=shared.parse_meta(meta),
        bootstrap=bootstrap,
        bootstrap_seed=bootstrap_seed,
        results=results,
        replace=replace,
        workers=workers,
        show=shared.parse_show(shown, budget, show_in, show_as),
        plugins=plugins or (),
    )
    show(board, format)


def _parse_pad(text: str) -> list[int]:
    try:
        return [int(part) for part in text.split(",")]
    except ValueError as error:
        raise InputError(f"--pad takes two counts of frames, FIRST,LAST, such as 8,7, not {text}.") from error
