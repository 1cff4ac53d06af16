"""Fits the GP to the results nearest the iterate, and sets `search.model`."""

import math

import torch
from torch import Tensor

from vbomi_grape.frame import Frame
from vbomi_grape.model import Model
from vbomi_grape.progress import inner
from vbomi_grape.search import Search
from vbomi_grape.settings import FullFitSettings, StepFitSettings
from vbomi_grape.stage import Stage, Turn
from vbomi_grape.values import Warp


def _window(search: Search, frame: Frame) -> tuple[Tensor, Tensor, Tensor]:
    """The nearest measured points, their values, and the nearest failures."""
    (succeeded, failed), points = search.nearest(search.window, frame), search.points
    return points.index_select(0, succeeded), search.values.index_select(0, succeeded), points.index_select(0, failed)


def _model(search: Search, frame: Frame, warp: Warp, points: Tensor, values: Tensor, failures: Tensor) -> Model:
    return Model(search.gp.kernel, frame, math.exp(search.gp.log_noise), warp, points, warp(values), failures)


def squashed_model(search: Search, knee: float) -> Model:
    """With the hyperparameters as they stand."""
    points, values, failures = _window(search, frame := search.frame())
    return _model(search, frame, Warp.squashing(values, knee), points, values, failures)


class FullFit(Stage):
    """The paper's: every hyperparameter by maximum likelihood, in GPyTorch, on standardised values."""

    uses_autograd = True

    def __init__(self, settings: FullFitSettings) -> None:
        super().__init__()
        self.settings = settings

    def run(self, search: Search, turn: Turn) -> None:
        points, values, failures = _window(search, search.frame())
        warp = Warp.standardising(values)
        if values.max() > values.min():  # equal values are likeliest under no signal at all
            search.gp.refit(points - search.iterate, warp(values), self.settings.steps, self.settings.least_noise)
        search.model = _model(search, search.frame(), warp, points, values, failures)


class StepFit(Stage):
    """One closed-form likelihood step an iteration, from the factorisation that the other stages use too.

    The overall lengthscale and the noise move by the signs of their slopes (Rprop), and so can follow the
    shrinking window. The lengthscales' ratios and the rotation move slowly, and keep the frame's volume.
    """

    saved = ("length_stride", "noise_stride")

    length_stride: float  # the latest step, with its sign
    noise_stride: float

    def __init__(self, settings: StepFitSettings) -> None:
        super().__init__()
        self.settings = settings
        self.reset()

    def reset(self) -> None:
        self.length_stride = self.settings.length_strides[1]
        self.noise_stride = self.settings.noise_strides[1]

    def run(self, search: Search, turn: Turn) -> None:
        search.model = squashed_model(search, self.settings.knee)
        self._learn(search, search.model)

    def _learn(self, search: Search, model: Model) -> None:
        settings, gp, frame, posterior = self.settings, search.gp, model.frame, model.posterior
        inputs, dim = posterior.design.inputs, search.domain.dim
        in_inputs, in_noise = posterior.likelihood_slopes()
        if (shape := gp.shape) is None:
            stretch = in_inputs.mul_(inputs).sum(0)
            rate = settings.rate * min(1, len(inputs) / dim) ** 2  # few results say little of each axis
        else:
            moment = inputs.T.mm(in_inputs)
            stretch, rate = (frame.matrix.mm(moment) * frame.inverse.T).sum(1), settings.rate
            shape.copy_(self._turned(shape, moment))

        overall = stretch.sum().item()
        self.length_stride = self._stride(self.length_stride, -overall, settings.length_strides)
        self.noise_stride = self._stride(self.noise_stride, in_noise, settings.noise_strides)
        extent = math.sqrt(posterior.design.norms.median().item()) or 1.0
        growth = _clip(self.length_stride, *(math.log(share * extent) for share in settings.length_range))
        noise = _clip(gp.log_noise + self.noise_stride, math.log(settings.least_noise), 0)

        stretch = stretch - overall / dim  # the ratios step along it, by a root mean square of at most `rate` / 2
        step = rate / 2 / max(1.0, math.sqrt(inner(stretch, stretch) / dim))
        logs = gp.log_lengthscales * (1 - settings.forgetting) + (settings.forgetting * math.log(frame.length) + growth)
        gp.assign(logs.add_(stretch, alpha=-step), noise, posterior.level, posterior.variance)

    def _stride(self, last: float, slope: float, limits: tuple[float, float]) -> float:
        factor = self.settings.stride_growth if last * slope > 0 else self.settings.stride_cut
        return math.copysign(_clip(abs(last) * factor, *limits), slope)

    def _turned(self, shape: Tensor, moment: Tensor) -> Tensor:
        """`shape` after a bounded multiplicative step along `moment`, made symmetric and of unit volume again."""
        values, axes = torch.linalg.eigh(moment)
        slopes = _centred(values.tolist())
        rate = self.settings.rate / max(1, *map(abs, slopes))
        moved = shape.mm(axes) * shape.new_tensor([math.exp(rate * slope) for slope in slopes])
        squares, axes = torch.linalg.eigh(moved.mm(moved.T))
        logs, power = _centred([*map(math.log, squares.tolist())]), (1 - self.settings.forgetting) / 2
        turned: Tensor = (axes * shape.new_tensor([math.exp(power * log) for log in logs])).mm(axes.T)
        return turned


def _centred(numbers: list[float]) -> list[float]:
    mean = sum(numbers) / len(numbers)
    return [number - mean for number in numbers]


def _clip(value: float, low: float, high: float) -> float:
    return min(max(value, low), high)
