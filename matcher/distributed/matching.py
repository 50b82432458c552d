"""Matching on a cluster: the same code, a shard at a time."""

from collections.abc import Iterable, Iterator
from functools import cache
from itertools import chain
from pathlib import Path

from offermatch.formats.writing import seller_row
from offermatch.matching import match_stream
from offermatch.parallel import batched
from offermatch.records import Offer
from offermatch.store.model import Model
from offermatch.workers import Workers

_SHARD = 1_024
_loaded = cache(Model.load)


def match_rows(
    workers: Workers, model: Path, offers: Iterable[Offer], precision: float, encoder_only: bool, absent: float | None
) -> Iterator[tuple[str, ...]]:
    settings = model.resolve(), precision, encoder_only, absent
    return chain.from_iterable(workers.map(_rows, settings, batched(offers, _SHARD)))


def _rows(settings: tuple[Path, float, bool, float | None], offers: list[Offer]) -> list[tuple[str, ...]]:
    model, precision, encoder_only, absent = settings
    return list(map(seller_row, match_stream(_loaded(model), offers, precision, encoder_only, absent)))
