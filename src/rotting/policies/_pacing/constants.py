"""What pacing assumes. benchmarks/pacing.py varies each."""

from typing import NamedTuple


class Constants(NamedTuple):
    # The days for which a person who does not opt out is expected to stay.
    stay: float = 125.0
    # Before any data: how the logs of response and of opt-outs go with the log of the dose.
    usual_tiring: float = -0.25
    usual_annoyance: float = 0.9
    # The prior's deviation of each of those slopes, for one half-life.
    dose_spread: float = 0.2
    # An arm's own rates are weighed against so many events at the usual rate.
    usual_responses: float = 30.0
    usual_opt_outs: float = 3.0
    # A person with no history is taken to earn this share more, as a message also tells of them.
    benefit_of_doubt: float = 0.3
    # The deviation of the log of the factor by which one person's pace is varied for a month.
    pace_spread: float = 0.1
    # The shares of skips and of sends that are reversed at random.
    reversed_skips: float = 0.01
    reversed_sends: float = 0.005
    # Doses are judged as of this share of the way to the next occasion, since a skip lasts so long.
    look_ahead: float = 0.5
