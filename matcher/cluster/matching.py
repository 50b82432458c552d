"""Matching on a cluster: the same code, a shard at a time."""

from collections.abc import Iterable, Iterator
from functools import cache
from itertools import chain
from pathlib import Path

from offermatch.engine import Matcher
from offermatch.formats.writing import match_row
from offermatch.parallel import batched
from offermatch.records import Offer
from offermatch.workers import Workers

_SHARD = 1_024
_loaded = cache(Matcher.load)


def match_rows(
    workers: Workers, model: Path, offers: Iterable[Offer], precision: float, encoder_only: bool
) -> Iterator[tuple[str, ...]]:
    settings = model.resolve(), precision, encoder_only
    return chain.from_iterable(workers.map(_rows, settings, batched(offers, _SHARD)))


def _rows(settings: tuple[Path, float, bool], offers: list[Offer]) -> list[tuple[str, ...]]:
    model, precision, encoder_only = settings
    return list(map(match_row, _loaded(model)._stream(offers, precision, encoder_only)))
