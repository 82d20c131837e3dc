"""Arithmetic for counts of pulls that may be far too large for a float."""

import decimal
import math
from collections.abc import Iterator
from contextlib import contextmanager
from decimal import Decimal
from fractions import Fraction

from rotting._errors import InputError

INFINITY = Decimal("Infinity")
ZERO, HALF, ONE = Decimal(0), Decimal("0.5"), Decimal(1)

# Counts are exact up to this many digits, and rounded up to it beyond.
EXACT_DIGITS = 30
# Writing out a longer int would take seconds.
MOST_DIGITS = 1_000_000
# Differences below this share are the working precision's own noise.
NOISE = Decimal("1e-48")


def _context(digits: int, rounding: str = decimal.ROUND_HALF_EVEN) -> decimal.Context:
    traps = [decimal.Overflow, decimal.InvalidOperation, decimal.DivisionByZero]
    return decimal.Context(digits, rounding, decimal.MIN_EMIN, decimal.MAX_EMAX, traps=traps)


class UndecidedError(InputError):
    """The answer is out of reach. The message says how far the search went, and what it saw.

    >>> import rotting
    >>> issubclass(rotting.theory.UndecidedError, rotting.RottingError)
    True
    """


@contextmanager
def precisely() -> Iterator[None]:
    """Work with 60 digits and the widest exponents. It also serves as a decorator."""
    try:
        with decimal.localcontext(_context(60)):
            yield
    except decimal.Overflow:
        raise UndecidedError(
            "The search passed 10^(10^18) pulls, the largest number it can hold. "
            "Use curves that differ more."
        ) from None


def exact(number: float) -> Decimal:
    """The number that was meant: 0.1 + 0.2 stands for 3/10, and 1 / 3 for a third."""
    if isinstance(number, int):
        # Converting every digit of a huge int takes quadratic time.
        dropped = max(0, number.bit_length() - 256)
        return Decimal(number >> dropped) * Decimal(2) ** dropped
    simple = Fraction(number).limit_denominator(10_000)
    if simple and abs(simple - Fraction(number)) <= 2 * math.ulp(number):
        return Decimal(simple.numerator) / simple.denominator
    return Decimal(repr(float(number)))


def floor(number: Decimal) -> Decimal:
    return number.to_integral_value(decimal.ROUND_FLOOR)


def ceiling(number: Decimal) -> Decimal:
    """The next whole number, unless only rounding puts `number` above the last one."""
    if number.is_infinite():
        return number
    number = _context(48).plus(number)
    if number - floor(number) <= min(number * Decimal("1e-12"), Decimal("1e-6")):
        return floor(number)
    return number.to_integral_value(decimal.ROUND_CEILING)


def rounded_up(count: Decimal, digits: int = EXACT_DIGITS) -> Decimal:
    return _context(digits, decimal.ROUND_CEILING).plus(count)


def to_count(count: Decimal) -> int | float:
    """An int, or `math.inf`."""
    if count.is_infinite():
        return math.inf
    if count.adjusted() >= MOST_DIGITS:
        raise UndecidedError(
            f"The answer is about {count_text(count)}, too long to write out as an int. "
            "Use curves that differ more."
        )
    zeros = max(0, count.adjusted() - EXACT_DIGITS)
    power: int = 10**zeros
    return int(rounded_up(count).scaleb(-zeros, _context(60))) * power


@precisely()
def count_text(count: Decimal | float) -> str:
    """In full below a trillion. Beyond, four digits, rounded up so that a bound stays one."""
    number = count if isinstance(count, Decimal) else exact(count) if count < math.inf else INFINITY
    if number.is_infinite():
        return "infinite"
    if number < 10**12:
        return f"{math.ceil(number):,}"
    return f"{rounded_up(_context(48).plus(number), 4):.3e}".replace("+", "")
