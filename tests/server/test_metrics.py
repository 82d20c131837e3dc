from contextlib import closing

from rotting._live import open_store
from rotting._live.calls.choosing import choose
from rotting._live.calls.requests import Request
from rotting._server import metrics


def test_bandits_past_the_limit_are_counted_together(tmp_path, monkeypatch):
    monkeypatch.setattr("rotting._live.stores.store.MOST_COUNTED", 1)
    with closing(open_store(tmp_path / "bandits.db")) as store:
        for name in ('say "hi"', "second", "third"):
            store.open(name, ["a"], policy="round-robin")
            store.run(name, choose, Request())
        lines = metrics.text(store).decode().splitlines()
    assert [line for line in lines if line.startswith("rotting_decisions_total")] == [
        'rotting_decisions_total{bandit=""} 2.0',
        r'rotting_decisions_total{bandit="say \"hi\""} 1.0',
    ]
