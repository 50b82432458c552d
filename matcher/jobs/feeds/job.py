"""A feed: a file that is matched as any other, compared with its sellers' previous files, and remembered."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import asdict
from datetime import UTC, datetime
from itertools import chain, islice

from offermatch.core.errors import InputError, ModelError, Remedy
from offermatch.core.records import Offer
from offermatch.io.sources import Source
from offermatch.jobs.feeds.listings import Listings
from offermatch.jobs.feeds.options import FeedOptions
from offermatch.jobs.feeds.results import Feed, FeedMatch, SellerSummary
from offermatch.jobs.feeds.stored import StoredFeeds, as_answer
from offermatch.jobs.feeds.tracking import Tracker, as_gone
from offermatch.jobs.feeds.updates import carried, completed
from offermatch.jobs.sellers import findings
from offermatch.model.file import BATCH, Progress
from offermatch.model.judging.consultation import Consultation
from offermatch.runtime.parallel import batched
from offermatch.runtime.sequences import Batches
from offermatch.store.feed_writing import Row, SellerFeed, write_feeds
from offermatch.store.feeds import Answer, Listing, StoredFeed
from offermatch.store.history import GoneOffer, State, Status
from offermatch.store.scores import ScoreFile
from offermatch.store.sellers import in_words

_SAMPLE = 300  # of each seller's offers, to tell whether their ids have changed
_FEWEST_GUARDED = 20  # offers


class CutOffError(InputError):
    """The file lacks most of a seller's offers."""


