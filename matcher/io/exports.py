"""Shop exports and feeds, as data: how each is recognised, and where its fields are."""

import re
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass

from offermatch.io import shops
from offermatch.io.names import key, keys, plain_key
from offermatch.io.sources import Rows, Table
from offermatch.io.variants import VARIANT, Variants

_OF_THE_VARIANT = re.compile(r"^variant|value\d?$|^(?:sku|barcodes?|weight|stock)|price|^costper|^inventory|mpn$")


@dataclass(frozen=True)
class Export:
    name: str
    # Column names, best first. A field that is not here has its usual names. A merged file also needs the columns that
    # name a row's `group`, that hold its `picture`, and that have `references` to other products.
    fields: Mapping[str, str]
    marks: tuple[str, ...] = ()  # a table is this export if it has one column of each group
    products: Callable[[Table], Rows] | None = None  # from the table's rows to one row a sellable product
    variants: Variants | None = None  # or how to make those rows, where a declaration is enough
    added: tuple[str, ...] = ()  # the columns that either adds
    grouping: Callable[[Table], Iterator[tuple[int, object]]] | None = None  # for `products`, as `Variants.groups`
    levels: str = ">"  # between the levels of a category
    several_categories: bool = False  # separated by commas
    root_category: str = ""

    def keys(self, field: str) -> tuple[str, ...]:
        return keys(self.fields.get(field, ""))

    @property
    def added_columns(self) -> tuple[str, ...]:
        return (*self.added, VARIANT) if self.variants else self.added

    def rows(self, table: Table) -> Rows:
        """One for each product that is for sale."""
        return (
            self.variants.products(table) if self.variants else self.products(table) if self.products else table.rows()
        )

    def groups(self, table: Table) -> Iterator[tuple[int, object]]:
        """The numbers of the table's own rows, each with a key for its product."""
        return self.variants.groups(table) if self.variants else self.grouping(table) if self.grouping else iter(())

    def is_of_the_variant(self, name: str) -> bool:
        """Whether a cell of this column, in a product's first row, says nothing about its other variants."""
        own = keys(f"{self.variants.own} {self.variants.prices}") if self.variants else ()
        return key(name) in own or bool(_OF_THE_VARIANT.search(key(name)))

    def category(self, cell: str) -> str:
        """The deepest path, as "Kitchen > Pans". A bare number names nothing."""
        paths = shops.split_list(cell) if self.several_categories else [cell]
        levels = [level.strip() for level in max(paths, key=lambda path: path.count(self.levels)).split(self.levels)]
        levels = list(filter(None, levels)) or [""]
        return (
            "" if not any(map(str.isalpha, cell)) else " > ".join(levels[key(levels[0]) in keys(self.root_category) :])
        )


