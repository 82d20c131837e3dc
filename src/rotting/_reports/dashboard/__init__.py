"""The service's dashboard: what is winning now, what is wearing out, and the lift."""

from rotting._reports.dashboard.pages import Listing, failure, listing, one_bandit
from rotting._reports.dashboard.summary import Facts

__all__ = ["Facts", "Listing", "failure", "listing", "one_bandit"]
