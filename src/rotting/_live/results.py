"""What a live bandit answers with."""

import math
from dataclasses import dataclass, field
from typing import Any, Literal, NamedTuple

from rotting._live.persons.caps import Cap

Answer = Literal["accepted", "duplicate", "expired"]
ArmState = Literal["active", "paused", "retired"]


# Not frozen, since making a frozen one would take a sixth of a choice's time.
@dataclass(slots=True, unsafe_hash=True)
class Decision:
    """An arm to show. Keep the `id`, to give the reward with.

    >>> import rotting
    >>> decision = rotting.Bandit(["sale", "gifts"], policy="round-robin").choose()
    >>> decision.arm, decision.probability
    ('sale', 1.0)
    """

    id: str
    arm: str
    probability: float  # The chance that this arm had of being chosen.


@dataclass(frozen=True)
class Estimate:
    """What the policy believes about an arm's next pull."""

    mean: float
    low: float  # The ends of a 95% interval.
    high: float
    chance_of_wear: float
    wearing: bool  # That chance is 95% or more.


@dataclass(frozen=True)
class Interval:
    value: float
    low: float  # The ends of a 95% interval.
    high: float


@dataclass(frozen=True)
class PersonalWear:
    """What the policy believes about how one person tires of an arm."""

    loss: dict[int, Interval]  # The share that the next showing loses, after 1, 3 and 10 in a row.
    recovery_days: Interval | None  # Until half the loss from three is gone. None while unknown.
    tiring: bool  # The evidence leaves little doubt that people tire of it.


@dataclass(frozen=True)
class ArmStatus:
    name: str
    state: ArmState
    pulls: int  # Decisions that were not cancelled.
    pending: int  # Those of them that are still waiting for a reward.
    reward_sum: float  # Of the rewards accepted, without default rewards.
    estimate: Estimate | None  # None if the policy keeps none, or has too few rewards.
    fatigue: PersonalWear | None = None  # Likewise.
    features: dict[str, Any] | None = None


@dataclass(frozen=True)
class Pace:
    """Recent occasions of people who had been getting from `fewest` to `most` messages a week."""

    fewest: float
    most: float | None
    share: float  # Of all occasions.
    skipped: float  # The share of these that were skipped.
    messages: int
    reward: float | None  # For each message. None with too few messages.
    opt_outs: float | None  # Likewise.


@dataclass(frozen=True, kw_only=True)
class Status:
    """A bandit's settings and counts, and its `arms`.

    >>> import rotting
    >>> bandit = rotting.Bandit(["sale", "gifts"], policy="round-robin")
    >>> _ = bandit.choose_many(3)
    >>> bandit.status().pending, [arm.pulls for arm in bandit.status().arms]
    (3, [2, 1])
    """

    name: str
    policy: str
    wait: float
    default_reward: float
    min_share: float
    max_reward: float
    decisions: int
    pending: int
    timed_out: int
    cancelled: int
    arms: tuple[ArmStatus, ...]
    holdout: float = 0.0
    caps: tuple[Cap, ...] = ()
    sum_rewards: bool = False
    keep_days: float = 0.0
    held_out: int = 0  # Decisions for persons in the holdout.
    ended_early: int = 0  # Decisions whose window was cut short, because too many were waiting.
    too_late: int = 0  # Decisions with a reward that came after their window had closed.
    may_skip: bool = False
    send_cost: float = 0.0
    skipped: int = 0  # Occasions on which it was better to send nothing.
    opted_out: int = 0  # The persons who are opted out now.
    paces: tuple[Pace, ...] = ()  # Once it may skip, or learns from opt-outs.
    # For each feature of the arms: what an arm loses after others with the same value of it.
    tire_of: dict[str, PersonalWear] | None = None


@dataclass(frozen=True)
class Gain(Interval):
    """How much more than the holdout: 0.08 is 8%.

    It is NaN, between infinite ends, while too early or if the two differ in sign. The interval
    holds at every look, with a chance of 95% for all looks together.
    """

    def __str__(self) -> str:
        return f"{self.value:+.1%} ({self.low:+.1%} to {self.high:+.1%})"


@dataclass(frozen=True)
class Difference(Interval):
    """The mean of the `policy` less that of the `holdout`, with an interval as a `Gain` has."""

    policy: float
    holdout: float

    def __str__(self) -> str:
        return f"{self.value:+.3g} ({self.low:+.3g} to {self.high:+.3g})"


@dataclass(frozen=True)
class Lift(Gain):
    """The gain over the holdout in reward for each decision, and what it came to for each person.

    >>> import rotting
    >>> lift = rotting.Bandit(["sale"], policy="round-robin", holdout=0.05).lift()
    >>> lift.too_early, lift.low, lift.high
    (True, -inf, inf)
    """

    per_person: Gain
    too_early: bool  # Too few persons have had a reward for an interval.
    decisions: int  # Those that are compared, in both groups,
    held_out: int  # and those of them in the holdout.
    difference: Difference  # In reward for each decision.
    # For each person who entered, those who left included:
    net_reward: Difference  # the reward less the cost of sending,
    messages: Difference
    opt_outs: Difference

    def __str__(self) -> str:
        if self.too_early:
            return f"too early to tell, after {self.held_out:,} decisions in the holdout"
        net, left = self.net_reward, self.opt_outs
        text = f"{net} net reward a person, over the holdout's {net.holdout:.3g}"
        text += f"; {self.messages} messages"
        if left.policy or left.holdout:
            text += f" and {left} opt-outs"
        each = self.difference if math.isnan(self.value) else super().__str__()
        return f"{text} a person; {each} a decision"


@dataclass(frozen=True)
class RowsLearned:
    """What became of the rows of a history."""

    learned: int
    repeated: int  # Skipped, because an earlier history had them.
    unknown_arm: int  # Skipped, because the bandit has no such arm.


class Refusal(NamedTuple):
    row: str  # Such as "line 7".
    reason: str

    def __str__(self) -> str:
        return f"{self.row}: {self.reason}"


@dataclass(frozen=True)
class RowsRewarded:
    """What became of a table of outcomes. The first three count the answers of `reward`."""

    accepted: int = 0
    duplicate: int = 0
    expired: int = 0
    cancelled: int = 0  # For a bounce.
    opted_out: int = 0
    refused: tuple[Refusal, ...] = ()

    def __str__(self) -> str:
        counts = vars(self) | {"refused": len(self.refused)}
        parts = [f"{count:,} {name.replace('_', ' ')}" for name, count in counts.items() if count]
        return ", ".join(parts) or "No outcomes"


class Stretch(NamedTuple):
    """The mean reward of some successive pulls of an arm, which are counted from 1."""

    first_pull: int
    last_pull: int
    mean: float


@dataclass(frozen=True)
class History:
    """A bandit's whole life, in at most 64 stretches of equally many decisions."""

    times: list[float]  # Of the last decision in each stretch.
    decisions: dict[str, list[int]]  # Each arm's in each stretch, without cancelled ones.
    rewards: dict[str, list[Stretch]]
    # Each arm's among the last 512 to 1,024 decisions, without cancelled ones.
    latest: dict[str, int] = field(default_factory=dict)
    # Where the policy suits the arm to the visit: what each now earns from those who get it.
    earning: dict[str, float] = field(default_factory=dict)
    # For each arm that was reset: its pulls before the last reset, which its status leaves out.
    before_reset: dict[str, int] = field(default_factory=dict)
