"""One model with its indexes in one piece and in four shards, on a local Ray cluster."""

import time
from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path

from benchmarks.context import Runs, Setup
from benchmarks.processes import apart, peak_memory_mib
from benchmarks.results import ResultFile, Row, percent
from benchmarks.suites import scale
from benchmarks.suites.accuracy import trained
from benchmarks.suites.speed import clocked
from benchmarks.tables import Tables, table
from benchmarks.task import Task
from offermatch.core.records import Match
from offermatch.engine import Matcher
from offermatch.jobs.distributed.connection import workers_at
from offermatch.jobs.distributed.shard_actor import ShardActor
from offermatch.store.catalog import Catalog
from offermatch.store.model import Model

_SHARDS, _LARGE = 4, 1_000_000
_COLUMNS = {
    "same_decisions": "Same decisions",
    "same_on_ray": "The same on Ray",
    "whole_mib": "Unsharded, MiB",
    "actor_mib": "An actor, MiB",
    "actor_share": "% of unsharded",
    "whole_rate": "Offers a second, unsharded",
    "sharded_rate": "Sharded",
    "ray_rate": "On Ray",
}
_COSTS = {"build_seconds": "Building on Ray, s", "actors_us": "All actors, µs an offer", "ranker_us": "The ranker, µs"}


def runs(setup: Setup) -> Runs:
    for task in () if setup.quick else setup.largest():
        yield task.name, partial(measure, setup, task, None)
        yield f"{task.name}-{_LARGE}", partial(measure, setup, task, _LARGE)


def measure(setup: Setup, task: Task, size: int | None) -> Row:
    path = scale.model_at(setup, task, size) if size else setup.model_path(task)
    if not path.is_dir():
        scale.training(setup, task, size) if size else trained(setup, task, labels=True)
    whole, expected = apart(_unsharded, task, path)
    row = whole | apart(_sharded, task, path, expected)
    return {"size": size or len(task.products), **row, "actor_share": percent(row["actor_mib"] / row["whole_mib"])}


def _decisions(matches: Sequence[Match]) -> list[tuple[str, str]]:
    return [(match.decision, match.product.id if match.product else "") for match in matches]


def _same(these: Sequence[object], those: Sequence[object]) -> float | None:
    return percent(sum(one == other for one, other in zip(these, those, strict=True)) / len(these), 2)


def _unsharded(task: Task, path: Path) -> tuple[Row, Sequence[object]]:
    offers, bare = task.offers, peak_memory_mib()
    seconds, matches = clocked(partial(Matcher.load(path).match_many, offers))
    return {"whole_mib": peak_memory_mib() - bare, "whole_rate": round(len(offers) / seconds)}, _decisions(matches)


def _sharded(task: Task, path: Path, expected: Sequence[object]) -> Row:
    """The weights stay the same, so that any difference comes from the shards."""
    model, offers = Model.load(path), task.offers
    with workers_at("local", path.parent) as workers:
        import ray

        from offermatch.jobs.distributed.searching import spread

        store, builder = model.catalog.store, replace(model.catalog.builder, shards=_SHARDS, workers=workers)
        build_seconds, indexes = clocked(partial(builder.build, store.database))
        assert workers.folder
        indexes.write(folder := workers.folder / "indexes")
        local, remote = (indexes.opened(folder, _SHARDS, indexes.version, builder.encoder) for _ in range(2))
        here, there = (Matcher(replace(model, catalog=Catalog(store, builder, one))) for one in (local, remote))
        local_seconds, alone = clocked(partial(here.match_many, offers))

        actors = spread(workers.folder, remote)

        class Bare(ShardActor):
            def __init__(self) -> None:
                pass

        def cost(_: object) -> tuple[int, float]:
            """Peak memory in MiB, and processor seconds. An actor would have to import any function of this module."""
            peak = next(line for line in Path("/proc/self/status").read_text().splitlines() if "VmHWM" in line)
            return int(peak.split()[1]) // 1024, time.process_time()

        empty = ray.remote(num_cpus=0)(Bare).remote()
        (bare, _), *before = ray.get([actor.__ray_call__.remote(cost) for actor in (empty, *actors)])
        start = time.process_time()
        ray_seconds, on_ray = clocked(partial(there.match_many, offers))
        ranker_seconds = time.process_time() - start
        after = ray.get([actor.__ray_call__.remote(cost) for actor in actors])
    actors_seconds = sum(later[1] - earlier[1] for earlier, later in zip(before, after, strict=True))
    return {
        "same_decisions": _same(_decisions(alone), expected),
        "same_on_ray": _same(_decisions(on_ray), expected),
        "actor_mib": max(memory for memory, _ in after) - bare,
        "sharded_rate": round(len(offers) / local_seconds),
        "ray_rate": round(len(offers) / ray_seconds),
        "build_seconds": round(build_seconds),
        "actors_us": round(1e6 * actors_seconds / len(offers)),
        "ranker_us": round(1e6 * ranker_seconds / len(offers)),
    }


def report(results: ResultFile) -> Tables:
    rows = {f"{row['size']:,}": row for row in sorted(results.rows(), key=lambda row: row["size"])}
    return {
        "Four shards": table("Products", rows, _COLUMNS),
        "The costs of four shards": table("Products", rows, _COSTS),
    }
