from contextlib import ExitStack

import numpy as np
import pytest

import rotting
from rotting._live.state import pinned
from rotting._live.state.state import BanditState
from tests.live.driving import Clock
from tests.postgres import database, new_store, postgres  # noqa: F401


@pytest.fixture(params=["memory", "sqlite", "postgresql"])
def store(request, tmp_path):
    return new_store(request, tmp_path)


@pytest.fixture
def clock():
    return Clock()


@pytest.fixture
def open_bandit(clock):
    """`Bandit` on the test's clock, by default with a policy that compiles quickly."""
    with ExitStack() as stack:

        def open_bandit(arms=("a", "b", "c"), **options):
            options = {"policy": "round-robin", "seed": 0, "clock": clock} | options
            return stack.enter_context(rotting.Bandit(arms, **options))

        yield open_bandit


@pytest.fixture
def interpreted(monkeypatch):
    """Take the steps as plain Python: compiling every policy would take minutes."""
    monkeypatch.setattr(pinned, "INTERPRETED", True)
    with np.errstate(all="ignore"):  # As in compiled code: the random bits wrap round on purpose.
        yield


@pytest.fixture
def replayed(monkeypatch):
    events, replay = [], BanditState.replay
    monkeypatch.setattr(BanditState, "replay", lambda self, e: (events.append(e), replay(self, e)))
    return events
