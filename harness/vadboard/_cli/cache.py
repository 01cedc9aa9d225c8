import time
from pathlib import Path
from typing import Annotated

import typer

from vadboard._base.errors import InputError, RunError, counted
from vadboard._cli import options as shared
from vadboard._cli.options import option

app = typer.Typer(rich_markup_mode=None, help="List, verify, prune or export cached predictions.")


@app.callback(invoke_without_command=True)
def _root(context: typer.Context, cache: shared.Cache = None) -> None:
    context.obj = cache
    if context.invoked_subcommand is None:
        list_models(context)


@app.command("list")
def list_models(context: typer.Context, cache: shared.Cache = None) -> None:
    """Show each cached model, the most recently used first."""
    from vadboard._report.terminal import aligned_rows
    from vadboard._run.cache import Cache
    from vadboard._run.upkeep import cached_models

    store = Cache.at(cache or context.obj)
    rows = [["id", "model", "videos", "MB", "last used", "spec"]]
    for model in cached_models(store):
        used = time.strftime("%Y-%m-%d %H:%M", time.localtime(model.last_used))
        spec = f"{model.record.spec} {model.record.variant}"
        rows.append([model.id, model.record.name, f"{model.videos:,}", f"{model.size / 1e6:,.1f}", used, spec])
    print(f"{store.root.parent}\n\n{aligned_rows(rows)}" if len(rows) > 1 else f"{store.root.parent} holds no models.")


@app.command()
def verify(context: typer.Context, cache: shared.Cache = None) -> None:
    """Hold every entry against its checksum. The status is 1 if any is damaged."""
    from vadboard._run import upkeep
    from vadboard._run.cache import Cache

    count, damaged = upkeep.verify(Cache.at(cache or context.obj))
    if damaged:
        heading = (
            f"{len(damaged):,} of {counted(count, 'file')} damaged. A run computes them again; prune removes them."
        )
        raise RunError("\n  ".join([heading, *map(str, damaged)]))
    print(f"{counted(count, 'file')} checked; none is damaged.")


@app.command()
def prune(
    context: typer.Context,
    models: Annotated[list[str] | None, typer.Argument(metavar="MODEL", help="Names or ids to remove.")] = None,
    unused_days: Annotated[float | None, option("--unused-days", "N", "Also models unused for N days.")] = None,
    cache: shared.Cache = None,
) -> None:
    """Remove damaged and abandoned files, and any models named."""
    from vadboard._run import upkeep
    from vadboard._run.cache import Cache

    if unused_days is not None and not unused_days >= 0:
        raise InputError(f"--unused-days must be 0 or more, not {unused_days:g}.")
    count, size = upkeep.prune(Cache.at(cache or context.obj), models or [], unused_days)
    print(f"Removed {counted(count, 'file')}, {size / 1e6:,.1f} MB.")


@app.command()
def export(
    context: typer.Context,
    model: Annotated[str, typer.Argument(metavar="MODEL", help="A name or id from `vadboard cache list`.")],
    file: Annotated[Path, typer.Argument(metavar="FILE.h5", help="A file that `vadboard score` reads.")],
    dataset: Annotated[str | None, option("--dataset", "NAME", "Which, if it ran on several.")] = None,
    replace: Annotated[bool, option("--replace", None, "Overwrite the file if it exists.")] = False,
    cache: shared.Cache = None,
) -> None:
    """Write one model's frame scores as a single HDF5 file."""
    from vadboard._run import upkeep
    from vadboard._run.cache import Cache

    if file.suffix.lower() not in (".h5", ".hdf5"):
        raise InputError(f"{file} must end in .h5, so that `vadboard score` knows how to read it.")
    if file.exists() and not replace:
        raise InputError(f"{file} exists. Give --replace to overwrite it.")
    print(f"Wrote {counted(upkeep.export(Cache.at(cache or context.obj), model, dataset, file), 'video')} to {file}.")
