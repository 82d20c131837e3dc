"""The service's dashboard: what is winning now, what is wearing out, and the lift."""

from rotting._reports.dashboard.pages import SORTS, Listing, failure, in_order, listing, one_bandit
from rotting._reports.dashboard.summary import Facts

__all__ = ["SORTS", "Facts", "Listing", "failure", "in_order", "listing", "one_bandit"]
