"""How far apart two laws of rewards are."""

import math

from rotting._kernels.compiling import kernel

EDGE = 1e-12


@kernel
def bernoulli_divergence(mean: float, other: float) -> float:
    """Kullback and Leibler's. Means are first drawn in to just inside 0 and 1."""
    mean, other = min(max(mean, EDGE), 1.0 - EDGE), min(max(other, EDGE), 1.0 - EDGE)
    return mean * math.log(mean / other) + (1.0 - mean) * math.log((1.0 - mean) / (1.0 - other))
