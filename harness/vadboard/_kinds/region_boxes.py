"""Predicted regions as scored boxes."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from vadboard._base.arrays import Floats, Ints, as_floats, digest
from vadboard._base.boxes import box_iou, pairs_with_equal_keys
from vadboard._base.errors import InputError, blame, counted, listed
from vadboard._base.notes import note
from vadboard._kinds.kind import Alignment
from vadboard._kinds.tracks import BoxRows, Tracks


@dataclass(frozen=True, eq=False)
class Boxes:
    """A row for each detection, in the order of their frames, which are counted as in `Tracks`."""

    frames: Ints
    corners: Floats
    scores: Floats

    def overlaps(self, truth: Tracks) -> Iterator[tuple[Ints, Ints, Floats]]:
        """The region, detection and IoU of all pairs that share a frame, some at a time."""
        for regions, detections in pairs_with_equal_keys(truth.frames, self.frames):
            yield regions, detections, box_iou(truth.corners[regions], self.corners[detections])

    def frame_scores(self, truth: Tracks) -> list[Floats]:
        highest = np.full(truth.starts[-1], -np.inf)
        np.maximum.at(highest, self.frames, self.scores)
        return np.split(highest, truth.starts[1:-1])

    def select(self, truth: Tracks, videos: Ints) -> "Boxes":
        rows, frames = truth.rows_of(videos, self.frames)
        return Boxes(frames, self.corners[rows], self.scores[rows])

    @property
    def digest(self) -> str:
        return digest(self.frames, self.corners, self.scores)


def align_boxes(given: Mapping[str, Any], truth: Tracks, alignment: Alignment) -> Boxes:
    """`given` has BoxRows, or arrays with rows of frame, x0, y0, x1, y1, score, for some of the videos."""
    if unusable := [f"--{option}" for option in alignment.record() if option != "negate"]:
        raise InputError(f"boxes carry their frames' numbers, so {listed(unusable)} does not apply. Leave it out.")
    parts = [np.empty((0, 6))]
    for video, start, length in zip(truth.ids, truth.starts, truth.lengths, strict=False):
        if video in given:
            own = _as_rows(video, given[video])
            if not (finite := np.isfinite(own.values)).all():
                raise InputError(f"{own.where(int(finite.argmin()))}: the score is not finite. Mend what wrote it.")
            scores = -own.values if alignment.negate else own.values
            parts.append(np.column_stack([start + own.checked_frames(video, int(length)), own.corners, scores]))
    if absent := [video for video in truth.ids if video not in given]:
        note(f"Nothing was given for {counted(len(absent), 'video')}, which counts as no detections: {listed(absent)}.")
    rows = np.concatenate(parts) + 0.0  # adding 0 turns -0.0 into 0.0
    rows = rows[np.lexsort(rows.T[::-1])]
    return Boxes(rows[:, 0].astype(np.int64), rows[:, 1:5].copy(), rows[:, 5].copy())


def _as_rows(video: str, given: Any) -> BoxRows:
    if isinstance(given, BoxRows):
        return given
    with blame(video):
        rows = as_floats(given)
        if rows.size and (rows.ndim > 2 or rows.shape[-1:] != (6,)):
            raise InputError(
                f"it has shape {rows.shape}. Give rows of frame, x0, y0, x1, y1, score, "
                "or for every video maps of shape (frames, height, width)."
            )
    rows = rows.reshape(-1, 6)
    return BoxRows(rows[:, 0], rows[:, 1:5], rows[:, 5], lambda row: f"{video}, row {row}")
