"""What a feed and an audit return."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field

from offermatch.core.records import Change, Match
from offermatch.io.frames import Table, Tabular


@dataclass(frozen=True, slots=True)
class FeedMatch(Match):
    """The answer for one offer of a feed. `candidates` holds the best one only."""

    change: Change = "new"  # since the seller's previous feed
    cells: tuple[str, ...] = ()  # under the feed's `columns`


@dataclass(frozen=True, slots=True)
class SellerSummary:
    """What was found in one seller's offers. All the whole numbers count offers."""

    seller: str
    offers: int
    absent_share: float  # estimated
    threshold: float  # infinite where no offer is sure enough
    matched: int
    review: int
    none: int
    new: int
    changed: int
    gone: int
    found_since: int  # that had no product in the previous feed, and are matched now
    outdated: int  # that a person had answered, and that now state another fact
    boilerplate: tuple[str, ...]
    is_foreign: bool  # its titles seem to be in another language than the catalog


@dataclass(frozen=True)
class Feed(Tabular):
    """Iterating gives one answer an offer, in input order. They are kept on disk, not in memory."""

    precision: float
    sellers: tuple[SellerSummary, ...]
    columns: tuple[str, ...]  # the file's own
    audited: int  # how many answers from audits corrected the probabilities
    _matches: Callable[[], Iterator[FeedMatch]] = field(repr=False, compare=False)

    def __iter__(self) -> Iterator[FeedMatch]:
        return self._matches()

    def __len__(self) -> int:
        return sum(seller.offers for seller in self.sellers)

    def _table(self) -> Table:
        from offermatch.jobs.feeds.files import feed_columns, feed_rows

        return feed_columns(self.columns), feed_rows(self)


@dataclass(frozen=True, slots=True)
class Audit:
    """What a sample showed. `precision` and its 90% interval are None if no automatic match was answered."""

    answers: int
    checked: int  # of those, about automatic matches
    precision: float | None
    low: float | None
    high: float | None
    matched_before: int  # automatic matches in the stored feeds, without the offers that people have answered
    matched_after: int
