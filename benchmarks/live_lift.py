"""The lift's interval on the simulated audiences: false alarms, and how often it covers the truth.

Usage: python -m benchmarks.live_lift

Each world is played once by `fatigue` and once by `rotation`, and its people are then split many
times. For false alarms both groups take their rewards from the same play, so there is no true
difference. For coverage the holdout takes them from the play of `rotation`.
"""

import numpy as np
from scipy import sparse

from benchmarks.audience_logs import LoggedRun
from rotting._live.state import holdout

AUDIENCES = ["daily-push", "feed", "loyal", "turnover", "no-fatigue", "strangers", "shop"]
SHARE = 0.05
LOOKS = 60
WORLDS, SPLITS = 4, 50
COLUMNS = holdout.new_sums().shape[1]


def totals(log, people):
    """[person, look and what is summed], each look's own."""
    look = np.arange(len(log)) * LOOKS // len(log)
    amounts = {
        holdout.REWARD: log["reward"],
        holdout.DECISIONS: np.ones(len(log)),
        holdout.PERSONS: log["person"].is_first_distinct().cast(float),
    }
    columns = np.concatenate([COLUMNS * look + column for column in amounts])
    cells = np.concatenate([*amounts.values()]), (np.tile(log["person"], len(amounts)), columns)
    return sparse.csr_array(cells, (people, COLUMNS * LOOKS))


def sums_by_look(treated, held, draws):
    people = treated.shape[0]
    is_held = draws.random(people) < SHARE
    rows = holdout.row_of(draws.integers(holdout.BUCKETS, size=people), is_held)
    shape, sums = (2 * holdout.BUCKETS, people), 0
    for group, weights in [(treated, ~is_held / (1 - SHARE)), (held, is_held / SHARE)]:
        sums += (sparse.csr_array((weights, (rows, np.arange(people))), shape) @ group).toarray()
    sums = sums.reshape(-1, LOOKS, COLUMNS).cumsum(1).swapaxes(0, 1)
    shares = np.tile([1 - SHARE, SHARE], holdout.BUCKETS)
    sums[..., holdout.UNWEIGHTED] = sums[..., holdout.DECISIONS] * shares
    return sums


def outcomes(audience, world):
    run, draws = LoggedRun(audience, world), np.random.default_rng(world)
    (ours, earned), (rotated, baseline) = run.log("fatigue"), run.log("rotation")
    ours, rotated = (totals(log, run.audience.people) for log in (ours, rotated))
    truth = earned / baseline - 1
    for _ in range(SPLITS):
        looks = [holdout.lift(sums, 0) for sums in sums_by_look(rotated, rotated, draws)]
        last = holdout.lift(sums_by_look(ours, rotated, draws)[-1], 0)
        yield (
            any(not look.low <= 0 <= look.high for look in looks),
            any(not look.per_person.low <= 0 <= look.per_person.high for look in looks),
            last.low <= truth <= last.high,
            last.per_person.low <= truth <= last.per_person.high,
            last.too_early,
            last.low > 0,
            truth,
            (last.high - last.low) / 2,
        )


if __name__ == "__main__":
    print(f"A holdout of {SHARE:.0%}, {WORLDS * SPLITS} splits each. Targets: 5% and 95%.")
    headings = "alarms", "a person", "covers", "a person", "too early", "above 0", "truth", "±"
    print(" " * 12 + "".join(f"{heading:>10}" for heading in headings))
    for name in AUDIENCES:
        found = np.mean([each for world in range(WORLDS) for each in outcomes(name, world)], 0)
        print(f"{name:12}" + "".join(f"{share:>10.1%}" for share in found), flush=True)
