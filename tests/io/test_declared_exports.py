"""Exports that are read by a declaration, columns that are judged by their values, and the formats' own fields."""

import json
import sqlite3

import pandas as pd
import polars as pl
import pytest

from offermatch import InputError
from offermatch.core.records import text_of
from offermatch.facts.parsing import parse
from offermatch.io.reading import read_offers
from tests.formats_support import read

# Each sells a red tent as T1 at 80, and a blue one as T2 at 90.
EXPORTS = {
    "BigCommerce": """\
Item,ID,Name,Type,SKU,Options,Inventory Tracking,Price,Sale Price
Product,7,Tarn Tent,physical,T,,variant,80,0
Variant,8,,,T1,Type=Swatch|Name=Colour|Value=Red[#ff0000],,,
Variant,9,,,T2,Type=Swatch|Name=Colour|Value=Blue[#0000ff],,90,
Image,10,,,,,,,
""",
    "BigCommerce's bulk edit": """\
Item Type,Product ID,Product Name,Product Code/SKU,Price
Product,7,Tarn Tent,T,80
SKU,8,[RB]Colour=Red,T1,
SKU,9,[RB]Colour=Blue,T2,
Rule,1,,T2,[ADD]10
""",
    "Odoo's further lines": """\
Internal Reference,Name,Sales Price,Variant Values
T1,Tarn Tent,80,Kind: Tent
,,,Colour: Red
T2,Tarn Tent,90,Colour: Blue
""",
    "Squarespace": """\
Product ID,Variant ID [Non Editable],Product Page,Title,SKU,Option Name 1,Option Value 1,Price,Sale Price,On Sale
p,a,store,Tarn Tent,T1,Colour,Red,80,70,No
,b,,,T2,Colour,Blue,120,90,Yes
""",
    "Wix": """\
handleId,fieldType,name,sku,price,surcharge,productOptionName1,productOptionType1,productOptionDescription1
p,Product,Tarn Tent,,80,,Colour,DROP_DOWN,Red;Blue
p,Variant,,T1,,,,,#ff0000:Red
p,Variant,,T2,,10,,,Blue
""",
    "eBay": """\
*Action(SiteID=UK),Custom label (SKU),Category ID,Title,Relationship details,Start price,Format,Condition ID
Add,T,1,Tarn Tent,Colour=Red;Blue,,FixedPrice,1000
,T1,,,Colour=Red,80,,
,T2,,,Colour=Blue,90,,
""",
    "Awin": """\
aw_product_id,product_name,search_price,rrp_price,colour,delivery_time
T1,Tarn Tent,80,150,Red,3 days
T2,Tarn Tent,90,150,Blue,5 days
""",
    "idealo": """\
Artikelnummer im Shop;Produktname;Preis;Lieferzeit;Farbe
T1;Tarn Tent;80,00;2-3 Werktage;Red
T2;Tarn Tent;90,00;sofort lieferbar;Blue
""",
    "Odoo": """\
default_code,name,type,standard_price,list_price
T1,Tarn Tent Red,Storable Product,30,80
T2,Tarn Tent Blue,Storable Product,30,90
""",
    "Shopify's option Title": """\
Handle,Title,Option1 Name,Option1 Value,Variant SKU,Variant Price
tent,Tarn Tent,Title,Red,T1,80
tent,,,Blue,T2,90
""",
    "undeclared": """\
Vendor Item No,Name,Cost,Listing mode,Dispatch,Shade,Brand
T1,Tarn Tent,80,FIXED_PRICE,2 - 4 days,Red,None
T2,Tarn Tent,90,BEST_OFFER,24 hours,Blue,NULL
""",
}


@pytest.mark.parametrize("name", EXPORTS)
def test_an_export_reads_alike_from_a_file_and_from_a_frame(tmp_path, name):
    records = read(tmp_path / "export.csv", EXPORTS[name]).records
    assert [(one.id, text_of(one), one.price) for one in records] == [
        ("T1", "Tarn Tent Red", 80),
        ("T2", "Tarn Tent Blue", 90),
    ]
    separator = ";" if name == "idealo" else ","
    for frame in (
        pd.read_csv(tmp_path / "export.csv", sep=separator),
        pl.read_csv(tmp_path / "export.csv", separator=separator),
    ):
        assert list(read_offers(frame)) == records


def test_a_variants_value_may_hold_a_comma(tmp_path):
    records = read(tmp_path / "export.csv", EXPORTS["Squarespace"].replace("Red", '"Red, lined"')).records
    assert text_of(records[0]) == "Tarn Tent Red, lined"


def test_etsys_list_of_colours_is_neither_a_colour_nor_an_id(tmp_path):
    head = "TITLE,PRICE,CURRENCY_CODE,TAGS,VARIATION 1 TYPE,VARIATION 1 NAME,VARIATION 1 VALUES,SKU"
    [record] = read(
        tmp_path / "etsy.csv", f'{head}\nTarn Tent,80,USD,camp,Color,Main color,"Red,Blue","T1,T2"\n'
    ).records
    assert text_of(record) == "Tarn Tent" and "," not in record.id


@pytest.mark.parametrize(
    "content",
    [
        json.dumps(
            {
                "@type": "Product",
                "name": "Tent",
                "offers": {"price": 5, "itemCondition": "https://schema.org/UsedCondition"},
            }
        ),
        "<SHOP><SHOPITEM><ITEM_ID>1</ITEM_ID><PRODUCTNAME>Tent</PRODUCTNAME><ITEM_TYPE>bazar</ITEM_TYPE></SHOPITEM></SHOP>",
        '<yml_catalog><shop><offers><offer id="1"><name>Tent</name>'
        '<condition type="preowned"/></offer></offers></shop></yml_catalog>',
        "Action,Category ID,Title,Condition ID\nAdd,1,Tent,3000\n",
    ],
)
def test_a_formats_own_condition_is_read(tmp_path, content):
    [record] = read(tmp_path / "feed", content).records
    assert parse(record).condition


def test_each_of_a_products_offers_is_a_record(tmp_path):
    offers = [{"price": price, "seller": {"name": name}} for name, price in (("North", "1.500"), ("South", "2"))]
    records = read(
        tmp_path / "page.json", json.dumps({"@type": "Product", "sku": "T", "name": "Tent", "offers": offers})
    ).records
    assert [(one.seller, one.price) for one in records] == [("North", 1.5), ("South", 2)]


def test_ids_in_an_index_are_read_and_a_result_keeps_the_index(matcher):
    frame = pd.DataFrame({"title": ["Kaldora WM9140", "garden swing"]}, index=pd.Index(["k", "g"], name="sku"))
    result = matcher.match_many(frame).to_pandas()
    assert list(result["offer_id"]) == list(result.index) == ["k", "g"]
    filtered = frame.reset_index(drop=True)[1:]
    assert list(filtered.join(matcher.match_many(filtered).to_pandas())["offer_title"]) == ["garden swing"]


def test_missing_ids_do_not_collide_and_a_cursors_repeated_name_is_refused():
    assert len({one.id for one in read_offers(pd.DataFrame({"id": [2, None, None], "title": ["a", "b", "c"]}))}) == 3
    cursor = sqlite3.connect(":memory:").execute("SELECT 'T1' AS id, 'Tent' AS title, 77 AS id")
    with pytest.raises(InputError, match="'id' appears twice"):
        list(read_offers(cursor))
