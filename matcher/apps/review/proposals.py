"""The proposed new products as a queue of yes-or-no questions. A yes adds the product, and links its offers."""

import json
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace

from offermatch.apps.review.cards import View, choice_view, record_view
from offermatch.apps.review.desk import Conflict, answered_before
from offermatch.io.reading import read_products
from offermatch.jobs.feeds.proposals import propose
from offermatch.jobs.feeds.stored import StoredFeeds
from offermatch.model.judging.consultation import Consultation
from offermatch.model.ranking.pair_classifier import PairClassifier
from offermatch.store.catalog import Catalog
from offermatch.store.reviews import Step

Proposals = Mapping[str, Mapping[str, str]]  # by subject, the rows that `add` takes


def find_proposals(feeds: StoredFeeds, classifier: PairClassifier, consultation: Consultation | None) -> Proposals:
    return {json.dumps([row["id"]]): row for row in propose(feeds, classifier, consultation=consultation)}


class ProposalQueue:
    name = "proposals"

    def __init__(self, catalog: Catalog, proposals: Proposals) -> None:
        self._catalog, self._store, self._proposals = catalog, catalog.store, proposals

    def waiting(self) -> Iterator[str]:
        answered = {step.subject for step in self._answers()}
        return (subject for subject in self._proposals if subject not in answered)

    def is_waiting(self, subject: str) -> bool:
        return subject in self._proposals and not self._answers(subject=subject)

    def covers(self, subject: str) -> bool:
        return True

    def cards(self, subjects: Sequence[str]) -> list[View]:
        cards = []
        for subject in subjects:
            row = self._proposals[subject]
            [product] = read_products([row])
            first, *others = row["offers_titles"].split(" | ")
            offer = replace(product, id="", title=first, attributes={}, description="\n".join(others))
            counts = [("Offers", row["offers"]), ("Sellers", row["sellers"])]
            view = {**record_view(offer), "details": counts, "description": offer.description}
            shown = {"offer": view, "choices": [choice_view(self._catalog, offer, product)]}
            cards.append({"subject": subject, **shown, "reasons": list(filter(None, [row["family_note"]]))})
        return cards

    def status(self) -> View:
        return {"waiting": sum(1 for _ in self.waiting()), "added": sum(bool(step.value) for step in self._answers())}

    def conflict(self, subject: str, seen: str) -> Conflict | None:
        gone = None if subject in self._proposals else Conflict("This product is no longer proposed.")
        return answered_before(self._answers(subject=subject)) or gone

    def answer(self, subject: str, value: str, reviewer: str) -> str:
        if value:
            self._store.add([self._proposals[subject]], reviewer)
        return f"{'Added' if value else 'Not added'}: {self._proposals[subject]['title']}"

    def undo(self, step: Step) -> None:
        if step.value:
            self._store.remove(id_ for id_ in json.loads(step.subject) if self._catalog.row_of(id_) is not None)

    def _answers(self, **wanted: str) -> list[Step]:
        return self._store.reviews.standing(-1, queue=self.name, action="answer", **wanted)
