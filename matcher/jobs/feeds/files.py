"""The table that `feed` writes."""

from collections.abc import Iterable, Iterator, Sequence

from offermatch.core.records import variant_title
from offermatch.io.corrections import DETAILS_COLUMN, details_cell
from offermatch.io.writing import MATCH_COLUMNS, match_row, unique_names
from offermatch.jobs.feeds.results import FeedMatch

_FIRST = (*MATCH_COLUMNS, "seller", "change")
_CANDIDATE_TITLE = MATCH_COLUMNS.index("candidate_title")


def feed_columns(own: Sequence[str]) -> list[str]:
    return [*_FIRST, *unique_names(own, (*_FIRST, DETAILS_COLUMN), "file_"), DETAILS_COLUMN]


def feed_rows(matches: Iterable[FeedMatch]) -> Iterator[list[str]]:
    for match in matches:
        row = [*match_row(match), match.offer.seller, match.change, *match.cells, details_cell(match.offer)]
        if match.candidates:
            row[_CANDIDATE_TITLE] = variant_title(match.candidates[0].product)
        yield row
