"""Figures for Prometheus: of the routes, of the answers, and of the model and its feeds, so that drift shows."""

import heapq
import time
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from datetime import datetime
from typing import get_args

from prometheus_client import CollectorRegistry, Histogram, ProcessCollector
from prometheus_client.core import CounterMetricFamily, GaugeMetricFamily, Metric
from prometheus_client.registry import Collector
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from offermatch.core.records import Decision, Match
from offermatch.store.model import Model

ROUTE = "offermatch.route"  # in the scope of a request that was answered without FastAPI
_PROBABILITIES = (0.1, 0.2, 0.3, 0.4, 0.5, 0.6, 0.7, 0.8, 0.9, 0.95, 0.99)
_SELLERS = 50  # each is a series of its own
_BUCKETS = (0.002, 0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1, 2.5, 10)


class Metrics(Collector):
    """Only the event loop counts, so the counts need no lock."""

    model: Model | None = None

    def __init__(self) -> None:
        self._decisions: Counter[str] = Counter(dict.fromkeys(get_args(Decision), 0))
        self.registry = CollectorRegistry()
        self.registry.register(self)
        ProcessCollector(registry=self.registry)
        labels = ("method", "route", "status")
        self.latency = Histogram(
            "offermatch_request_duration_seconds", "Time to answer", labels, registry=self.registry, buckets=_BUCKETS
        )
        self._probabilities = Histogram(
            "offermatch_probability", "Of the best candidates under /v1", registry=self.registry, buckets=_PROBABILITIES
        )

    def count(self, matches: Iterable[Match]) -> None:
        for match in matches:
            self._decisions[match.decision] += 1
            self._probabilities.observe(match.probability)

    def collect(self) -> Iterator[Metric]:
        counts = CounterMetricFamily("offermatch_offers", "Offers answered under /v1", labels=["decision"])
        shares = GaugeMetricFamily("offermatch_decision_share", "Their shares since the start", labels=["decision"])
        for decision in get_args(Decision):
            counts.add_metric([decision], self._decisions[decision])
            shares.add_metric([decision], self._decisions[decision] / max(self._decisions.total(), 1))
        yield from (counts, shares)
        if self.model is None:
            return
        store, trained = self.model.catalog.store, datetime.fromisoformat(self.model.training["trained_at"])
        yield GaugeMetricFamily("offermatch_products", "In the catalog", store.product_count())
        yield GaugeMetricFamily("offermatch_model_age_seconds", "Since its training", time.time() - trained.timestamp())
        absent = GaugeMetricFamily("offermatch_absent_share", "Estimated, in the latest feeds", labels=["seller"])
        for feed in heapq.nlargest(_SELLERS, store.feeds.all(), key=lambda feed: feed.judged_at):
            absent.add_metric([feed.seller], feed.absent_share)
        yield absent


@dataclass
class Timing:
    app: ASGIApp
    metrics: Metrics

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            return await self.app(scope, receive, send)
        start, status = time.perf_counter(), 500

        async def send_noting_status(message: Message) -> None:
            nonlocal status
            status = message.get("status", status)
            await send(message)

        try:
            return await self.app(scope, receive, send_noting_status)
        finally:
            self.metrics.latency.labels(*_method_and_route(scope), status).observe(time.perf_counter() - start)


def _method_and_route(scope: Scope) -> tuple[str, str]:
    """Only a route's own pattern and method are labels, so that clients cannot make ever more series."""
    if ROUTE in scope:
        return scope["method"], scope[ROUTE]
    if scope["method"] in getattr(scope.get("route"), "methods", ()):
        return scope["method"], scope["route"].path_format
    return "other", "other"
