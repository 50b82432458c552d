"""What a declaration cannot say about a shop's export, such as parents that may stand anywhere in the file."""

import re
from collections.abc import Iterator

from offermatch.io import values
from offermatch.io.ledger import Ledger
from offermatch.io.names import FIELD_KEYS, WEAK_KEYS, is_bookkeeping, key, keys
from offermatch.io.sources import ATTRIBUTES, Row, Rows, Table
from offermatch.io.values import text
from offermatch.io.variants import Numbered, column, filled, passed_over, with_own_ids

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
_RULE = re.compile(r"\[(ADD|REMOVE|FIXED)\]([0-9]{1,9}(?:\.[0-9]+)?)(%?)")
_AMAZON_BARCODES = ("2", "3", "4", "ISBN", "UPC", "EAN", "GTIN")
_AMAZON_CONDITIONS = {**dict.fromkeys("12345678", "used"), "10": "refurbished"}
_WOO_ATTRIBUTE = re.compile(r"(?:at+ribu|atrybut|атрибут)\D{0,12}(\d+)")
_INHERITED = {
    *(spelling for field in ("title", "brand", "category", "description") for spelling in FIELD_KEYS[field]),
    *keys("Vendor Option1-Name Option2-Name Option3-Name Image-Src Images Status Published Published-on-online-store"),
}


def split_list(cell: str) -> list[str]:
    return [part.replace("\\,", ",").strip() for part in re.split(r"(?<!\\),", cell)]


def shopify(table: Table) -> Rows:
    return with_own_ids(table, _shopify_variants, column(table, "Variant-SKU SKU"))


def woocommerce(table: Table) -> Rows:
    return with_own_ids(table, _woocommerce_variants, column(table, WOO_SKU), column(table, "ID"))


def _shopify_variants(table: Table) -> Rows:
    handle, title, kind = (column(table, names) for names in ("Handle URL-handle", "Title", "Type"))
    options = [(column(table, f"Option{n}-Name"), column(table, f"Option{n}-Value")) for n in (1, 2, 3)]
    signs = [title, options[0][1], column(table, "Variant-SKU SKU"), column(table, "Variant-Price Price")]
    parents, images = Ledger(), 0
    for _, row in table.rows():
        if text(row.get(title)):
            parents.add(text(row.get(handle)), {**_inherited(row), kind: text(row.get(kind))})
    for number, row in table.rows():
        if not any(text(row.get(name)) for name in signs):
            images += 1
            continue
        row = filled(row, parents.get(text(row.get(handle))) or {})
        chosen = {text(row.get(name)) or value: text(row.get(value)) for name, value in options}
        chosen = {name: value for name, value in chosen.items() if value not in ("", "Default Title")}
        yield number, {**row, "variant": "/".join([text(row.get(handle)), *chosen.values()]), ATTRIBUTES: chosen}
    passed_over(table, images, "hold only an image")


def _woocommerce_variants(table: Table) -> Rows:
    title = column(table, " ".join((*FIELD_KEYS["title"], *WEAK_KEYS["title"])))
    kind, sku, parent, id_ = (column(table, names) for names in (WOO_TYPE, WOO_SKU, WOO_PARENT, "ID"))
    pairs: dict[str, list[str]] = {}  # each attribute's columns: its name, then its value
    for name in table.columns or ():
        if found := _WOO_ATTRIBUTE.search(key(name)):
            pairs.setdefault(found[1], []).append(name)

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
        own = {name: value.replace("\\,", ",") for name, value in filled(attributes(row), shared).items()}
        row = filled(row, inherited)
        parts = [text(row.get(parent)) or text(row.get(title)), *filter(None, own.values())]
        yield number, {**row, "variant": "/".join(parts), ATTRIBUTES: own}
    passed_over(table, skipped, "are parents of variations")
    if orphans:
        table.note(f"variations whose parent is not in the file, so they inherit no brand or category: {orphans:,}")


