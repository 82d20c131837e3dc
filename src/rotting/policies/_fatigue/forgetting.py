"""What `fatigue` drops when a person is forgotten."""

from rotting._curves import Floats

# The mean of fewer numbers may give one of them away.
_ANONYMOUS_COUNT = 100


def forget_numbers(scale: Floats) -> None:
    """Clear the count, mean and variance of each field that may tell one person's number."""
    count, _, variance = scale.T
    scale[(count < _ANONYMOUS_COUNT) | (variance == 0.0)] = 0.0
