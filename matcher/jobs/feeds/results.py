"""What a feed and an audit return."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field

from offermatch.core.records import Change, Match, variant_title
from offermatch.io.frames import Table, Tabular
from offermatch.io.writing import (
    DETAILS_COLUMN,
    JUDGE_COLUMN,
    MATCH_COLUMNS,
    details_cell,
    match_row,
    opinion_cell,
    unique_names,
)
from offermatch.jobs.sellers import SellerFindings
from offermatch.model.judging.report import JudgeReport

_FIRST = (*MATCH_COLUMNS, "seller", "change")
_CANDIDATE_TITLE = MATCH_COLUMNS.index("candidate_title")


@dataclass(frozen=True)
class FeedMatch(Match):
    """The answer for one offer of a feed. `candidates` holds the best one only."""

    change: Change = "new"  # since the seller's previous feed
    cells: tuple[str, ...] = ()  # under the feed's `columns`


@dataclass(frozen=True, slots=True)
class SellerSummary(SellerFindings):
    """What was found in one seller's offers, and how they have changed. All the whole numbers count offers."""

    new: int
    changed: int
    gone: int
    found_since: int  # that had no product in the previous feed, and are matched now
    outdated: int  # that a person had answered, and that now state another fact
    is_first: bool  # nothing was known of the seller
    is_late: bool  # the file is older than the stored feed, so it changed only the history


@dataclass(frozen=True)
class Feed(Tabular):
    """Iterating gives one answer an offer, in input order. They are kept on disk, not in memory."""

    precision: float
    sellers: tuple[SellerSummary, ...]
    columns: tuple[str, ...]  # the file's own
    audited: int  # how many answers from audits corrected the probabilities
    judge: JudgeReport | None  # what was asked of the judge, if there was one
    is_partial: bool  # the stored offers that the file does not name were left alone
    _matches: Callable[[], Iterator[FeedMatch]] = field(repr=False, compare=False)

    def __iter__(self) -> Iterator[FeedMatch]:
        return self._matches()

    def __len__(self) -> int:
        return sum(seller.offers for seller in self.sellers)

    def _table(self) -> Table:
        return feed_table(self.columns, self, bool(self.judge))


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


def feed_table(own: Sequence[str], matches: Iterable[FeedMatch], has_judge: bool) -> Table:
    """`own` are the file's columns."""
    first = (*_FIRST, *[JUDGE_COLUMN] * has_judge)

    def rows() -> Iterator[list[str]]:
        for match in matches:
            row = [*match_row(match), match.offer.seller, match.change, *[opinion_cell(match.opinion)] * has_judge]
            if match.candidates:
                row[_CANDIDATE_TITLE] = variant_title(match.candidates[0].product)
            yield [*row, *match.cells, details_cell(match.offer)]

    return [*first, *unique_names(own, (*first, DETAILS_COLUMN), "file_"), DETAILS_COLUMN], rows()
