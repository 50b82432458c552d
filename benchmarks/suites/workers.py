"""A feed on a local Ray cluster, with one worker and with two."""

import shutil
import time
from dataclasses import replace
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

from benchmarks.context import Runs, Setup
from benchmarks.processes import apart
from benchmarks.results import ResultFile, Row, percent
from benchmarks.suites.accuracy import trained
from benchmarks.suites.large_feed import made_up_offers
from benchmarks.tables import Tables, table
from benchmarks.task import Task
from offermatch.jobs.distributed.connection import workers_at
from offermatch.jobs.distributed.matching import pipeline_on
from offermatch.jobs.feeds.job import FeedJob
from offermatch.jobs.feeds.options import FeedOptions
from offermatch.jobs.feeds.stored import StoredFeeds
from offermatch.store.directory import INDEXES
from offermatch.store.model import Model

_OFFERS = 40_000
_COLUMNS = {
    "seconds_1": "One worker, s",
    "seconds_2": "Two workers, s",
    "efficiency": "Efficiency",
    "own_us": "Your machine, µs an offer",
}


def runs(setup: Setup) -> Runs:
    for task in () if setup.quick else setup.largest():
        for shards in (1, 4):
            yield f"{task.name}-{shards}", partial(measure, setup, task, shards)


def measure(setup: Setup, task: Task, shards: int) -> Row:
    if not setup.model_path(task).is_dir():
        trained(setup, task, labels=True)
    row: Row = {"shards": shards}
    for workers in (1, 2):
        with TemporaryDirectory(dir=setup.work) as folder:
            catalog = Model.load(path := shutil.copytree(setup.model_path(task), Path(folder, "model"))).catalog
            replace(catalog.builder, shards=shards).build(catalog.store.database).save(path / INDEXES)
            row |= apart(_feed, task, path, workers)
    return row | {"efficiency": percent(row["seconds_1"] / row["seconds_2"] / 2)}


def _feed(task: Task, path: Path, count: int) -> Row:
    """The whole of it, with the start of the workers but not that of the cluster."""
    model = Model.load(path)
    offers = [dict(zip(("id", "seller", "title"), row, strict=False)) for row in made_up_offers(task, _OFFERS)]
    with workers_at("local", path.parent) as cluster:
        from offermatch.jobs.distributed.pool import RayWorkers

        assert cluster.folder
        start, own = time.perf_counter(), time.process_time()
        pipeline = pipeline_on(RayWorkers(cluster.folder, count), model)
        feeds = StoredFeeds(model.catalog.store, pipeline, model.fingerprint)
        FeedJob(feeds, offers, FeedOptions()).store()
        seconds, own = time.perf_counter() - start, time.process_time() - own
    return {f"seconds_{count}": round(seconds, 1), "own_us": round(1e6 * own / _OFFERS)}


def report(results: ResultFile) -> Tables:
    return {"Workers": table("Shards", {str(row["shards"]): row for row in results.rows()}, _COLUMNS)}
