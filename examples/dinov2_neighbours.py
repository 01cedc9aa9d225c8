"""Scores a frame by how far its strangest patches are from the nearest normal ones, in DINOv2's features.

    pip install torch transformers
    vadboard run ucsd-ped2 examples/dinov2_neighbours.py:Neighbours --data UCSDped2 --every 2

The weights are downloaded from huggingface.co on first use; `backbone=FOLDER` uses a local copy.
"""

from collections.abc import Iterable, Iterator
from itertools import islice

import numpy as np
import torch
from torch.nn import functional
from transformers import AutoModel

from vadboard.plugin import Array, FrameStream, in_batches

IMAGENET_MEAN = torch.tensor([0.485, 0.456, 0.406]).view(1, 3, 1, 1)
IMAGENET_SD = torch.tensor([0.229, 0.224, 0.225]).view(1, 3, 1, 1)


class Neighbours:
    """Cosine distance from DINOv2 patches to their nearest neighbours among those of the training videos."""

    def __init__(
        self,
        backbone: str = "facebook/dinov2-small",
        side: int = 224,
        train_every: int = 10,
        patches: int = 20_000,
        batch: int = 8,
        device: str = "cpu",
    ) -> None:
        self.network = AutoModel.from_pretrained(backbone).eval().to(device)
        self.side, self.train_every, self.patches, self.batch, self.device = side, train_every, patches, batch, device

    def fit(self, videos: Iterable[FrameStream]) -> dict[str, Array]:
        """Keep a uniform sample of the normal patches: those that draw the lowest random keys."""
        random = np.random.default_rng(0)
        self.normal, keys = np.empty((0, self.network.config.hidden_size), np.float32), np.empty(0)
        for frames in videos:
            for features in in_batches(self._features, islice(frames, 0, None, self.train_every), self.batch):
                self.normal = np.concatenate([self.normal, features.cpu().numpy()])
                keys = np.concatenate([keys, random.random(len(features))])
                kept = np.argsort(keys)[: self.patches]
                self.normal, keys = self.normal[kept], keys[kept]
        return {"normal": self.normal}  # cached, and set as self.normal in every worker

    def predict(self, frames: FrameStream) -> Iterator[torch.Tensor]:
        normal = torch.from_numpy(self.normal).to(self.device)

        def strangeness(batch: Array) -> torch.Tensor:
            distances = 1 - (self._features(batch) @ normal.T).amax(dim=2)
            return distances.topk(3, dim=1).values.mean(dim=1)

        return in_batches(strangeness, frames, self.batch)

    @torch.no_grad()
    def _features(self, batch: Array) -> torch.Tensor:
        """From RGB frames to unit vectors of shape (frames, patches, features)."""
        pixels = torch.from_numpy(batch).permute(0, 3, 1, 2) / 255
        pixels = functional.interpolate(pixels, (self.side, self.side), mode="bilinear", antialias=True)
        tokens = self.network(((pixels - IMAGENET_MEAN) / IMAGENET_SD).to(self.device)).last_hidden_state
        return functional.normalize(tokens[:, 1:], dim=2)  # the first token is not a patch
