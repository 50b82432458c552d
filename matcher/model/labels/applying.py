"""What people's labels do to an offer's answer. Every way of matching ends here, so people have the last word."""

from collections.abc import Sequence
from typing import NamedTuple

from offermatch.core.records import Candidate, Match, Offer, Product
from offermatch.model.catalog import LiveCatalog
from offermatch.model.deciding import Hold
from offermatch.model.labels.scope import OfferLabels
from offermatch.model.reasons import several


class Ruling(NamedTuple):
    settled: Match | None = None  # the answer, if a person has given it
    hold: Hold = ""
    remarks: tuple[str, ...] = ()  # which go before the reasons


def apply_labels(said: OfferLabels, offer: Offer, candidates: Sequence[Product], catalog: LiveCatalog) -> Ruling:
    """`candidates` are best first. Rejected products were not searched for, so the next ones have taken their place."""
    if said.confirmed is not None:
        product = catalog.at_rows([said.confirmed])[said.confirmed]
        reasons = *several(said.quantity), "confirmed by a person"
        return Ruling(Match(offer, "match", reasons, (Candidate(product, 1.0, None, said.quantity),)), "answered")
    # An absence holds until a product that came later is the best candidate.
    if said.watermark and not (candidates and catalog.came_since(candidates[0].id, said.watermark)):
        shown = tuple(Candidate(product, 0.0) for product in candidates)
        return Ruling(Match(offer, "none", ("a person found that it is not in the catalog",), shown), "answered")
    if said.outdated:
        return Ruling(None, "outdated", (said.outdated,))
    if said.is_audited and said.rejected:
        return Ruling(None, "audited", ("an audit found that it is not the product that was proposed",))
    return Ruling(None, "rejection" if said.rejected else "")
