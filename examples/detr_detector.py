"""A pretrained detector for `vadboard run`: DETR, which knows COCO's classes.

    pip install torch transformers timm
    vadboard run coco examples/detr_detector.py:Detr --data instances_val2017.json --images val2017

The weights are downloaded from huggingface.co on first use; `name=FOLDER` uses a local copy.
"""

from typing import Any

import torch
from torch.nn import functional
from transformers import AutoModelForObjectDetection

from vadboard.plugin import DETECTIONS, Array

IMAGENET_MEAN = torch.tensor([0.485, 0.456, 0.406]).view(1, 3, 1, 1)
IMAGENET_SD = torch.tensor([0.229, 0.224, 0.225]).view(1, 3, 1, 1)


class Detr:
    """Each of DETR's 100 queries as a box, with its likeliest class."""

    yields = DETECTIONS

    def __init__(self, name: str = "facebook/detr-resnet-50", side: int = 800, device: str = "cpu") -> None:
        self.network = AutoModelForObjectDetection.from_pretrained(name).eval().to(device)
        self.side, self.device = side, device

    @torch.no_grad()
    def __call__(self, image: Array) -> dict[str, Any]:
        height, width = image.shape[:2]
        scale = min(self.side / min(height, width), 5 / 3 * self.side / max(height, width))
        pixels = torch.from_numpy(image).permute(2, 0, 1)[None] / 255
        pixels = functional.interpolate(pixels, scale_factor=scale, mode="bilinear", antialias=True)
        found = self.network(((pixels - IMAGENET_MEAN) / IMAGENET_SD).to(self.device))
        scores, labels = found.logits[0].softmax(dim=1)[:, :-1].max(dim=1)  # the last class is "nothing"
        centres, sizes = found.pred_boxes[0].cpu().split(2, dim=1)
        corners = torch.cat([centres - sizes / 2, centres + sizes / 2], dim=1) * torch.tensor([width, height] * 2)
        # Names rather than numbers, so that any dataset with these classes will do.
        names = [self.network.config.id2label[label] for label in labels.tolist()]
        return {"boxes": corners, "scores": scores, "labels": names}
