"""Random numbers addressed by a key and a position, so that no generator has to be carried.

Pull n of an arm then gets the same reward under every policy, and a live decision's draws
depend only on the seed and its number. The bits are SplitMix64's (Steele, Lea and Flood 2014);
normals and gammas are by Marsaglia and Tsang's two methods of 2000.
"""

import math

import numpy as np

from rotting._curves import Floats, Ints
from rotting._kernels.compiling import kernel, large_kernel

Bits = np.uint64

_STRIDE = np.uint64(0x9E3779B97F4A7C15)
_LAYERS = 256
_TAIL_START = 3.6541528853610088
_LAYER_AREA = 4.928673233974658e-3


def _ziggurat_edges() -> Floats:
    edges = [_LAYER_AREA / math.exp(-(_TAIL_START**2) / 2), _TAIL_START]
    while len(edges) < _LAYERS:
        height = _LAYER_AREA / edges[-1] + math.exp(-(edges[-1] ** 2) / 2)
        edges.append(math.sqrt(-2 * math.log(height)))
    return np.array([*edges, 0.0])


_EDGES = _ziggurat_edges()
_HEIGHTS = np.exp(-(_EDGES**2) / 2)


def keys(seed: int, stream: int, count: int) -> Ints:
    """Unrelated keys for one stream of a seed, such as one run."""
    sequence = np.random.SeedSequence(seed, spawn_key=(stream,))
    return sequence.generate_state(count, np.uint64).view(np.int64)


@kernel
def random_bits(key: int | Bits, position: int) -> Bits:
    """64 random bits. They can serve as the key of further draws."""
    bits = np.uint64(key) + (np.uint64(position) + np.uint64(1)) * _STRIDE
    bits = (bits ^ (bits >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    bits = (bits ^ (bits >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return bits ^ (bits >> np.uint64(31))


@kernel
def key_for(bits: Bits, position: int) -> int:
    """A key whose draw at this position depends on the bits alone."""
    return int(np.int64(bits - np.uint64(position) * _STRIDE))


@kernel
def uniform(bits: Bits) -> float:
    """A number strictly between 0 and 1."""
    return (float(np.int64(bits >> np.uint64(12))) + 0.5) * 2.0**-52


@kernel
def _ziggurat_point(bits: Bits) -> tuple[np.uint64, float]:
    layer = bits & np.uint64(_LAYERS - 1)
    return layer, (2.0 * uniform(bits) - 1.0) * _EDGES[layer]


@kernel
def normal(bits: Bits) -> float:
    layer, point = _ziggurat_point(bits)
    if abs(point) < _EDGES[layer + np.uint64(1)]:
        return point
    return _normal_at_the_edge(bits)


@large_kernel
def _normal_at_the_edge(bits: Bits) -> float:
    while True:
        layer, point = _ziggurat_point(bits)
        above = layer + np.uint64(1)
        if abs(point) < _EDGES[above]:
            return point
        if layer == 0:
            while True:
                excess = -math.log(uniform(random_bits(bits, 0))) / _TAIL_START
                if -2.0 * math.log(uniform(random_bits(bits, 1))) > excess * excess:
                    return math.copysign(_TAIL_START + excess, point)
                bits = random_bits(bits, 2)
        rise = uniform(random_bits(bits, 0)) * (_HEIGHTS[above] - _HEIGHTS[layer])
        if _HEIGHTS[layer] + rise < math.exp(-point * point / 2):
            return point
        bits = random_bits(bits, 2)


@kernel
def gamma(bits: Bits, shape: float) -> float:
    """A gamma variate of scale 1. The shape must be at least 1."""
    centre = shape - 1.0 / 3.0
    step = 1.0 / math.sqrt(9.0 * centre)
    while True:
        deviate = normal(bits)
        root = 1.0 + step * deviate
        if root > 0.0:
            cube, square = root * root * root, deviate * deviate
            chance = uniform(random_bits(bits, 3))
            if chance < 1.0 - 0.0331 * square * square or math.log(chance) < square / 2 + centre * (
                1.0 - cube + math.log(cube)
            ):
                return centre * cube
        bits = random_bits(bits, 4)


@kernel
def beta(key: Bits, position: int, ones: float, zeros: float) -> float:
    """A beta variate. Both shapes must be at least 1."""
    successes = gamma(random_bits(key, 2 * position), ones)
    return successes / (successes + gamma(random_bits(key, 2 * position + 1), zeros))
