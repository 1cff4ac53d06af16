"""Neighbouring pixels tend to have like slopes, so a probe that moves them together learns more."""

import math

import numpy as np


def tiled(noise: np.ndarray, tiles: float, rng: np.random.Generator) -> np.ndarray:
    """Pictures of noise, (..., height, width), in about so many square tiles each. Their grid is shifted at random."""
    side = max(1.0, math.sqrt(noise[0].size / tiles))
    rows, columns = (
        (np.arange(length) / side + rng.random()).astype(int).clip(max=length - 1) for length in noise.shape[-2:]
    )
    return noise[..., rows[:, None], columns]
