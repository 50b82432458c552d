"""Matching on a cluster. Each actor holds a shard of a sharded model, or else all of the model."""

import pickle
from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from functools import cache, partial
from pathlib import Path
from typing import Any

from offermatch.core.records import Offer
from offermatch.model.file import BATCH
from offermatch.model.pipeline import Pipeline
from offermatch.runtime.parallel import batched
from offermatch.runtime.workers import Workers
from offermatch.store.database import DATABASE, Database
from offermatch.store.directory import MANIFEST
from offermatch.store.model import Model
from offermatch.store.store import Store

_Stage = Callable[[Pipeline, list[Offer]], Any]
_AT_ONCE = 4  # batches that an actor is given together


def pipeline_on(workers: Workers, model: Model) -> Pipeline:
    """The model's, with its costly stages on these workers."""
    if workers.folder is None:
        return model.pipeline
    if model.catalog.shards == 1:
        return replace(model.pipeline, spread=partial(_on_actors, workers, model.folder))
    from offermatch.jobs.distributed.searching import spread

    model.catalog.search_elsewhere(partial(spread, workers.folder))
    return model.pipeline


def _on_actors(
    workers: Workers, folder: Path, _: Pipeline, stage: _Stage, batches: Iterable[list[Offer]]
) -> Iterator[Any]:
    joined = ([offer for batch in some for offer in batch] for some in batched(batches, _AT_ONCE))
    return (pickle.loads(result) for results in workers.map(_run, (folder, stage), joined) for result in results)


@cache
def _loaded(folder: Path) -> Model:
    is_saved = (folder / MANIFEST).exists()
    return Model.load(folder) if is_saved else Model.untrained(Store(Database(folder / DATABASE)))


def _run(shared: tuple[Path, _Stage], offers: list[Offer]) -> list[bytes]:
    folder, stage = shared
    return [pickle.dumps(stage(_loaded(folder).pipeline, batch)) for batch in batched(offers, BATCH)]