def magento(table: Table) -> Rows:
    view, kind, more, sku = (
        column(table, names) for names in ("store_view_code", "product_type", "additional_attributes", "sku")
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
    passed_over(table, skipped, "are translations or parents of variants")


def _is_magento_setting(name: str) -> bool:
    return is_bookkeeping(name) or name.endswith(("_options", "_type", "_view", "_container"))


def google(table: Table) -> Rows:
    names = "product_detail", "is_bundle", "subscription_cost", "price"
    detail, bundle, subscription, price = (column(table, name) for name in names)
    for number, row in table.rows():
        details = re.findall(r"(?:^|,)[^:,]*:([^:,]*):([^:]*?)(?=,[^:,]*:|$)", text(row.get(detail))[:2_000])
        details += [("kind", "bundle")] * (key(text(row.get(bundle))) in ("yes", "true", "1"))
        if text(row.get(subscription)):  # the price is then only what is paid at first
            row = {**row, "price basis": "month"}
        if currency := re.search("[A-Z]{3}", text(row.get(price))):
            row = {**row, "currency": currency[0]}
        yield number, {**row, ATTRIBUTES: {**dict(details), **(row.get(ATTRIBUTES) or {})}}


def amazon(table: Table) -> Rows:
    code, kind, condition = (column(table, name) for name in ("product-id", "product-id-type", "item-condition"))
    for number, row in table.rows():
        barcode = text(row.get(code)) * (text(row.get(kind)).upper() in _AMAZON_BARCODES)
        stated = text(row.get(condition))
        yield (
            number,
            {**row, "barcode": barcode, **({condition: _AMAZON_CONDITIONS.get(stated, stated)} if stated else {})},
        )


def open_food_facts(table: Table) -> Rows:
    code, categories = column(table, "code"), column(table, "categories")
    for number, row in table.rows():
        path = " > ".join(split_list(text(row.get(categories))))
        yield number, {**row, "barcode": row.get(code), **({categories: path} if categories else {})}


def prestashop(table: Table) -> Rows:
    features = column(table, "Feature-Name-Value-Position Feature-Name-Value-Position-Customized")
    for number, row in table.rows():
        listed = (feature.split(":") for feature in re.split("[,;]", text(row.get(features))))
        yield number, {**row, ATTRIBUTES: {parts[0].strip(): parts[1] for parts in listed if len(parts) > 1}}


def _inherited(row: Row) -> dict[str, str]:
    return {name: text(cell) for name, cell in row.items() if key(name) in _INHERITED}


def shopify_groups(table: Table) -> Iterator[tuple[int, object]]:
    handle = column(table, "Handle URL-handle")
    return ((number, text(row.get(handle))) for number, row in table.rows())


def woocommerce_groups(table: Table) -> Iterator[tuple[int, object]]:
    """A variation names its parent by its SKU or its id."""
    sku, parent, id_ = (column(table, names) for names in (WOO_SKU, WOO_PARENT, "ID"))
    numbers = {name: n for n, row in table.rows() for name in (text(row.get(sku)), f"id:{text(row.get(id_))}") if name}
    return ((number, numbers.get(text(row.get(parent)), number)) for number, row in table.rows())


def bigcommerce_rules(rows: list[Numbered]) -> list[Numbered]:
    """A rule that names a variant's SKU sets its price, or adds to the product's."""
    names = {key(name): name for name in rows[0][1]}
    sku, price = names.get("productcodesku") or names.get("productsku", ""), names.get("price", "")
    usual, prices = _signed(text(rows[0][1].get(price))), dict[str, float]()
    for _, row in rows:
        if rule := _RULE.fullmatch(text(row.get(price))):
            amount = float(rule[2]) * (usual / 100 if rule[3] else 1)
            changed = {"ADD": usual + amount, "REMOVE": usual - amount, "FIXED": amount}[rule[1]]
            prices |= dict.fromkeys(split_list(text(row.get(sku))), round(changed, 2))
    return [(n, {**row, price: prices[code]} if (code := text(row.get(sku))) in prices else row) for n, row in rows]


def odoo_lines(rows: list[Numbered]) -> list[Numbered]:
    """A field with several values takes a row for each, and the further rows hold nothing else."""
    kept = rows[:1]
    for number, row in rows[1:]:
        if len(cells := {name: cell for name, value in row.items() if (cell := text(value))}) == 1:
            last = kept[-1][1]
            kept[-1] = kept[-1][0], {**last, **{name: f"{text(last.get(name))},{cell}" for name, cell in cells.items()}}
        else:
            kept.append((number, row))
    return kept


def wix_prices(row: Row) -> Row:
    """A variant's surcharge is added, and the product's discount is a sale."""
    cells = {key(name): text(cell) for name, cell in row.items()}
    price, surcharge, discount = (_signed(cells.get(name, "")) for name in ("price", "surcharge", "discountvalue"))
    price += surcharge
    sale = price * (1 - discount / 100) if key(cells.get("discountmode", "")) == "percent" else price - discount
    return {**row, "full price": round(price, 2), "sale price": round(sale, 2) if discount else None}


def _signed(cell: str) -> float:
    return (values.price(cell.lstrip("-+"), ".") or 0) * (-1 if cell.startswith("-") else 1)


def etsy_sku(row: Row) -> Row:
    """A listing with several SKUs has none of its own."""
    return {name: "" if key(name) == "sku" and "," in text(cell) else cell for name, cell in row.items()}
