"""An actor for each shard. Every search goes to all of them."""

import secrets
from collections.abc import Sequence
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import ray

from offermatch.jobs.distributed.failures import RETRIES, of_shard
from offermatch.jobs.distributed.shard_actor import ShardActor
from offermatch.model.retrieval.cells import CellIndex
from offermatch.store.indexes import Indexes

_PATIENCE = 600  # seconds, for an actor that neither answers nor dies
# An actor reserves no core, so that a small cluster can hold many shards.
_OPTIONS = {"num_cpus": 0, "scheduling_strategy": "SPREAD", "max_concurrency": 8}


def spread(shared: Path, indexes: Indexes) -> list[Any]:
    """Returns the actors, which end with the indexes. Every node sees the folder `shared`."""
    folder, shards = indexes.folder, indexes.ngrams.shards
    if folder is None:
        indexes.write(folder := shared / f"indexes-{secrets.token_hex(4)}")
    start = ray.remote(**_OPTIONS, max_restarts=RETRIES, max_task_retries=RETRIES)(ShardActor).remote
    actors = [start(folder, number, shards, list(indexes.by_encoder)) for number in range(shards)]
    search_through(actors, indexes)
    return actors


def search_through(actors: Sequence[Any], indexes: Indexes) -> None:
    indexes.ngrams.products.search_through(partial(_ask, actors, indexes.outdated, "by_ngrams"))
    for name, index in indexes.by_encoder.items():
        if isinstance(index, CellIndex):
            index.remote = partial(_ask, actors, indexes.outdated, "by_vectors", name)


def _ask(actors: Sequence[Any], outdated: Sequence[int], method: str, *arguments: object) -> list[Any]:
    rows, shards = np.array(outdated, np.int32), len(actors)
    asked = [getattr(actor, method).remote(rows[rows % shards == n], *arguments) for n, actor in enumerate(actors)]
    return [of_shard(result, number, shards, _PATIENCE) for number, result in enumerate(asked)]
