"""A black-box attack: change a digit by at most `radius` a pixel, until a small CNN misreads it."""

import math
from typing import Annotated, ClassVar

from pydantic import Field

from vbomi.space import Named, Real
from vbomi.space.base import Array
from vbomi.tasks.base import Objective, Task

SIDE = 28


class MnistAttack(Task):
    """The value is the margin: the true class's logit less the best other. The seed picks the held-out digit."""

    target: ClassVar[float] = -math.ulp(0.0)  # any margin below 0

    radius: Annotated[float, Field(gt=0, le=1)] = 0.2

    def space(self) -> Named:
        return Named({"perturbation": Real(-1, 1, shape=(SIDE, SIDE))})

    def objective(self) -> Objective:
        import torch

        from vbomi.tasks.victim import mnist_victim

        network, images, labels = mnist_victim()
        image, label = images[self.seed % len(images)], labels[self.seed % len(images)]
        darkest, brightest = (image - self.radius).clamp(min=0), (image + self.radius).clamp(max=1)

        @torch.inference_mode()
        def margin(params: dict[str, Array]) -> float:
            # -1 and 1 are the darkest and the brightest that each pixel may become, so no part of the box is flat.
            share = (torch.from_numpy(params["perturbation"]).float() + 1) / 2
            logits = network(torch.lerp(darkest, brightest, share)[None])[0]
            return float(logits[label] - logits.index_fill(0, label, -torch.inf).max())

        return margin
