"""Judging a file as a whole: read it, learn its boilerplate, score it, measure its shape, and decide."""

import random
from array import array
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace
from datetime import UTC, datetime
from pathlib import Path
from typing import Self

import numpy as np

from offermatch.core.errors import InputError
from offermatch.core.records import Offer
from offermatch.facts.boilerplate import Boilerplate
from offermatch.io.reader import Reader
from offermatch.io.sources import Source
from offermatch.jobs.feeds.answers import Answers, feed_matches
from offermatch.jobs.feeds.calibration import ADAPTED, GENERAL
from offermatch.jobs.feeds.deciding import audit_correction
from offermatch.jobs.feeds.estimates import Known, estimate
from offermatch.jobs.feeds.language import is_foreign
from offermatch.jobs.feeds.listings import Listings
from offermatch.jobs.feeds.results import Feed, FeedMatch, SellerSummary
from offermatch.jobs.feeds.scoring import Scores, score_batch
from offermatch.jobs.feeds.spool import Spool
from offermatch.jobs.matching import BATCH
from offermatch.model.labels.scope import OfferLabels, labels_of
from offermatch.model.thresholds import check_precision
from offermatch.runtime.parallel import batched, in_order
from offermatch.runtime.progress import progress_bar
from offermatch.store.feeds import Listing, StoredFeed
from offermatch.store.labels import text_key
from offermatch.store.model import Model

_MOST_DECOYS = 20_000
_TITLES_SAMPLED = 1_000  # of each seller, for its boilerplate
_LARGE = 1_000  # offers, from which progress is shown


class FeedJob:
    """Nothing is stored until `store` is called."""

    def __init__(
        self,
        model: Model,
        listings: Iterable[Listing],
        precision: float,
        show: bool = False,
        on_scored: Callable[[int], None] | None = None,
    ) -> None:
        """`on_scored` is told how many offers each batch had, and may stop the job by raising."""
        check_precision(precision)
        self._model, self._precision, self._spool = model, precision, Spool()
        self._file, self._columns = "", list[str]()
        numbers, titles = self._read(listings)
        order = np.argsort(numbers, kind="stable")
        ends = np.cumsum(np.bincount(numbers))
        self._places = dict(zip(self._spool.sellers, np.split(order, ends)[:-1], strict=True))
        self._boilerplate = {
            seller: Boilerplate.learn(sample, seller, model.catalog.has_phrase) for seller, sample in titles.items()
        }
        self._is_foreign = {seller: is_foreign(model, sample) for seller, sample in titles.items()}
        if len(numbers):
            scores, texts, labelled = self._score(len(numbers), show and len(numbers) > _LARGE, on_scored)
            known = {place: self._known(said, scores.rows[place]) for place, said in labelled.items()}
            margins = ADAPTED if model.ranker.scorer.is_adapted else GENERAL
            estimates = estimate(scores, self._places, texts, known, model.catalog.store.product_count(), margins)
            self._answers = Answers(
                model, scores, estimates, labelled, self._places, precision, audit_correction(model)
            )
            self._answers.write(self._spool, numbers, self._plain)

    @classmethod
    def of_source(
        cls,
        model: Model,
        offers: Source,
        seller: str,
        precision: float,
        show: bool = False,
        on_scored: Callable[[int], None] | None = None,
    ) -> Self:
        reader = Reader(offers, "offers", Offer, seller)
        listings = Listings(reader)
        job = cls(model, listings, precision, show, on_scored)
        if not job._places:  # an export that failed must not wipe out last week's
            raise InputError(f"{reader.table.name} holds no offers. Add a row for each offer, with a title.")
        job._file, job._columns = Path(reader.table.name).name, listings.columns
        return job

    def _read(self, listings: Iterable[Listing]) -> tuple[np.ndarray, dict[str, list[str]]]:
        """Each offer's seller, and a random sample of each seller's titles."""
        numbers, rng = array("i"), random.Random(0)
        titles: dict[str, list[str]] = defaultdict(list)
        seen: Counter[str] = Counter()
        for batch in batched(listings, 1_000):
            numbers.extend(self._spool.add(batch))
            for offer in (listing.offer for listing in batch):
                sample, seen[offer.seller] = titles[offer.seller], seen[offer.seller] + 1
                if len(sample) < _TITLES_SAMPLED:
                    sample.append(offer.title)
                elif (slot := rng.randrange(seen[offer.seller])) < _TITLES_SAMPLED:
                    sample[slot] = offer.title
        return np.array(numbers, np.int32), titles

    def _plain(self, offer: Offer) -> Offer:
        title = self._boilerplate[offer.seller].stripped(offer.title)
        return offer if title == offer.title else replace(offer, title=title)

    def _score(
        self, count: int, show: bool, on_scored: Callable[[int], None] | None
    ) -> tuple[Scores, np.ndarray, dict[int, OfferLabels]]:
        scores, texts, labelled = Scores.empty(count), np.zeros(count, np.int64), dict[int, OfferLabels]()
        stride = -(-count // _MOST_DECOYS)

        def work(batch: Sequence[Listing]) -> list[str]:
            model, offers, start = self._model, [listing.offer for listing in batch], batch[0].place
            plain, span = list(map(self._plain, offers)), slice(start, start + len(batch))
            with model.catalog.indexes() as indexes:
                said = labels_of(model.catalog, indexes, offers, self._boilerplate)
                hidden = [said[place].own_rows if place in said else () for place in range(len(offers))]
                found, matches = score_batch(model, indexes, plain, hidden, start // BATCH % stride == 0)
            for column, values in zip(scores, found, strict=True):
                column[span] = values
            texts[span] = list(map(text_key, plain))
            labelled.update({start + place: labels for place, labels in said.items()})
            return ["\n".join(match.reasons) for match in matches]

        with progress_bar("matching", count, "offer", show) as bar:
            for reasons in in_order(work, batched(self._spool.listings(), BATCH)):
                self._spool.add_reasons(reasons)
                bar.update(len(reasons))
                if on_scored:
                    on_scored(len(reasons))
        return scores, texts, labelled

    def _known(self, said: OfferLabels, rows: np.ndarray) -> Known:
        catalog = self._model.catalog
        listed = catalog.at_rows(rows[rows >= 0].tolist())
        rejected = [row for row, product in listed.items() if product.id in said.rejected]
        best = next((product.id for row, product in listed.items() if row not in rejected), "")
        return Known(
            catalog.row_of(said.confirmed.id) if said.confirmed else None, rejected, said.is_absent(catalog, best)
        )

    def summaries(self) -> tuple[SellerSummary, ...]:
        return tuple(
            self._answers.summary(seller, self._boilerplate[seller], self._is_foreign[seller])
            for seller in self._places
        )

    def open_decisions(self) -> Counter[str]:
        """How many got each decision, of the offers that nobody has answered."""
        return Counter(answer.decision for *_, answer in self._spool.answered() if answer.hold != "answered")

    def result(self) -> Feed:
        def matches() -> Iterator[FeedMatch]:
            return feed_matches(self._model, self._spool.answered(), len(self._columns))

        return Feed(self._precision, self.summaries(), tuple(self._columns), self._answers.correction.answers, matches)

    def store(self) -> None:
        """In place of these sellers' previous feeds."""
        now = datetime.now(UTC).isoformat(timespec="seconds")
        about = self._file, self._columns, now, self._model.fingerprint, self._precision
        feeds = [
            StoredFeed(one.seller, *about, one.absent_share, one.threshold, self._boilerplate[one.seller])
            for one in self.summaries()
        ]
        self._model.catalog.store.feeds.replace(feeds, self._spool.rows_to_store())
