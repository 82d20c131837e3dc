"""How often `rotting fatigue` is right, over a random family of simulated logs with confounders.

Usage: python -m benchmarks.log_verdicts steady|tiring [COUNT [SEED]]
"""

import sys
from collections import Counter
from dataclasses import replace

import numpy as np
import polars as pl

import rotting
from benchmarks.audience_family import between, random_wear
from benchmarks.senders import Sender, SentRun, as_log, true_loss
from rotting._logs import read_log
from rotting._logs.analysis.findings import analyse

# Constants were chosen with the families of seeds 1 to 3 in view. This one is for judging alone.
JUDGING_SEED = 4
PEOPLE, LEAST_LOSS = 5_000, 0.2


def random_sender(generator):
    knows, learns = generator.uniform(1, 4), generator.uniform(1.5, 5)
    senders = {
        "random": Sender(),
        "rotation": Sender(rotates=1),
        "knows tastes": Sender(knows=knows),
        "learns tastes": Sender(learns=learns),
        "repeats a click": Sender(stays=generator.uniform(2, 5)),
        "Thompson by person": Sender(samples=1),
        "knows and learns": Sender(knows=knows / 2, learns=learns / 2),
    }
    name = list(senders)[generator.integers(len(senders))]
    return name, senders[name]


def random_log(seed, number, tiring):
    """Each confounder is there by its own toss. Those that the simulator lacks are added here."""
    generator = np.random.default_rng([seed, number, tiring])

    def tossed(chance=0.5):
        return generator.random() < chance

    days, daily = int(generator.integers(28, 91)), tossed(0.4)
    stay = [None, int(generator.integers(20, 45)), (3, 90)][generator.integers(3)]
    # So that about as many appear in the log, whether or not they come and go.
    people = PEOPLE if stay is None or np.isscalar(stay) else PEOPLE * (days + 90) // (days + 25)
    audience = rotting.Audience(
        int(generator.choice([3, 4, 5, 6, 8, 12, 31])),
        people=people,
        days=min(days, 35) if daily and stay is None else days,
        visits=None if daily else round(PEOPLE * between(generator, 12, 35)),
        rate=between(generator, 0.04, 0.2),
        arm_spread=generator.uniform(0, 0.3) * tossed(0.7),
        person_spread=generator.uniform(0.3, 0.9),
        taste_spread=generator.uniform(0.3, 0.8) * tossed(0.65),
        stay=stay,
        novelty=generator.uniform(1.5, 3.5) if tossed() else 1,
        swing=generator.uniform(0.1, 0.4),
        sale_spread=0.8 * tossed(0.15),
    )
    shape = "none"
    while tiring and shape == "none":
        shape, wear, strength = random_wear(generator)
        audience = replace(
            audience,
            wear=wear,
            strength=strength,
            half_life=between(generator, 2, 30),
            recovery=str(generator.choice(["exponential", "long-tailed", "delayed"])),
        )
    run, (name, sender) = SentRun(audience, 1000 * seed + number), random_sender(generator)
    traits = [name, shape, "daily" if daily else "visits"]
    traits += [key for key in ("stay", "taste_spread", "sale_spread") if getattr(audience, key)]
    traits += ["novelty"] * (audience.novelty > 1)
    visits = pl.DataFrame({"person": run.visits.person, "day": run.visits.day})
    tenure = visits.select(pl.col("day") - pl.col("day").min().over("person"))["day"].to_numpy()
    if tossed(0.3):  # Each loses interest on a day of their own, and is still shown things.
        traits.append("dormancy")
        run.visits.factor[tenure > generator.exponential(40, people)[run.visits.person]] *= 0.15
    if audience.taste_spread and tossed(0.3):
        traits.append("likes or not")
        run.true_arms.taste[:] = np.where(run.true_arms.taste > 1.2, 2.0, 0.5)
    sent = run.send(sender)
    kept = np.ones(len(sent), bool)
    if tossed(0.3):  # People leave, or are dropped, after showings that they ignore.
        traits.append("the bored leave")
        leaves = (sent["reward"] == 0) & pl.Series(generator.random(len(sent)) < 0.04)
        clicks = (pl.col("reward") > 0).rolling_sum(8, min_samples=1).over("person")
        kept = (
            sent.with_columns(gone=pl.lit(leaves) & (clicks == 0))
            .select(pl.col("gone").cum_sum().shift(fill_value=0).over("person") == 0)["gone"]
            .to_numpy()
        )
    return run, sent.with_columns(arm=pl.when(pl.Series(kept)).then("arm").otherwise(-1)), traits


def overstated(run, sent, gains):
    """The rules whose interval lies above what they truly gain at the same visits."""
    logged = sent["arm"].to_numpy(writable=True)
    kept, rules = logged >= 0, {"rotation": (Sender(rotates=1), None, gains.rotation)}
    rules |= {"best": (Sender(best=1), None, gains.best)} if gains.best else {}
    rules |= {f"cap {cap}": (Sender(cap=cap), logged, gain) for cap, gain in gains.caps.items()}
    earned, found = sent["chance"].filter(kept).sum(), []
    for name, (sender, wanted, gain) in rules.items():
        truth = run.send(sender, kept, wanted)["chance"].sum() / earned - 1
        if gain.low > truth + 0.005:  # The report gives whole percents.
            found.append(f"{name} {gain.low:.0%} > {truth:.0%}")
    return found


def judged(tiring, count, seed):
    counts, number = Counter(), -1
    while counts["logs"] < count:
        run, sent, traits = random_log(seed, number := number + 1, tiring)
        truth = true_loss(sent)
        if tiring and truth < LEAST_LOSS:
            continue
        found = analyse(read_log(as_log(sent)))
        too_high = overstated(run, sent, found.gains) if found.gains and not tiring else []
        counts.update(["logs", found.verdict, *["a gain too high"] * bool(too_high)])
        counts.update([found.doubt] * bool(found.doubt))
        counts.update(["covered"] * bool(found.loss and found.loss.low <= truth <= found.loss.high))
        loss = "{:.0%} ({:.0%} to {:.0%})".format(*found.loss) if found.loss else found.doubt
        causes = "/".join(cause.finding for cause in found.causes)
        print(number, found.verdict, f"true {truth:.0%}:", loss, causes, *too_high, end=" | ")
        print(f"{run.arms} arms, {found.rewarded_repeats} rewarded repeats,", ", ".join(traits))
        sys.stdout.flush()
    print(dict(counts))


if __name__ == "__main__":
    kind, count, seed = (*sys.argv[1:], *(None, 100, JUDGING_SEED)[len(sys.argv) - 1 :])
    judged(kind == "tiring", int(count), int(seed))
