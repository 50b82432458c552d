"""Matching on a cluster. A worker for each CPU scores offers, and asks an actor for each shard if there are several."""

import pickle
from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple

from offermatch.core.records import Offer
from offermatch.model.file import BATCH
from offermatch.model.pipeline import Pipeline
from offermatch.runtime.parallel import batched
from offermatch.runtime.workers import Workers
from offermatch.store.database import DATABASE, Database
from offermatch.store.directory import MANIFEST
from offermatch.store.indexes import Indexes
from offermatch.store.model import Model
from offermatch.store.store import Store

_Stage = Callable[[Pipeline, list[Offer]], Any]
_AT_ONCE = 4  # batches that a worker is given together


class _Source(NamedTuple):
    """Where a worker finds the model."""

    folder: Path
    indexes: Path | None = None  # those whose shards the actors hold
    actors: tuple[Any, ...] = ()


def pipeline_on(workers: Workers, model: Model) -> Pipeline:
    """The model's, with its costly stages on these workers."""
    if (shared := workers.folder) is None:
        return model.pipeline
    sources = [_Source(model.folder)]
    if model.catalog.shards > 1:
        from offermatch.jobs.distributed.searching import spread

        def hand_over(indexes: Indexes) -> None:
            sources[0] = _Source(model.folder, indexes.folder, tuple(spread(shared, indexes)))

        model.catalog.search_elsewhere(hand_over)
        if not sources[0].indexes:  # they could not be saved, so each worker would build them again
            return model.pipeline
    return replace(model.pipeline, spread=lambda _, stage, batches: _on_workers(workers, sources[0], stage, batches))


def _on_workers(workers: Workers, source: _Source, stage: _Stage, batches: Iterable[list[Offer]]) -> Iterator[Any]:
    joined = ([offer for batch in some for offer in batch] for some in batched(batches, _AT_ONCE))
    return (pickle.loads(result) for results in workers.map(_run, (source, stage), joined) for result in results)


@cache
def _loaded(source: _Source) -> Model:
    if not (source.folder / MANIFEST).exists():
        return Model.untrained(Store(Database(source.folder / DATABASE)))
    model = Model.load(source.folder)
    if source.actors:
        from offermatch.jobs.distributed.searching import search_through

        def hand_over(indexes: Indexes) -> None:
            if indexes.folder == source.indexes:  # any that were built since are searched in this process
                search_through(source.actors, indexes)

        model.catalog.search_elsewhere(hand_over)
    return model


def _run(shared: tuple[_Source, _Stage], offers: list[Offer]) -> list[bytes]:
    source, stage = shared
    return [pickle.dumps(stage(_loaded(source).pipeline, batch)) for batch in batched(offers, BATCH)]
