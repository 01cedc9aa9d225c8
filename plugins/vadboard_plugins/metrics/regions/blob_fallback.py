"""What `blob_kernels` does, without numba. It labels each occupied level afresh, so large maps are slow."""

import cv2
import numpy as np

from vadboard.plugin import Array, Floats


def levels_of(scores: Array, thresholds: Floats) -> Array:
    return np.searchsorted(thresholds, scores, side="right").astype(np.uint16)


def grow(levels: Array, width: int) -> tuple[Array, Array, Array]:
    order = np.argsort(levels, kind="stable")[::-1][: np.count_nonzero(levels)]
    mask = np.zeros(len(levels), np.uint8)
    blob_of_cell, parents, seeds = (np.full(len(levels), -1) for _ in range(3))
    tops, blobs = np.empty(0, np.int64), 0
    for cells in np.split(order, np.flatnonzero(np.diff(levels[order])) + 1):
        mask[cells] = 1
        count, image = cv2.connectedComponents(mask.reshape(-1, width), connectivity=8)
        labels = np.asarray(image, np.int32).ravel()
        has_grown = np.bincount(labels[cells], minlength=count) > 0
        blob_of_label = np.where(has_grown, blobs + np.cumsum(has_grown) - 1, -1)
        blob_of_cell[cells] = blob_of_label[labels[cells]]
        seeds[blob_of_cell[cells]] = cells
        parents[tops] = blob_of_label[labels[seeds[tops]]]
        tops = np.concatenate([tops[parents[tops] < 0], blob_of_label[has_grown]])
        blobs += int(has_grown.sum())
    return blob_of_cell, parents[:blobs], levels[seeds[:blobs]]


def add_to_parents(sums: Floats, parents: Array) -> None:
    totals = [*sums.tolist(), 0.0]
    for blob, parent in enumerate(parents.tolist()):
        totals[parent] += totals[blob]
    sums[:] = totals[:-1]


def own_sums(blob_of_cell: Array, heights: Floats, widths: Floats, blobs: int) -> Floats:
    return np.bincount(blob_of_cell.ravel() + 1, np.outer(heights, widths).ravel(), blobs + 1)[1:].astype(np.float64)
