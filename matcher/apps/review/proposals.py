"""The proposed new products as a queue. A yes adds the product as the person corrected it, and links its offers."""

import json
from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

from pydantic import BaseModel, ValidationError

from offermatch.apps.review.cards import View, listing_view, record_view
from offermatch.apps.review.queue import Action, Conflict, Outcome, Queue, answered_before
from offermatch.core.errors import InputError
from offermatch.core.labels import text_key
from offermatch.core.records import Offer, has_title, variant_title
from offermatch.io.names import OFFERS_KEYS
from offermatch.io.reading import read_products
from offermatch.io.values import text
from offermatch.jobs.feeds.proposals import proposed_id
from offermatch.jobs.feeds.stored import StoredFeeds
from offermatch.model.calibration.curve import DEFAULT_PRECISION
from offermatch.store.feeds import Listing
from offermatch.store.reviews import Step
from offermatch.store.store import Store

_EDITABLE = ("id", "title", "brand", "category", "gtin", "mpn", "price")


class Proposals(NamedTuple):
    rows: Mapping[str, Mapping[str, str]]  # by subject, those that `add` takes
    texts: Mapping[str, set[int]]  # by subject, the keys of its offers
    absent: set[int]  # the keys of all the offers that had no product then

    @classmethod
    def of(cls, rows: Sequence[Mapping[str, str]], absent: set[int]) -> "Proposals":
        named = {json.dumps([row["id"]]): row for row in rows}
        texts = {subject: {key for *_, key in json.loads(row[OFFERS_KEYS])} for subject, row in named.items()}
        return cls(named, texts, absent)

    def is_stale(self, absent: set[int]) -> bool:
        """An offer has come that none stands for, or one of a group has left it."""
        return not absent <= self.absent or any(own & absent and not own <= absent for own in self.texts.values())


def check_accepted(store: Store, row: Mapping[str, object]) -> None:
    """A proposed product that someone has corrected must still be a new one, and whole."""
    [product] = read_products([row])
    if store.resolved(product.id) in store:
        raise InputError(f"The catalog has a product '{product.id}' already, so nothing was added. Give another id.")
    if not has_title(product):
        raise InputError("The title has no letter or digit, so nothing was added. Give the product a title.")
    if row.get("price") and product.price is None:
        raise InputError(f"The price '{row['price']}' is no number, so nothing was added. Write one such as 12.50.")


class _Correction(BaseModel):
    fields: dict[str, str] = {}
    left_out: list[int] = []  # places among its offers, which are another product


