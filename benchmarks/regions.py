"""RBDC and TBDC against a recount at every threshold. Prints a table of docs/speed.md."""

import sys
import tempfile
from pathlib import Path

import cv2
import h5py
import numpy as np

import vadboard
from timing import SHARED, VADBOARD, calls, heading, processes, report

sys.path += [str(Path(__file__).parents[1] / "tests"), str(SHARED / "tools")]
from make_inputs import shanghaitech

from region_recounts import box_points, criteria, map_points

STREET_SCENE_FRAMES = 146_410
VIDEOS, FRAMES, PEER_FRAMES = 4, 30, 3


def boxes(folder: Path) -> None:
    labels = SHARED / "data/shanghaitech/labels"
    shanghaitech(folder, np.random.RandomState([0, 1]))

    def recount() -> dict[str, float]:
        videos = []
        for path in sorted((labels / "tracks").iterdir()):
            regions, found = (np.loadtxt(file, delimiter=",", ndmin=2) for file in (path, folder / "boxes" / path.name))
            regions[:, 4:6] += 1
            found[:, 3:5] += 1
            videos.append((len(np.load(labels / f"test_frame_mask/{path.stem}.npy")), regions, found))
        return criteria(box_points(videos))

    reader = "video-boxes:columns=[frame,x0,y0,x1,y1,score],inclusive=true"
    options = ["--data", labels, "--reader", reader, "-m", "rbdc", "-m", "tbdc", "--results", folder / "results"]
    (ours,), (peer,) = (
        processes([VADBOARD, "score", "shanghaitech", folder / "boxes", *options]),
        calls(recount, repeats=1),
    )
    what = "Boxes: `score` with 1,000 draws, times faster than the recount with none"
    report(what, peer / ours.seconds, f"{ours.seconds:.2f} s, {peer:.1f} s", at_least=8)


def made_maps(random: np.random.Generator, noise: float) -> tuple[np.ndarray, np.ndarray]:
    """Smooth hills with noise on top, and a true region in every other frame."""
    regions = np.array([[0, frame, 300 + 9 * frame, 200, 380 + 9 * frame, 360] for frame in range(0, FRAMES, 2)])
    maps = np.array(
        [
            cv2.resize(random.random((18, 32), np.float32), (1280, 720), interpolation=cv2.INTER_CUBIC)
            for _ in range(FRAMES)
        ]
    )
    for _, frame, x0, y0, x1, y1 in regions:
        maps[frame, y0:y1, x0:x1] += 0.5
    return regions, maps + noise * random.standard_normal(maps.shape, np.float32)


def maps(folder: Path, name: str, noise: float) -> None:
    random = np.random.default_rng(0)
    videos = {f"v{number}": made_maps(random, noise) for number in range(VIDEOS)}
    (folder / name).mkdir()
    with h5py.File(folder / f"{name}.h5", "w") as file:
        for video, (regions, scores) in videos.items():
            np.savetxt(folder / name / f"{video}.txt", regions, "%d", ",")
            file[video] = scores
    (folder / name / "frame_counts.txt").write_text("".join(f"{video} {FRAMES}\n" for video in videos))
    regions, scores = videos["v0"]
    few = [(PEER_FRAMES, regions[regions[:, 1] < PEER_FRAMES], scores[:PEER_FRAMES])]
    thresholds = np.linspace(scores.min(), scores.max(), 256, dtype=np.float32)
    dataset, path = "tracks:inclusive=false,size=[1280,720]", folder / f"{name}.h5"

    def score() -> None:
        vadboard.score(dataset, path, data=folder / name, metrics=["rbdc", "tbdc"], results=None, workers=2)

    score()  # numba compiles once for an installation
    ours, peer = calls(score, lambda: map_points(few, thresholds), repeats=3)
    ours, peer = ours / (VIDEOS * FRAMES), peer / PEER_FRAMES
    command = [VADBOARD, "score", dataset, path, "--data", folder / name, "-m", "rbdc", "--results", folder / "r"]
    (whole,) = processes([*command, "--workers", 2], repeats=1)
    detail = (
        f"{1000 * ours:.0f} ms and {1000 * peer:.0f} ms a frame; Street Scene would take "
        f"{STREET_SCENE_FRAMES * ours / 60:.0f} minutes; "
        f"{whole.megabytes:.0f} MB for {path.stat().st_size / 1e6:.0f} MB of maps"
    )
    report(f"{name.title()} maps, 2 workers: times faster than OpenCV on each level", peer / ours, detail, at_least=4)


if __name__ == "__main__":
    heading()
    with tempfile.TemporaryDirectory() as scratch:
        boxes(Path(scratch))
        maps(Path(scratch), "smooth", 0)
        maps(Path(scratch), "noisy", 0.1)
