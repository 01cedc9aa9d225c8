"""Notes for boxes that look as if they were written in another convention than they were read in."""

from dataclasses import replace

import numpy as np

from vadboard._base.boxes import other_readings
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
    elif fault := _fault_in_labels(truth):
        note(f"Check the labels: {fault}.")
    elif boxes.corners.max() <= _LARGEST_RELATIVE:
        note(
            "The boxes all lie in the first pixels, so they look relative. "
            "Give pixels, or for a file, the reader's relative=true."
        )
    elif better := _better_reading(boxes, truth):
        note(better)
    elif (outside := _share_outside(boxes, truth)) > 0.1:
        note(f"{outside:.0%} of the boxes reach far outside their frames. Check their columns, and the frames' size.")


def _fault_in_labels(truth: Tracks) -> str:
    if not len(truth.frames):
        return ""
    if truth.corners.max() <= _LARGEST_RELATIVE:
        return "the true boxes all lie in the first pixels, so they look relative"
    if (outside := _share_outside(truth, truth)) > 0.1:
        return f"{outside:.0%} of the true boxes reach far outside their frames, as if corners were read as sizes"
    if len(truth.frames) >= _FEWEST_REGIONS and len(np.unique(truth.frames)) < len(truth.track_lengths) / 3:
        return "there are far more tracks than frames with a box, as if those two columns were swapped"
    return ""


def _better_reading(boxes: Boxes, truth: Tracks) -> str:
    """The true regions are the evidence: a wrong reading meets far fewer of them closely than the right one."""
    now = _regions_met(boxes, truth)
    if len(truth.frames) < _FEWEST_REGIONS or now > 1 / 3:
        return ""
    met = {how: _regions_met(replace(boxes, corners=own), truth) for how, own in other_readings(boxes.corners).items()}
    best = max(met, key=met.__getitem__)
    if met[best] > max(3 * now, now + 0.1):
        return (
            f"The boxes fit {now:.0%} of the true regions closely, but {met[best]:.0%} if {best}. "
            "Check their columns, and that the labels are read in the right convention."
        )
    if now < 0.01:
        return (
            "Hardly any box fits a true region closely. Check the columns. If the model saw resized frames, "
            "scale the boxes back, or for a file give the reader their size, as in size=[256,256]."
        )
    return ""


def _regions_met(boxes: Boxes, truth: Tracks) -> float:
    met = sum(len(np.unique(regions[iou >= _CLOSE_IOU])) for regions, _, iou in boxes.overlaps(truth))
    return met / max(1, len(truth.frames))


def _share_outside(boxes: Boxes | Tracks, truth: Tracks) -> float:
    sizes = np.array([truth.size_of(video) or (np.nan, np.nan) for video in truth.ids])[truth.videos_of(boxes.frames)]
    return float(((boxes.corners[:, 2:] > 1.1 * sizes) | (boxes.corners[:, :2] < -0.1 * sizes)).any(axis=1).mean())
