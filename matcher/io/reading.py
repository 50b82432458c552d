"""Products, offers and confirmed matches from any source."""

import json
from collections.abc import Callable, Container, Iterable, Iterator, Mapping
from dataclasses import replace
from typing import Any, NamedTuple

from offermatch.core.errors import InputError, Remedy
from offermatch.core.records import ConfirmedOffer, Offer, Product, Record, RowNumber, has_title
from offermatch.io.names import OFFERS_KEYS, key
from offermatch.io.reader import Reader
from offermatch.io.sources import Source, source_name
from offermatch.io.tables import open_table
from offermatch.io.values import text

_SINGLE = Reader([], "offers", Offer)  # shared, so that each set of keys is resolved once


def read_products(source: Source) -> list[Product]:
    return list(_products(source))


def _products(source: Source) -> Iterator[Product]:
    return (entry.record for entry in Reader(source, "catalog", Product).entries())


def each_product(source: Source) -> Iterator[Product]:
    """As a stream."""
    return matchable(_products(source), source_name(source, "catalog"))


def matchable(products: Iterable[Product], name: str) -> Iterator[Product]:
    """The stream ends in an error if it had nothing that an offer could match."""
    is_empty, is_untitled = True, True
    for product in products:
        is_empty, is_untitled = False, is_untitled and not has_title(product)
        yield product
    if is_empty:
        raise InputError(f"{name} holds no products. Add a row for each product, with an id and a title.")
    if is_untitled:
        raise InputError(f"{name}: every title is empty. Fill in the column 'title'.")


def read_catalog(source: Source) -> list[Product]:
    return list(each_product(source))


class Addition(NamedTuple):
    product: Product
    offers: list[tuple[str, str, int]]  # of a proposed product: each offer's seller, identity and text key
    is_proposed: bool


def read_additions(source: Source, is_whole: bool = False) -> Iterator[Addition]:
    reader = Reader(source, "catalog", Product)
    if is_whole and reader.is_update:
        raise InputError(
            f"{reader.table.name} lists only what has changed. Give it to `add`, or export the whole catalog."
        )
    for number, row, product, *_ in reader.entries():
        if isinstance(product.id, RowNumber):
            raise InputError(
                f"{source_name(source, 'products')} has no ids, and an id tells a new product from a changed one.",
                Remedy("Add a column 'id', or name it with --column id=NAME.", "Add a column 'id'."),
            )
        yield Addition(
            product, _offers_keys(text(row.get(OFFERS_KEYS)), reader.table.place(number)), OFFERS_KEYS in row
        )


def _offers_keys(cell: str, place: str) -> list[tuple[str, str, int]]:
    try:
        return [(str(seller), str(identity), int(words)) for seller, identity, words in json.loads(cell or "[]")]
    except (ValueError, TypeError, OverflowError, RecursionError) as error:
        raise InputError(
            f"{place}: '{OFFERS_KEYS}' is not as `propose` wrote it. Restore the cell, or empty it."
        ) from error


def read_offers(source: Source, seller: str = "") -> Iterator[Offer]:
    return (entry.record for entry in Reader(source, "offers", Offer, seller).entries())


def read_matches(
    source: Source, product_ids: Container[str], resolved: Callable[[str], str] = str
) -> list[ConfirmedOffer]:
    """An empty `product_id` says that the offer is not in the catalog. `resolved` follows merges."""
    reader, matches = Reader(source, "matches", Offer), []
    for number, _, offer, product_id, *_ in reader.entries():
        if product_id not in product_ids:  # Shopify writes the SKU 77 as '77, and it may have been copied from there
            product_id = resolved(product_id.removeprefix("'"))
        if product_id and product_id not in product_ids:
            raise InputError(
                f"{reader.table.place(number)}: the product '{product_id}' is not in the catalog. "
                "Add the product, correct the id or remove the row."
            )
        matches.append(ConfirmedOffer(offer, product_id))
    return matches


def as_offer(offer: str | Mapping[str, Any] | Record, seller: str = "") -> Offer:
    """One offer by itself, which is given no number."""
    read = _SINGLE.single(offer)
    return replace(read, seller=text(seller)) if seller else read


def read_columns(source: Source, role: str, columns: tuple[str, ...]) -> Iterator[tuple[str, list[str]]]:
    return ((place, list(cells.values())) for place, cells in read_rows(source, role, columns))


def read_rows(
    source: Source, role: str, required: tuple[str, ...], optional: tuple[str, ...] = ()
) -> Iterator[tuple[str, dict[str, str]]]:
    """Each row's place and the named cells, from a table that offermatch wrote and a person may have edited."""
    table = open_table(source, role, required)

    def spelled(names: Iterable[Any], place: str) -> dict[str, Any]:
        """The wanted names that it has, each as the table spells it."""
        by_key = {key(str(name)): name for name in names}
        if missing := [name for name in required if key(name) not in by_key]:
            listed = ", ".join(repr(str(name)) for name in names)
            raise InputError(f"{place} has no column '{missing[0]}'; it has {listed}. Add it.")
        return {name: by_key[key(name)] for name in blank if key(name) in by_key}

    blank, own = dict.fromkeys(required + optional, ""), None
    for number, row in table.rows():
        if not isinstance(row, Mapping):
            raise InputError(f"{table.place(number)}: expected a mapping, got {type(row).__name__}.")
        if own is None or not table.columns:
            own = spelled(table.columns or row, table.name if table.columns else table.place(number))
        yield table.place(number), blank | {name: text(row.get(column)) for name, column in own.items()}
