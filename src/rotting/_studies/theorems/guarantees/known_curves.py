"""Experiments on the claims for a known family of curves.

Each takes the policy and the bound on trial, so that a wrong one can be shown to fail.
"""

import math
from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

import numpy as np

from rotting import theory
from rotting._curves import PowerLaw
from rotting._noise import Gaussian
from rotting._simulation import Scenario
from rotting._simulation.run import ScenarioRun
from rotting._studies.theorems.guarantees.bench import (
    Bench,
    Experiment,
    Growth,
    Observation,
    frequency,
)
from rotting.policies import Cto, DCtoSim
from rotting.policies._learner import Learner
from rotting.policies._policy import Policy

SIGMA = 0.1
# Families so easy to tell apart that the theorems apply at horizons that can be simulated.
EASY = (PowerLaw(0.2), PowerLaw(0.4))
STEEP = (PowerLaw(0.3), PowerLaw(2))
EXAMPLE_THETAS = (0.01, 0.1, 0.2, 0.3, 0.4, 0.49)
D_CTO_HORIZONS = (10**3, 10**4, 10**5, 10**6)
_DETECTIONS_IN_A_RUN = 10
# So many pulls that only the leading power is left.
_FAR = 10**30


def _misdetections(
    bench: Bench, policy: Policy, bound: Callable[..., float], *, differences: bool
) -> list[Observation]:
    """How often the policy's own rule, after so many pulls of one arm, has the wrong curve."""
    sigma, trials = SIGMA if differences else 5 * SIGMA, _DETECTIONS_IN_A_RUN * bench.runs
    arms = [PowerLaw(curve.theta, offset=0.3 if differences else 0) for curve in EASY]
    observations = []
    for error in (0.5, 0.1, 0.01):
        pulls = int(theory.detection_pulls(EASY, sigma, error, differences))
        scenarios = [
            Scenario([arm], horizon=pulls, noise=Gaussian(sigma), curves=EASY) for arm in arms
        ]
        wrong = 0
        for trial in range(trials):
            truth = trial % len(EASY)
            run = ScenarioRun(scenarios[truth], bench.seed, trial, np.array([pulls]))
            learner = Learner(run.complete(policy), 1, run.policy_key, max(64, pulls + 2))
            run.train(learner)
            state: Any = learner.state
            wrong += int(state.curve[0] != truth)
        chance = bound(EASY, sigma, pulls, differences)
        observations.append(frequency(f"Share misdetected, n = {pulls:,}", wrong, trials, chance))
    return observations


def detection_by_sums(
    bench: Bench,
    policy: Policy | None = None,
    bound: Callable[..., float] = theory.misdetection_bound,
) -> Experiment:
    return Experiment(
        "Inequality (28)",
        "After n pulls, sums give the wrong curve with probability at most 2·exp(−1/(8·det(n))).",
        f"The curve that cto picks for a lone arm, with θ = 0.2 or 0.4 and σ = {5 * SIGMA}, in "
        f"{_DETECTIONS_IN_A_RUN * bench.runs:,} trials.",
        _misdetections(bench, policy or Cto(), bound, differences=False),
    )


def detection_by_differences(
    bench: Bench,
    policy: Policy | None = None,
    bound: Callable[..., float] = theory.misdetection_bound,
) -> Experiment:
    return Experiment(
        "Inequality (45)",
        "After an even number n of pulls, differences give the wrong curve with probability at "
        "most 2·exp(−1/(8·Ddet(n))), whatever the arm's constant.",
        "The curve that the rule of d-cto picks for a lone arm, with θ = 0.2 or 0.4, a constant "
        f"of 0.3 and σ = {SIGMA}, in {_DETECTIONS_IN_A_RUN * bench.runs:,} trials.",
        _misdetections(bench, policy or DCtoSim(), bound, differences=True),
    )


