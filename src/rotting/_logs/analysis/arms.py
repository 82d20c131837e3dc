"""What a log shows of each arm."""

from typing import NamedTuple

import numpy as np
from scipy.special import ndtri

from rotting._logs.analysis.losses import Rewarded
from rotting._logs.analysis.model import Model
from rotting._logs.analysis.terms import MOST_ARMS
from rotting._logs.log import Log
from rotting.policies._fatigue.regressors import wear_regressors
from rotting.policies._fatigue.summary import loss_interval
from rotting.policies._fatigue.terms import ARM_AUDIENCE, AUDIENCE, WEAR_TERMS
from rotting.policies._policy import Interval

_FALSE_ALARMS, _LEAST_FALL = 0.005, 0.01


class ArmFindings(NamedTuple):
    name: str
    showings: int
    mean_reward: float
    loss: Interval | None  # Over its repeats.
    wears_with_pulls: bool


def arm_findings(log: Log, model: Model, repeats: Rewarded) -> list[ArmFindings]:
    """Those with terms of their own, the most shown first."""
    terms, fitted = model.terms, model.posterior()
    showings, rewards = np.bincount(log.arm), np.bincount(log.arm, log.reward)
    listed = np.argsort(terms.column, kind="stable")[:MOST_ARMS]
    slopes, sure = terms.place[: len(listed), ARM_AUDIENCE], -ndtri(_FALSE_ALARMS / len(listed))
    arms = []
    for column, arm in enumerate(listed):
        # Under an even split, what all arms lose looks like a falling market. One that falls
        # faster than the others still shows.
        alone, against_others, wear = np.zeros((3, len(fitted.mean)))
        alone[terms.place[column, [AUDIENCE, ARM_AUDIENCE]]] = 1.0
        against_others[slopes] = (np.arange(len(listed)) == column) - 1 / len(listed)
        if len((own := repeats.where(repeats.arm == arm)).reward):
            rows = wear_regressors(own.doses.astype(float), model.assumed.earlier_fit[terms.ramps])
            wear[terms.place[column, WEAR_TERMS]] = own.mean(rows)
        arms.append(
            ArmFindings(
                name=log.arms[arm],
                showings=int(showings[arm]),
                mean_reward=float(rewards[arm] / showings[arm]),
                loss=loss_interval(*fitted, wear) if wear.any() else None,
                wears_with_pulls=any(
                    loss_interval(*fitted, row, sure).low > _LEAST_FALL
                    for row in (alone, against_others)
                ),
            )
        )
    return arms
