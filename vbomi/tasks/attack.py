"""Black-box attacks: change an image by at most `radius` a pixel, until a small CNN misreads it."""

import math
from abc import abstractmethod
from typing import TYPE_CHECKING, Annotated, ClassVar, Literal

from pydantic import Field

from vbomi import fingerprints
from vbomi.space import Named, Real
from vbomi.space.base import Array
from vbomi.tasks.base import Objective, Task
from vbomi.validation import ExistingPath

if TYPE_CHECKING:
    from vbomi.tasks.victim import Victim

Radius = Annotated[float, Field(gt=0, le=1)]


class Attack(Task):
    """The value is the margin: the true class's logit less the best other. The seed picks the held-out image."""

    target: ClassVar[float] = -math.ulp(0.0)  # any margin below 0
    shape: ClassVar[tuple[int, ...]]

    radius: Radius
    tile: Literal[1, 2, 4] = 1  # the side of the squares of pixels that change together

    @abstractmethod
    def victim(self) -> "Victim": ...

    def space(self) -> Named:
        *channels, height, width = self.shape
        return Named({"perturbation": Real(-1, 1, shape=(*channels, height // self.tile, width // self.tile))})

    def objective(self) -> Objective:
        import torch

        network, images, labels = self.victim()
        image, label = images[self.seed % len(images)], labels[self.seed % len(images)]
        darkest, brightest = (image - self.radius).clamp(min=0), (image + self.radius).clamp(max=1)

        @torch.inference_mode()
        def margin(params: dict[str, Array]) -> float:
            # -1 and 1 are the darkest and the brightest that each pixel may become, so no part of the box is flat.
            share = (params["perturbation"].repeat(self.tile, -1).repeat(self.tile, -2) + 1) / 2
            logits = network(torch.lerp(darkest, brightest, torch.from_numpy(share).float())[None])[0]
            return float(logits[label] - logits.index_fill(0, label, -torch.inf).max())

        return margin


class MnistAttack(Attack):
    shape: ClassVar[tuple[int, ...]] = (28, 28)

    radius: Radius = 0.2

    def victim(self) -> "Victim":
        from vbomi.tasks import images, victim

        return victim.trained("mnist", self.shape, images.mnist)


class CifarAttack(Attack):
    shape: ClassVar[tuple[int, ...]] = (3, 32, 32)

    radius: Radius = 8 / 255
    images: ExistingPath | None = None  # cifar-10-binary.tar.gz, or an .npz; by default the former is downloaded

    def victim(self) -> "Victim":
        from vbomi.tasks import images, victim

        name = "cifar" if self.images is None else f"cifar_{fingerprints.of_file(self.images)[:12]}"
        return victim.trained(name, self.shape, lambda: images.cifar(self.images))
