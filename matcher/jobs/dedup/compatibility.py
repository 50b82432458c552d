"""Keeping records whose facts conflict out of one cluster, even where no index paired them."""

from collections.abc import Hashable, Sequence

from offermatch._native import Kind
from offermatch.facts.parsing import ParsedRecord
from offermatch.facts.variants import EDITIONS
from offermatch.jobs.dedup.listings import Listings

NO_LISTING = -1


class Compatibility:
    """A gate for Linkage. In each group, one listing speaks for all that state the same facts."""

    def __init__(self, listings: Listings, of_node: Sequence[int]) -> None:
        self._listings, self._of_node = listings, of_node
        self._speakers: dict[int, dict[int, int]] = {}  # for each group, from a hash of the facts to a listing

    def admits(self, first: int, second: int) -> bool:
        return not any(
            self._listings.index.ngrams.cannot_link(one, other)
            for facts, one in self._of(first).items()
            for other_facts, other in self._of(second).items()
            if facts != other_facts
        )

    def joined(self, kept: int, gone: int) -> None:
        for facts, listing in self._of(gone).items():
            self._of(kept).setdefault(facts, listing)
        del self._speakers[gone]

    def _of(self, group: int) -> dict[int, int]:
        if group not in self._speakers:
            listing = self._of_node[group]
            self._speakers[group] = (
                {} if listing == NO_LISTING else {hash(_facts(self._listings.parsed(listing))): listing}
            )
        return self._speakers[group]


def _facts(parsed: ParsedRecord) -> Hashable:
    amounts = frozenset((quantity.dimension, quantity.value, quantity.count) for quantity in parsed.quantities)
    marks = frozenset(
        token.key for token in parsed.tokens if token.kind in (Kind.CODE, Kind.NUMBER) or token.key in EDITIONS
    )
    scales = frozenset((scale, value) for scale, values in parsed.scales.items() for value in values)
    return parsed.barcodes, amounts, scales, parsed.colours, parsed.sizes, marks, parsed.has_target
