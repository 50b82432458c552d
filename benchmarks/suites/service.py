"""`offermatch serve` while 32 clients match one offer at a time, and another adds products.

The clients share the machine's cores with the service. A write is lost if it was acknowledged, and then either its own
title does not find it or it is not on disk after the service is killed.
"""

import json
import re
import shutil
import subprocess
import sys
import time
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, contextmanager
from functools import partial
from http.client import HTTPConnection, HTTPException
from itertools import chain, count, cycle
from pathlib import Path
from statistics import fmean
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np

from benchmarks.context import Runs, Setup
from benchmarks.results import ResultFile, Row, percent
from benchmarks.suites.accuracy import trained
from benchmarks.suites.speed import clocked
from benchmarks.tables import Tables, table
from benchmarks.task import Task
from offermatch.core.errors import ModelError
from offermatch.core.records import Offer
from offermatch.engine import Matcher
from offermatch.io.reader import record_cells
from offermatch.runtime.parallel import batched
from offermatch.store.store import Store

_CLIENTS = 32
_BATCH, _BATCH_CLIENTS = 250, 3
_SECONDS, _QUICK_SECONDS = 60, 0.3
_WRITES_A_SECOND = 20  # at most
_COLUMNS = {
    "requests": "Requests",
    "errors": "Errors",
    "writes": "Products added",
    "lost_writes": "Lost",
    "offers_a_second": "Offers a second",
    "median_ms": "Median ms",
    "p99_ms": "99th percentile",
}
_RATES = {
    "library_rate": "`match_many`, offers a second",
    "single_share": "One offer a request, % of that",
    "batch_share": f"{_BATCH} a request, % of that",
}


class _Client:
    def __init__(self, port: int) -> None:
        self._connection = HTTPConnection("127.0.0.1", port, timeout=60)
        self.requests = self.errors = 0

    def ask(self, method: str, path: str, body: Row) -> Any:
        """None after an error."""
        self.requests += 1
        try:
            self._connection.request(method, path, json.dumps(body).encode(), {"Content-Type": "application/json"})
            response = self._connection.getresponse()
            if response.status == 200:
                return json.load(response)
        except (OSError, HTTPException, ValueError):
            pass
        self.errors += 1
        self.close()  # the next request connects again
        return None

    def close(self) -> None:
        self._connection.close()


def runs(setup: Setup) -> Runs:
    for task in setup.largest():
        yield task.name, partial(measure, setup, task)


def measure(setup: Setup, task: Task) -> Row:
    if not setup.model_path(task).is_dir():
        trained(setup, task, labels=True)
    with TemporaryDirectory(dir=setup.work) as folder:
        model = shutil.copytree(setup.model_path(task), Path(folder, "model"))
        rates = [_library_rate(model, task.offers)]
        with _served(model) as port:
            batch_rate = _batch_rate(port, task.offers)
            figures, found = _load(port, task.offers, _QUICK_SECONDS if setup.quick else _SECONDS)
        library = fmean([*rates, _library_rate(setup.model_path(task), task.offers)])
        figures |= {"library_rate": round(library), "batch_share": percent(batch_rate / library)}
        figures["single_share"] = percent(figures["offers_a_second"] / library)
        kept = {product.id for product in Store.open(model).all_products()}
    lost = sum(not is_found or product_id not in kept for product_id, is_found in found.items())
    return {"task": task.name, "clients": _CLIENTS, **figures, "writes": len(found), "lost_writes": lost}


@contextmanager
def _served(model: Path) -> Iterator[int]:
    command = [sys.executable, "-m", "offermatch", "serve", str(model), "--port", "0"]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as process, ThreadPoolExecutor(1) as pool:
        assert process.stderr
        try:
            said = ""
            while not (address := re.search(r"http://127\.0\.0\.1:(\d+)", said)):
                if not (line := process.stderr.readline()):
                    raise ModelError(f"The service did not start: {said}")
                said += line
            pool.submit(shutil.copyfileobj, process.stderr, sys.stderr)  # a full pipe would stall the service
            yield int(address[1])
        finally:
            process.kill()


def _library_rate(model: Path, offers: Sequence[Offer]) -> float:
    return len(offers) / clocked(partial(Matcher.load(model).match_many, offers))[0]


def _batch_rate(port: int, offers: Sequence[Offer]) -> float:
    """One pass over the offers. Only those that are answered count."""

    def answered(batch: Sequence[Offer]) -> int:
        with closing(_Client(port)) as client:
            answer = client.ask("POST", "/v1/match/batch", {"offers": list(map(record_cells, batch))})
        return len(answer["results"]) if answer else 0

    answered(offers[:1])  # waits until the service is up
    with ThreadPoolExecutor(_BATCH_CLIENTS) as pool:
        seconds, total = clocked(lambda: sum(pool.map(answered, batched(offers, _BATCH))))
    return float(total / seconds)


def _load(port: int, offers: Sequence[Offer], seconds: float) -> tuple[Row, dict[str, bool]]:
    writer, *readers = clients = [_Client(port) for _ in range(1 + _CLIENTS)]
    bodies = [{"offer": record_cells(offer)} for offer in offers]
    start = time.perf_counter()
    with ThreadPoolExecutor(len(clients)) as pool:
        adding = pool.submit(_keep_adding, writer, start + seconds)
        shares = (bodies[number % len(bodies) :: _CLIENTS] for number in range(_CLIENTS))
        delays = list(chain.from_iterable(pool.map(partial(_keep_matching, end=start + seconds), readers, shares)))
        elapsed = time.perf_counter() - start
    median, p99 = (1000 * np.percentile(delays, [50, 99])).round(1).tolist() if delays else (None, None)
    figures = {
        "requests": sum(client.requests for client in clients),
        "errors": sum(client.errors for client in clients),
        "offers_a_second": round(len(delays) / elapsed),
        "median_ms": median,
        "p99_ms": p99,
    }
    return figures, adding.result()


def _keep_matching(client: _Client, bodies: Sequence[Row], end: float) -> list[float]:
    """The seconds that each answer took."""
    delays = []
    with closing(client):
        for body in cycle(bodies):
            start = time.perf_counter()
            if client.ask("POST", "/v1/match", body):
                delays.append(time.perf_counter() - start)
            if time.perf_counter() > end:
                break
    return delays


def _keep_adding(client: _Client, end: float) -> dict[str, bool]:
    """For each acknowledged product, whether the very next request found it."""
    found, start = {}, time.perf_counter()
    with closing(client):
        for number in count(1):
            product_id, product = f"added-{number}", {"title": f"Orvelle Desk Lamp OL-{1000 + 7 * number}"}
            if client.ask("PUT", f"/v1/products/{product_id}", product):
                answer = client.ask("POST", "/v1/match", {"offer": product}) or {"candidates": []}
                found[product_id] = any(one["product"]["id"] == product_id for one in answer["candidates"])
            time.sleep(max(0, start + number / _WRITES_A_SECOND - time.perf_counter()))
            if time.perf_counter() > end:
                break
    return found


def report(results: ResultFile) -> Tables:
    rows = {f"{row['task']}, {row['clients']} clients": row for row in results.rows()}
    return {"The service": table("Task", rows, _COLUMNS), "Beside the library": table("Task", rows, _RATES)}
