"""Prometheus metrics of this process. The store bounds how many bandits have a label."""

import collections
import itertools
import time
from collections.abc import Iterable, Iterator
from functools import cache
from typing import get_args

from prometheus_client import (
    CollectorRegistry,
    Counter,
    Histogram,
    Metric,
    ProcessCollector,
    disable_created_metrics,
    generate_latest,
)
from prometheus_client.core import CounterMetricFamily, GaugeMetricFamily
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from rotting._live.results import Answer
from rotting._live.stores.store import UNNAMED, Store

_COMMITTED = {
    "decisions": "Decisions made.",
    "cancellations": "Decisions cancelled.",
    "timed_out": "Decisions that got the default reward.",
    "held_out": "Decisions for persons in the holdout.",
    "capped": "Requests that the caps left no arm.",
    "skipped": "Occasions on which it was better to send nothing.",
    "ended_early": "Decisions whose window was cut short, because too many were waiting.",
}
_SECONDS = (0.001, 0.0025, 0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 1, 5)

disable_created_metrics()  # type: ignore[no-untyped-call]
REGISTRY = CollectorRegistry()
ProcessCollector(registry=REGISTRY)

_rewards = collections.Counter[tuple[str, str]]()  # By bandit and status.
STORE_ERRORS = Counter(
    "rotting_store_errors", "Transactions that failed in the store.", registry=REGISTRY
)
GROUP_SIZE = Histogram(
    "rotting_group_size",
    "Requests committed together.",
    buckets=(1, 4, 16, 64, 256),
    registry=REGISTRY,
)
_REQUEST_SECONDS = Histogram(
    "rotting_request_seconds",
    "Time to answer a request.",
    ["route", "code"],
    buckets=_SECONDS,
    registry=REGISTRY,
)


def count_rewards(store: Store, name: str, statuses: Iterable[str]) -> None:
    label = name if name in store.committed else UNNAMED
    _rewards.update((label, status) for status in statuses)


class _Collector:
    """The store's own counts, and the rest."""

    def __init__(self, store: Store) -> None:
        self._store = store

    def collect(self) -> Iterator[Metric]:
        # With zeros, since an alert on a rate needs the series to exist before its first event.
        committed = self._store.committed.copy()
        for what, meaning in _COMMITTED.items():
            family = CounterMetricFamily(f"rotting_{what}", meaning, labels=["bandit"])
            for name, counts in committed.items():
                family.add_metric([name], counts[what])
            yield family
        family = CounterMetricFamily(
            "rotting_rewards", "Rewards received.", labels=["bandit", "status"]
        )
        for labels in itertools.product(committed, [*get_args(Answer), "refused"]):
            family.add_metric(labels, _rewards[labels])
        yield family
        yield GaugeMetricFamily("rotting_bandits_loaded", "Bandits in memory.", self._store.loaded)
        yield from REGISTRY.collect()


def text(store: Store) -> bytes:
    return generate_latest(_Collector(store))


@cache
def _timings(route: str, code: int) -> Histogram:
    return _REQUEST_SECONDS.labels(route, code)


class Timed:
    """Counts and times every request, refused ones too."""

    def __init__(self, app: ASGIApp) -> None:
        self._app = app

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        start = time.perf_counter()

        async def send_timed(message: Message) -> None:
            if message["type"] == "http.response.start":
                route = getattr(scope.get("route"), "name", "none")
                _timings(route, message["status"]).observe(time.perf_counter() - start)
            await send(message)

        await self._app(scope, receive, send_timed)
