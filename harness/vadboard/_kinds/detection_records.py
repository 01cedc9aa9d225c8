"""Detections as records in COCO's results form, turned into columns a batch at a time."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import chain
from operator import attrgetter
from typing import Any

import msgspec
import numpy as np

from vadboard._base.arrays import Array, Floats
from vadboard._base.errors import InputError
from vadboard._base.limits import check_values
from vadboard._base.ordering import Coded, Coder
from vadboard._kinds.detections import DetectionRows

_SHAPES = {"bbox": tuple[float, float, float, float], "segmentation": Any, "keypoints": list[float]}
_AT_ONCE = 10_000


def record_type(first: Any) -> type[msgspec.Struct]:
    """As in pycocotools, the first record says which of box, mask and keypoints they all have."""
    shapes = [name for name in _SHAPES if isinstance(first, Mapping) and first.get(name) not in (None, [])] or ["bbox"]
    fields = [("image_id", int | str), ("category_id", int | str), ("score", float)]
    return msgspec.defstruct("Record", [*fields, *((name, _SHAPES[name]) for name in shapes)], gc=False)


def typed_batches(records: Iterable[Any]) -> Iterator[list[Any]]:
    """From plain dicts, which may hold NumPy's numbers and ids such as 7.0."""
    batch, record = [], None
    for number, given in enumerate(records):
        try:
            plain = msgspec.to_builtins(given, enc_hook=lambda value: value.tolist(), builtin_types=(bytes,))
            record = record or record_type(plain)
            batch.append(msgspec.convert(plain, record, strict=False))
        except (msgspec.ValidationError, AttributeError, TypeError) as error:
            raise InputError(f"record {number}: {error}. Correct it.") from error
        if len(batch) == _AT_ONCE:
            yield batch
            batch = []
    yield batch


def rows_of_records(batches: Iterable[Sequence[Any]]) -> DetectionRows:
    """Each batch holds instances of one `record_type`."""
    images, classes = Coder(), Coder()
    parts: dict[str, list[Array]] = {}
    masks: list[Any] = []
    total = 0
    for batch in filter(None, batches):
        count, has = len(batch), batch[0].__struct_fields__
        columns: dict[str, Array] = {
            "images": images.encode(map(attrgetter("image_id"), batch), count),
            "classes": classes.encode(map(attrgetter("category_id"), batch), count),
            "scores": np.fromiter(map(attrgetter("score"), batch), np.float64, count),
        }
        if "bbox" in has:
            numbers = chain.from_iterable(map(attrgetter("bbox"), batch))
            columns["boxes"] = np.fromiter(numbers, np.float64, 4 * count).reshape(-1, 4)
        if "keypoints" in has:
            columns["keypoints"] = _keypoints(batch, total, parts.get("keypoints"))
        if "segmentation" in has:
            masks += map(attrgetter("segmentation"), batch)
        for name, column in columns.items():
            parts.setdefault(name, []).append(column)
        check_values(7 * (total := total + count))
    joined = {name: np.concatenate(parts.pop(name)) for name in list(parts)}
    none = np.empty(0, np.int64)
    return DetectionRows(
        images=Coded(list(images), joined.get("images", none)),
        classes=Coded(list(classes), joined.get("classes", none)),
        scores=joined.get("scores", np.empty(0)),
        boxes=joined.get("boxes") if total else np.empty((0, 4)),
        masks=masks or None,
        keypoints=joined.get("keypoints"),
        where=lambda row: f"record {row}",
    )


def _keypoints(batch: Sequence[Any], before: int, earlier: list[Array] | None) -> Floats:
    numbers = earlier[0][0].size if earlier else len(batch[0].keypoints)
    for place, record in enumerate(batch):
        if len(record.keypoints) != numbers or numbers % 3:
            raise InputError(
                f"record {before + place}: it has {len(record.keypoints)} numbers for its keypoints. "
                "Give x, y and a confidence for each point, and the same points in every record."
            )
    return np.array([record.keypoints for record in batch]).reshape(len(batch), -1, 3)
