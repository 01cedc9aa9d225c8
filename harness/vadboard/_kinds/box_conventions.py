"""Notes for boxes that look as if they were written in another convention than they were read in."""

from dataclasses import replace

import numpy as np

from vadboard._base.arrays import Floats
from vadboard._base.notes import note
from vadboard._kinds.region_boxes import Boxes
from vadboard._kinds.tracks import Tracks

_CLOSE_IOU = 0.5
_FEWEST_REGIONS = 5
# Relative boxes may hang over the frame's edge, and `inclusive` adds 1.
_LARGEST_RELATIVE = 2.5


def note_on_convention(boxes: Boxes, truth: Tracks) -> None:
    if not len(boxes.scores):
        note("There are no detections at all.")
    elif boxes.corners.max() <= _LARGEST_RELATIVE < truth.corners.max(initial=np.inf if not len(truth.frames) else 0):
        note(
            "The boxes all lie in the first pixels, so they look relative. If they are, give the reader relative=true."
        )
    elif better := _better_reading(boxes, truth):
        note(better)
    elif (outside := _share_outside(boxes, truth)) > 0.1:
        note(f"{outside:.0%} of the boxes reach far outside their frames. Check their columns, and the frames' size.")


def _other_readings(corners: Floats) -> dict[str, Floats]:
    first, second = corners[:, :2], corners[:, 2:]
    size = second - first
    return {
        "the second corner is a width and a height (w, h)": np.hstack([first, first + second]),
        "the width and height are a second corner (x1, y1)": np.hstack([first, np.maximum(size, first)]),
        "the first corner is the centre (cx, cy)": corners - np.hstack([size, size]) / 2,
        "the centre is the first corner (x0, y0)": corners + np.hstack([size, size]) / 2,
        "x and y are swapped": corners[:, [1, 0, 3, 2]],
    }


def _better_reading(boxes: Boxes, truth: Tracks) -> str:
    """The true regions are the evidence: a wrong reading meets far fewer of them closely than the right one."""
    now = _regions_met(boxes, truth)
    if len(truth.frames) < _FEWEST_REGIONS or now > 1 / 3:
        return ""
    met = {how: _regions_met(replace(boxes, corners=own), truth) for how, own in _other_readings(boxes.corners).items()}
    best = max(met, key=met.__getitem__)
    if met[best] > max(3 * now, now + 0.1):
        return (
            f"Check the boxes' columns. They fit {now:.0%} of the true regions closely, but {met[best]:.0%} if {best}."
        )
    if now < 0.01:
        return (
            "Hardly any box fits a true region closely. Check the columns. If the model saw resized frames, "
            "give the reader their size, as in size=[256,256]."
        )
    return ""


def _regions_met(boxes: Boxes, truth: Tracks) -> float:
    met = sum(len(np.unique(regions[iou >= _CLOSE_IOU])) for regions, _, iou in boxes.overlaps(truth))
    return met / max(1, len(truth.frames))


def _share_outside(boxes: Boxes, truth: Tracks) -> float:
    sizes = np.array([truth.size_of(video) or (np.nan, np.nan) for video in truth.ids])[truth.videos_of(boxes.frames)]
    return float(((boxes.corners[:, 2:] > 1.1 * sizes) | (boxes.corners[:, :2] < -0.1 * sizes)).any(axis=1).mean())
