"""What the user has chosen. It travels in a page's address, so that Back and Reload work."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Self
from urllib.parse import urlencode

from starlette.datastructures import QueryParams

from rotting._errors import InputError, quoted

# The reader's options, and what a page calls them.
COLUMNS = {
    "day_column": "Day",
    "ad_column": "Ad",
    "impressions_column": "Impressions",
    "success_column": "Clicks",
    "spend_column": "Spend",
    "results_column": "Results",
    "revenue_column": "Revenue",
}
READ_OPTIONS: tuple[str, ...] = (*COLUMNS, "date_order", "encoding")
LOG_COLUMNS = {
    "time_column": "Time",
    "person_column": "Person",
    "arm_column": "Message",
    "reward_column": "Reward",
    "event_column": "Event",
}
LOG_OPTIONS = (*LOG_COLUMNS, "send_event", "reward_event", "date_order", "encoding")
# A plan takes one of these, so a page has one box for the amount.
PLAN_BY = {
    "budget": "Budget for the week",
    "target_cost": "Target cost per result",
    "target_roas": "Target ROAS",
    "impressions": "Impressions for the week",
}


@dataclass(frozen=True)
class Choices:
    """As typed. Whatever is empty is left to the reader or the plan."""

    read_options: tuple[tuple[str, str], ...] = ()
    goal: str = ""
    plan_by: str = ""
    amount: str = ""
    campaigns: tuple[str, ...] = ()

    @classmethod
    def from_query(cls, text: str, options: Sequence[str] = READ_OPTIONS) -> Self:
        query = QueryParams(text)
        plan_by = query.get("plan_by", "")
        amount = query.get("amount", "").strip() if plan_by in PLAN_BY else ""
        return cls(
            read_options=tuple((option, query[option]) for option in options if query.get(option)),
            goal=query.get("goal", ""),
            plan_by=plan_by if amount else "",
            amount=amount,
            campaigns=tuple(query.getlist("campaign")),
        )

    @property
    def fields(self) -> list[tuple[str, str]]:
        """`goal` is always there, since an empty query asks for the choices of last time."""
        plan_by = [("plan_by", self.plan_by), ("amount", self.amount)] if self.amount else []
        campaigns = [("campaign", name) for name in self.campaigns]
        return [("goal", self.goal), *plan_by, *campaigns, *self.read_options]

    @property
    def query(self) -> str:
        return urlencode(self.fields)

    def plan_arguments(self) -> dict[str, Any]:
        arguments: dict[str, Any] = {"goal": self.goal or None, "campaigns": self.campaigns or None}
        if self.amount:
            try:
                arguments[self.plan_by] = float(self.amount)
            except ValueError:
                raise InputError(
                    f"{quoted(self.amount)} is not a number. Type one such as 1500 or 2.5."
                ) from None
        return arguments
