"""How much each constant of `fatigue` matters, on the audiences that it was fitted to.

Usage: python -m benchmarks.fatigue_constants [NAME | NAME=VALUE ...]

A bare name is halved and doubled; with none, all are. `charge=0` turns off looking ahead.
"""

import sys

import numpy as np

import rotting
from benchmarks.audience_family import FITTING_SEED, SEVEN, family
from rotting.policies import Fatigue
from rotting.policies._fatigue.constants import Constants

SEED, FAMILY = 102, 14


def shares(**changed):
    class Varied(Fatigue):
        _constants = Constants(**changed)

    audiences = [*SEVEN, *family(FITTING_SEED, FAMILY)]
    results = (
        rotting.simulate(audience, {"it": Varied()}, runs=1, seed=SEED + number, workers=1)
        for number, audience in enumerate(audiences)
    )
    return np.array([result.share_of_gain("it") for result in results])


def main(arguments):
    usual = shares()
    print(f"As they are: mean {usual.mean():.3f}, least {usual.min():.2f}", flush=True)
    for argument in arguments or Constants._fields:
        name, _, given = argument.partition("=")
        own = getattr(Constants(), name)
        for value in [float(given)] if given else [own / 2, own * 2]:
            change = shares(**{name: value}) - usual
            error = change.std(ddof=1) / len(change) ** 0.5
            print(f"{name}={value:g}: {change.mean():+.3f} ± {1.96 * error:.3f}", flush=True)


if __name__ == "__main__":
    main(sys.argv[1:])
