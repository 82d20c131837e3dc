from datetime import date

import numpy as np
import pytest

from rotting._reports.planning.review import sentences
from tests.planning.plans import plan_of

DAY = np.arange(28)


def test_last_week_stands_beside_the_one_before(steady):
    results = np.where(DAY < 21, 5, 4)
    plan = plan_of(steady("a", cpm=10, results=results, revenue=results * 30, reach=4_000))
    (weeks,) = plan.review.weeks
    assert (weeks.last_week.first_day, weeks.week_before.last_day) == (
        date(2026, 3, 23),
        date(2026, 3, 22),
    )
    assert list(sentences(plan, "clicks")) == [
        "Last week (and the week before): spend 350.00 (350.00), results 28 (35), cost per result "
        "12.50 (10.00), revenue 840.00 (1,050), ROAS 2.40 (3.00), clicks 700 (700), daily "
        "frequency 1.25 (1.25)."
    ]


def test_part_of_a_week_is_no_week_before(steady):
    assert plan_of(steady("a", days=10)).review.weeks[0].week_before is None


def test_changes_since_last_weeks_plan_have_their_causes(steady):
    plan = plan_of(
        *(steady(name, cpm=10, results=10) for name in "ab"),
        steady("poor", cpm=10, results=2),
        steady("done", cpm=10, results=2, days=21),
        steady("new", cpm=10, results=0, days=5, start=23),
    )
    assert plan.review.changes == (
        'New: pause "new". It has now spent too much without a result.',
        'No longer advised: pause "done". It has stopped running.',
        'Still advised: pause "poor".',
    )


def test_a_budget_that_was_asked_for_is_its_own_cause(steady):
    plan = plan_of(*(steady(name, cpm=10, ad_set=name) for name in "ab"), budget=300)
    assert [each.split(". ")[1] for each in plan.review.changes] == [
        "It is for the size of week that you asked for."
    ] * 2


@pytest.mark.parametrize(("fresh", "halving", "is_due"), [(0.03, 25, True), (0.09, 60, False)])
def test_a_large_wearing_ad_gets_notice_even_while_it_is_the_best(steady, fresh, halving, is_due):
    worn = steady("worn", fresh * 0.5 ** (DAY / halving), ad_set="worn")
    review = plan_of(worn, *(steady(name, 0.03, ad_set=name) for name in "bc")).review
    due = [at for at, each in enumerate(review.new_ads) if each.replacing == ("worn",)]
    assert (len(review.new_ads), sum(each.count for each in review.new_ads)) == (4, 1)
    assert (due == [0]) == is_due
    assert "Wearing ads carry 33% of the impressions" in review.new_ads_text
