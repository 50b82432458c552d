"""What people's labels say about an offer. A confirmation or an absence never reaches one that states another fact."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

import numpy as np

from offermatch._native import NgramIndex
from offermatch.core.labels import Label, key_of, own_id, text_key, title_key
from offermatch.core.records import Offer, Product, RowNumber, variant_title
from offermatch.facts.boilerplate import Boilerplate
from offermatch.model.catalog import LiveCatalog
from offermatch.model.labels.changes import FactCheck


@dataclass
class OfferLabels:
    """Products are named by their rows."""

    confirmed: int | None = None
    quantity: int = 1  # how many of that it is
    rejected: set[int] = field(default_factory=set)
    watermark: int = 0  # it is none of the products in rows before this
    outdated: str = ""  # why the answer that was given for its id no longer holds
    is_audited: bool = False  # the latest rejection came from an audit
    own_rows: list[int] = field(default_factory=list)  # in the index of confirmed offers

    @property
    def key(self) -> int:
        """Tells whether an answer was worked out under these labels. Without any it is 0."""
        said = self.confirmed, sorted(self.rejected), self.watermark, bool(self.outdated)
        return key_of(repr((said, self.quantity, *[True] * self.is_audited))) * (said != (None, [], 0, False))

    def rules_out(self, rows: np.ndarray) -> np.ndarray:
        return (rows < self.watermark) | (self.confirmed is not None)


def labels_of(
    catalog: LiveCatalog, products: NgramIndex, offers: Sequence[Offer], boilerplate: Mapping[str, Boilerplate]
) -> dict[int, OfferLabels]:
    """By position, for the offers that anything was said about. `boilerplate` has an entry for each feed."""
    near = catalog.labels_near(offers)
    if "" in boilerplate:  # an unnamed feed is one source, so labels without a seller are about its ids and no others
        near = {n: [one for one in labels if not _is_anothers(one, offers[n])] for n, labels in near.items()}
    check = FactCheck(products, boilerplate, catalog.glossary)
    found = {place: _resolved(offers[place], labels, catalog, check) for place, labels in near.items()}
    return {place: said for place, said in found.items() if said != OfferLabels()}


def _resolved(offer: Offer, labels: list[Label], catalog: LiveCatalog, check: FactCheck) -> OfferLabels:
    """What was said about the offer itself outweighs what was said about another with its text."""
    said, key = OfferLabels(), text_key(offer)
    for label in sorted(labels, key=lambda label: _is_own(label, offer)):
        if label.kind == "reject":
            if label.key == key or _has_id_of(label, offer) or _has_title_of(label, offer):
                said.rejected.update(catalog.rows_of([label.product_id]))
                said.is_audited = bool(label.is_audited and said.rejected and _is_own(label, offer))
                if said.confirmed in said.rejected:
                    said.confirmed = None
                said.outdated *= label.key != key  # a person has seen it as it is now
            continue
        row = catalog.row_of(label.product_id) if label.product_id else None
        difference = _difference(label, offer, None if row is None else catalog.at_rows([row])[row], check)
        if difference == "":
            said.rejected.difference_update(catalog.rows_of([label.product_id]))
            said.confirmed, said.watermark = row, label.watermark * (label.kind == "absent")
            said.outdated, said.quantity = "", label.quantity
            said.own_rows.append(label.number - 1)
        elif difference and _has_id_of(label, offer) and label.offer.seller == offer.seller:
            answer = f"confirmed as {label.product_id}" if label.product_id else "found to be absent"
            said.outdated = f'it was {answer} when it read "{variant_title(label.offer)}", but {difference}'
    said.outdated *= said.confirmed is None and not said.watermark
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
