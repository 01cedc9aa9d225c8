"""The command line. Commands import the library only when they run, so that `--help` is instant."""

import sys
import warnings
from typing import Annotated, Any

import typer

from vadboard._base.errors import InputError, RunError
from vadboard._cli import cache
from vadboard._cli.board import board
from vadboard._cli.demo import demo
from vadboard._cli.listing import list_names
from vadboard._cli.output import say
from vadboard._cli.run import run
from vadboard._cli.score import score

app = typer.Typer(
    rich_markup_mode=None,
    add_completion=False,
    no_args_is_help=True,
    pretty_exceptions_enable=False,
    context_settings={"help_option_names": ["-h", "--help"]},
)
app.command()(demo)
app.command()(score)
app.command()(run)
app.command()(board)
app.command("list")(list_names)
app.add_typer(cache.app, name="cache")


def _print_version(wanted: bool) -> None:
    if wanted:
        from importlib.metadata import version

        print(f"vadboard {version('vadboard')}")
        raise typer.Exit


@app.callback()
def _root(
    version: Annotated[
        bool, typer.Option("--version", callback=_print_version, is_eager=True, help="Show the version.")
    ] = False,
) -> None:
    """Leaderboards in which every number says how it was computed and how sure it is."""


def _show_warning(message: Warning | str, *_: Any, **__: Any) -> None:
    say(f"warning: {message}")


def main() -> None:
    with warnings.catch_warnings():
        warnings.showwarning = _show_warning
        try:
            app(prog_name="vadboard")
        except (InputError, RunError, OSError) as error:
            say(f"error: {error}")
            sys.exit(2 if isinstance(error, InputError) else 1)
