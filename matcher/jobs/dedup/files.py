"""The tables that the dedup job writes."""

from collections.abc import Iterable, Mapping, Sequence

from offermatch.core.records import Product, variant_title
from offermatch.io.writing import price_cell
from offermatch.jobs.dedup.marks import MARK_COLUMNS
from offermatch.jobs.dedup.results import Duplicates

SAMPLE_COLUMNS = (*MARK_COLUMNS, "title_a", "title_b", "price_a", "price_b")
_REVIEW_COLUMNS = (*MARK_COLUMNS, "probability", "title_a", "title_b", "reasons")

Row = Mapping[str, str]
Table = tuple[list[str], Iterable[list[str]]]


def sample_row(first: Product, second: Product) -> dict[str, str]:
    """It shows no probability, which would sway the mark."""
    shown = *map(variant_title, (first, second)), price_cell(first.price), price_cell(second.price)
    return dict(zip(SAMPLE_COLUMNS, (first.id, second.id, "", *shown), strict=True))


def review_table(duplicates: Duplicates, earlier: Sequence[Row]) -> Table:
    """The doubtful pairs, then every row of the earlier review file that someone has written in."""
    own_columns = list(dict.fromkeys(name for row in earlier for name in row if name.casefold() not in _REVIEW_COLUMNS))
    columns = [*_REVIEW_COLUMNS, *own_columns]
    folded = ({name.casefold(): value for name, value in row.items()} for row in earlier)
    kept = [[row.get(name.casefold(), "") for name in columns] for row in folded]
    kept = [row for row in kept if row[2].strip() or any(row[len(_REVIEW_COLUMNS) :])]
    listed = {frozenset(row[:2]) for row in kept}
    new = [
        [pair.first.id, pair.second.id, "", f"{pair.probability:.4f}", *map(variant_title, (pair.first, pair.second))]
        + ["; ".join(pair.reasons), *[""] * len(own_columns)]
        for pair in duplicates.doubtful
        if frozenset((pair.first.id, pair.second.id)) not in listed
    ]
    return columns, new + kept
