"""Shop exports in which a row is not simply a product: variants inherit, and parents are not for sale."""

import re
from collections.abc import Callable
from itertools import count

from offermatch.io.ledger import Ledger
from offermatch.io.names import FIELD_KEYS, WEAK_KEYS, is_bookkeeping, key, keys
from offermatch.io.sources import ATTRIBUTES, Row, Rows, Table
from offermatch.io.values import text

# WooCommerce writes its headers in the shop's language.
WOO_TYPE = "Type Typ Tipo Rodzaj Тип Tür タイプ 类型"
WOO_SKU = "SKU Artikelnummer UGS COD REF Артикул Katalogové-číslo Stok-kodu-SKU Artikelnr"
WOO_PRICE = (
    "Regular-price Regulärer-Preis Tarif-régulier Precio-normal Prezzo-di-listino Reguliere-prijs Cena Preço "
    "Preço-normal Базовая-цена Обычная-цена Звичайна-ціна Běžná-cena Normal-fiyat Ordinarie-pris 標準価格 常规售价"
)
WOO_PARENT = (
    "Parent Übergeordnetes-Produkt Superior Genitore Hoofd Nadrzędny Ascendente Родительский Родитель Батьківський "
    "Nadřazené Ebeveyn Överordnad 親 父级"
)
WOO_PUBLISHED = (
    "Published Veröffentlicht Publié Publicado Pubblicato Gepubliceerd Opublikowano Опубликован Опубликовано "
    "Опубліковано Publikováno Yayımlanmış Publicerad 公開済み 已发布"
)
_AMAZON_BARCODES = ("2", "3", "4", "ISBN", "UPC", "EAN", "GTIN")
_AMAZON_CONDITIONS = {**dict.fromkeys("12345678", "used"), "10": "refurbished"}
_WOO_ATTRIBUTE = re.compile(r"(?:at+ribu|atrybut|атрибут)\D{0,12}(\d+)")
_INHERITED = {
    *(spelling for field in ("title", "brand", "category", "description") for spelling in FIELD_KEYS[field]),
    *keys("Vendor Option1-Name Option2-Name Option3-Name Image-Src Images Status Published Published-on-online-store"),
}


def split_list(cell: str) -> list[str]:
    return [part.replace("\\,", ",").strip() for part in re.split(r"(?<!\\),", cell)]


def _with_own_ids(table: Table, variants: Callable[[Table], Rows], sku: str, *ids: str) -> Rows:
    """A SKU that several variants have is none's id. A row without an id has its `variant`, which tells it by name."""
    first, repeated, names, lacking = Ledger(), Ledger(), Ledger(), 0
    for _, row in variants(table):
        if not first.add(code := text(row.get(sku)).removeprefix("'"), True):
            repeated.add(code, True)
    for number, row in variants(table):
        code, name = text(row.get(sku)).removeprefix("'"), row["variant"]
        is_own = code and not repeated.get(code)
        if not is_own and not any(text(row.get(column)) for column in ids):
            lacking += 1
            name = next(one for copy in count(1) if names.add(one := name + f"#{copy}" * (copy > 1), True))
        yield number, {**row, "variant": name, **({sku: code if is_own else ""} if sku else {})}
    if lacking:
        table.note(
            f"variants whose SKU is empty or repeated, so that their id is made of their name and options: {lacking:,}"
        )


def shopify(table: Table) -> Rows:
    return _with_own_ids(table, _shopify_variants, _column(table, "Variant-SKU SKU"))


def woocommerce(table: Table) -> Rows:
    return _with_own_ids(table, _woocommerce_variants, _column(table, WOO_SKU), _column(table, "ID"))


def _shopify_variants(table: Table) -> Rows:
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


def _woocommerce_variants(table: Table) -> Rows:
    title = _column(table, " ".join((*FIELD_KEYS["title"], *WEAK_KEYS["title"])))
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
        row = _filled(row, inherited)
        parts = [text(row.get(parent)) or text(row.get(title)), *filter(None, own.values())]
        yield number, {**row, "variant": "/".join(parts), ATTRIBUTES: own}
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
        if (size := text(row.get(pack))).isdigit():
            row = {**row, pack: f"{size}-pack"}
        if currency := re.search("[A-Z]{3}", text(row.get(price))):
            row = {**row, "currency": currency[0]}
        yield number, {**row, ATTRIBUTES: {**dict(details), **(row.get(ATTRIBUTES) or {})}}


def amazon(table: Table) -> Rows:
    code, kind, condition = (_column(table, name) for name in ("product-id", "product-id-type", "item-condition"))
    for number, row in table.rows():
        barcode = text(row.get(code)) * (text(row.get(kind)).upper() in _AMAZON_BARCODES)
        stated = text(row.get(condition))
        yield (
            number,
            {**row, "barcode": barcode, **({condition: _AMAZON_CONDITIONS.get(stated, stated)} if stated else {})},
        )


def open_food_facts(table: Table) -> Rows:
    code, categories = _column(table, "code"), _column(table, "categories")
    for number, row in table.rows():
        path = " > ".join(split_list(text(row.get(categories))))
        yield number, {**row, "barcode": row.get(code), **({categories: path} if categories else {})}


def prestashop(table: Table) -> Rows:
    features = _column(table, "Feature-Name-Value-Position Feature-Name-Value-Position-Customized")
    for number, row in table.rows():
        listed = (feature.split(":") for feature in re.split("[,;]", text(row.get(features))))
        yield number, {**row, ATTRIBUTES: {parts[0].strip(): parts[1] for parts in listed if len(parts) > 1}}


def _column(table: Table, names: str) -> str:
    return next((column for name in keys(names) for column in table.columns or () if key(column) == name), "")


def _inherited(row: Row) -> dict[str, str]:
    return {column: text(cell) for column, cell in row.items() if key(column) in _INHERITED}


def _filled(row: Row, parent: Row) -> Row:
    return {**row, **{column: cell for column, cell in parent.items() if column and not text(row.get(column))}}


def _passed_over(table: Table, count: int, why: str) -> None:
    if count:
        table.note(f"passed over the rows that {why}: {count:,}")
