from contextlib import ExitStack
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Annotated

import typer

from vadboard._cli import options as shared
from vadboard._cli.output import say, show


def demo(
    folder: Annotated[Path | None, typer.Argument(metavar="DIR", help="Keep the files here to look at.")] = None,
    name: Annotated[str | None, shared.option("--name", "SPEC", "A demo from `vadboard list demos`.")] = None,
    format: shared.FormatOption = shared.Format.TABLE,
) -> None:
    """Do the whole job on generated data."""
    from vadboard._api.demo import demo

    with ExitStack() as stack:
        show(demo(folder or Path(stack.enter_context(TemporaryDirectory())), name), format)
    where = f"The files are in {folder}." if folder else "`vadboard demo DIR` keeps the files."
    say(f"note: The demo's data is synthetic, so these numbers say nothing about real video. {where}")
