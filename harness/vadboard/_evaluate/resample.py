"""Asks the tallies for the value, the bootstrap draws and the leave-one-out values."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from vadboard._base.arrays import Floats, Ints
from vadboard._contracts.tally import MAX_WEIGHT_BYTES, join_outputs
from vadboard._evaluate.scopes import Scope
from vadboard._evaluate.tallies import Tallied
from vadboard._inference import draw_weights


class Resampled(NamedTuple):
    draws: Floats
    leave_one_out: Floats
    per_unit: Floats
    """Empty for slices and for blocks."""


def point_values(tallied: Sequence[Tallied], units: Ints) -> list[dict[str, float | None]]:
    """Each metric's outputs with every item in unit 0 counted once. One unit lets a tally take short cuts."""
    once = np.ones((1, 1), np.int64)
    asked = [one.tally.by(units) for one in tallied]
    found = (one.checked(values(once), 1) for one, values in zip(tallied, asked, strict=True))
    return [
        {name: None if is_void or np.isnan(value[0]) else float(value[0]) for name, value in own.items()}
        for own, (_, is_void) in zip(found, (one.unscored(np.flatnonzero(units >= 0)) for one in tallied), strict=True)
    ]


def resample(tallied: Sequence[Tallied], scope: Scope) -> list[dict[str, Resampled]]:
    asked = [one.tally.by(scope.units.of_item) for one in tallied]
    parts: list[list[dict[str, Floats]]] = [[] for _ in tallied]
    # Every metric gets the same chunk in turn, so that those that share counts compute them once.
    for weights in _weight_chunks(scope):
        weights.flags.writeable = False
        for one, values, own in zip(tallied, asked, parts, strict=True):
            own.append(one.checked(values(weights), len(weights)))
    cuts = [scope.bootstrap.draws, scope.bootstrap.draws + scope.units.count]
    return [{name: Resampled(*np.split(row, cuts)) for name, row in join_outputs(own).items()} for own in parts]


def _weight_chunks(scope: Scope) -> Iterator[Ints]:
    count, draws = scope.units.count, scope.bootstrap.draws
    at_once = MAX_WEIGHT_BYTES // (8 * count)
    for first in range(0, draws, at_once):
        yield draw_weights(count, range(first, min(first + at_once, draws)), scope.bootstrap.seed)
    alone = np.eye(count, dtype=np.int64)
    yield 1 - alone
    if scope.slice is None and scope.units.names is not None:
        yield alone
