"""Demos generate data for `vadboard demo` to score."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from vadboard._contracts.component import Component


@dataclass(frozen=True)
class DemoFiles:
    dataset: str
    """A dataset spec that needs no `--data`, such as the path of a card."""
    predictions: Mapping[str, Path] = field(default_factory=dict)
    models: Sequence[str] = ()
    """The specs of models to run, if there are no predictions."""


class Demo(Component):
    def write(self, folder: Path) -> DemoFiles:
        raise NotImplementedError
