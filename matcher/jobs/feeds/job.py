"""A feed: a file that is matched as any other, compared with its sellers' previous files, and remembered."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import asdict
from datetime import UTC, datetime
from pathlib import Path
from typing import Any, Self

from offermatch.core.errors import InputError
from offermatch.core.records import Offer
from offermatch.io.reader import Reader
from offermatch.io.sources import Source
from offermatch.jobs.feeds.listings import Listings
from offermatch.jobs.feeds.results import Feed, FeedMatch, SellerSummary
from offermatch.jobs.feeds.stored import StoredFeeds, as_answer
from offermatch.jobs.sellers import findings
from offermatch.model.calibration.curve import check_precision
from offermatch.model.file import BATCH, Progress
from offermatch.model.judging.consultation import Consultation
from offermatch.runtime.parallel import batched
from offermatch.runtime.sequences import Batches
from offermatch.store.feeds import Answer, Listing, StoredFeed

_Row = tuple[str, tuple[Any, ...], Answer]  # a seller, the values of a listing, and its answer


class FeedJob:
    """Nothing is stored until `store` is called."""

    def __init__(
        self,
        feeds: StoredFeeds,
        listings: Iterable[Listing],
        precision: float,
        progress: Progress | None = None,
        consultation: Consultation | None = None,
    ) -> None:
        check_precision(precision)
        self._feeds, self._tables, self._precision = feeds, feeds.store.feeds, precision
        self._name, self._columns = "", list[str]()
        described = Batches[list[tuple[Any, ...]]]()  # what the file says besides the offers

        def offers() -> Iterator[Offer]:
            for batch in batched(listings, BATCH):
                described.append([listing[:-1] for listing in batch])
                yield from (listing.offer for listing in batch)

        self._file, self._rows = feeds.pipeline.file(offers(), progress), Batches[list[_Row]]()
        self._file.consult(consultation, precision)
        self._report = consultation.report if consultation else None
        self._before = {seller: self._tables.size(seller) for seller in self._file.sellers}
        self._counts: dict[str, Counter[str]] = defaultdict(Counter)
        for about, judged in zip(described, batched(self._file.judged(precision, shown=2), BATCH), strict=True):
            listed = [Listing._make((*rest, one.match.offer)) for rest, one in zip(about, judged, strict=True)]
            self._rows.append(list(self._compared(listed, list(map(as_answer, judged)))))

    @classmethod
    def of_source(
        cls,
        feeds: StoredFeeds,
        offers: Source,
        seller: str,
        precision: float,
        progress: Progress | None = None,
        consultation: Consultation | None = None,
    ) -> Self:
        reader = Reader(offers, "offers", Offer, seller)
        listings = Listings(reader)
        job = cls(feeds, listings, precision, progress, consultation)
        if not job._file.sellers:  # an export that failed must not wipe out last week's
            raise InputError(f"{reader.table.name} holds no offers. Add a row for each offer, with a title.")
        job._name, job._columns = Path(reader.table.name).name, listings.columns
        return job

    def _compared(self, listings: Sequence[Listing], answers: Sequence[Answer]) -> Iterator[_Row]:
        """With how each has changed since its seller's previous feed."""
        asked = defaultdict(list)
        for listing in listings:
            asked[listing.offer.seller].append(listing.identity)
        earlier = {name: self._tables.earlier(name, own) if self._before[name] else {} for name, own in asked.items()}
        for listing, answer in zip(listings, answers, strict=True):
            seller = listing.offer.seller
            digest, decision = earlier[seller].get(listing.identity, (None, None))
            if digest is not None:
                answer = answer._replace(change="same" if digest == listing.digest else "changed")
            counts = self._counts[seller]
            for name in (answer.change, answer.decision, answer.hold):
                counts[name] += 1
            counts["found"] += (decision, answer.decision, answer.hold) == ("none", "match", "")
            yield seller, listing.values(), answer

    def _summary(self, seller: str) -> SellerSummary:
        counts = self._counts[seller]
        return SellerSummary(
            **asdict(findings(self._file, self._feeds.pipeline.catalog, seller, self._precision, counts)),
            new=counts["new"],
            changed=counts["changed"],
            gone=self._before[seller] - counts["same"] - counts["changed"],
            found_since=counts["found"],
            outdated=counts["outdated"],
        )

    def open_decisions(self) -> Counter[str]:
        """How many got each decision, of the offers that nobody has answered."""
        return Counter(answer.decision for rows in self._rows for *_, answer in rows if not answer.is_persons)

    def result(self) -> Feed:
        feeds, spooled, width = self._feeds, self._rows, len(self._columns)

        def matches() -> Iterator[FeedMatch]:
            answered = ((Listing.of(values, seller), answer) for rows in spooled for seller, values, answer in rows)
            return feeds.matches(answered, width)

        sellers, audited = tuple(map(self._summary, self._file.sellers)), len(self._file.experience.lessons.drawn)
        return Feed(self._precision, sellers, tuple(self._columns), audited, self._report, matches)

    def store(self) -> None:
        """In place of these sellers' previous feeds."""
        now, experience = datetime.now(UTC).isoformat(timespec="seconds"), self._file.experience
        about = self._name, self._columns, now, self._feeds.fingerprint, self._precision
        since = experience.lessons.key, "\n".join(self._report.summary() if self._report else ())
        feeds = [
            StoredFeed(seller, *about, experience.profiles.absent_share(seller), phrases, *since)
            for seller, phrases in self._file.boilerplate.items()
        ]
        numbers = {feed.seller: number for number, feed in enumerate(feeds)}
        rows = ((numbers[seller], *values, *answer) for rows in self._rows for seller, values, answer in rows)
        self._tables.replace(feeds, experience.profiles.own, experience.habits.seen, rows)
