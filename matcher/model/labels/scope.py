"""What people's labels say about an offer. A confirmation or an absence never reaches one that states another fact."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from offermatch.core.records import Candidate, Match, Offer, Product, RowNumber, variant_title
from offermatch.facts.boilerplate import Boilerplate
from offermatch.model.labels.changes import FactCheck
from offermatch.store.catalog import Catalog
from offermatch.store.indexes import Indexes
from offermatch.store.labels import Label, own_id, text_key, title_key

CONFIRMED = "confirmed by a person"
ABSENT = "a person found that it is not in the catalog"


@dataclass
class OfferLabels:
    confirmed: Product | None = None
    rejected: set[str] = field(default_factory=set)
    watermark: int = 0  # it is none of the products in rows before this
    outdated: str = ""  # why the answer that was given for its id no longer holds
    own_rows: list[int] = field(default_factory=list)  # in the index of confirmed offers

    def is_absent(self, catalog: Catalog, candidate_id: str) -> bool:
        """An absence holds until a product that came later is the best candidate."""
        return bool(self.watermark) and not (candidate_id and catalog.store.came_since(candidate_id, self.watermark))


def labels_of(
    catalog: Catalog, indexes: Indexes, offers: Sequence[Offer], boilerplate: Mapping[str, Boilerplate] | None = None
) -> dict[int, OfferLabels]:
    """By position, for the offers that anything was said about. `boilerplate` is newer than the stored feeds'."""
    near = catalog.store.labels_near(offers)
    if not near:
        return {}
    known = catalog.store.feeds.boilerplate()
    if "" in known:  # an unnamed feed is one source, so labels without a seller are about its ids and no others
        near = {n: [one for one in labels if not _is_anothers(one, offers[n])] for n, labels in near.items()}
    for seller, phrases in (boilerplate or {}).items():
        known[seller] = known.get(seller, Boilerplate()) + phrases
    check = FactCheck(indexes.ngrams.products, known, catalog.glossary)
    found = {place: _resolved(offers[place], labels, catalog, check) for place, labels in near.items()}
    return {place: said for place, said in found.items() if said != OfferLabels()}


def confirmed_match(offer: Offer, product: Product) -> Match:
    return Match(offer, "match", (CONFIRMED,), (Candidate(product, 1.0),))


def absent_match(match: Match) -> Match:
    return Match(match.offer, "none", (ABSENT,), tuple(Candidate(one.product, 0.0) for one in match.candidates))


def _resolved(offer: Offer, labels: list[Label], catalog: Catalog, check: FactCheck) -> OfferLabels:
    """What was said about the offer itself outweighs what was said about another with its text."""
    said, key = OfferLabels(), text_key(offer)
    for label in sorted(labels, key=lambda label: _is_own(label, offer)):
        if label.kind == "reject":
            if label.key == key or _has_id_of(label, offer) or _has_title_of(label, offer):
                said.rejected.add(label.product_id)
                if said.confirmed and said.confirmed.id == label.product_id:
                    said.confirmed = None
                said.outdated *= label.key != key  # a person has seen it as it is now
            continue
        product = catalog.product(label.product_id) if label.product_id else None
        difference = _difference(label, offer, product, check)
        if difference == "":
            said.rejected.discard(label.product_id)
            said.confirmed, said.watermark = product, label.watermark * (label.kind == "absent")
            said.outdated = ""
            said.own_rows.append(label.number - 1)
        elif difference and _has_id_of(label, offer) and label.offer.seller == offer.seller:
            answer = f"confirmed as {label.product_id}" if label.product_id else "found to be absent"
            said.outdated = f'it was {answer} when it read "{variant_title(label.offer)}", but {difference}'
    said.outdated *= not (said.confirmed or said.watermark)
    return said


def _difference(label: Label, offer: Offer, product: Product | None, check: FactCheck) -> str | None:
    """Empty where the label holds, what has changed where it does not, and None where it is about another offer."""
    if label.key == text_key(offer) and label.offer.description == offer.description:
        return ""
    if _has_id_of(label, offer):
        is_bare = label.offer == Offer(id=label.offer.id, title=label.offer.title, seller=label.offer.seller)
        return check.of_same_listing(label.offer, offer, product, is_bare)
    if not label.offer.description and _has_title_of(label, offer):
        return check.of_details(offer, product, is_same_row=label.offer.id == offer.id != "") and None
    return None


def _has_id_of(label: Label, offer: Offer) -> bool:
    """A label that names no seller is meant for that id of any seller."""
    return bool(own_id(offer)) and label.offer.id == offer.id and label.offer.seller in ("", offer.seller)


def _is_anothers(label: Label, offer: Offer) -> bool:
    return label.offer.seller != offer.seller and bool(label.offer.id) and label.key != text_key(offer)


def _has_title_of(label: Label, offer: Offer) -> bool:
    """Commands and results of `match` give only the title, of an offer that may have had more."""
    may_be_it = not label.offer.id or not own_id(offer) or _has_id_of(label, offer)
    return label.key == title_key(offer) and may_be_it


def _is_own(label: Label, offer: Offer) -> bool:
    """A rejection that names no id is meant for every offer with its text."""
    if isinstance(offer.id, RowNumber):
        return label.offer.id == offer.id
    return _has_id_of(label, offer) or (bool(offer.id) and label.kind == "reject" and not label.offer.id)