class FeedJob:
    """Nothing is stored until `store` is called."""

    def __init__(
        self,
        feeds: StoredFeeds,
        source: Source,
        options: FeedOptions,
        progress: Progress | None = None,
        consultation: Consultation | None = None,
    ) -> None:
        self._feeds, self._options = feeds, options.checked()
        self._listings, self._read = Listings(source, self._options, feeds.store), Batches[list[Listing]]()
        samples: dict[str, list[Listing]] = defaultdict(list)
        sizes, self._losses = Counter[str](), dict[str, str]()
        for batch in batched(completed(self._listings, feeds.store), BATCH):
            self._read.append(batch)
            sizes.update(listing.offer.seller for listing in batch)
            for listing in batch:
                samples[listing.offer.seller] += [listing] * (len(samples[listing.offer.seller]) < _SAMPLE)
        self._is_partial = options.is_partial or self._listings.is_update
        self._trackers = {name: Tracker(feeds.store, name, self._options.day, self._is_partial) for name in samples}
        for seller, sample in samples.items():
            self._trackers[seller].look_for_new_ids(sample)
        self._before = feeds.store.feeds.of_sellers(samples)
        for seller, tracker in self._trackers.items():  # before a judge is paid
            if not self._is_partial and tracker.following is None:
                self._check_loss(seller, tracker.size - sizes[seller])

        self._carried, self._columns = Batches[list[tuple[Listing, Answer]]](), self._listings.columns
        if self._is_partial:
            self._columns = list(dict.fromkeys(chain(self._columns, *(one.columns for one in self._before.values()))))
            for stored in carried(feeds.store, self._before, self._read, self._columns):
                self._carried.append(stored)
        own = (listing.offer for batch in self._read for listing in batch)
        self._scores = ScoreFile.beside(feeds.store.database, feeds.fingerprint)
        self._scored_at = feeds.store.database.version()
        self._file = feeds.pipeline.file(chain(own, self._carried_offers()), progress, self._scores)
        self._file.consult(consultation, options.precision, self._listings.count)
        self._report = consultation.report if consultation else None

        self._rows, self._counts = Batches[list[Row]](), defaultdict[str, Counter[str]](Counter)
        judged = self._file.judged(options.precision, shown=2)
        for batch in self._read:
            self._rows.append(self._compared(batch, list(map(as_answer, islice(judged, len(batch))))))
        self._missing = {seller: dict(tracker.missing()) for seller, tracker in self._trackers.items()}
        for seller, missing in self._missing.items():
            self._check_loss(seller, len(missing))

    def _check_loss(self, seller: str, lost: int) -> None:
        if (size := self._trackers[seller].size) < _FEWEST_GUARDED or 2 * lost <= size:
            return
        problem = (
            f"{self._listings.name} lacks {lost:,} of the {size:,} offers of {in_words([seller])}, which is over half."
        )
        if not self._options.is_forced:
            raise CutOffError(
                f"{problem} Nothing was changed. Check that the file is complete.",
                Remedy("Give --partial if it is one page or an update, or --force if the others really are gone."),
            )
        self._losses[seller] = f"{problem} Storing it needs --force."

    @property
    def losses(self) -> list[str]:
        """What would have been refused without force."""
        return list(self._losses.values())

    def _carried_offers(self) -> Iterator[Offer]:
        return (listing.offer for batch in self._carried for listing, _ in batch)

    def _compared(self, listings: Sequence[Listing], answers: Sequence[Answer]) -> list[Row]:
        """With how each has changed since its seller's previous feed."""
        places, rows = defaultdict(list), dict[int, Row]()
        for place, listing in enumerate(listings):
            places[listing.offer.seller].append(place)
        for seller, own in places.items():
            counts = self._counts[seller]
            for place, tracked in zip(own, self._trackers[seller].tracked([listings[n] for n in own]), strict=True):
                answer, known = answers[place]._replace(change=tracked.change), tracked.known
                counts.update((answer.change, answer.decision, answer.hold))
                counts["found"] += (known and known.decision, answer.decision, answer.hold) == ("none", "match", "")
                counts["states"] += tracked.state is not None
                is_stored = known is not None and known.digest is not None
                rows[place] = Row(seller, tracked.listing.values(), answer, tracked.state, is_stored)
        return [rows[place] for place in range(len(listings))]

    def _summary(self, seller: str) -> SellerSummary:
        counts = self._counts[seller]
        found = asdict(findings(self._file, self._feeds.pipeline.catalog, seller, self._options.precision, counts))
        return SellerSummary(
            **{**found, "offers": counts["match"] + counts["review"] + counts["none"]},
            new=counts["new"],
            changed=counts["changed"],
            gone=len(self._missing[seller]) + counts["gone"],
            found_since=counts["found"],
            outdated=counts["outdated"],
            is_first=not self._trackers[seller].stamps,
            is_late=self._trackers[seller].following is not None,
        )

    def result(self) -> Feed:
        feeds, spooled, columns = self._feeds, self._rows, tuple(self._listings.columns)

        def matches() -> Iterator[FeedMatch]:
            answered = ((Listing.of(row.listing, row.seller), row.answer) for rows in spooled for row in rows)
            return feeds.matches(answered, len(columns))

        sellers, audited = tuple(map(self._summary, self._trackers)), len(self._file.experience.lessons.drawn)
        return Feed(self._options.precision, sellers, columns, audited, self._report, self._is_partial, matches)

    def store(self, check: Callable[[], object] = lambda: None) -> None:
        """In place of these sellers' previous feeds. `check` is called at the last moment, and may raise to stop it."""
        places = iter(range(self._listings.count, len(self._file)))
        kept = (
            Row(listing.offer.seller, listing._replace(place=next(places)).values(), answer, None, True)
            for batch in self._carried
            for listing, answer in batch
        )
        rows = chain(chain.from_iterable(self._rows), kept)
        offers = f"{self._listings.count:,} offers of {in_words(self._trackers)}"
        summary = f"{self._listings.name} of {self._options.day}: {offers}."
        feeds = list(map(self._seller_feed, self._trackers))
        write_feeds(self._feeds.store, feeds, rows, len(self._file), summary, check)
        self._keep_scores()

    def _keep_scores(self) -> None:
        store, sellers = self._feeds.store, self._trackers.keys()
        with suppress(ModelError):  # the feed is stored, whatever happens here
            self._scores.replace(self._file.to_keep, {feed.seller for feed in store.feeds.all()} - sellers)
            if store.feeds.of_sellers(sellers).keys() != sellers or not store.database.has_passed(self._scored_at):
                self._scores.forget()  # a seller was erased meanwhile

    def _seller_feed(self, seller: str) -> SellerFeed:
        tracker, experience, options = self._trackers[seller], self._file.experience, self._options
        now, before = datetime.now(UTC).isoformat(timespec="seconds"), self._before.get(seller)
        about = self._listings.name, self._columns, now, self._feeds.fingerprint, options.precision
        learned = experience.profiles.absent_share(seller), self._file.boilerplate[seller], experience.lessons.key
        summary = "\n".join(self._report.summary() if self._report else ())
        feed = StoredFeed(seller, *about, *learned, summary, *options.settings(before))
        missing = self._missing[seller]
        states = [(one.track, State._make((*one.state[:2], Status.GONE))) for one in missing.values() if one.state]
        is_news = tracker.is_first_of_its_day or bool(states or self._counts[seller]["states"])
        return SellerFeed(
            feed,
            experience.profiles.own[seller],
            experience.habits.seen,
            tracker.stamps,
            tracker.stamp if is_news else None,
            tracker.following,
            self._is_partial,
            states,
            [] if tracker.following is not None else list(self._gone(seller, missing)),
        )

    def _gone(self, seller: str, identities: Iterable[str]) -> Iterator[GoneOffer]:
        for some in batched(identities, 2_000):
            for listing, answer in self._feeds.as_they_stand(self._feeds.store.feeds.with_identities(seller, some)):
                yield as_gone(listing, answer.product_id)
