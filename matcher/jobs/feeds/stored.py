"""The stored feeds as they stand: with what people have said since, and without products that have left."""

import json
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import Self

from offermatch.core.errors import InputError, Remedy
from offermatch.core.records import Candidate, Decision
from offermatch.core.sellers import folded_name
from offermatch.jobs.feeds.results import FeedMatch
from offermatch.model.answering import Judged
from offermatch.model.deciding import Odds, decide
from offermatch.model.experience import Experience
from offermatch.model.file import BATCH
from offermatch.model.judging.questions import record_key
from offermatch.model.opinions import Opinion, Weights
from offermatch.model.pipeline import Pipeline
from offermatch.model.reasons import quantity_in
from offermatch.runtime.parallel import batched
from offermatch.store.feeds import Answer, Listing, StoredFeed
from offermatch.store.model import Model
from offermatch.store.store import Store

Answered = tuple[Listing, Answer]
_BATCH = 2_000


def as_answer(judged: Judged) -> Answer:
    match = judged.match
    candidate_id = match.candidates[0].product.id if match.candidates else ""
    opinions = json.dumps(judged.opinion, separators=(",", ":")) if judged.opinion else ""
    shown = match.decision, candidate_id, match.probability, "\n".join(match.reasons)
    return Answer(
        *shown, *judged.odds[:4], judged.adjustments, judged.words, judged.taught, judged.said, opinions, match.opinion
    )


def _opinion(saved: str, store: Store) -> Opinion:
    """Without what it said about products that have been reworded since."""
    chances, weights, keys = json.loads(saved)
    texts = {row: record_key(product) for row, product in store.products_at(map(int, keys)).items()}
    kept = {row: chances[str(row)] for row, key in texts.items() if key == keys[str(row)]}
    return Opinion(kept, Weights(*weights), texts)


@dataclass(frozen=True)
class StoredFeeds:
    store: Store
    pipeline: Pipeline
    fingerprint: str  # of the pipeline's weights

    @classmethod
    def of(cls, model: Model) -> Self:
        return cls(model.catalog.store, model.pipeline, model.fingerprint)

    def required(self, seller: str | None = None) -> list[StoredFeed]:
        """All of them, or this seller's."""
        feeds = self.store.feeds.all()
        if not feeds:
            raise InputError(
                "The model has no stored feed.",
                Remedy("Run `offermatch feed MODEL OFFERS --out FILE` first.", "Upload a file of offers first."),
            )
        chosen = [feed for feed in feeds if seller is None or folded_name(seller) == folded_name(feed.seller)]
        if not chosen:
            listed = ", ".join(repr(feed.seller) for feed in feeds)
            raise InputError(f"There is no feed of the seller '{seller}'; the model has {listed}. Name one of them.")
        return chosen

    def answers(self, seller: str, last: int = -1) -> Iterator[Answered]:
        """Of the offers after the place `last`."""
        for batch in self.store.feeds.offers(seller, last):
            yield from self.as_they_stand(batch)

    def as_they_stand(self, stored: Sequence[Answered]) -> list[Answered]:
        """An offer is matched again if its labels or the verdicts on its words have changed, or its candidate left."""
        listings, answers = [listing for listing, _ in stored], [answer for _, answer in stored]
        keys = {place: said.key for place, said in self.pipeline.labels_of([one.offer for one in listings]).items()}
        gone = {id_ for id_ in {answer.candidate_id for answer in answers} if id_ and id_ not in self.store}
        is_stale = [one.said != keys.get(place, 0) or one.candidate_id in gone for place, one in enumerate(answers)]
        experience = self.pipeline.experience()
        for place, one in enumerate(answers):
            is_stale[place] |= one.taught != experience.vocabulary.key(one.words) and not one.is_persons
        for seller, feed in self.store.feeds.of_sellers({one.offer.seller for one in listings}).items():
            own = [place for place, listing in enumerate(listings) if listing.offer.seller == seller]
            if self.has_learned_since(feed, experience):
                free = [place for place in own if not answers[place].is_persons]
                decided = self.decided(feed, [answers[place].odds for place in free], experience)
                for place, (probability, decision) in zip(free, decided, strict=True):
                    answers[place] = answers[place]._replace(probability=probability, decision=decision)
            for places in batched((place for place in own if is_stale[place]), BATCH):
                for place, judged in zip(places, self.judged(feed, [stored[n] for n in places]), strict=True):
                    answers[place] = as_answer(judged)._replace(change=answers[place].change)
        return list(zip(listings, answers, strict=True))

    def judged(self, feed: StoredFeed, stored: Sequence[Answered], obeys_labels: bool = True) -> list[Judged]:
        """Afresh, each with what its file had added to its scores, and the judge's opinion."""
        adjustments = [answer.adjustments for _, answer in stored]
        saved = {n: _opinion(answer.opinions, self.store) for n, (_, answer) in enumerate(stored) if answer.opinions}
        opinions = {place: opinion for place, opinion in saved.items() if opinion.chances}
        offers = [listing.offer for listing, _ in stored]
        return self.pipeline.singly(offers, feed.precision, None, adjustments, obeys_labels, opinions)

    def has_learned_since(self, feed: StoredFeed, experience: Experience) -> bool:
        """Whether people's answers have moved the calibration since the feed was judged."""
        return feed.model == self.fingerprint and feed.lessons != experience.lessons.key

    @staticmethod
    def decided(feed: StoredFeed, odds: Sequence[Odds], experience: Experience) -> list[tuple[float, Decision]]:
        return decide(odds, [experience.policy(feed.seller, feed.precision)] * len(odds))

    def matches(self, answered: Iterable[Answered], width: int) -> Iterator[FeedMatch]:
        """Rows from memory may have fewer cells than later ones, so they are filled up to `width`."""
        for batch in batched(answered, _BATCH):
            products = self.store.latest({answer.candidate_id for _, answer in batch})
            for listing, answer in batch:
                product, cells = products.get(answer.candidate_id), (*json.loads(listing.cells), *[""] * width)
                reasons = tuple(answer.reasons.split("\n"))
                said = answer.probability, answer.opinion, quantity_in(reasons)
                candidates = (Candidate(product, *said),) if product else ()
                yield FeedMatch(listing.offer, answer.decision, reasons, candidates, answer.change, cells[:width])
