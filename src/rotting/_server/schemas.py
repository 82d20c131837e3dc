"""The bodies of requests and answers. The limits are the library's, repeated for OpenAPI."""

from typing import Annotated, Any, Literal

from pydantic import BaseModel, ConfigDict, Field

from rotting._kernels.people.context import LONGEST_TEXT, MOST_FIELDS
from rotting._live import limits
from rotting._live.results import Answer, ArmState

Name = Annotated[str, Field(min_length=1, max_length=limits.LONGEST_NAME)]
Names = Annotated[list[Name], Field(max_length=limits.MOST_ARMS, fail_fast=True)]
Amount = Annotated[float, Field(ge=-limits.LARGEST_REWARD, le=limits.LARGEST_REWARD)]
Id = Annotated[Name, Field(description="The decision's id.")]
Person = Annotated[Name | int, Field(description="Who sees it. Only a keyed hash is stored.")]
_Value = Annotated[str, Field(max_length=LONGEST_TEXT)] | bool | int | float | None
_Fields = dict[str, _Value | Annotated[list[_Value], Field(max_length=MOST_FIELDS)]]
Context = Annotated[
    _Fields, Field(max_length=MOST_FIELDS, description="What may bear on which arm is best.")
]
Features = Annotated[_Fields, Field(max_length=MOST_FIELDS, description="What the arm is like.")]
Arms = Names | Annotated[dict[Name, Features | None], Field(max_length=limits.MOST_ARMS)]
Time = Annotated[Name, Field(description="An ISO date or time. Without a zone it is in UTC.")]


class _Body(BaseModel):
    model_config = ConfigDict(extra="forbid", strict=True, allow_inf_nan=False)


class Cap(_Body):
    count: int = Field(ge=1, le=limits.LARGEST_CAP)
    days: float = Field(gt=0, le=limits.LONGEST_CAP_DAYS)
    per: Literal["arm", "person"] = "arm"
    calendar: Name | None = Field(None, description="A time zone, for whole days of it.")


class Opening(_Body):
    """A setting that is left out keeps its stored value, or gets its default."""

    arms: Arms = Field([], description="Names, or names with features. A new bandit needs some.")
    policy: str | None = Field(None, max_length=1000, examples=["wear-ucb"])
    seed: int | None = Field(None, ge=0, description="Applies at creation.")
    wait: float | None = Field(
        None, gt=0, le=limits.LONGEST_WAIT, description="Seconds for which a reward is taken."
    )
    default_reward: Amount | None = Field(None, description="The reward after the wait.")
    min_share: float | None = Field(None, ge=0, le=1, description="Each arm's least chance.")
    max_reward: Amount | None = Field(None, gt=0, description="Larger rewards are refused.")
    holdout: float | None = Field(None, ge=0, le=1, description="The share who get rotation.")
    caps: list[Cap] | None = Field(None, max_length=limits.MOST_CAPS, fail_fast=True)
    sum_rewards: bool | None = Field(None, description="A decision's rewards add up.")
    keep_days: float | None = Field(None, ge=0, description="Of the log. 0 keeps it for good.")
    may_skip: bool | None = Field(None, description="Send nothing where waiting is worth more.")
    send_cost: Amount | None = Field(None, ge=0, description="Of a message, as a reward.")


class PolicyChange(_Body):
    policy: str = Field(max_length=1000, examples=["fatigue"])


class ArmChange(_Body):
    name: Name
    state: ArmState


class NewArms(_Body):
    arms: Arms


class ArmsChange(_Body):
    names: Names
    state: ArmState


class Reset(_Body):
    name: Name


class OnePerson(_Body):
    person: Person


class Persons(_Body):
    persons: list[Person] = Field(max_length=limits.LARGEST_BATCH, fail_fast=True)


class Pruning(_Body):
    before: Time


class Showing(_Body):
    time: Time
    person: Person | None = None
    arm: Name
    reward: Amount
    context: Context | None = None
    place: int = Field(1, ge=1, le=limits.LARGEST_BATCH, description="In a slate, from 1.")
    opted_out: bool = Field(False, description="The person did so after this showing.")


class History(_Body):
    rows: list[Showing] = Field(max_length=limits.LARGEST_BATCH, fail_fast=True)
    key: Name | None = Field(
        None, description="Rows under different keys are never taken for repeats."
    )


class Choice(_Body):
    eligible: Arms | None = Field(
        None, description="Only these arms. With features, those that are new are added."
    )
    person: Person | None = None
    context: Context | None = None


class Choices(Choice):
    count: int = Field(ge=1, le=limits.LARGEST_BATCH)


class Slate(Choice):
    size: int = Field(ge=1, le=limits.LARGEST_BATCH)


class Item(Choice):
    key: Name | None = Field(None, description="As the header Idempotency-Key, for this item.")


class Items(_Body):
    items: list[Item] = Field(max_length=limits.LARGEST_BATCH, fail_fast=True)


class Reward(_Body):
    id: Id
    reward: Amount
    key: Name | None = Field(None, description="Where rewards add up, tells this one apart.")


class Rewards(_Body):
    rewards: list[Reward] = Field(max_length=limits.LARGEST_BATCH, fail_fast=True)


class UncheckedRewards(_Body):
    rewards: list[Annotated[Reward | Any, Field(union_mode="left_to_right")]] = Field(
        max_length=limits.LARGEST_BATCH
    )


class Cancellation(_Body):
    id: Id


class Cancellations(_Body):
    ids: list[Id] = Field(max_length=limits.LARGEST_BATCH, fail_fast=True)


class Decision(BaseModel):
    id: str
    arm: str
    probability: float = Field(description="The chance that this arm had of being chosen.")


class Decisions(BaseModel):
    decisions: list[Decision]


class DecisionsOrNone(BaseModel):
    decisions: list[Decision | None] = Field(
        description="null for a skip, an opt-out, or no arm left."
    )


class Scores(BaseModel):
    scores: dict[str, float] = Field(description="The reward to expect of each arm. Best first.")


class Changed(BaseModel):
    arms: int = Field(description="How many were added, or were in another state.")


class Receipt(BaseModel):
    status: Answer


class Receipts(BaseModel):
    statuses: list[Answer] = Field(description="In the order of the rewards.")


class Refusal(BaseModel):
    index: int = Field(description="The item's, from 0.")
    type: str = Field(description="As a problem's.")
    detail: str


class ReceiptsAndRefusals(BaseModel):
    statuses: list[Answer | Literal["refused"]] = Field(description="In the order of the rewards.")
    refused: list[Refusal]


class Gain(BaseModel):
    value: float | None = Field(description="0.08 is 8% more than the holdout. null if too early.")
    low: float | None
    high: float | None


class Difference(BaseModel):
    value: float | None = Field(description="The policy's less the holdout's. null if too early.")
    low: float | None
    high: float | None
    policy: float | None
    holdout: float | None


class Lift(Gain):
    per_person: Gain
    too_early: bool
    decisions: int
    held_out: int
    difference: Difference = Field(description="In reward for each decision.")
    net_reward: Difference = Field(description="For each person, less the cost of sending.")
    messages: Difference = Field(description="For each person.")
    opt_outs: Difference = Field(description="For each person.")


class Done(BaseModel):
    status: Literal["done"]


class Pruned(BaseModel):
    decisions: int = Field(description="Those that left the log.")


class Listing(BaseModel):
    names: list[str]
    next: str | None = Field(description="The value of `after` for the next page, if any.")


class Health(BaseModel):
    status: Literal["ok"]
