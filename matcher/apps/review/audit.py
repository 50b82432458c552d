"""The latest audit's sample as a queue of yes-or-no questions."""

import json
import secrets
from collections.abc import Iterator, Sequence
from dataclasses import asdict

from offermatch.apps.review.answered import contradicted, who_said
from offermatch.apps.review.cards import View, choice_view, listing_view, record_view
from offermatch.apps.review.queue import Action, Conflict, Outcome, Queue, answered_before
from offermatch.core.labels import text_key
from offermatch.core.records import variant_title
from offermatch.jobs.feeds.audit import conclude
from offermatch.jobs.feeds.stored import StoredFeeds
from offermatch.store.audits import Reply
from offermatch.store.catalog import Catalog
from offermatch.store.feeds import identity_of
from offermatch.store.reviews import Step


class AuditQueue(Queue):
    """Its cards show no probability, decision or reason, which would sway the answer."""

    name = "audit"

    def __init__(self, feeds: StoredFeeds, catalog: Catalog) -> None:
        self._feeds, self._catalog, self._store = feeds, catalog, catalog.store
        self._sample = self._store.audits.next_sample() - 1
        self._read()

    def _read(self) -> None:
        asked = self._store.audits.questions(self._sample)
        subjects = [json.dumps([self._sample, one.offer.seller, one.offer.id]) for one, _ in asked]
        self._questions = {subject: one for subject, (one, _) in zip(subjects, asked, strict=True)}
        self._open = [subject for subject, (_, is_answered) in zip(subjects, asked, strict=True) if not is_answered]

    def waiting(self) -> Iterator[str]:
        return iter(() if self._result() else self._open)

    def is_waiting(self, subject: str) -> bool:
        return subject in self._open and not self._result()

    def covers(self, subject: str) -> bool:
        return subject in self._questions

    def cards(self, subjects: Sequence[str]) -> list[View]:
        cards, columns = [], {feed.seller: feed.columns for feed in self._store.feeds.all()}
        for subject in subjects:
            offer, product_id, *_ = self._questions[subject]
            view = {**record_view(offer), "seller": offer.seller}
            for listing, _ in self._store.feeds.with_identity(offer.seller, identity_of(offer)):
                view = listing_view(listing._replace(offer=offer), columns[offer.seller])
            choice = choice_view(self._catalog, offer, self._store.latest([product_id])[product_id])
            cards.append({"subject": subject, "offer": view, "choices": [choice], "reasons": []})
        return cards

    def status(self) -> View:
        return {
            "sample": self._sample,
            "size": len(self._questions),
            "answered": self._answered(),
            "result": self._result(),
        }

    def texts(self, subject: str) -> set[int]:
        return {text_key(self._questions[subject].offer)} if subject in self._questions else set()

    def conflict(self, action: Action, reviewer: str) -> Conflict | None:
        if action.subject in self._open:
            offer, product_id, *_ = self._questions[action.subject]
            other = contradicted(self._store, offer, product_id, bool(action.value), reviewer)
            is_new = other and str(other.number) != action.seen
            return Conflict(who_said(self._store, other), str(other.number)) if other and is_new else None
        earlier = answered_before(
            self._store.reviews.standing(queue=self.name, subject=action.subject, action="answer")
        )
        return earlier or Conflict("This question has been answered, or a new sample was drawn.")

    def answer(self, action: Action, reviewer: str) -> Outcome:
        (offer, product_id, *_), is_right = self._questions[action.subject], bool(action.value)
        self._store.audits.answer([Reply("The audit", offer.seller, offer.id, product_id, is_right)], reviewer)
        self._read()
        return Outcome(f"{'Right' if is_right else 'Wrong'}: {variant_title(offer)}", action.value)

    def undo(self, step: Step) -> None:
        self._store.audits.reopen(*json.loads(step.subject))
        self._store.reviews.take_back(self._finishes())
        self._read()

    def finish(self, reviewer: str) -> None:
        if self._answered() and not self._result():
            value = json.dumps({**asdict(conclude(self._feeds, self._sample)), "of": self._answered()})
            self._store.reviews.add(
                Step(secrets.token_hex(8), reviewer, self.name, f"[{self._sample}]", "finish", value)
            )

    def _answered(self) -> int:
        return len(self._questions) - len(self._open)

    def _finishes(self) -> list[Step]:
        return self._store.reviews.standing(queue=self.name, subject=f"[{self._sample}]")

    def _result(self) -> View | None:
        results = (json.loads(step.value) for step in self._finishes())
        return next((result for result in results if result["of"] == self._answered()), None)
