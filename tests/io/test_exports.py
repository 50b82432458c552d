"""Each shop export and feed describes one variant of a jacket, with that format's traps around it."""

import json

import pytest

from offermatch import InputError
from tests.formats_support import read

GTIN = "0614141732050"
GROUP = {"@type": "ProductGroup", "name": "Jacket", "brand": {"name": "Fennwick"}, "category": "Wear > Coats"}
VARIANT = {"@type": "Product", "sku": "J1", "color": "Navy"}
OFFER = {"price": "59.9", "gtin13": GTIN, "seller": {"name": "Shop"}}
EXPORTS = {
    "Shopify": f"""\
Handle,Title,Vendor,Type,Option1 Name,Option1 Value,Variant SKU,Variant Barcode,Variant Price,Variant Compare At Price
jacket,Jacket,Fennwick,Wear > Coats,Colour,Red,,,50,
jacket,,,,,,,,,
jacket,,,,,Navy,J1,'{GTIN},59.90,80
""",
    "Shopify, new headers": f"""\
Title,URL handle,Vendor,Product category,Option1 name,Option1 value,SKU,Barcodes,Price
Jacket,jacket,Fennwick,Wear > Coats,Colour,Navy,J1,ean:{GTIN},59.90
""",
    "WooCommerce": f"""\
\ufeffID,Type,SKU,"GTIN, UPC, EAN, or ISBN",Name,Sale price,Regular price,Categories,Brands,Parent,\
Attribute 1 name,Attribute 1 value(s)
2,"variation, virtual",J1,{GTIN},Jacket,"59,90",80,,,id:1,Colour,Navy
1,variable,,,Jacket,,,"Sale, Wear > Coats",Fennwick,,Colour,"Navy, Red"
""",
    "Magento": f"""\
sku,store_view_code,attribute_set_code,product_type,categories,name,price,special_price,additional_attributes
J1,,Top,simple,Default Category/Wear/Coats,Jacket,80,59.9000,"color=Navy,ean={GTIN},has_options=0,manufacturer=Fennwick"
J1,de,Top,simple,,Jacke,,,
J,,Top,configurable,,Jacket,,,
""",
    "Google TSV": f"""\
id\ttitle\tlink\timage_link\tavailability\tproduct_type\tbrand\tgtin\tprice\tsale_price\tproduct_detail
J1\tJacket\tx\tx\tin_stock\tWear > Coats\tFennwick\t{GTIN}\t80.00 EUR\t59.90 EUR\tLook:Colour:Navy
""",
    "Google XML": f"""
<?xml version="1.0"?><rss xmlns:x="http://base.google.com/ns/1.0"><channel><title>Shop</title><item>
<x:shipping><x:price>4.00 EUR</x:price></x:shipping><x:id>J1</x:id><title>Jacket</title><x:brand>Fennwick</x:brand>
<x:gtin>{GTIN}</x:gtin><x:price>59.90 EUR</x:price><x:color>Navy</x:color>
<x:google_product_category>5598</x:google_product_category><x:product_type>Wear &gt; Coats</x:product_type>
</item></channel></rss>""",
    "Heureka": f"""<SHOP><SHOPITEM><ITEM_ID>J1</ITEM_ID><PRODUCT>Jacket + gift</PRODUCT>
<PRODUCTNAME>Jacket</PRODUCTNAME><MANUFACTURER>Fennwick</MANUFACTURER><EAN>{GTIN}</EAN><PRICE_VAT>59,90</PRICE_VAT>
<CATEGORYTEXT>Heureka.cz | Wear | Coats</CATEGORYTEXT><PARAM/>
<PARAM><PARAM_NAME>Barva</PARAM_NAME><VAL>Navy</VAL></PARAM></SHOPITEM></SHOP>""",
    "Ceneo": f"""<offers><group><o id="J1" price="59.90" stock="3"><cat>Wear/Coats</cat>
<name> <![CDATA[ Jacket ]]> </name><attrs><a name="Producent">Fennwick</a><a name="EAN">{GTIN}</a>
<a name="Kolor">Navy</a></attrs></o></group></offers>""",
    "Yandex": f"""<?xml version="1.0" encoding="windows-1251"?><!DOCTYPE yml_catalog SYSTEM "shops.dtd">
<yml_catalog><shop><categories><category id="2" parentId="1">Coats</category><category id="1">Wear</category>
</categories><offers><offer id="J1" type="vendor.model"><vendor>Fennwick</vendor><model>Jacket</model>
<categoryId>2</categoryId><barcode>{GTIN}</barcode><oldprice>80</oldprice><price>59.9</price>
<param name="Цвет">Navy</param></offer></offers></shop></yml_catalog>""".encode("cp1251"),
    "schema.org": json.dumps(
        {"@graph": [{"@type": "WebSite", "name": "Shop"}, {**GROUP, "hasVariant": [{**VARIANT, "offers": [OFFER]}]}]}
    ),
    "schema.org lines": "\n".join(
        map(json.dumps, [{**VARIANT, "offers": OFFER, "isVariantOf": {"@id": "#j"}}, {**GROUP, "@id": "#j"}])
    ),
}


@pytest.mark.parametrize("name", EXPORTS)
def test_an_export_gives_its_sellable_variants(tmp_path, name):
    *others, jacket = read(tmp_path / "file", EXPORTS[name]).records
    assert [other.id for other in others] == (["jacket/Red"] if name == "Shopify" else [])
    assert jacket.title == ("Fennwick Jacket" if name == "Yandex" else "Jacket")
    assert (jacket.id, jacket.brand, jacket.gtin, jacket.price) == ("J1", "Fennwick", GTIN, 59.9)
    assert (jacket.category, list(jacket.attributes.values())) == ("Wear > Coats", ["Navy"])
    assert jacket.currency == ("EUR" if "Google" in name else "")


@pytest.mark.parametrize(
    ("data", "note"),
    [
        (EXPORTS["Shopify"], "hold only an image: 1"),
        (EXPORTS["Magento"], "translations or parents of variants: 2"),
        (EXPORTS["WooCommerce"].replace("id:1", "id:9"), "parent is not in the file"),
        ('{"@type": "Product", "name": "mug"}\n{"@type": "Thing", "name": "cup"}\n', "lines that hold no Product: 1"),
    ],
)
def test_what_is_passed_over_is_counted(tmp_path, data, note):
    assert note in read(tmp_path / "file", data).notes


@pytest.mark.parametrize(("data", "message"), [("<stock/>", "root <stock>"), ("<SHOP><A/></SHOP>", "no <SHOPITEM>")])
def test_other_xml_is_refused(tmp_path, data, message):
    with pytest.raises(InputError, match=message):
        read(tmp_path / "file", data)
