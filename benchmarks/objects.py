"""COCO mAP, whole process, beside four other evaluators. Prints a table of docs/speed.md; takes 10 minutes."""

import compileall
import json
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np
from pycocotools import mask

from timing import SHARED, VADBOARD, heading, processes, report

ROOT = Path(__file__).parents[1]
FAST_PEERS = ("ultrafast_pycocotools", "hotcoco")


def generated(folder: Path, images: int) -> Path:
    subprocess.run([sys.executable, SHARED / "tools/make_coco_like.py", folder, "--images", str(images)], check=True)
    return folder


def saved(folder: Path, truth: dict, detections: list[dict]) -> Path:
    folder.mkdir()
    (folder / "gt.json").write_text(json.dumps(truth))
    (folder / "dt_0.json").write_text(json.dumps(detections))
    return folder


def dense(folder: Path) -> Path:
    """Shelves: 1,000 images of 150 objects of one class, and two detections for each."""
    random, objects, detections = np.random.default_rng(0), [], []
    for image in range(1000):
        for box in np.hstack([random.uniform(0, 900, (150, 2)), random.uniform(20, 110, (150, 2))]).round(1):
            place = {"image_id": image, "category_id": 1}
            objects.append(
                {**place, "id": len(objects) + 1, "bbox": box.tolist(), "area": box[2] * box[3], "iscrowd": 0}
            )
            for spread in (0.05, 0.2):
                found = np.abs(box + random.normal(0, spread, 4) * np.tile(box[2:], 2)).round(1)
                detections.append(
                    {**place, "bbox": found.tolist(), "score": round(random.uniform(0, 1 - 2 * spread), 5)}
                )
    images = [{"id": image, "width": 1024, "height": 1024} for image in range(1000)]
    truth = {"info": {}, "images": images, "categories": [{"id": 1, "name": "item"}], "annotations": objects}
    return saved(folder, truth, detections)


def with_masks(folder: Path, boxes: Path) -> Path:
    """Each box becomes the ellipse inside it: a polygon for the truth, run lengths for detections."""
    truth, detections = (json.loads((boxes / name).read_text()) for name in ("gt.json", "dt_0.json"))
    sizes = {image["id"]: (image["height"], image["width"]) for image in truth["images"]}
    turn = np.linspace(0, 2 * np.pi, 12, endpoint=False)
    circle = (1 + np.column_stack([np.cos(turn), np.sin(turn)])) / 2
    for row in (*truth["annotations"], *detections):
        row["segmentation"] = [(row["bbox"][:2] + circle * row["bbox"][2:]).round(1).ravel().tolist()]
    for row in detections:
        (runs,) = mask.frPyObjects(row["segmentation"], *sizes[row["image_id"]])
        row["segmentation"] = {"size": runs["size"], "counts": runs["counts"].decode()}
    return saved(folder, truth, detections)


def ours(folder: Path, draws: int = 0, metric: str = "coco") -> list[object]:
    options = [
        "--data",
        folder / "gt.json",
        "-m",
        metric,
        "--bootstrap",
        draws,
        "--results",
        folder / f"results-{draws}",
    ]
    return [VADBOARD, "score", "coco", folder / "dt_0.json", *options]


def peer(package: str, folder: Path, shape: str = "bbox") -> list[object]:
    return [
        sys.executable,
        Path(__file__).with_name("coco_peer.py"),
        package,
        folder / "gt.json",
        folder / "dt_0.json",
        shape,
    ]


def against_the_fastest(what: str, folder: Path, metric: str, shape: str, repeats: int, target: float | None) -> float:
    commands = ours(folder, 0, metric), *(peer(package, folder, shape) for package in FAST_PEERS)
    printed = [
        subprocess.check_output(list(map(str, command)), stderr=subprocess.DEVNULL)
        for command in ([*commands[0], "--format", "json"], commands[1])
    ]
    values = [
        -1 if one["value"] is None else one["value"] for one in json.loads(printed[0])["results"][0]["metrics"].values()
    ]
    np.testing.assert_allclose(values, json.loads(printed[1].splitlines()[-1]), atol=1e-12)
    own, *others = processes(*commands, repeats=repeats)
    times = ", ".join(f"{package} {cost.seconds:.2f} s" for package, cost in zip(FAST_PEERS, others, strict=True))
    ratio = own.seconds / min(cost.seconds for cost in others)
    report(
        f"{what}, over the fastest peer", ratio, f"{own.seconds:.2f} s, {own.megabytes:.0f} MB; {times}", at_most=target
    )
    if target:
        report(
            "Its peak memory, MB",
            own.megabytes,
            f"the peers: {', '.join(f'{c.megabytes:.0f}' for c in others)}",
            at_most=250,
        )
    return own.seconds


def main(scratch: Path) -> None:
    for package in ("harness", "datasets", "plugins"):  # as an installation does, and the peers' did
        compileall.compile_dir(ROOT / package, quiet=1)
    usual = generated(scratch / "usual", 5000)
    against_the_fastest("Boxes with no draws", usual, "coco", "bbox", 11, 1.25)
    drawn, slow, faster = processes(
        ours(usual, 1000), peer("pycocotools", usual), peer("faster_coco_eval", usual), repeats=1
    )
    detail = f"{drawn.seconds:.1f} s; pycocotools {slow.seconds:.0f} s, faster_coco_eval {faster.seconds:.1f} s"
    report(
        "Twelve figures with 1,000 draws, over pycocotools with none",
        drawn.seconds / slow.seconds,
        detail,
        at_most=0.25,
    )
    against_the_fastest("150 objects an image", dense(scratch / "dense"), "coco", "bbox", 5, None)
    against_the_fastest(
        "Masks, 1,000 images",
        with_masks(scratch / "masks", generated(scratch / "few", 1000)),
        "coco-segm",
        "segm",
        5,
        None,
    )
    small, large = processes(ours(usual), ours(generated(scratch / "large", 50_000)), repeats=3)
    detail = f"{large.seconds:.1f} s, {large.megabytes:.0f} MB"
    report("Time for ten times the images", large.seconds / small.seconds, detail, at_most=13)


if __name__ == "__main__":
    heading()
    with tempfile.TemporaryDirectory() as folder:
        main(Path(folder))