GOOGLE = Export(
    "Google Merchant",
    {
        "id": "id",
        "title": "title",
        "category": "product_type google_product_category",
        "description": "description summary",
        "attributes": "color colour size material pattern multipack unit_pricing_measure",
    },
    marks=("id", "title", "link", "image_link", "availability"),
    products=shops.google,
    added=("currency", "price basis"),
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
_EBAY_OPTION = r"([^=|]+)=([^|]*)"
_IDEALO_ID = (
    "Artikelnummer-im-Shop N°-artículo-en-tienda Article-number-in-shop Numéro-d'article-dans-la-boutique "
    "Numero-articolo-nello-shop sku"
)
_IDEALO_MARKS = (
    "hans Herstellerartikelnummern Número-del-fabricante-HAN-MPN Artikelnummer-im-Shop N°-artículo-en-tienda"
)
# fmt: off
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
            "group": "Handle URL-handle",
            "picture": "Image-Src Image-Position Image-Alt-Text Product-image-URL",
        },
        marks=("Handle URL-handle", "Title", "Option1-Value"),
        products=shops.shopify,
        grouping=shops.shopify_groups,
        added=("variant",),
    ),
    Export(
        "WooCommerce",
        {
            "id": f"{shops.WOO_SKU} ID variant",
            "family_id": shops.WOO_PARENT,
            "references": "Upsells Cross-sells Grouped-products",
        },
        marks=(f"ID {shops.WOO_PARENT}", shops.WOO_TYPE, shops.WOO_PRICE, f"{shops.WOO_PARENT} {shops.WOO_PUBLISHED}"),
        products=shops.woocommerce,
        grouping=shops.woocommerce_groups,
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
    Export(
        "BigCommerce",
        {"id": "SKU variant", "title": "Name", "brand": "Brand-Name Brand", "price": "Sale-Price Price"}
        | {"image": "Variant-Image-URL Internal-Image-URL-Export Image-URL-Import"},
        marks=("Item", "Name", "SKU", "Options"),
        variants=Variants(
            "Product", "Item", "Image Video Modifier Rule", name="ID", sku="SKU", prices="Price Sale-Price",
            own="ID SKU UPC-EAN Global-Trade-Number Manufacturer-Part-Number Current-Stock",
            listed=("Options", r"Name=([^|]*)\|Value=(.*?)(?:\[#.*?\])?(?=[;|]?Type=|$)"),
        ),
        levels="/",
    ),
    Export(
        "BigCommerce's bulk edit",
        {"id": "Product-Code-SKU Product-SKU variant", "title": "Product-Name", "gtin": "Product-UPC-EAN"}
        | {"price": "Sale-Price Price"},
        marks=("Item-Type", "Product-ID", "Product-Name", "Product-Code-SKU Product-SKU"),
        variants=Variants(
            "Product", "Item-Type", "Rule", name="Product-ID", sku="Product-Code-SKU Product-SKU",
            own="Product-Code-SKU Product-SKU Product-UPC-EAN Current-Stock-Level", prices="Price Sale-Price",
            listed=("Product-Name", r"\[\w{1,2}\]([^=]*)=([^,:]*)"), gathered=shops.bigcommerce_rules,
        ),
        levels="/",
    ),
    Export(
        "Squarespace",
        {"id": "SKU variant", "title": "Title", "category": "Categories", "price": "Sale-Price Price"}
        | {"family_id": "Product-ID-Non-Editable", "image": "Hosted-Image-URLs"},
        marks=("Variant-ID", "Product-Page", "Title", "SKU"),
        variants=Variants(
            "Title", is_first_for_sale=True, name="Product-URL Title", sku="SKU", own="SKU GTIN MPN Stock",
            prices="Price Sale-Price On-Sale", options=("Option-Name-{}", "Option-Value-{}"),
        ),
        levels="/",
        several_categories=True,
    ),
    Export(
        "Wix",
        {"id": "sku variant", "title": "name", "category": "collection", "price": "sale-price full-price"}
        | {"family_id": "handleId", "image": "productImageUrl"},
        marks=("handleId", "fieldType", "name"),
        variants=Variants(
            "Product", "fieldType", name="handleId", sku="sku", own="sku surcharge", finish=shops.wix_prices,
            options=("productOptionName{}", "productOptionDescription{}"),
        ),
        added=("full price", "sale price"),
    ),
    Export(
        "eBay's listings",
        {"id": "variant", "title": "Title", "category": "eBay-category-1-name", "gtin": "P-EAN P-UPC P-ISBN"}
        | {"price": "Auction-Buy-It-Now-price Current-price Start-price"},
        marks=("Item-number", "Title", "Current-price Start-price", "Custom-label Format Variation-details"),
        variants=Variants(
            "Item-number", name="Item-number", own="P-EAN P-UPC P-ISBN Available-quantity",
            prices="Current-price Start-price", listed=("Variation-details", _EBAY_OPTION),
        ),
    ),
    Export(
        "eBay's upload",
        {"id": "Custom-label-SKU CustomLabel variant", "title": "Title", "brand": "C-Brand Brand Manufacturer"}
        | {"gtin": "P-EAN P-UPC P-ISBN EAN UPC", "mpn": "C-MPN MPN", "category": "Category-name"}
        | {"price": "Buy-It-Now-price Start-price Price", "image": "Item-photo-URL PicURL"}
        | {"attributes": "C-Size C-Colour C-Color C-Model C-Material C-Capacity C-Storage-Capacity"},
        marks=("Action", "Title", "Condition-ID", "Category-ID Category"),
        variants=Variants(
            "Title", name="Title", sku="Custom-label-SKU CustomLabel", prices="Buy-It-Now-price Start-price Price",
            own="Custom-label-SKU CustomLabel P-EAN P-UPC Quantity", listed=("Relationship-details", _EBAY_OPTION),
        ),
    ),
    Export(
        "Awin",
        {"id": "aw_product_id merchant_product_id", "title": "product_name", "price": "search_price store_price"}
        | {"category": "merchant_category category_name", "gtin": "ean product_GTIN upc isbn"}
        | {"image": "merchant_image_url aw_image_url", "attributes": "colour size Fashion-size Fashion-material"},
        marks=("aw_product_id aw_deep_link", "product_name", "search_price store_price"),
    ),
    Export(
        "idealo",
        {"id": _IDEALO_ID, "category": "categoryPath Produktgruppe-im-Shop Grupo-de-productos-en-la-tienda Category"}
        | {"attributes": "size colour Größe Farbe Talla Color Taille Couleur Taglia Colore"},
        marks=(_IDEALO_ID, _IDEALO_MARKS),
    ),
    Export(
        "Odoo",
        {"id": "default_code Internal-Reference id External-ID variant", "title": "name"}
        | {"category": "categ_id Product-Category"}
        | {"price": "lst_price list_price Sales-Price Public-Price", "family_id": "product_tmpl_id"},
        marks=("default_code Internal-Reference", "name", "lst_price list_price Sales-Price standard_price"),
        variants=Variants(
            "name", is_first_for_sale=True, name="name", own="default_code Internal-Reference id External-ID barcode",
            listed=("product_template_variant_value_ids Variant-Values Attribute-Values", r"([^:,]+):([^,]*)"),
            gathered=shops.odoo_lines,
        ),
    ),
    Export(
        "Etsy",
        {"id": "SKU variant", "title": "TITLE", "image": "IMAGE1"},
        marks=("TITLE", "CURRENCY_CODE", "TAGS", "VARIATION-1-TYPE MATERIALS"),
        variants=Variants(
            "TITLE", is_first_for_sale=True, name="TITLE", sku="SKU", finish=shops.etsy_sku,
            options=("VARIATION-{}-NAME", "VARIATION-{}-VALUES"),
        ),
    ),
    GOOGLE,
)
# fmt: on


def export_of(table: Table) -> Export | None:
    if table.columns is None:
        return None
    present = {form(name) for name in table.columns for form in (key, plain_key)}
    for export in (*_TABLES, HEUREKA, CENEO, YANDEX, BMECAT, SCHEMA_ORG):
        if table.format.startswith(export.name):
            return export
        if export.marks and all(present.intersection(keys(group)) for group in export.marks):
            return export
    return None
