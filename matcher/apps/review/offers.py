"""The queue of the stored feeds' doubtful offers. Any other offer can be opened from a list, and answered anew."""

import json
from collections.abc import Iterator, Sequence
from dataclasses import replace

from offermatch.apps.review.answered import contradicted, labels_about, who_said
from offermatch.apps.review.board import Board, Filter
from offermatch.apps.review.cards import View, choice_view, listing_view, record_view
from offermatch.apps.review.queue import Action, Conflict, Outcome, Queue
from offermatch.core.errors import InputError
from offermatch.core.labels import text_key
from offermatch.core.records import Offer, variant_title
from offermatch.jobs.feeds.stored import StoredFeeds
from offermatch.model.reasons import quantity_in
from offermatch.store.catalog import Catalog
from offermatch.store.feeds import Answer, Listing, StoredFeed, identity_of

_CANDIDATES, _FOUND, LISTED = 5, 8, 50
_STANDING = {"match": "Matched automatically to candidate 1.", "review": "", "none": "Judged to have no product."}
GONE = "This offer is no longer in its seller's feed."


def subject_of(listing: Listing) -> str:
    return json.dumps([listing.offer.seller, listing.identity])


def subject_of_offer(offer: Offer) -> str:
    """Of several without an id and with one text, it names the first. An answer settles them all."""
    return json.dumps([offer.seller, identity_of(offer)])


class OfferQueue(Queue):
    name = "offers"

    def __init__(self, stored: StoredFeeds, catalog: Catalog, board: Board, feeds: Sequence[StoredFeed]) -> None:
        self._stored, self._catalog, self._store, self._board = stored, catalog, catalog.store, board
        self._feeds = {feed.seller: feed for feed in feeds}

    def waiting(self) -> Iterator[str]:
        return map(subject_of, self._board.waiting(self._feeds))

    def is_waiting(self, subject: str) -> bool:
        return any(answer.decision == "review" for _, answer in self._current(subject))

    def covers(self, subject: str) -> bool:
        return json.loads(subject)[0] in self._feeds

    def cards(self, subjects: Sequence[str]) -> list[View]:
        return [self._card(*pair) for subject in subjects for pair in self._current(subject)]

    def status(self) -> View:
        return {"counts": self._board.counts(self._feeds)}

    def texts(self, subject: str) -> set[int]:
        return {text_key(listing.offer) for listing, _ in self._store.feeds.with_identity(*json.loads(subject))}

    def open_count(self) -> int:
        return self._board.counts(self._feeds)["review"]

    def conflict(self, action: Action, reviewer: str) -> Conflict | None:
        for listing, answer in self._current(action.subject):
            (seen, _, overruled), now = action.seen.partition("\n"), self._seen(listing, answer)
            if now != seen and answer.is_persons:
                return Conflict(self._who_said(listing.offer, answer), now)
            if now.partition(" ")[0] != seen.partition(" ")[0]:
                return Conflict("A newer file has changed this offer.")
            other = contradicted(self._store, listing.offer, action.value, True, reviewer) if action.value else None
            if other and other.kind == "reject" and str(other.number) != overruled:
                return Conflict(who_said(self._store, other), f"{now}\n{other.number}")
            return None
        return Conflict(GONE)

    def answer(self, action: Action, reviewer: str) -> Outcome:
        if not (stored := self._store.feeds.with_identity(*json.loads(action.subject))):
            raise InputError(GONE)
        offer, value = stored[0][0].offer, action.value
        label = self._store.confirm(offer, value or None, reviewer, action.quantity if value else None)
        if not value:
            return Outcome(f"Not in the catalog: {variant_title(offer)}", value)
        pack = f"{label.quantity} of " * (label.quantity > 1)
        return Outcome(f"Matched to {pack}{variant_title(self._store.latest([value])[value])}", value)

    def search(self, subject: str, words: str) -> list[View]:
        offers, found = (
            [listing.offer for listing, _ in self._current(subject)],
            self._catalog.search(words, _FOUND),
        )
        return [choice_view(self._catalog, self._plain(offer), product) for offer in offers for product in found]

    def listed(self, wanted: Filter, seller: str | None, offset: int) -> View:
        sellers = self._feeds.keys() if seller is None else self._feeds.keys() & {seller}
        total, found = self._board.listed(sellers, wanted, slice(offset, offset + LISTED))
        products = self._store.latest(answer.candidate_id for _, answer in found)
        rows = [
            {
                "subject": subject_of(listing),
                "offer": listing_view(listing, ()),
                "product": record_view(products[answer.candidate_id]) if answer.candidate_id else None,
                "probability": answer.probability,
                "reviewer": (self._reviewer(listing.offer) or "a person") if answer.is_persons else "",
            }
            for listing, answer in found
        ]
        return {"total": total, "page": LISTED, "rows": rows, **self.status()}

    def _current(self, subject: str) -> list[tuple[Listing, Answer]]:
        stored = self._store.feeds.with_identity(*json.loads(subject)) if self.covers(subject) else []
        return self._stored.as_they_stand(stored)

    def _card(self, listing: Listing, answer: Answer) -> View:
        """The candidates are found afresh. The feed's own comes first, since the whole file has judged it."""
        feed, offer = self._feeds[listing.offer.seller], self._plain(listing.offer)
        # Whoever opens an answered offer wants to answer anew, so they see all that the model would propose.
        [judged] = self._stored.judged(feed, [(listing, answer)], obeys_labels=not answer.is_persons)
        shares = {one.product: one.probability for one in judged.match.candidates}
        reasons: Sequence[str] = judged.match.reasons
        own = self._catalog.product(answer.candidate_id)
        if own and (not answer.is_persons or answer.decision == "match"):
            scale = min((1 - answer.probability) / max(1 - shares.pop(own, 0), 1e-4), 1)
            shares = {own: answer.probability, **{product: share * scale for product, share in shares.items()}}
            reasons = answer.reasons.split("\n")
        said = {one.product.id: {"opinion": one.opinion, "quantity": one.quantity} for one in judged.match.candidates}
        said[answer.candidate_id] = {"opinion": answer.opinion, "quantity": quantity_in(answer.reasons.split("\n"))}
        choices = [
            choice_view(self._catalog, offer, product, share) | said.get(product.id, {})
            for product, share in list(shares.items())[:_CANDIDATES]
        ]
        return {
            "subject": subject_of(listing),
            "seen": self._seen(listing, answer),
            "offer": listing_view(listing._replace(offer=offer), feed.columns),
            "choices": choices,
            "reasons": reasons,
            "standing": self._who_said(listing.offer, answer) if answer.is_persons else _STANDING[answer.decision],
        }

    def _plain(self, offer: Offer) -> Offer:
        return replace(offer, title=self._feeds[offer.seller].boilerplate.stripped(offer.title))

    @staticmethod
    def _seen(listing: Listing, answer: Answer) -> str:
        said = f"{answer.decision} {answer.candidate_id}" if answer.is_persons else ""
        return f"{text_key(listing.offer)} {said}"

    def _reviewer(self, offer: Offer) -> str:
        return next((one.reviewer for one in reversed(labels_about(self._store, offer))), "")

    def _who_said(self, offer: Offer, answer: Answer) -> str:
        product = self._catalog.product(answer.candidate_id) if answer.decision == "match" else None
        said = f"it is {variant_title(product)}" if product else "it has no product"
        return f"{self._reviewer(offer) or 'Someone'} has already answered that {said}."
