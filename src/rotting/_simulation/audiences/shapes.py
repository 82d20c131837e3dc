"""The shapes that a simulated person's wear and recovery can take."""

import math
from collections.abc import Callable, Sequence

import numpy as np
from numpy.random import Generator

from rotting._curves import Floats
from rotting._errors import InputError, check_number, quoted, unknown
from rotting._kernels.compiling import kernel

Points = tuple[tuple[float, float], ...]
Wear = str | Sequence[Sequence[float]] | Callable[[float], float]

# The factor on the mean, by dose and strength.
WEAR_SHAPES: dict[str, Callable[[Floats, float], Floats]] = {
    "none": lambda dose, strength: np.ones_like(dose),
    "power": lambda dose, strength: (1 + dose) ** -strength,
    "exponential": lambda dose, strength: np.exp(-strength * dose),
    "hyperbolic": lambda dose, strength: 1 / (1 + strength * dose),
    "capped": lambda dose, strength: np.maximum(0, 1 - strength * np.minimum(dose, 1)),
}
# What is left of a showing, as exponentials: each one's weight, and its rate a half-life.
RECOVERY_SHAPES = {
    "exponential": ((1.0, math.log(2)),),
    # Quick at first, then slow, much as a power law.
    "long-tailed": ((1 / 3, 4.0), (1 / 3, 0.587), (1 / 3, 0.2 * math.log(2) / 1.8)),
    # Hardly at all at first, then quickly.
    "delayed": ((3.0, 1.578), (-3.0, 2 * 1.578), (1.0, 3 * 1.578)),
}

_MOST_POINTS = 1_000
# Wear is tabled evenly in dose / (dose + 3), which reaches every dose and is finest for small ones.
_MIDDLE_DOSE, _STEPS = 3.0, 384
_SHARES = np.minimum(np.arange(_STEPS + 2) / _STEPS, 1 - 0.5 / _STEPS)
_DOSES = _MIDDLE_DOSE * _SHARES / (1 - _SHARES)


def check_shape(name: str, shape: object, known: Sequence[str]) -> str:
    plain = str(shape).strip().lower().replace("_", "-").replace(" ", "-")
    if plain not in known:
        raise unknown(name, str(shape), known)
    return plain


def check_wear(wear: Wear) -> str | Points:
    """A function becomes points, which another process can be sent."""
    if isinstance(wear, str):
        return check_shape("wear", wear, list(WEAR_SHAPES))
    if callable(wear):
        wear = [(dose, wear(dose)) for dose in _DOSES[:-1].tolist()]
    if (
        not isinstance(wear, list | tuple)
        or not 1 <= len(wear) <= _MOST_POINTS
        or not all(isinstance(point, list | tuple) and len(point) == 2 for point in wear)
    ):
        raise InputError(
            f"wear is {quoted(wear)}. Give one of {', '.join(WEAR_SHAPES)}, a function of the "
            f"dose, or up to {_MOST_POINTS:,} points such as [[0, 1], [5, 0.4]]."
        )
    points = sorted(
        (
            check_number("A dose in wear", dose, at_least=0),
            check_number(f"wear's factor at a dose of {dose:g}", factor, at_least=0, at_most=100),
        )
        for dose, factor in wear
    )
    return tuple(points if points[0][0] == 0 else [(0.0, 1.0), *points])


def wear_table(wear: str | Points, strength: float) -> Floats:
    """Points are joined by straight lines, and raised to the power of the strength."""
    if isinstance(wear, str):
        return WEAR_SHAPES[wear](_DOSES, strength)
    return np.asarray(np.interp(_DOSES, *np.transpose(wear)) ** strength)


def draw_wear(
    wear: Wear,
    strength: float | Sequence[float],
    half_life: float | Sequence[float],
    recovery: str,
    count: int,
    generator: Generator,
) -> tuple[Floats, Floats]:
    """`count` tables of wear, each with the rates a day at which the parts of a dose fade."""
    strengths = np.interp(generator.random(count), (0, 1), strength)
    half_lives = np.exp(np.interp(generator.random(count), (0, 1), np.log(half_life)))
    shape, rates = check_wear(wear), np.array([rate for _, rate in RECOVERY_SHAPES[recovery]])
    return np.array([wear_table(shape, each) for each in strengths]), rates / half_lives[:, None]


@kernel
def wear_at(table: Floats, dose: float) -> float:
    place = _STEPS * dose / (dose + _MIDDLE_DOSE)
    below = int(place)
    factor: float = table[below] + (place - below) * (table[below + 1] - table[below])
    return factor
