import asyncio
from contextlib import closing

import pytest

from rotting._live import LockedBandit, StoreError, open_store
from rotting._live.calls.choosing import choose
from rotting._live.calls.requests import Request
from rotting._server import committer


def choose_any(bandit):
    return choose(bandit, Request())[0]


@pytest.fixture
def commits(tmp_path):
    with closing(open_store(tmp_path / "bandits.db")) as store:
        store.open("home", ["a", "b"], policy="round-robin")
        with closing(committer.Committer(store)) as commits:
            yield commits


def test_a_full_queue_refuses_at_once_and_the_rest_are_answered(commits, monkeypatch):
    monkeypatch.setattr(committer, "LONGEST_QUEUE", 2)

    async def crowd():
        waiting = [commits.together("home", choose_any) for _ in range(2)]
        with pytest.raises(StoreError, match="2 requests wait"):
            commits.together("home", choose_any)
        return [decision.arm for decision in await asyncio.gather(*waiting)]

    assert asyncio.run(crowd()) == ["a", "b"]


def test_a_fault_undoes_its_group_and_the_next_goes_on(commits):
    async def play():
        group = [commits.together("home", work) for work in (choose_any, lambda _: 1 / 0)]
        outcomes = await asyncio.gather(*group, return_exceptions=True)
        assert [type(outcome) for outcome in outcomes] == [ZeroDivisionError] * 2
        return await commits.together("home", LockedBandit.status)

    assert asyncio.run(play()).decisions == 0
