"""Live decisions. docs/architecture.md follows one call through these modules.

`Bandit` and the service both borrow a `LockedBandit` from a `Store`. A request is checked and
becomes `events`, which the `BanditState` applies and the store writes.
"""

from rotting._live import limits
from rotting._live.bandit import Bandit
from rotting._live.errors import CappedError, ConflictError, NotFoundError, SkippedError, StoreError
from rotting._live.locked import LockedBandit
from rotting._live.persons.caps import Cap
from rotting._live.results import (
    ArmStatus,
    Decision,
    Estimate,
    History,
    Lift,
    PersonalWear,
    Status,
    Stretch,
)
from rotting._live.stores import open_store
from rotting._live.stores.store import Store

__all__ = [
    "ArmStatus",
    "Bandit",
    "Cap",
    "CappedError",
    "ConflictError",
    "Decision",
    "Estimate",
    "History",
    "Lift",
    "LockedBandit",
    "NotFoundError",
    "PersonalWear",
    "SkippedError",
    "Status",
    "Store",
    "StoreError",
    "Stretch",
    "limits",
    "open_store",
]