class ProposalQueue(Queue):
    name = "proposals"

    def __init__(self, feeds: StoredFeeds, proposals: Proposals, absent: set[int]) -> None:
        self._feeds, self._store, self._proposals, self._absent = feeds, feeds.store, proposals, absent

    def waiting(self) -> Iterator[str]:
        declined = {step.subject for step in self._answers() if not step.value}
        return (subject for subject in self._proposals.rows if subject not in declined and self._stands(subject))

    def is_waiting(self, subject: str) -> bool:
        return self._stands(subject) and all(step.value for step in self._answers(subject=subject))

    def _stands(self, subject: str) -> bool:
        return subject in self._proposals.texts and self._proposals.texts[subject] <= self._absent

    def cards(self, subjects: Sequence[str]) -> list[View]:
        cards = []
        for subject in subjects:
            row = self._proposals.rows[subject]
            [product] = read_products([row])
            offers = [
                listing_view(one, ()) | {"gtin": one.offer.gtin, "mpn": one.offer.mpn, "text": str(text_key(one.offer))}
                for one in self._listings(row)
            ]
            fields, reasons = {name: row[name] for name in _EDITABLE}, [row["family_note"], self._twin(row["title"])]
            shown = {"product": record_view(product), "attributes": list(product.attributes.items()), "fields": fields}
            cards.append({"subject": subject, **shown, "offers": offers, "reasons": list(filter(None, reasons))})
        return cards

    def _listings(self, row: Mapping[str, str]) -> list[Listing]:
        keys = json.loads(row[OFFERS_KEYS])
        return [
            listing for seller, identity, _ in keys for listing, _ in self._store.feeds.with_identity(seller, identity)
        ]

    def _twin(self, title: str) -> str:
        """Such as a product that was accepted a moment ago, which the stored answers do not know of."""
        [found] = self._feeds.pipeline.each([Offer(title=title)], DEFAULT_PRECISION)
        best = found.candidates[0].product if found.probability >= 0.5 else None
        return f'the catalog may have it already, as "{variant_title(best)}" ({best.id})' if best else ""

    def status(self) -> View:
        return {"waiting": sum(1 for _ in self.waiting()), "added": sum(bool(step.value) for step in self._answers())}

    def conflict(self, action: Action, reviewer: str) -> Conflict | None:
        if self.is_waiting(action.subject):
            return None
        return answered_before(self._answers(subject=action.subject)) or Conflict("This product is no longer proposed.")

    def answer(self, action: Action, reviewer: str) -> Outcome:
        proposed = self._proposals.rows[action.subject]
        if not action.value:
            return Outcome(f"Not added: {proposed['title']}", "")
        try:
            correction = _Correction.model_validate_json(action.value)
        except ValidationError:
            raise InputError("This is no answer about a new product. Reload the page.") from None
        row = self._corrected(proposed, correction)
        self._store.add([row], reviewer)
        further = f". Offers that will be proposed apart: {len(correction.left_out)}" * bool(correction.left_out)
        return Outcome(f"Added: {row['title']}{further}", row["id"])

    def _corrected(self, proposed: Mapping[str, str], correction: _Correction) -> dict[str, str]:
        row = {**proposed, **{name: text(correction.fields[name]) for name in _EDITABLE if name in correction.fields}}
        if correction.left_out:
            kept = [one for place, one in enumerate(self._listings(proposed)) if place not in correction.left_out]
            if not kept:
                raise InputError("No offer is ticked, so nothing was added. Tick those that are this product.")
            texts = {text_key(one.offer) for one in kept}
            if any(text_key(one.offer) in texts for one in self._listings(proposed) if one not in kept):
                raise InputError(
                    "Offers with the very same text cannot be split, so nothing was added. Tick them alike."
                )
            row |= _only_of(kept, proposed)
        if row["id"] in ("", proposed["id"]):
            row["id"] = proposed_id(json.loads(row[OFFERS_KEYS]), self._store)
        check_accepted(self._store, row)
        return row

    def undo(self, step: Step) -> None:
        if not step.value or step.value not in self._store:
            return
        labels = self._store.standing_labels(min(step.labels, default=0))
        if used := [one for one in labels if (one.kind, one.product_id) == ("confirm", step.value)]:
            who, offer = used[0].reviewer or "someone", variant_title(used[0].offer)
            raise InputError(f'The product stays, since {who} has matched "{offer}" to it. Change that answer first.')
        self._store.withdraw_proposed(step.value)

    def _answers(self, **wanted: str) -> list[Step]:
        return self._store.reviews.standing(-1, (), queue=self.name, action="answer", **wanted)


def _only_of(kept: Sequence[Listing], proposed: Mapping[str, str]) -> dict[str, str]:
    """The cells that the person could not correct, without what only the other offers had stated."""
    names = {(one.offer.seller, one.identity) for one in kept}
    stated = {value.casefold() for one in kept for value in (*one.offer.attributes.values(), *one.offer.title.split())}
    attributes = {
        name: value for name, value in json.loads(proposed["attributes"] or "{}").items() if value.casefold() in stated
    }
    return {
        OFFERS_KEYS: json.dumps([key for key in json.loads(proposed[OFFERS_KEYS]) if tuple(key[:2]) in names]),
        "attributes": json.dumps(attributes) if attributes else "",
        "description": max((one.offer.description for one in kept), key=len),
    }
