import re
import sys
from collections.abc import Iterator
from contextlib import contextmanager, redirect_stdout
from pathlib import Path
from typing import Annotated

import typer

from vadboard._base.errors import InputError
from vadboard._cli import options as shared
from vadboard._cli.options import option
from vadboard._cli.output import say, show


def run(
    dataset: shared.Dataset,
    models: Annotated[
        list[str], typer.Argument(metavar="[NAME=]MODEL", help="A name from `vadboard list models`, or FILE.py:NAME.")
    ],
    data: shared.Data = None,
    videos: shared.Videos = None,
    train: Annotated[Path | None, option("--train", "DIR", "Normal videos for models that learn.")] = None,
    metrics: shared.Metrics = None,
    steps: shared.Steps = None,
    post: shared.Post = None,
    every: Annotated[int, option("--every", "N", "Show the model every N-th frame.")] = 1,
    resize: Annotated[str | None, option("--resize", "WxH", "Resize the frames, as in 320x240.")] = None,
    colour: Annotated[str, option("--colour", "rgb|bgr|grey", "The frames' channels.", "--color")] = "rgb",
    perturb: Annotated[list[str] | None, option("--perturb", "SPEC", "Rerun on degraded video. Repeatable.")] = None,
    by: shared.By = None,
    meta: shared.Meta = None,
    bootstrap: shared.Draws = 1000,
    bootstrap_seed: shared.Seed = 0,
    results: shared.Results = shared.DEFAULT_RESULTS,
    replace: shared.Replace = False,
    cache: shared.Cache = None,
    refresh: Annotated[bool, option("--refresh", None, "Compute again what is cached.")] = False,
    limit: Annotated[int | None, option("--limit", "N", "Try the first N videos; store no result.")] = None,
    workers: shared.Workers = 1,
    shard: Annotated[str | None, option("--shard", "I/N", "Only cache part I of N, from 0.")] = None,
    scheduler: Annotated[str | None, option("--scheduler", "ADDRESS", "Run on this Dask cluster.")] = None,
    shown: shared.Shown = None,
    budget: shared.Budget = 1,
    show_in: shared.ShowIn = shared.DEFAULT_SHOWN,
    show_as: shared.ShowAs = "mp4",
    plugins: shared.Plugins = None,
    format: shared.FormatOption = shared.Format.TABLE,
) -> None:
    """Run models over the videos, cache their predictions, then score them."""
    from vadboard._api.run import run

    with redirect_stdout(sys.stderr), _on_ctrl_c():  # whatever a model prints is not a result
        board = run(
            dataset,
            models,
            data=data,
            videos=videos,
            train=train,
            metrics=metrics or (),
            steps=steps or (),
            post=post or (),
            every=every,
            resize=_pair(resize, "--resize takes WIDTHxHEIGHT, such as 320x240", "xX,"),
            colour=colour.lower(),
            perturb=perturb or (),
            by=by or (),
            meta=shared.parse_meta(meta),
            bootstrap=bootstrap,
            bootstrap_seed=bootstrap_seed,
            results=results,
            replace=replace,
            cache=cache,
            refresh=refresh,
            limit=limit,
            shard=_pair(shard, "--shard takes I/N, such as 0/8", "/"),
            workers=workers,
            scheduler=scheduler,
            show=shared.parse_show(shown, budget, show_in, show_as),
            plugins=plugins or (),
        )
    show(board, format)


@contextmanager
def _on_ctrl_c() -> Iterator[None]:
    try:
        yield
    except KeyboardInterrupt:
        say("interrupted. Finished videos are cached, and a rerun skips them.")
        raise typer.Exit(130) from None


def _pair(text: str | None, usage: str, separators: str) -> tuple[int, int] | None:
    if text is None:
        return None
    if not (match := re.fullmatch(rf"(\d{{1,9}})[{separators}](\d{{1,9}})", text.strip())):
        raise InputError(f"{usage}, not {text}.")
    return int(match[1]), int(match[2])
