"""How a reward scatters around its mean."""

from dataclasses import dataclass

from rotting._errors import check_number

LARGEST_SIGMA = 1e15


@dataclass(frozen=True)
class Gaussian:
    """The mean plus normal noise of standard deviation `sigma`. With 0 there is no noise.

    >>> import rotting
    >>> rotting.Gaussian(0.5).sigma
    0.5
    """

    sigma: float

    def __post_init__(self) -> None:
        sigma = check_number("sigma", self.sigma, at_least=0, at_most=LARGEST_SIGMA)
        object.__setattr__(self, "sigma", sigma)


@dataclass(frozen=True)
class Bernoulli:
    """1 with the mean as its chance, else 0: a click or none.

    >>> import rotting
    >>> ads = [rotting.Constant(0.03), rotting.Constant(0.05)]
    >>> rotting.Scenario(ads, horizon=100, noise=rotting.Bernoulli()).noise
    Bernoulli()
    """


@dataclass(frozen=True)
class Jackpot:
    """`size` with a chance of mean / `size`, else 0: a rare, large reward, such as a sale.

    A mean above `size` is paid for certain.

    >>> import rotting
    >>> one_in_twenty = rotting.Scenario(
    ...     [rotting.Constant(1)], horizon=1000, noise=rotting.Jackpot(20)
    ... )
    """

    size: float

    def __post_init__(self) -> None:
        size = check_number("size", self.size, above=0, at_most=LARGEST_SIGMA)
        object.__setattr__(self, "size", size)


Noise = Gaussian | Bernoulli | Jackpot


def prize(noise: Noise) -> float:
    """What a win pays where a reward is that or 0. For Gaussian noise, 0."""
    return noise.size if isinstance(noise, Jackpot) else float(isinstance(noise, Bernoulli))
