"""Shop exports in which a row is not simply a product: variants inherit, and parents are not for sale."""

import re

from offermatch.formats.ledger import Ledger
from offermatch.formats.names import FIELD_KEYS, is_bookkeeping, key, keys
from offermatch.formats.sources import ATTRIBUTES, Row, Rows, Table
from offermatch.formats.values import text

# WooCommerce writes its headers in the shop's language.
WOO_TYPE = "Type Typ Tipo Rodzaj Тип"
WOO_SKU = "SKU Artikelnummer UGS COD Артикул"
WOO_PRICE = "Regular-price Regulärer-Preis Tarif-régulier Precio-normal Prezzo-di-listino Reguliere-prijs Cena Preço"
WOO_PARENT = "Parent Übergeordnetes-Produkt Superior Genitore Hoofd Nadrzędny Ascendente Родительский"
_WOO_ATTRIBUTE = re.compile(r"(?:at+ribu|atrybut|атрибут)\D{0,12}(\d+)")
_INHERITED = {
    *(spelling for field in ("title", "brand", "category", "description") for spelling in FIELD_KEYS[field]),
    *keys("Vendor Option1-Name Option2-Name Option3-Name Image-Src Images"),
}


def split_list(cell: str) -> list[str]:
    return [part.replace("\\,", ",").strip() for part in re.split(r"(?<!\\),", cell)]


def shopify(table: Table) -> Rows:
    handle, title, kind = (_column(table, names) for names in ("Handle URL-handle", "Title", "Type"))
    options = [(_column(table, f"Option{n}-Name"), _column(table, f"Option{n}-Value")) for n in (1, 2, 3)]
    signs = [title, options[0][1], _column(table, "Variant-SKU SKU"), _column(table, "Variant-Price Price")]
    parents, images = Ledger(), 0
    for _, row in table.rows():
        if text(row.get(title)):
            parents.add(text(row.get(handle)), {**_inherited(row), kind: text(row.get(kind))})
    for number, row in table.rows():
        if not any(text(row.get(column)) for column in signs):
            images += 1
            continue
        row = _filled(row, parents.get(text(row.get(handle))) or {})
        chosen = {text(row.get(name)) or value: text(row.get(value)) for name, value in options}
        chosen = {name: value for name, value in chosen.items() if value not in ("", "Default Title")}
        yield number, {**row, "variant": "/".join([text(row.get(handle)), *chosen.values()]), ATTRIBUTES: chosen}
    _passed_over(table, images, "hold only an image")


def woocommerce(table: Table) -> Rows:
    kind, sku, parent, id_ = (_column(table, names) for names in (WOO_TYPE, WOO_SKU, WOO_PARENT, "ID"))
    pairs: dict[str, list[str]] = {}  # each attribute's columns: its name, then its value
    for column in table.columns or ():
        if found := _WOO_ATTRIBUTE.search(key(column)):
            pairs.setdefault(found[1], []).append(column)

    def attributes(row: Row) -> dict[str, str]:
        return {text(row.get(pair[0])): text(row.get(pair[1])) for pair in pairs.values() if len(pair) > 1}

    def is_parent(row: Row) -> bool:
        return not {"variable", "grouped", "variable-subscription"}.isdisjoint(split_list(text(row.get(kind))))

    parents, skipped, orphans = Ledger(), 0, 0
    for _, row in table.rows():
        if is_parent(row):  # a list of values is the choice among the variations
            shared = {name: value for name, value in attributes(row).items() if len(split_list(value)) == 1}
            for name in filter(None, (text(row.get(sku)), f"id:{text(row.get(id_))}")):
                parents.add(name, [_inherited(row), shared])
    for number, row in table.rows():
        if is_parent(row):
            skipped += 1
            continue
        found = parents.get(text(row.get(parent)))
        orphans += bool(text(row.get(parent)) and not found)
        inherited, shared = found or ({}, {})
        own = {name: value.replace("\\,", ",") for name, value in _filled(attributes(row), shared).items()}
        yield number, {**_filled(row, inherited), ATTRIBUTES: own}
    _passed_over(table, skipped, "are parents of variations")
    if orphans:
        table.note(f"variations whose parent is not in the file, so they inherit no brand or category: {orphans:,}")


def magento(table: Table) -> Rows:
    view, kind, more, sku = (
        _column(table, names) for names in ("store_view_code", "product_type", "additional_attributes", "sku")
    )
    listed, skipped = Ledger(), 0
    for _, row in table.rows():
        if not text(row.get(view)):
            listed.add(text(row.get(sku)), True)
    for number, row in table.rows():
        is_translation = text(row.get(view)) and not listed.add(text(row.get(sku)), True)
        if is_translation or text(row.get(kind)) in ("configurable", "grouped"):
            skipped += 1
            continue
        parts = re.split(r"(?:^|[,;|])([a-z][a-z0-9_]{0,60})=", text(row.get(more)))  # a value may hold bare commas
        values = (value[1:-1].replace('""', '"') if value[:1] == value[-1:] == '"' else value for value in parts[2::2])
        named = zip(parts[1::2], values, strict=True)
        yield number, {**row, ATTRIBUTES: {name: value for name, value in named if not _is_magento_setting(name)}}
    _passed_over(table, skipped, "are translations or parents of variants")


def _is_magento_setting(name: str) -> bool:
    return is_bookkeeping(name) or name.endswith(("_options", "_type", "_view", "_container"))


def google(table: Table) -> Rows:
    detail, pack, price = (_column(table, name) for name in ("product_detail", "multipack", "price"))
    for number, row in table.rows():
        details = re.findall(r"(?:^|,)[^:,]*:([^:,]*):([^:]*?)(?=,[^:,]*:|$)", text(row.get(detail))[:2_000])
        if (count := text(row.get(pack))).isdigit():
            row = {**row, pack: f"{count}-pack"}
        if currency := re.search("[A-Z]{3}", text(row.get(price))):
            row = {**row, "currency": currency[0]}
        yield number, {**row, ATTRIBUTES: {**dict(details), **(row.get(ATTRIBUTES) or {})}}


def _column(table: Table, names: str) -> str:
    return next((column for name in keys(names) for column in table.columns or () if key(column) == name), "")


def _inherited(row: Row) -> dict[str, str]:
    return {column: text(cell) for column, cell in row.items() if key(column) in _INHERITED}


def _filled(row: Row, parent: Row) -> Row:
    return {**row, **{column: cell for column, cell in parent.items() if column and not text(row.get(column))}}


def _passed_over(table: Table, count: int, why: str) -> None:
    if count:
        table.note(f"passed over the rows that {why}: {count:,}")
