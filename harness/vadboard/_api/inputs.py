"""Turns the arguments that several commands share into checked values."""

import os
import unicodedata
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any

from vadboard._base.errors import InputError
from vadboard._evaluate.benchmark import Benchmark, locate
from vadboard._evaluate.plan import Plan, Specs, build_metrics, build_steps, each_spec
from vadboard._kinds.kind import Alignment
from vadboard._registry.cards import choose_dataset
from vadboard._registry.registry import Registry
from vadboard._registry.spec import SpecLike

PathLike = str | Path
Order = str | Path | Sequence[str] | None
_LONGEST_NAME = 200


def each_text(given: PathLike | Iterable[PathLike]) -> list[str]:
    return [str(given)] if isinstance(given, str | Path) else [str(one) for one in given]


def make_plan(
    registry: Registry,
    dataset: SpecLike,
    data: PathLike | None,
    videos: PathLike | None,
    metrics: Specs,
    steps: Specs,
    post: Specs,
) -> Plan:
    """Every spec is checked before any label is read."""
    choice = choose_dataset(registry, dataset)
    asked = each_spec(metrics)
    built = build_metrics(registry, asked or choice.card.metrics)
    if not built:
        raise InputError(f"{choice.name} has no default metrics. Name some with -m.")
    protocol_steps, post_steps = build_steps(registry, steps), build_steps(registry, post)
    return Plan(Benchmark(choice, locate(choice, data, videos)), built, not asked, protocol_steps, post_steps)


def make_alignment(order: Order, stride: int | None, stretch: bool, pad: Sequence[int], negate: bool) -> Alignment:
    if not isinstance(pad, Sequence) or len(pad) != 2:
        raise InputError("--pad takes two counts of frames, FIRST,LAST, such as 8,7.")
    given: Any = order
    if isinstance(order, str | Path):
        given = "sorted" if order == "sorted" else Path(order).expanduser()
    elif order is not None:
        given = tuple(map(str, order))
    return Alignment(given, None if stride is None else int(stride), stretch, (int(pad[0]), int(pad[1])), negate)


def named_predictions(given: PathLike | Iterable[PathLike] | Mapping[str, Any]) -> dict[str, Any]:
    """Each model's path, or its predictions themselves, by name."""
    if isinstance(given, Mapping):
        pairs = [(name, Path(one).expanduser() if isinstance(one, str | Path) else one) for name, one in given.items()]
    else:
        pairs = [_name_and_path(one) for one in ([given] if isinstance(given, str | Path) else given)]
    for _, source in pairs:
        if isinstance(source, Path) and not os.path.exists(source):
            raise InputError(f"{source} does not exist. Check the path.")
    return checked_names(pairs)


def checked_names(pairs: Sequence[tuple[str, Any]]) -> dict[str, Any]:
    if not pairs:
        raise InputError("no predictions were given. Name at least one file.")
    named: dict[str, Any] = {}
    for given, source in pairs:
        name = unicodedata.normalize("NFC", str(given)).strip()
        if not name or ":" in name or not name.isprintable() or len(name) > _LONGEST_NAME:
            raise InputError(
                f"{name!r:.60} cannot be a model's name: it must be 1 to {_LONGEST_NAME} printable characters "
                "with no colon. Give one as NAME=PATH."
            )
        if name.casefold() in map(str.casefold, named):
            raise InputError(f"two inputs are named {name}, letter case aside. Name them apart, as NAME=PATH.")
        named[name] = source
    return named


def _name_and_path(given: object) -> tuple[str, Path]:
    if not isinstance(given, str | Path):
        raise InputError("predictions in memory need a model's name: pass {'mine': predictions}.")
    text = str(given)
    name, equals, rest = text.partition("=")
    if equals and not os.path.exists(text):
        if not rest:
            raise InputError(f"{text} has no path after the =. Write NAME=PATH.")
        return name, Path(rest).expanduser()
    path = Path(text).expanduser()
    return (path.resolve().name if os.path.isdir(path) else path.stem), path
