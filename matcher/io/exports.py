"""Shop exports and feeds, as data: how each is recognised, and where its fields are."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass

from offermatch.io import shops
from offermatch.io.names import key, keys
from offermatch.io.sources import Rows, Table


@dataclass(frozen=True)
class Export:
    name: str
    fields: Mapping[str, str]  # column names, best first; a field that is not here has its usual names
    marks: tuple[str, ...] = ()  # a table is this export if it has one column of each group
    products: Callable[[Table], Rows] | None = None  # from the table's rows to one row a sellable product
    added: tuple[str, ...] = ()  # the columns that `products` adds
    levels: str = ">"  # between the levels of a category
    several_categories: bool = False  # separated by commas
    root_category: str = ""

    def keys(self, field: str) -> tuple[str, ...]:
        return keys(self.fields.get(field, ""))

    def category(self, cell: str) -> str:
        """The deepest path, as "Kitchen > Pans". A bare number names nothing."""
        paths = shops.split_list(cell) if self.several_categories else [cell]
        levels = [level.strip() for level in max(paths, key=lambda path: path.count(self.levels)).split(self.levels)]
        return "" if cell.isdigit() else " > ".join(levels[key(levels[0]) in keys(self.root_category) :])


GOOGLE = Export(
    "Google Merchant",
    {
        "id": "id",
        "title": "title",
        "category": "product_type google_product_category",
        "description": "description summary",
        "attributes": "color colour size material pattern multipack",
    },
    marks=("id", "title", "link", "image_link", "availability", "product_type google_product_category item_group_id"),
    products=shops.google,
    added=("currency",),
)
HEUREKA = Export(
    "Heureka",
    {"id": "ITEM_ID", "title": "PRODUCTNAME PRODUCT", "category": "CATEGORYTEXT", "mpn": "PRODUCTNO"}
    | {"price": "PRICE_VAT net-price"},
    levels="|",
    root_category="Heureka.cz Heureka.sk",
)
CENEO = Export("Ceneo", {"id": "id", "title": "name", "category": "cat"}, levels="/")
YANDEX = Export(
    "Yandex YML", {"id": "id", "title": "name", "brand": "vendor", "mpn": "vendorCode", "currency": "currencyId"}
)
SCHEMA_ORG = Export("schema.org", {"id": "sku productID @id url"})
BMECAT = Export("BMEcat", {})
_PRESTASHOP_PRICE = (
    "Price-tax-included Price-tax-incl Price-tax-excluded-or-Price-tax-included Price-tax-excluded Price-tax-excl"
)
_TABLES = (
    Export(
        "Shopify",
        {
            "id": "Variant-SKU SKU variant",
            "title": "Title",
            "brand": "Vendor",
            "category": "Product-Category Type",
            "gtin": "Variant-Barcode Variant-Barcodes Barcodes Barcode",
            "mpn": "Google-Shopping-MPN Google-Shopping-Manufacturer-part-number-MPN",
            "price": "Variant-Price Price",
            "family_id": "Handle URL-handle",
        },
        marks=("Handle URL-handle", "Title", "Option1-Value"),
        products=shops.shopify,
        added=("variant",),
    ),
    Export(
        "WooCommerce",
        {"id": f"{shops.WOO_SKU} ID variant", "family_id": shops.WOO_PARENT},
        marks=(f"ID {shops.WOO_PARENT}", shops.WOO_TYPE, shops.WOO_PRICE, f"{shops.WOO_PARENT} {shops.WOO_PUBLISHED}"),
        products=shops.woocommerce,
        added=("variant",),
        several_categories=True,
    ),
    Export(
        "Magento",
        {"id": "sku", "title": "name", "category": "categories", "attributes": "color size material"},
        marks=("sku", "attribute_set_code"),
        products=shops.magento,
        levels="/",
        several_categories=True,
        root_category="Default-Category",
    ),
    Export(
        "PrestaShop",
        {
            "id": "ID Product-ID",
            "category": "Categories-x-y-z Category",
            "price": _PRESTASHOP_PRICE,
            "image": "Image-URLs-x-y-z Image",
        },
        marks=("ID Product-ID", "Name", "Reference", _PRESTASHOP_PRICE),
        products=shops.prestashop,
        several_categories=True,
    ),
    Export(
        "Amazon listings",
        {"id": "seller-sku", "title": "item-name", "gtin": "barcode"},
        marks=("item-name", "seller-sku", "product-id-type"),
        products=shops.amazon,
        added=("barcode",),
    ),
    Export(
        "Open Food Facts",
        {
            "id": "code",
            "title": "product_name product_name_en generic_name",
            "category": "categories",
            "attributes": "quantity",
        },
        marks=("code", "product_name product_name_en", "brands", "quantity"),
        products=shops.open_food_facts,
        added=("barcode",),
    ),
    GOOGLE,
)


def export_of(table: Table) -> Export | None:
    if table.columns is None:
        return None
    present = set(map(key, table.columns))
    for export in (*_TABLES, HEUREKA, CENEO, YANDEX, BMECAT, SCHEMA_ORG):
        if table.format.startswith(export.name):
            return export
        if export.marks and all(present.intersection(keys(group)) for group in export.marks):
            return export
    return None
