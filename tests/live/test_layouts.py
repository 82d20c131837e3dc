"""What snapshots and persons' rows hold is stored, so it cannot change without a new version."""

import hashlib
import json
from pathlib import Path

import pytest

from rotting._kernels.people import context, features, record, visit
from rotting.policies._learner import Learner
from tests.policies.test_every_policy import LEARNERS, complete

LAYOUTS = Path(__file__).with_name("samples") / "memory-layouts.json"


def layout(policy):
    memory = Learner(policy, arms=3, key=0).memory()
    arrays = sorted((name, array.dtype.descr, array.shape) for name, array in memory.items())
    return hashlib.sha256(json.dumps(arrays).encode()).hexdigest()[:12]


@pytest.mark.parametrize("name", LEARNERS)
def test_a_policys_memory_changes_only_with_its_version(name):
    policy = complete(name)
    entry = f"{name} {policy._memory_version}"
    assert json.loads(LAYOUTS.read_text("utf-8")).get(entry) == layout(policy), (
        f"If {name}'s arrays have changed, raise its _memory_version, so that stored bandits learn "
        f'again from their logs. Add "{name} VERSION": "{layout(policy)}" to {LAYOUTS.name}, and '
        "change no line that is there."
    )


def test_what_is_kept_of_persons_changes_only_with_the_stores_format():
    assert (record.HALF_LIVES, record.HEAD, record.ENTRY) == ((0.5, 2, 8, 32), 14, 8)
    assert (visit.SEEN_DOSES, visit.SEEN_REST, visit.SEEN_PULLS, visit.SEEN) == (8, 12, 14, 27)
    assert (visit.TRAIT, features.feature_key("category")) == (10, 16401499)
    assert (
        context.context_row("device", "phone").hex()
        == "06a1627969162d43747315ff1c3127430000000000000000"
    )