def cto_regret(
    bench: Bench,
    policy: str | Policy = "cto",
    start: Callable[..., int | float] = theory.cto_horizon,
) -> Experiment:
    first, observations = int(start(EASY, SIGMA, len(EASY))), []
    for horizon in (first, 10_000, 30_000):
        scenario = Scenario(EASY, horizon=horizon, noise=Gaussian(SIGMA), curves=EASY)
        lost = int(np.count_nonzero(bench.regret(scenario, policy)))
        quantity = f"Share with regret, T = {horizon:,}"
        observations.append(frequency(quantity, lost, bench.runs, 1 / horizon))
    return Experiment(
        "Theorem 4.1",
        "From the horizon T* on, cto has zero regret with probability at least 1 − 1/T.",
        f"{policy} on two power laws, θ = 0.2 and 0.4, with σ = {SIGMA}. T* is at most {first:,}.",
        observations,
    )


def d_cto_regret(
    bench: Bench,
    policy: str = "d-cto",
    bound: Callable[..., int | float] = theory.d_cto_bound,
    horizons: Sequence[int] = D_CTO_HORIZONS,
) -> Experiment:
    curves, constants = [STEEP[1]] * 2, [0.03, 0]
    arms = [PowerLaw(STEEP[1].theta, offset=constant) for constant in constants]
    scenario = Scenario(arms, horizon=1, noise=Gaussian(SIGMA), curves=STEEP)
    regret = [float(bench.regret(scenario._with_horizon(t), policy).mean()) for t in horizons]
    growth = Growth(horizons, regret, [bound(STEEP, SIGMA, curves, constants, t) for t in horizons])
    gains = np.diff(regret) / np.diff(np.log(horizons))
    # ln T gives 1. Over the same decades √T gives 10, and a regret that has stopped growing 0.
    ratio = float(gains[-1] / gains[0]) if gains[0] > 0 else math.inf
    return Experiment(
        "Theorem 4.2",
        "The expected regret of d-cto is under a bound that grows like ln T: each tenfold of "
        "the horizon adds about the same.",
        f"{policy} on two arms with θ = 2 and the constants 0.03 and 0, with Θ = {{0.3, 2}} and "
        f"σ = {SIGMA}.",
        [
            *growth.observations(),
            Observation("Last tenfold's gain over the first's", ratio, at_least=0.5, at_most=2),
        ],
        growth,
    )


def example(
    _: Bench,
    thetas: Sequence[float] = EXAMPLE_THETAS,
    balance: Callable[..., int | float] = theory.balance,
) -> Experiment:
    curves, sigma = [PowerLaw(theta) for theta in thetas], math.sqrt(0.2)
    verdicts = theory.check_assumptions(curves, sigma).values()
    unmet = sum(verdict.status != "holds" for verdict in verdicts)
    observations = [Observation("Assumptions that do not hold", unmet, 0)]

    def exponent(quantity: str, function: Callable[[int], float], claimed: float) -> Observation:
        slope = (math.log(function(_FAR**2)) - math.log(function(_FAR))) / math.log(_FAR)
        return Observation(f"Exponent of {quantity}", slope, claimed, claimed, allowance=0.001)

    next_largest, largest = sorted(thetas)[-2:]
    observations += [
        exponent("det(n)", partial(theory.det, curves, sigma), 2 * next_largest - 1),
        exponent("Ddet(n)", lambda n: theory.det(curves, sigma, n, True), 2 * next_largest - 1),
        exponent("bal(n)", partial(balance, curves), largest / min(thetas)),
    ]
    return Experiment(
        "Example 4.1",
        "Power laws with θ from 0.01 to 0.49 meet Assumptions 4.1 to 4.3. For two with θ₁ < θ₂, "
        "det and Ddet fall like n^(2θ₁ − 1), and bal(n) is n^(θmax/θmin).",
        f"Calculated, not simulated, for θ = {', '.join(map(str, thetas))} and σ² = 0.2. The "
        "exponents are the worst pair's, from n = 10³⁰ to 10⁶⁰.",
        observations,
    )
