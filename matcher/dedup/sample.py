"""A sample of pairs for a person to mark, and what its marks show about the probabilities of all pairs."""

import zlib
from collections.abc import Sequence
from itertools import chain, zip_longest

import numpy as np

from offermatch.auditing.correction import Correction
from offermatch.auditing.sampling import BANDS, queues
from offermatch.dedup.marks import Mark

SAMPLE_SIZE = 100
_FEWEST_MARKS = 20


class Sampler:
    """Pairs wait in a queue for each band of probability, in an order that their ids alone decide.

    So a sample is known again from its ids, even after the catalog has changed a little. Other marks are obeyed but
    correct nothing, since people mark the mistakes that they happen to see.
    """

    def __init__(self, ids: Sequence[str], ends: np.ndarray, stated: np.ndarray, marks: Sequence[Mark]) -> None:
        """`ends` gives each pair as two positions among `ids`."""
        links = np.flatnonzero(stated >= BANDS[0])
        names = [_name(ids[first], ids[second]) for first, second in ends[links].tolist()]
        said = {_name(mark.first, mark.second): mark.same for mark in marks}
        is_marked = np.array([name in said for name in names], bool)
        waiting = queues(stated[links], np.array([zlib.crc32(name) for name in names]))
        self._unmarked = [links[queue[~is_marked[queue]]] for queue in waiting]
        drawn = np.concatenate([_from_the_front(queue, is_marked) for queue in waiting])
        drawn = drawn if len(drawn) >= min(_FEWEST_MARKS, len(links)) else drawn[:0]
        answers = [said[names[place]] for place in drawn]
        self.correction = Correction.fit(stated[links[drawn]].tolist(), answers, [""] * len(drawn))

    def draw(self) -> list[int]:
        """Pairs that have no mark yet, from each band in turn."""
        turns = zip_longest(*(queue[:SAMPLE_SIZE].tolist() for queue in self._unmarked))
        return [link for link in chain.from_iterable(turns) if link is not None][:SAMPLE_SIZE]


def _name(first: str, second: str) -> bytes:
    return "\0".join(sorted((first, second))).encode()


def _from_the_front(queue: np.ndarray, is_marked: np.ndarray) -> np.ndarray:
    """The marked pairs, as far into the queue as most are marked."""
    lead = np.cumsum(np.where(is_marked[queue], 1, -1))
    front = queue[: lead.argmax() + 1] if len(queue) and lead.max() > 0 else queue[:0]
    return front[is_marked[front]]
