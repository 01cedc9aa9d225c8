"""Where an adapter finds its files."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from fnmatch import fnmatchcase
from functools import cached_property
from pathlib import Path

from vadboard._base.errors import InputError, counted, listed
from vadboard._base.limits import check_values
from vadboard._base.rows import read_rows
from vadboard._base.video_files import VideoFacts, measure_video, video_id, videos_under

_SEARCH_DEPTH = 3


@dataclass(frozen=True)
class Source:
    data: Path
    """What `--data` names: a folder or an annotation file."""
    videos: Path | None = None
    """What `--videos` names."""
    measure: Callable[[Path], VideoFacts] = measure_video

    @property
    def folder(self) -> Path:
        return self.data if self.data.is_dir() else self.data.parent

    def find(self, *patterns: str) -> Path:
        """The file that `--data` names, or else the shallowest match in its folder."""
        found = self.data if self.data.is_file() else self.search(*patterns)
        if found is None:
            raise InputError(f"{self.data} holds no {' or '.join(patterns)}. Point --data at the labels.")
        return found

    def search(self, *patterns: str, depth: int = _SEARCH_DEPTH) -> Path | None:
        """The shallowest file or folder whose name matches, in any letter case. A tie is an error."""
        level = [self.folder]
        for _ in range(depth):
            entries = sorted(entry for folder in level for entry in folder.glob("[!.]*"))
            for pattern in patterns:
                matches = [entry for entry in entries if fnmatchcase(entry.name.lower(), pattern.lower())]
                if len(matches) > 1:
                    raise InputError(f"{listed(matches)} all match {pattern}. Point --data at the one to use.")
                if matches:
                    return matches[0]
            level = [entry for entry in entries if entry.is_dir()]
        return None

    def listed_lengths(self) -> dict[str, int]:
        """The videos and lengths in the data folder's `frame_counts.txt` or `frame_ranges.txt`, if any."""
        path = self.search("frame_counts.txt", "frame_ranges.txt", depth=1)
        if path is None:
            return {}
        rows = read_rows(path)
        width = 1 if "counts" in path.name.lower() else 2
        lengths: dict[str, int] = {}
        for row in rows.records():
            numbers = rows.whole_numbers(row, 1, 1 + width)
            if len(numbers) < width:
                raise InputError(f"{rows.where(row)}: expected `name {'count' if width == 1 else 'first last'}`.")
            length = numbers[0] if width == 1 else numbers[1] - numbers[0] + 1
            if length < 1:
                raise InputError(f"{rows.where(row)}: a video cannot have {length} frames. Correct it.")
            if lengths.setdefault(video_id(row.cells[0]), length) != length:
                raise InputError(f"{rows.where(row)}: {row.cells[0]} has another length above. Keep one.")
        return lengths

    def lengths(self, videos: Iterable[str]) -> dict[str, int]:
        """Each video's number of frames: as listed in the data folder, or else counted in the video."""
        videos = list(videos)
        known = self.listed_lengths() if videos else {}
        lengths = {video: known.get(video_id(video), 0) for video in videos}
        if missing := [video for video in videos if not lengths[video] and not self.find_video(video)]:
            raise InputError(
                f"the length of {counted(len(missing), 'video')} is not known: {listed(missing)}. Put a "
                f"frame_counts.txt (`name count` on each line) in {self.folder}, or give --videos DIR."
            )
        lengths = {video: length or self.facts(video).frames for video, length in lengths.items()}
        check_values(sum(lengths.values()), "frames")
        return lengths

    def video_names(self) -> list[str]:
        """The path, without extension, of every video file and frame folder under the videos' folder."""
        return list(self._videos)

    def find_video(self, video: str) -> Path | None:
        """The file or frame folder whose path ends in this id."""
        matches = self._videos_by_ending.get(video.casefold(), [])
        # Some datasets ship each video both as a file and as frames.
        matches = [path for path in matches if path.is_file()] or matches
        if len(matches) > 1:
            raise InputError(f"{listed(matches)} could each be {video}. Point --videos at the test videos only.")
        return matches[0] if matches else None

    def facts(self, video: str) -> VideoFacts:
        """A video's length, frame rate and size. This decodes it."""
        path = self.find_video(video)
        if path is None:
            raise InputError(f"no video {video} is under {self.videos or self.folder}. Give --videos DIR.")
        if path not in self._facts:
            self._facts[path] = self.measure(path)
        return self._facts[path]

    @cached_property
    def _facts(self) -> dict[Path, VideoFacts]:
        return {}

    @cached_property
    def _videos(self) -> dict[str, list[Path]]:
        return videos_under(self.videos or self.folder)

    @cached_property
    def _videos_by_ending(self) -> dict[str, list[Path]]:
        index: dict[str, list[Path]] = {}
        for name, paths in self._videos.items():
            parts = name.casefold().split("/")
            for first in range(len(parts)):
                index.setdefault("/".join(parts[first:]), []).extend(paths)
        return index
