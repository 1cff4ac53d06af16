"""Fits the GP to the results nearest the iterate, and sets `search.model`."""

import math

import torch
from torch import Tensor

from vbomi_grape.model import Model
from vbomi_grape.search import Search
from vbomi_grape.settings import FullFitSettings, StepFitSettings
from vbomi_grape.stage import Stage, Turn
from vbomi_grape.values import Warp


def _window(search: Search) -> tuple[Tensor, Tensor, Tensor]:
    """The nearest measured points, their values, and the nearest failures."""
    succeeded, failed = search.nearest(search.window)
    return search.points[succeeded], search.values[succeeded], search.points[failed]


def _model(search: Search, warp: Warp, points: Tensor, values: Tensor, failures: Tensor) -> Model:
    gp = search.gp
    return Model(gp.kernel, gp.frame(search.iterate), math.exp(gp.log_noise), warp, points, warp(values), failures)


def squashed_model(search: Search, knee: float) -> Model:
    """With the hyperparameters as they stand."""
    points, values, failures = _window(search)
    return _model(search, Warp.squashing(values, knee), points, values, failures)


class FullFit(Stage):
    """The paper's: every hyperparameter by maximum likelihood, in GPyTorch, on standardised values."""

    uses_autograd = True

    def __init__(self, settings: FullFitSettings) -> None:
        super().__init__()
        self.settings = settings

    def run(self, search: Search, turn: Turn) -> None:
        points, values, failures = _window(search)
        warp = Warp.standardising(values)
        if values.max() > values.min():  # equal values are likeliest under no signal at all
            search.gp.refit(points - search.iterate, warp(values), self.settings.steps, self.settings.least_noise)
        search.model = _model(search, warp, points, values, failures)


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
        settings, gp, posterior = self.settings, search.gp, model.posterior
        inputs = posterior.design.inputs
        in_inputs, in_noise = posterior.likelihood_slopes()
        if gp.shape is None:
            stretch = (inputs * in_inputs).sum(0)
            rate = settings.rate * min(1, len(inputs) / search.domain.dim) ** 2  # few results say little of each axis
        else:
            moment = inputs.T @ in_inputs
            stretch, rate = torch.linalg.vecdot(model.frame.matrix @ moment, model.frame.inverse.T), settings.rate
            gp.shape.copy_(self._turned(gp.shape, moment))

        logs = gp.log_lengthscales
        length = float(logs.mean())
        ratios = (logs - length) * (1 - settings.forgetting) - rate / 2 * _bounded(stretch)

        self.length_stride = self._stride(self.length_stride, -float(stretch.sum()), settings.length_strides)
        self.noise_stride = self._stride(self.noise_stride, in_noise, settings.noise_strides)
        extent = float(torch.linalg.vector_norm(inputs, dim=1).median()) or 1.0
        length += _clip(self.length_stride, *(math.log(share * extent) for share in settings.length_range))
        noise = _clip(gp.log_noise + self.noise_stride, math.log(settings.least_noise), 0)
        gp.assign(ratios + length, noise, posterior.level, posterior.variance)

    def _stride(self, last: float, slope: float, limits: tuple[float, float]) -> float:
        factor = self.settings.stride_growth if last * slope > 0 else self.settings.stride_cut
        return math.copysign(_clip(abs(last) * factor, *limits), slope)

    def _turned(self, shape: Tensor, moment: Tensor) -> Tensor:
        """`shape` after a bounded multiplicative step along `moment`, made symmetric and of unit volume again."""
        slopes, axes = torch.linalg.eigh(moment)
        slopes = slopes - slopes.mean()
        moved = shape @ axes * (slopes * (self.settings.rate / max(1, float(slopes.abs().max())))).exp()
        squares, axes = torch.linalg.eigh(moved @ moved.T)
        logs = squares.log() * ((1 - self.settings.forgetting) / 2)
        turned: Tensor = axes * (logs - logs.mean()).exp() @ axes.T
        return turned


def _bounded(slopes: Tensor) -> Tensor:
    """With mean 0, and a root mean square of at most 1."""
    centred = slopes - slopes.mean()
    return centred / max(1.0, math.sqrt(float(centred.square().mean())))


def _clip(value: float, low: float, high: float) -> float:
    return min(max(value, low), high)
