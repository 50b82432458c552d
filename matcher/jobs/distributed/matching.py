"""Matching on a cluster. Each actor holds a shard of a sharded model, or else all of the model."""

from collections.abc import Iterable, Iterator
from functools import cache, partial
from itertools import chain
from pathlib import Path

from offermatch.core.records import Offer
from offermatch.io.writing import seller_row
from offermatch.jobs.matching import match_stream
from offermatch.runtime.parallel import batched
from offermatch.runtime.workers import Workers
from offermatch.store.database import DATABASE, Database
from offermatch.store.directory import MANIFEST
from offermatch.store.model import Model
from offermatch.store.store import Store

_BATCH = 1_024


def match_rows(
    workers: Workers, model: Model, offers: Iterable[Offer], precision: float, encoder_only: bool, absent: float | None
) -> Iterator[tuple[str, ...]]:
    if workers.folder is None or spread_shards(workers, model):
        return map(seller_row, match_stream(model, offers, precision, encoder_only, absent))
    settings = model.folder, precision, encoder_only, absent
    return chain.from_iterable(workers.map(_rows, settings, batched(offers, _BATCH)))


def spread_shards(workers: Workers, model: Model) -> bool:
    """From now on a cluster's actors search the model's shards, if it has several."""
    if workers.folder is None or model.catalog.shards == 1:
        return False
    from offermatch.jobs.distributed.searching import spread

    model.catalog.search_elsewhere(partial(spread, workers.folder))
    return True


@cache
def _loaded(folder: Path) -> Model:
    is_saved = (folder / MANIFEST).exists()
    return Model.load(folder) if is_saved else Model.untrained(Store(Database(folder / DATABASE)))


def _rows(settings: tuple[Path, float, bool, float | None], offers: list[Offer]) -> list[tuple[str, ...]]:
    folder, precision, encoder_only, absent = settings
    return list(map(seller_row, match_stream(_loaded(folder), offers, precision, encoder_only, absent)))
