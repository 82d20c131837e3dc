"""What the workers of a send decide from: a frozen model, and the bandit's present terms."""

import copy
from dataclasses import dataclass
from functools import lru_cache
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from rotting._curves import Ints
from rotting._kernels.people.features import Arms
from rotting._kernels.tally import KEY
from rotting._live.errors import StoreError
from rotting._live.locked import LockedBandit
from rotting._live.log.packing import pack, unpack
from rotting._live.settings import Settings
from rotting._live.state.state import BanditState
from rotting.policies._catalogue import policy_from_record, policy_to_record
from rotting.policies._fatigue.forgetting import forget_numbers
from rotting.policies._learner import Learner, memory_of
from rotting.policies._pacing.model import Pacing, new_pacing, refit_if_due


class Model(NamedTuple):
    learner: Learner
    taught: int
    pacing: Pacing | None
    arms: Arms  # A number that no arm had has the tag -1.
    arms_version: int


def frozen(state: BanditState, now: float) -> bytes:
    """It stays in the log, and so keeps no number that could be one person's own."""
    arrays, policy = state.ledger.arrays, state.origin.policy
    learner = copy.copy(arrays.learner)
    policy._forget(learner.state)
    named = learner.memory()
    if pacing := copy.deepcopy(arrays.pacing):
        refit_if_due(pacing, now)
        forget_numbers(pacing.cells.scale)
        named |= dict(memory_of(pacing, "pacing"))
    catalogue = state.catalogue
    tags = catalogue.encoded.tags.copy()
    tags[list(catalogue.free)] = tags[len(catalogue.names) :] = -1
    named |= dict(memory_of(catalogue.encoded._replace(tags=tags), "arms"))
    facts = {
        "arms_version": catalogue.version,
        "policy": policy_to_record(policy),
        "memory_version": policy._memory_version,
        "room": learner.room,
        "taught": arrays.taught,
    }
    return pack(facts, named)


_unpacked = lru_cache(maxsize=1)(unpack)  # Each task of a send brings the same.


def thawed(model: bytes) -> Model | None:
    """None if a release has changed what the policy keeps."""
    if (parts := _unpacked(model)) is None:
        raise StoreError("The model of this send is damaged. Restore the store from a back-up.")
    facts, named = parts
    if (policy := policy_from_record(facts["policy"]))._memory_version != facts["memory_version"]:
        return None
    arms = len(named["tally.pulls"])
    learner = Learner(policy, arms, int(named["tally.totals"][KEY]), facts["room"])
    learner.restore(named)
    pacing = new_pacing(arms) if "pacing.figures" in named else None
    for name, array in memory_of(pacing, "pacing"):
        array[:] = named[name]
    encoded = Arms._make(named[f"arms.{name}"] for name in Arms._fields)
    return Model(learner, facts["taught"], pacing, encoded, facts["arms_version"])


@dataclass(frozen=True)
class Send:
    number: int
    parts: int
    key: int  # Of its draws.
    model: bytes


@dataclass(frozen=True)
class SendTerms:
    """As `choosing` would find them now."""

    settings: Settings
    active: NDArray[np.int8]
    tags: Ints
    cap_keys: Ints
    keeps_people: bool
    now: float
    behind_by: float
    recovered_by: float
    passed: float

    @classmethod
    def of(cls, bandit: LockedBandit) -> "SendTerms":
        now, state = bandit.now(), bandit.state
        return cls(
            settings=state.settings,
            active=state.catalogue.active.copy(),
            tags=state.catalogue.encoded.tags.copy(),
            cap_keys=np.array(state.catalogue.cap_keys),
            keeps_people=state.keeps_people,
            now=now,
            behind_by=bandit.behind_by,
            recovered_by=state.recovered_by,
            passed=state.ledger.passed,
        )
