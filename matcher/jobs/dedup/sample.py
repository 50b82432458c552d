"""A sample of pairs for a person to mark, and what its marks show about the probabilities of all pairs."""

import zlib
from collections.abc import Iterator, Sequence
from itertools import chain, compress, islice, zip_longest

import numpy as np

from offermatch.core.labels import Mark
from offermatch.model.calibration.curve import Calibration, Evidence
from offermatch.model.calibration.sampling import queues

SAMPLE_SIZE = 100
_FEWEST_MARKS = 20


class Sampler:
    """Pairs wait in a queue for each band of probability, in an order that their ids alone decide.

    So a sample is known again from its ids, even after the catalog has changed a little. Marks on a whole stretch of
    the review list count too. Others correct nothing, since people mark the mistakes that they happen to see.
    """

    def __init__(self, ids: Sequence[str], ends: np.ndarray, stated: np.ndarray, marks: Sequence[Mark]) -> None:
        """`ends` gives each pair as two positions among `ids`."""
        self._ids, self._ends, self._stated = ids, ends, stated
        self._links = np.flatnonzero(stated > 0)
        self._said = {_name(mark.first, mark.second): mark.same for mark in marks}
        drawn = [link for queue in self._queues() for link in self._from_the_front(queue)] if marks else []
        drawn = drawn if len(drawn) >= min(_FEWEST_MARKS, (stated > 0).sum()) else []
        links = self._links.data if marks else ()
        self.said = {link: self._said[name] for link in links if (name := self._name_of(link)) in self._said}
        known = sorted({*drawn, *self._in_stretches()})
        answers = Evidence.of_answers(stated[known], [self.said[link] for link in known])
        self.calibration, self.is_measured = Calibration.fit(answers), bool(drawn)

    def _in_stretches(self) -> list[int]:
        """The marked pairs among whose neighbours by probability most are marked too."""
        if len(self.said) < _FEWEST_MARKS:
            return []
        falling = self._links[np.argsort(-self._stated[self._links], kind="stable")]
        is_marked = np.isin(falling, list(self.said))
        return list(
            falling[is_marked & (np.convolve(is_marked, np.ones(_FEWEST_MARKS), "same") > 0.6 * _FEWEST_MARKS)].tolist()
        )

    def draw(self) -> list[int]:
        """Pairs that have no mark yet, from each band in turn. The least likely only fill what room is left."""
        lowest, *others = (self._unmarked(queue) for queue in self._queues())
        turns = (link for link in chain.from_iterable(zip_longest(*others)) if link is not None)
        return list(islice(chain(turns, lowest), SAMPLE_SIZE))

    def _queues(self) -> list[list[int]]:
        links = self._links
        lots = np.array([zlib.crc32(self._name_of(link)) for link in links.tolist()])
        return [links[queue].tolist() for queue in queues(self._stated[links], lots)]

    def _name_of(self, link: int) -> bytes:
        first, second = self._ends[link].tolist()
        return _name(self._ids[first], self._ids[second])

    def _unmarked(self, queue: list[int]) -> Iterator[int]:
        return (link for link in queue if self._name_of(link) not in self._said)

    def _from_the_front(self, queue: list[int]) -> list[int]:
        """The marked pairs, as far into the queue as most are marked."""
        is_marked = [self._name_of(link) in self._said for link in queue[: 2 * len(self._said)]]
        lead = np.cumsum([0, *(1 if flag else -1 for flag in is_marked)])
        return list(compress(queue[: lead.argmax()], is_marked))


def _name(first: str, second: str) -> bytes:
    return "\0".join(sorted((first, second))).encode()
