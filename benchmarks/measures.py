"""How two searches are compared."""

from statistics import geometric_mean

import numpy as np

__all__ = ["geometric_mean", "speedup"]


def speedup(ours: np.ndarray, peer: np.ndarray) -> float:
    """Of two best-so-far curves: the evaluations that the peer needs over ours, to reach the worse final value."""
    level = max(ours[-1], peer[-1])
    ours_needs, peer_needs = (1 + np.argmax(curve <= level) for curve in (ours, peer))
    return float(np.clip(peer_needs / ours_needs, 0.1, 10))
