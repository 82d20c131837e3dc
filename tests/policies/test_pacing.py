"""Pacing's regressions against known truths, and its advice on simulated lists."""

from dataclasses import replace

import numpy as np
import pytest

from rotting._kernels.people.record import HALF_LIVES
from rotting._simulation.lists.mailing_list import MAILING_LISTS, MailingList
from rotting._simulation.lists.paced import PacedSender
from rotting._simulation.lists.rules import Rule, RuleSender
from rotting._simulation.lists.run import ListRun
from rotting.policies import Rotation
from rotting.policies._pacing import rate, terms


def paced(mailing_list):
    run = ListRun(mailing_list, 0, 0)
    return run, run.play(sender := PacedSender(Rotation(), run, 0, may_skip=True)), sender


def test_steady_doses_are_those_of_a_person_who_gets_a_message_at_each_gap():
    def naive(gap):
        return np.log1p([(0.5 ** (gap * np.arange(1, 99_999) / life)).sum() for life in HALF_LIVES])

    for at in range(0, len(terms.GAPS), 7):
        gap = terms.GAPS[at]
        assert terms.STEADY_DOSES[at] == pytest.approx(naive(gap))
        slope = (naive(gap * 1.0001) - naive(gap)) / np.log(1.0001)
        assert terms.STEADY_SLOPES[at] == pytest.approx(slope, rel=1e-3, abs=1e-6)


def test_neither_a_falling_market_nor_late_events_are_taken_for_the_effect_of_a_dose():
    draws, fitted = np.random.default_rng(0), rate.new_rate(1, 3.0, *terms.prior(0.0, 1.0, 0.0))
    row, late = terms.new_row(None), []
    row.length[0], row.value[1:] = terms.DOSES + 1, 0.0
    for period in range(12):
        coming, late = late, []
        for dose in period / 3 + draws.uniform(0, 2, 1500):
            row.value[terms.DOSES] = dose
            rate.add_exposure(fitted, row, 0, 1.0)
            if draws.random() < 0.3 * 0.7**period * np.exp(0.4 * dose):
                late.append(dose)
        for row.value[terms.DOSES] in coming:
            rate.add_event(fitted, row, 0, period - 1, 1.0)
        rate.refit(fitted, period, 0.5, 1.0, 1.0)
    assert fitted.weights[terms.DOSES] == pytest.approx(0.4, abs=0.1)


def test_it_hardly_skips_where_nobody_tires_or_leaves():
    carefree = MailingList(rate=0.05, people=1000, days=80, novelty=2, swing=0.3, delay=2)
    assert paced(carefree)[1].skipped[30:].mean() < 0.03


def test_it_waits_for_good_occasions():
    run, outcome, _ = paced(replace(MAILING_LISTS["alerts"], people=1500, days=200))
    assert outcome.reward > 1.1 * run.play(RuleSender(Rule(gap=2), run)).reward


def test_nobody_is_dropped_for_good_where_no_message_pays():
    outcome = paced(MailingList(rate=0.05, people=1000, days=40, send_cost=10))[1]
    assert 0.98 < outcome.skipped[10:].mean() < 0.995
