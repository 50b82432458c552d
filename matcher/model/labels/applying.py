"""What people's labels do to an offer's answer. Every way of matching ends here, so people have the last word."""

from collections.abc import Mapping
from typing import NamedTuple

from offermatch.core.records import Candidate, Match, Offer, Product, variant_title
from offermatch.model.catalog import LiveCatalog
from offermatch.model.labels.scope import OfferLabels


class Ruling(NamedTuple):
    settled: Match | None = None  # the answer, if a person has given it
    left: tuple[int, ...] = ()  # otherwise the rows of the candidates that are still considered
    remarks: tuple[str, ...] = ()  # which go before their reasons


def apply_labels(said: OfferLabels, offer: Offer, candidates: Mapping[int, Product], catalog: LiveCatalog) -> Ruling:
    """`candidates` are by row, best first."""
    if said.confirmed is not None:
        product = catalog.at_rows([said.confirmed])[said.confirmed]
        return Ruling(Match(offer, "match", ("confirmed by a person",), (Candidate(product, 1.0),)))
    left = tuple(row for row in candidates if row not in said.rejected)
    # An absence holds until a product that came later is the best candidate.
    if said.watermark and not (left and catalog.came_since(candidates[left[0]].id, said.watermark)):
        shown = tuple(Candidate(candidates[row], 0.0) for row in left)
        return Ruling(Match(offer, "none", ("a person found that it is not in the catalog",), shown))
    remarks: tuple[str, ...] = (said.outdated,) if said.outdated else ()
    if (first := next(iter(candidates), None)) is not None and first in said.rejected:
        remarks += (f'a person rejected "{variant_title(candidates[first])}"',)
    return Ruling(None, left, remarks)
