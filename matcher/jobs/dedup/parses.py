"""A catalog's records, parsed. The work folder keeps them, so that a later job parses only those that have changed."""

import os
from array import array
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, suppress
from itertools import tee
from pathlib import Path
from typing import NamedTuple

import numpy as np

from offermatch.core.labels import content_key, key_of
from offermatch.core.records import Record, has_title
from offermatch.facts.digest import PARSING_DIGEST
from offermatch.facts.glossary import Glossary
from offermatch.facts.parsing import listing_key, pack
from offermatch.jobs.dedup import stages
from offermatch.jobs.dedup.parts import places_in
from offermatch.runtime.parallel import batched, turn
from offermatch.runtime.sequences import Spooled
from offermatch.runtime.workers import Workers

_FILE = "dedup-parsed.bin"
_BATCH = 1_000


class Parses(NamedTuple):
    """An item for each record."""

    packed: Sequence[bytes]
    keys: list[str]  # of its listing; empty without a title
    contents: np.ndarray  # a key of all that can be compared


def parse_all(records: Sequence[Record], workers: Workers, glossary: Glossary, work: Path | None) -> Parses:
    file = work / _FILE if work and len(records) >= stages.FEWEST_LISTINGS else None
    parser = key_of(repr((PARSING_DIGEST, glossary)))
    packed, keys, contents = Spooled[bytes](), list[str](), array("q")
    sent, own = tee(_looked_up(records, contents, file, parser))
    lacking = ([one for one, known in batch if not known] for batch in sent)
    for fresh, batch in zip(map(iter, workers.map(_packed, glossary, lacking)), own, strict=True):
        packed.extend(parsed := [known or next(fresh) for _, known in batch])
        keys += (listing_key(one, own) * has_title(one) for (one, _), own in zip(batch, parsed, strict=True))
    parses = Parses(packed, keys, np.array(contents, np.int64))
    if file:
        _keep(file, parser, parses)
    return parses


def _looked_up(
    records: Sequence[Record], contents: "array[int]", file: Path | None, parser: int
) -> Iterator[list[tuple[Record, bytes]]]:
    """In batches, each with its kept form or with nothing. Their keys go to `contents`."""
    with ExitStack() as opened:
        known, spans = np.empty(0, np.int64), np.empty((0, 2), np.int64)
        with suppress(*stages.UNREADABLE):
            if file:
                stream = opened.enter_context(file.open("rb"))
                stages.check_seal(file)
                if np.load(stream) == parser:
                    known, spans = np.load(stream), np.load(stream) + stream.tell()
        for batch in batched(records, _BATCH):
            contents.extend(keys := list(map(content_key, batch)))
            found, places = [b""] * len(batch), places_in(known, np.array(keys))
            for at, (start, end) in zip(np.flatnonzero(places >= 0), spans[places[places >= 0]].tolist(), strict=True):
                found[at] = os.pread(stream.fileno(), end - start, start)
            yield list(zip(batch, found, strict=True))


def _packed(glossary: Glossary, records: list[Record]) -> list[bytes]:
    with turn():
        return [pack(one, glossary, translates=True) for one in records]


def _keep(file: Path, parser: int, parses: Parses) -> None:
    """Three arrays, and then the records end to end. A failure costs the next job only time."""
    ends, order = np.cumsum(np.fromiter(map(len, parses.packed), np.int64)), np.argsort(parses.contents)
    spans = np.column_stack([np.append(0, ends[:-1])[order], ends[order]])
    try:
        file.parent.mkdir(parents=True, exist_ok=True)
        file.unlink(missing_ok=True)  # another job may be reading it
        with file.open("wb") as stream:
            for part in (np.array(parser), parses.contents[order], spans):
                np.save(stream, part)
            stream.writelines(parses.packed)
        stages.seal(file)
    except OSError:
        with suppress(OSError):
            file.unlink()  # the stages need the room more
