"""Options that several commands share."""

from enum import StrEnum
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from vadboard._base.errors import InputError

if TYPE_CHECKING:
    from vadboard._api.showing import Show


class Format(StrEnum):
    TABLE = "table"
    MARKDOWN = "markdown"
    LATEX = "latex"
    CSV = "csv"
    JSON = "json"


def option(flag: str, metavar: str | None, help: str, *other_flags: str) -> Any:
    return typer.Option(*other_flags, flag, metavar=metavar, help=help)


DEFAULT_RESULTS = Path("results")
DEFAULT_SHOWN = Path("shown")

Dataset = Annotated[str, typer.Argument(metavar="DATASET", help="A name from `vadboard list`, or a card's path.")]
Data = Annotated[Path | None, option("--data", "PATH", "The dataset's folder or annotation file.")]
Videos = Annotated[Path | None, option("--videos", "DIR", "Where the videos are, if not under the data folder.")]
Metrics = Annotated[list[str] | None, option("--metric", "SPEC", "Repeatable. Default: the dataset's.", "-m")]
Steps = Annotated[list[str] | None, option("--step", "SPEC", "A step of the shared protocol. Repeatable, in order.")]
Post = Annotated[list[str] | None, option("--post", "SPEC", "A step of the method itself; footnoted. Repeatable.")]
By = Annotated[list[str] | None, option("--by", "ATTRIBUTE[:with=VALUE]", "Also score each slice. Repeatable.")]
Meta = Annotated[list[str] | None, option("--meta", "KEY=VALUE", "A fact for the table. Repeatable.")]
Draws = Annotated[int, option("--bootstrap", "N", "Draws for the intervals; 0 skips them.")]
Seed = Annotated[int, option("--bootstrap-seed", "N", "Only results with one seed are tested against each other.")]
Results = Annotated[Path, option("--results", "DIR", "The folder of stored results.")]
Replace = Annotated[bool, option("--replace", None, "Overwrite other predictions stored under the same name.")]
Plugins = Annotated[list[Path] | None, option("--plugin", "FILE.py", "Load a plugin from a file. Repeatable.")]
Cache = Annotated[Path | None, option("--cache", "DIR", "Default: $VADBOARD_CACHE, or the user's cache folder.")]
Workers = Annotated[int, option("--workers", "N", "How many videos to work on at once.")]
Shown = Annotated[list[str] | None, option("--show", "VIDEO", "Draw what was found and missed in it. Repeatable.")]
Budget = Annotated[float, option("--budget", "N", "For --show: the false positives a frame to allow.")]
ShowIn = Annotated[Path, option("--show-in", "DIR", "For --show: where to write.")]
ShowAs = Annotated[str, option("--show-as", "mp4|jpg", "For --show: a video, or a folder of frames.")]
FormatOption = Annotated[Format, typer.Option("--format", case_sensitive=False, help="How to print the results.")]


def parse_meta(pairs: list[str] | None) -> dict[str, str]:
    meta = {}
    for pair in pairs or ():
        key, equals, value = pair.partition("=")
        if not (key.strip() and equals):
            raise InputError(f"--meta {pair} is not KEY=VALUE. Write it as in --meta features=I3D.")
        meta[key.strip()] = value.strip()
    return meta


def parse_show(videos: list[str] | None, budget: float, folder: Path, form: Any) -> "Show | None":
    from vadboard._api.showing import Show

    if not videos and (budget, folder, form) != (Show.budget, DEFAULT_SHOWN, Show.form):
        raise InputError("--budget, --show-in and --show-as are for --show VIDEO. Give that too.")
    return Show(videos, budget, folder, form.lower()) if videos else None
