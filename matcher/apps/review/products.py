"""The doubtful offers by their best candidate: a product, with all that wait for it from every seller."""

import json
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace

from pydantic import BaseModel, Field, TypeAdapter, ValidationError

from offermatch.apps.review.answered import contradicted, who_said
from offermatch.apps.review.board import Board
from offermatch.apps.review.cards import View, choice_view, listing_view, record_view
from offermatch.apps.review.offers import GONE, subject_of
from offermatch.apps.review.queue import Action, Conflict, Outcome, Queue
from offermatch.core.errors import InputError
from offermatch.core.labels import text_key
from offermatch.core.records import Offer, Product, variant_title
from offermatch.facts.parsing import parse
from offermatch.jobs.feeds.stored import Answered
from offermatch.model.reasons import quantity_in
from offermatch.store.catalog import Catalog
from offermatch.store.feeds import StoredFeed

_LIKELY = 0.5
_UNOPPOSED = "", "rejection"  # one key must not accept what a conflict, the judge or a person spoke against
_MOST_OFFERS = 300  # of one product at a time; the others follow
_SIMILAR_PRICES = 2  # times the other; beyond that, one of two like titles may be a pack or a part


class _Tick(BaseModel):
    """The answer to one row."""

    product_id: str
    offers: list[tuple[str, str, str]]  # each with its seller, its identity, and the key of its text as it was seen
    is_right: bool
    quantity: int = Field(1, ge=1)


_TICKS = TypeAdapter(list[_Tick])


class ProductQueue(Queue):
    """A subject lists products. The page puts several small ones on one screen, and answers them in one step."""

    name, kin, hand = "products", ("offers",), 27

    def __init__(self, catalog: Catalog, board: Board, feeds: Sequence[StoredFeed]) -> None:
        self._catalog, self._store, self._board = catalog, catalog.store, board
        self._feeds = {feed.seller: feed for feed in feeds}

    def waiting(self) -> Iterator[str]:
        return (json.dumps([product_id]) for product_id in self._board.waiting_products(self._feeds))

    def is_waiting(self, subject: str) -> bool:
        return bool(self.texts(subject))

    def parts(self, subject: str) -> list[str]:
        return [json.dumps([product_id]) for product_id in json.loads(subject)]

    def texts(self, subject: str) -> set[int]:
        return self._board.texts_for(self._feeds, *json.loads(subject))

    def open_count(self) -> int:
        return self._board.counts(self._feeds)["review"]

    def status(self) -> View:
        return {"counts": self._board.counts(self._feeds)}

    def cards(self, subjects: Sequence[str]) -> list[View]:
        cards = []
        for subject in subjects:
            [product_id] = json.loads(subject)
            waiting = sorted(self._board.waiting_for(self._feeds, product_id), key=lambda one: -one[1].probability)
            if waiting and (product := self._catalog.product(product_id)):
                rows = [self._row(product, group) for group in self._alike(waiting[:_MOST_OFFERS])]
                cards.append({"subject": subject, "product": record_view(product), "rows": rows})
        return cards

    def _alike(self, waiting: Sequence[Answered]) -> list[list[Answered]]:
        """Offers with the same words in any order, the same facts and a similar price are one question."""
        groups: dict[object, list[list[Answered]]] = {}
        for listing, answer in waiting:
            parsed, price = parse(self._plain(listing.offer), self._catalog.glossary), listing.offer.price
            words = frozenset(Counter(token.key for token in parsed.tokens).items())
            amounts = frozenset(one[:2] for one in parsed.quantities)
            own = groups.setdefault((words, amounts, parsed.barcodes, quantity_in(answer.reasons.split("\n"))), [])
            if (group := next((one for one in own if _are_similar(one[0][0].offer.price, price)), None)) is None:
                own.append(group := [])
            group.append((listing, answer))
        return sorted((group for own in groups.values() for group in own), key=lambda one: -one[0][1].probability)

    def _row(self, product: Product, group: Sequence[Answered]) -> View:
        (listing, answer), reasons = group[0], group[0][1].reasons.split("\n")
        offer = self._plain(listing.offer)
        choice = choice_view(self._catalog, offer, product, answer.probability)
        return {
            **{name: choice[name] for name in ("probability", "offer_pieces", "product_pieces")},
            "subject": subject_of(listing),
            "offer": listing_view(listing._replace(offer=offer), self._feeds[offer.seller].columns),
            "offers": [(one.offer.seller, one.identity, str(text_key(one.offer))) for one, _ in group],
            "is_likely": answer.probability >= _LIKELY and answer.hold in _UNOPPOSED,
            "opinion": answer.opinion,
            "quantity": quantity_in(reasons),
            "reasons": reasons,
        }

    def _plain(self, offer: Offer) -> Offer:
        return replace(offer, title=self._feeds[offer.seller].boilerplate.stripped(offer.title))

    def answer(self, action: Action, reviewer: str) -> Outcome:
        """A row without a tick is not this product, and comes again if another one is likely."""
        try:
            ticks = _TICKS.validate_json(action.value)
        except ValidationError:
            raise InputError("This is no answer to a product's offers. Reload the page.") from None
        counts, conflicts = Counter[bool](), []
        for tick in ticks:
            for seller, identity, seen in tick.offers:
                found = [listing for listing, _ in self._store.feeds.with_identity(seller, identity)]
                if not found:
                    conflicts.append(Conflict(GONE))
                elif obstacle := self._obstacle(found[0].offer, seen, tick, reviewer):
                    conflicts.append(
                        Conflict(f"{variant_title(found[0].offer)}: {obstacle}", None, subject_of(found[0]))
                    )
                else:
                    self._record(found[0].offer, tick, reviewer)
                    counts[tick.is_right] += 1
        return Outcome(f"{counts[True]:,} matched, {counts[False]:,} not", "", conflicts)

    def _obstacle(self, offer: Offer, seen: str, tick: _Tick, reviewer: str) -> str:
        if str(text_key(offer)) != seen:
            return "A newer file has changed this offer."
        if self._store.resolved(tick.product_id) not in self._store:
            return "Its candidate has left the catalog."
        other = contradicted(self._store, offer, tick.product_id, tick.is_right, reviewer, tick.quantity)
        is_outgrown = other and other.kind == "absent" and self._store.came_since(tick.product_id, other.watermark)
        return who_said(self._store, other) if other and not is_outgrown else ""

    def _record(self, offer: Offer, tick: _Tick, reviewer: str) -> None:
        if tick.is_right:
            self._store.confirm(offer, tick.product_id, reviewer, tick.quantity)
        else:
            self._store.reject(offer, tick.product_id, reviewer)


def _are_similar(one: float | None, other: float | None) -> bool:
    return not one or not other or max(one, other) <= _SIMILAR_PRICES * min(one, other)
