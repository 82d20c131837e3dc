"""A check of a user's policy for the mistakes that would make a comparison wrong."""

import numpy as np

from rotting._curves import Constant, Exponential, Step
from rotting._errors import InputError
from rotting._noise import Bernoulli, Gaussian
from rotting._simulation.scenario import Scenario
from rotting._simulation.simulator import PolicyLike, simulate


def _trials(clicks_only: bool) -> list[Scenario]:
    fading = [Exponential(start=0.3 + arm / 10, half_life=40) for arm in range(5)]
    below_zero = [Constant(-300), Step(start=-100, floor=-500, pulls=20)]
    crowd = [Constant(arm / 50) for arm in range(50)]
    noise = Bernoulli() if clicks_only else Gaussian(1)
    trials = [
        Scenario(fading, horizon=400, noise=Gaussian(0.5), name="five fading arms"),
        Scenario(fading, horizon=400, noise=Bernoulli(), name="rewards of 0 and 1"),
        Scenario([Constant(0)] * 3, horizon=60, noise=Bernoulli(), name="rewards that are all 0"),
        Scenario(below_zero, horizon=100, noise=Gaussian(50), name="large negative rewards"),
        Scenario(fading[:1], horizon=30, noise=noise, name="a single arm"),
        Scenario(crowd, horizon=20, noise=noise, name="more arms than rounds"),
    ]
    return [trial for trial in trials if not clicks_only or trial.noise == noise]


def check_policy(
    policy: PolicyLike, *, late_rewards: bool = False, clicks_only: bool = False
) -> None:
    """Try a policy on small, awkward problems, and raise InputError at the first fault.

    It must choose an existing arm every time, and choose alike when given the same seed. That
    catches a global random generator, and state that runs share. With `late_rewards` it must
    also cope with being asked for many arms before any reward comes. With `clicks_only` every
    reward is 0 or 1, for a policy that takes no others.

    >>> import rotting
    >>> rotting.check_policy("round-robin", clicks_only=True)
    """
    for scenario in _trials(clicks_only):
        for delay in (0, 25) if late_rewards else (0,):
            trial = scenario.name + (" and late rewards" if delay else "")
            first, second = (_history(policy, scenario, delay, trial) for _ in range(2))
            if not np.array_equal(first, second):
                raise InputError(
                    f"With {trial}, the policy chose differently on the same seed. Draw only from "
                    "setup.rng, and keep state on the object, not on its class or in a global."
                )


def _history(policy: PolicyLike, scenario: Scenario, delay: int, trial: str) -> np.ndarray:
    try:
        result = simulate(scenario, {"tried": policy}, runs=3, delay=delay, workers=1)
    except InputError as error:
        raise InputError(f"With {trial}: {error}") from error
    except Exception as error:
        clicks = isinstance(scenario.noise, Bernoulli)
        hint = "" if clicks else " If it takes only rewards of 0 and 1, give clicks_only=True."
        raise InputError(
            f"With {trial}, the policy raised {error!r}. See the cause.{hint}"
        ) from error
    return np.concatenate([result._first_pulls["tried"], result.pulls["tried"]])
