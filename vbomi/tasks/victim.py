"""The network under attack. It is trained on first use, and kept in the user's cache folder."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
import torch
from platformdirs import user_cache_path
from torch import Tensor, nn

from vbomi.tables.writing import replacing
from vbomi.tasks.images import HELD_OUT, Images

EPOCHS, BATCH, RATE = 8, 64, 2e-3


class Victim(NamedTuple):
    network: nn.Module
    images: Tensor  # the held-out ones that it reads correctly
    labels: Tensor


class Classifier(nn.Module):
    def __init__(self, channels: int, side: int) -> None:
        super().__init__()
        self.convolutions = nn.ModuleList([nn.Conv2d(channels, 16, 3, padding=1), nn.Conv2d(16, 32, 3, padding=1)])
        self.head = nn.Sequential(nn.Flatten(), nn.Linear(32 * (side // 4) ** 2, 64), nn.ReLU(), nn.Linear(64, 10))

    def forward(self, images: Tensor) -> Tensor:
        features = images - 0.5
        for convolution in self.convolutions:
            features = nn.functional.max_pool2d(convolution(features).relu(), 2)
        logits: Tensor = self.head(features)
        return logits


def trained(name: str, shape: tuple[int, ...], load: Callable[[], Images]) -> Victim:
    cache = user_cache_path("vbomi", ensure_exists=True) / f"victim_{name}.npz"
    with torch.random.fork_rng(devices=[]):
        torch.default_generator.manual_seed(0)
        network = Classifier(shape[0] if len(shape) == 3 else 1, shape[-1]).float()
        if not cache.exists():
            held_out = _train(network, load())
            with replacing(cache) as draft, draft.open("wb") as file:
                arrays = {name: tensor.numpy() for name, tensor in {**network.state_dict(), **held_out}.items()}
                np.savez(file, allow_pickle=False, **arrays)
    with np.load(cache) as archive:
        saved = {name: torch.from_numpy(array) for name, array in archive.items()}
    images, labels = saved.pop("images"), saved.pop("labels")
    network.requires_grad_(False).load_state_dict(saved)
    correct = network(images).argmax(1) == labels
    return Victim(network, images[correct], labels[correct])


@torch.enable_grad()
def _train(network: nn.Module, source: Images) -> dict[str, Tensor]:
    """Returns the images that were held out."""
    images, labels = torch.from_numpy(source.pixels).float() / 255, torch.from_numpy(source.labels).long()
    optimizer = torch.optim.Adam(network.parameters(), RATE)
    for _ in range(EPOCHS):
        for batch in (HELD_OUT + torch.randperm(len(labels) - HELD_OUT)).split(BATCH):
            loss = nn.functional.cross_entropy(network(images[batch]), labels[batch])
            optimizer.zero_grad()
            loss.backward()
            optimizer.step()
    return {"images": images[:HELD_OUT], "labels": labels[:HELD_OUT]}
