"""Score maps, left on disk."""

from collections.abc import Mapping
from pathlib import Path

from vadboard.plugin import REGIONS, STACK_EXTENSIONS, Reader, Stack, Tracks, find_stacks
from vadboard_plugins.readers.unknown import Unknown, without_unknown


class ScoreMaps(Reader):
    """Each video's array of (frames, height, width) in .npz or .h5, or a folder with one such file or .npy a video."""

    kind = REGIONS
    extensions = STACK_EXTENSIONS

    unknown: Unknown = "refuse"

    def read(self, path: Path, truth: Tracks) -> Mapping[str, Stack]:
        return without_unknown(find_stacks(path), truth, self.unknown)
