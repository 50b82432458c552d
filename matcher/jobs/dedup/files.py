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


def merged_table(duplicates: Duplicates, columns: Sequence[str], rows: Sequence[Row]) -> Table:
    """Each cluster's canonical row, its empty cells filled from the other members. `rows` are the input's."""
    places = {member.record.id: place for place, member in enumerate(duplicates)}
    ids_in = {cluster.id: [member.record.id for member in cluster.members] for cluster in duplicates.clusters}

    def merged(cluster_id: str) -> list[str]:
        ids = ids_in[cluster_id]
        return [*_filled(columns, [rows[places[id_]] for id_ in ids]), cluster_id, " | ".join(ids[1:])]

    added = ["cluster_id", "merged_ids"]
    while not set(added).isdisjoint(map(str.casefold, columns)):
        added = [f"new_{name}" for name in added]
    return [*columns, *added], (merged(member.cluster_id) for member in duplicates if member.canonical)


def _filled(columns: Sequence[str], rows: Sequence[Row]) -> list[str]:
    """Each column's first cell that is not empty. A currency comes from the row that gives the price."""
    givers = {name: next((row for row in rows if row.get(name, "").strip()), None) for name in columns}
    named = {name.casefold(): name for name in columns}
    if "price" in named and "currency" in named and givers[named["price"]]:
        givers[named["currency"]] = givers[named["price"]]
    return [row.get(name, "") if row else "" for name, row in givers.items()]
